//! Actuators. Each shortcut, in a default or in the actuator itself, changes some of the settings of a `general` one.

use std::f64::consts::PI;

use super::super::element::Element;
use super::super::system::{Actuator, ActuatorDynamics, Range, Tendon, Transmission};
use super::bodies::Tree;
use super::classes::{Layers, Names};
use super::{File, Read, tendons};
use crate::source::Diagnostic;

const GENERAL: &str = "general";
const KINDS: [&str; 9] =
    [GENERAL, "motor", "position", "velocity", "intvelocity", "damper", "cylinder", "adhesion", "muscle"];
const ATTRIBUTES: &str = "joint jointinparent tendon site refsite cranksite slidersite cranklength body gear lengthrange
    ctrlrange ctrllimited forcerange forcelimited actrange actlimited inheritrange damping armature dyntype gaintype biastype
    dynprm gainprm biasprm kp kv dampratio timeconst area diameter bias gain";
/// The most numbers of `gainprm` and its kin.
const PARAMS: usize = 10;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    None,
    Affine,
    Integrator,
    Filter,
    /// MuJoCo integrates this filter exactly. Its rate is the same.
    Lag,
    Muscle,
    User,
}

const TYPES: [(&str, Kind); 8] = [
    ("none", Kind::None),
    ("fixed", Kind::None),
    ("affine", Kind::Affine),
    ("integrator", Kind::Integrator),
    ("filter", Kind::Filter),
    ("filterexact", Kind::Lag),
    ("muscle", Kind::Muscle),
    ("user", Kind::User),
];

/// One of gain, bias and dynamics.
#[derive(Clone, Copy)]
struct Term {
    kind: Kind,
    params: [f64; PARAMS],
}

impl Term {
    fn new(first: f64) -> Self {
        Self { kind: Kind::None, params: std::array::from_fn(|at| if at == 0 { first } else { 0.0 }) }
    }

    fn set(&mut self, layer: &Layers, [kind, params]: [&str; 2]) -> Read<()> {
        self.kind = layer.word(kind, &TYPES)?.unwrap_or(self.kind);
        self.params = layer.numbers(params, self.params)?;
        Ok(())
    }

    fn affine(&self) -> Option<[f64; 3]> {
        (self.kind == Kind::Affine).then_some([self.params[0], self.params[1], self.params[2]])
    }
}

struct General {
    gain: Term,
    bias: Term,
    dynamics: Term,
    /// The share of its joint's or its tendon's range that a servo takes as its own.
    inherited_share: f64,
}

impl General {
    fn apply(&mut self, element: Element) -> Read<()> {
        let layer = Layers::of(element);
        let Self { gain, bias, dynamics, inherited_share } = self;
        [gain.kind, bias.kind, dynamics.kind] = match element.tag() {
            GENERAL => {
                gain.set(&layer, ["gaintype", "gainprm"])?;
                bias.set(&layer, ["biastype", "biasprm"])?;
                return dynamics.set(&layer, ["dyntype", "dynprm"]);
            }
            "position" | "intvelocity" => {
                *inherited_share = layer.number("inheritrange", *inherited_share)?;
                gain.params[0] = layer.number("kp", gain.params[0])?;
                bias.params[0] = 0.0;
                bias.params[1] = -gain.params[0];
                // A last term that is positive is a damping ratio.
                bias.params[2] = layer.number("dampratio", -layer.number("kv", -bias.params[2])?)?;
                let lag = element.number("timeconst")?;
                dynamics.params[0] = lag.unwrap_or(dynamics.params[0]);
                let filter = lag.map_or(if dynamics.kind == Kind::Lag { Kind::Lag } else { Kind::None }, |lag| {
                    if lag > 0.0 { Kind::Lag } else { Kind::None }
                });
                [Kind::None, Kind::Affine, if element.tag() == "position" { filter } else { Kind::Integrator }]
            }
            "velocity" => {
                gain.params[0] = layer.number("kv", gain.params[0])?;
                *bias = Term::new(0.0);
                bias.params[2] = -gain.params[0];
                [Kind::None, Kind::Affine, Kind::None]
            }
            "damper" => {
                let inherited = if gain.kind == Kind::Affine { -gain.params[2] } else { 0.0 };
                *gain = Term::new(0.0);
                gain.params[2] = -layer.number("kv", inherited)?;
                [Kind::Affine, Kind::None, Kind::None]
            }
            "cylinder" => {
                dynamics.params[0] = layer.number("timeconst", dynamics.params[0])?;
                bias.params = layer.numbers("bias", bias.params)?;
                let area = element.number("diameter")?.map(|diameter| PI * diameter * diameter / 4.0);
                gain.params[0] = area.unwrap_or(layer.number("area", gain.params[0])?);
                [Kind::None, Kind::Affine, Kind::Filter]
            }
            "muscle" => [Kind::Muscle; 3],
            _ => {
                gain.params[0] = 1.0;
                [Kind::None; 3]
            }
        };
        Ok(())
    }

    fn read(layers: &Layers) -> Read<Self> {
        let own = layers.own();
        if !KINDS.contains(&own.tag()) {
            return Err(Diagnostic::error(
                own.span(),
                format!("this kind of actuator is not supported ({})", own.tag()),
            ));
        }
        let plain =
            || Self { gain: Term::new(1.0), bias: Term::new(0.0), dynamics: Term::new(1.0), inherited_share: 0.0 };
        let mut general = plain();
        let mut last = GENERAL;
        for &layer in &layers.0 {
            // One shortcut takes nothing from another.
            if ![GENERAL, last].contains(&layer.tag()) && (last != GENERAL || general.gain.kind == Kind::Affine) {
                general = plain();
            }
            general.apply(layer)?;
            last = layer.tag();
        }
        let kinds = [general.gain.kind, general.bias.kind, general.dynamics.kind];
        match [(Kind::Muscle, "muscle"), (Kind::User, "plugin")].into_iter().find(|(kind, _)| kinds.contains(kind)) {
            Some((_, word)) => {
                Err(Diagnostic::error(own.span(), format!("only an affine gain and bias are supported ({word})")))
            }
            None => Ok(general),
        }
    }
}

pub fn read(file: &File, tree: &Tree, tendons: &[Tendon], diagnostics: &mut Vec<Diagnostic>) -> Read<Vec<Actuator>> {
    let tendon_names = tendons::names(tendons);
    let has = &file.settings.has;
    let mut names = Names::new("actuator");
    let read = |(number, element): (usize, Element)| {
        let layers = file.classes.layers(element, 0, &KINDS)?;
        let General { gain, bias, dynamics, inherited_share: share } = General::read(&layers)?;
        Layers::of(element).warn_of_extras(ATTRIBUTES, &[], diagnostics);
        let transmission = transmission(&layers, tree, &tendon_names, diagnostics)?;
        let (target, inherited) = match transmission {
            Transmission::Joint { joint, .. } => (Some(&tree.joints[joint].name), tree.joints[joint].limits),
            Transmission::Tendon(tendon) => (Some(&tendons[tendon].name), tendons[tendon].limits),
            _ => (None, None),
        };
        let name = names.add(element, number, ())?;
        let name =
            target.filter(|_| element.attribute("name").is_none()).map_or(name, |target| format!("{target}_ctrl"));

        let inherited = inherited.filter(|_| share > 0.0).map(|range| widened(range, share));
        let (mut input_range, mut state_range) =
            (layers.range("ctrlrange", "ctrllimited")?, layers.range("actrange", "actlimited")?);
        let heir = if dynamics.kind == Kind::Integrator { &mut state_range } else { &mut input_range };
        *heir = inherited.or(*heir);

        let mut bias = bias.affine().unwrap_or_default();
        let is_servo = gain.params[0] == -bias[1] && bias[2] > 0.0;
        let damping_ratio = is_servo.then(|| std::mem::take(&mut bias[2]));
        let is_on = has.actuation && !file.settings.idle_groups.contains(&layers.number("group", 0.0)?);
        Ok(Actuator {
            name,
            span: element.span(),
            transmission,
            gear: layers.numbers("gear", [1.0, 0.0, 0.0, 0.0, 0.0, 0.0])?,
            gain: if is_on { gain.affine().unwrap_or([gain.params[0], 0.0, 0.0]) } else { [0.0; 3] },
            bias: if is_on { bias } else { [0.0; 3] },
            damping_ratio: damping_ratio.filter(|_| is_on),
            dynamics: match dynamics.kind {
                Kind::Integrator | Kind::Filter | Kind::Lag if !has.actuation => Some(ActuatorDynamics::Off),
                Kind::Integrator => Some(ActuatorDynamics::Integrator),
                Kind::Filter | Kind::Lag => Some(ActuatorDynamics::Filter(dynamics.params[0])),
                _ => None,
            },
            input_range: input_range.filter(|_| has.input_ranges),
            state_range,
            force_range: layers.range("forcerange", "forcelimited")?.filter(|_| is_on),
            damping: if has.dampers { layers.numbers("damping", [0.0; 3])? } else { [0.0; 3] },
            armature: layers.number("armature", 0.0)?,
        })
    };
    file.entries("actuator").enumerate().map(read).collect()
}

/// About its middle.
fn widened([lower, upper]: Range, factor: f64) -> Range {
    [-0.5, 0.5].map(|side| (lower + upper) / 2.0 + side * factor * (upper - lower))
}

fn transmission(
    layers: &Layers,
    tree: &Tree,
    tendons: &Names<usize>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Read<Transmission> {
    let element = layers.own();
    for (attribute, is_in_parent) in [("joint", false), ("jointinparent", true)] {
        if let Some(joint) = tree.joint_names.find(element, attribute)? {
            return Ok(Transmission::Joint { joint, is_in_parent });
        }
    }
    if let Some(tendon) = tendons.find(element, "tendon")? {
        return Ok(Transmission::Tendon(tendon));
    }
    if let Some(site) = tree.sites.find(element, "site")? {
        return Ok(Transmission::Site { site, reference: tree.sites.find(element, "refsite")? });
    }
    if let Some(crank) = tree.sites.find(element, "cranksite")? {
        let slider = tree.sites.require(element, "slidersite")?;
        return Ok(Transmission::SliderCrank { crank, slider, rod: layers.number("cranklength", 0.0)? });
    }
    if tree.bodies.find(element, "body")?.is_none() {
        return Err(Diagnostic::error(element.span(), "this actuator acts on nothing").help("add joint=\"…\""));
    }
    diagnostics.push(Diagnostic::warning(element.span(), "this actuator has its input, but no force (adhesion)"));
    Ok(Transmission::None)
}
