//! What can be recorded of a moment of a run, and under which names.

#![allow(missing_docs, reason = "the names are those of a table's columns, which the manual explains")]

use lagrange_core::Error;
use lagrange_core::internal::robot::Motion;
use lagrange_core::internal::{Interface, Kind, Role, Shape, scene};
use lagrange_runtime::{Dynamics, Reaction, Sample};

use crate::mechanism::{Mechanism, State, Vector};
use crate::names::find;

/// Columns that belong in one plot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Panel {
    Time,
    Positions,
    Velocities,
    States,
    Inputs,
    Output(usize),
    Energy,
    Work,
    Balance,
    /// The forces of contacts and on solids, and whether those are closed and stick.
    Forces,
    Grips,
}

impl Panel {
    /// The word that selects all its columns.
    fn word(self) -> Option<&'static str> {
        Some(match self {
            Self::Positions => "q",
            Self::Velocities => "qd",
            Self::States => "z",
            Self::Inputs => "u",
            Self::Output(_) => "outputs",
            Self::Forces | Self::Grips => "contacts",
            _ => return None,
        })
    }
}

/// A moment of a run, or of a table that is played.
#[derive(Clone, Copy)]
pub struct Moment<'a> {
    pub state: &'a State,
    pub u: &'a Vector,
    pub work: f64,
    /// Empty if they are not known.
    pub reactions: &'a [Reaction<f64>],
}

impl<'a> From<&'a Sample<Mechanism>> for Moment<'a> {
    fn from(Sample { state, u, work, reactions, .. }: &'a Sample<Mechanism>) -> Self {
        Self { state, u, work: *work, reactions }
    }
}

#[derive(Clone)]
pub struct Columns {
    pub names: Vec<String>,
    pub panels: Vec<Panel>,
    /// Empty where it is not known.
    pub units: Vec<String>,
    outputs: Vec<Shape>,
    has_dynamics: bool,
    /// The places of the last columns among the entries of all reactions.
    readings: Vec<usize>,
}

/// Those that are stated, and those that free bodies and a robot's joints have by their nature.
fn units(model: &Interface, kind: Kind) -> Vec<String> {
    let mut units = model.units(kind);
    let (place, length, angle) = match kind {
        Kind::Position => (0, "m", "rad"),
        Kind::Velocity => (1, "m/s", "rad/s"),
        _ => return units,
    };
    for body in &model.free {
        let shifts = body.quaternion().start - body.position;
        units[[body.position, body.velocity][place]..][..shifts].fill(length.into());
        if kind == Kind::Velocity {
            units[body.velocities()][shifts..].fill(angle.into());
        }
    }
    // A joint that follows another may be of the other kind.
    for node in model.skeleton.iter().flat_map(|skeleton| &skeleton.nodes) {
        match node.motion {
            Motion::Turn(drive) if drive.ratio == 1.0 => units[drive.places[place]] = angle.into(),
            Motion::Slide(drive) if drive.ratio == 1.0 => units[drive.places[place]] = length.into(),
            _ => {}
        }
    }
    units
}

impl Columns {
    pub fn new(model: &Interface) -> Self {
        let kinds = [
            (Kind::Position, Panel::Positions),
            (Kind::Velocity, Panel::Velocities),
            (Kind::State, Panel::States),
            (Kind::Input, Panel::Inputs),
        ];
        let mut all: Vec<(String, Panel)> = vec![("t".into(), Panel::Time)];
        for (kind, panel) in kinds {
            all.extend(model.names(kind).into_iter().map(|name| (name, panel)));
        }
        for (at, output) in model.outputs.iter().enumerate() {
            let entry = |entry: usize| match output.shape {
                Shape::Scalar => output.name.clone(),
                Shape::Vector(_) => format!("{}[{entry}]", output.name),
                Shape::Matrix(_, width) => format!("{}[{}][{}]", output.name, entry / width, entry % width),
            };
            all.extend((0..output.shape.size()).map(|index| (entry(index), Panel::Output(at))));
        }
        if model.has_dynamics {
            all.extend(
                [("energy", Panel::Energy), ("work", Panel::Work), ("energy_balance", Panel::Balance)]
                    .map(|(name, panel)| (name.into(), panel)),
            );
        }
        let mut readings = Vec::new();
        for (at, name) in model.reactions.iter().flat_map(scene::Reaction::names).enumerate() {
            let is_force = scene::Reaction::arrow().contains(&(at % scene::Reaction::SIZE));
            readings.extend(name.is_some().then_some(at));
            all.extend(name.map(|name| (name, if is_force { Panel::Forces } else { Panel::Grips })));
        }
        let (mut names, panels): (Vec<String>, Vec<Panel>) = all.into_iter().unzip();
        // Outputs have names of their own, and a joint may be called `t`. The later name gives way.
        let mut taken = std::collections::BTreeSet::new();
        for name in &mut names {
            while !taken.insert(name.clone()) {
                name.push('_');
            }
        }
        let mut declared = kinds.into_iter().flat_map(|(kind, _)| units(model, kind));
        let unit = |panel: &Panel| match *panel {
            Panel::Time => "s".into(),
            Panel::Positions | Panel::Velocities | Panel::States | Panel::Inputs => declared.next().unwrap_or_default(),
            Panel::Output(at) => model.outputs[at].unit.clone(),
            Panel::Energy | Panel::Work | Panel::Balance => "J".into(),
            Panel::Forces | Panel::Grips => String::new(),
        };
        Self {
            units: panels.iter().map(unit).collect(),
            names,
            panels,
            outputs: model.outputs.iter().map(|output| output.shape).collect(),
            has_dynamics: model.has_dynamics,
            readings,
        }
    }

    pub fn of(&self, panel: Panel) -> Vec<usize> {
        (0..self.panels.len()).filter(|&at| self.panels[at] == panel).collect()
    }

    /// Whether a run has to find the reactions for this column.
    pub fn is_reaction(&self, at: usize) -> bool {
        matches!(self.panels[at], Panel::Forces | Panel::Grips)
    }

    /// The columns with these names, or the usual ones.
    pub fn select(&self, wanted: &[String]) -> Result<Vec<usize>, Error> {
        if wanted.is_empty() {
            return Ok((0..self.names.len())
                .filter(|&at| !matches!(self.panels[at], Panel::Work | Panel::Balance) && !self.is_reaction(at))
                .collect());
        }
        let named = |name: &String| {
            let group: Vec<usize> =
                (0..self.names.len()).filter(|&at| self.panels[at].word() == Some(name.trim())).collect();
            find(&self.names, name.trim(), "column")
                .or_else(|error| if group.is_empty() { Err(error) } else { Ok(group) })
        };
        Ok(wanted.iter().map(named).collect::<Result<Vec<_>, _>>()?.concat())
    }

    /// All columns. `first_energy` is filled by the first row.
    pub fn row(
        &self,
        model: &Mechanism,
        Moment { state, u, work, reactions }: Moment,
        first_energy: &mut Option<f64>,
    ) -> Vec<f64> {
        // 3 × 0.1 should read 0.3.
        let short = (state.t * 1e9).round() / 1e9;
        let t = if (short - state.t).abs() <= 4.0 * f64::EPSILON * state.t.abs() { short } else { state.t };
        let mut row = [&[t], state.q.as_slice(), state.qd.as_slice(), state.z.as_slice(), u.as_slice()].concat();
        for (at, shape) in self.outputs.iter().enumerate() {
            let value = model.values_with(Role::Output(at), state, u, reactions);
            let (height, width) = shape.dimensions();
            row.extend((0..height * width).map(|entry| value[entry % width * height + entry / width]));
        }
        if self.has_dynamics {
            let energy = model.energy(state, u);
            row.extend([energy, work, energy - *first_energy.get_or_insert(energy) - work]);
        }
        let entries = Vec::from_iter(reactions.iter().flat_map(Reaction::entries));
        row.extend(self.readings.iter().map(|&at| entries.get(at).copied().unwrap_or(f64::NAN)));
        row
    }
}
