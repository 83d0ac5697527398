//! What `compiler` and `option` say.

use super::super::element::Element;
use super::super::system::{Fluid, Range};
use super::classes::Layers;
use super::{Read, entries};
use crate::source::Diagnostic;

const DEFAULT_STEP: f64 = 0.002;
const GRAVITY: [f64; 3] = [0.0, 0.0, -9.81];
/// Of the geoms that give mass.
const GROUPS: Range = [0.0, 5.0];
const COMPILER: &str =
    "alignfree angle assetdir autolimits balanceinertia boundinertia boundmass conflict convexhull coordinate
    discardvisual eulerseq exactmeshinertia fitaabb fusestatic inertiafromgeom inertiagrouprange meshdir passthrough
    savecanonical savecompiled saveinertial settotalmass strippath texturedir usethread";
const OPTION: &str = "actuatorgroupdisable density gravity timestep viscosity wind apirate ccd_iterations ccd_tolerance collision
    cone impratio integrator iterations jacobian ls_iterations ls_tolerance magnetic mpr_iterations mpr_tolerance
    noslip_iterations noslip_tolerance o_margin o_solimp o_solref sdf_initpoints sdf_iterations sleep_tolerance solmix solver
    tolerance";

pub struct Settings {
    /// One unit of an angle, in radians.
    pub angle: f64,
    pub euler: [u8; 3],
    /// Whether geoms give a body its mass; if not said, they do where it has no `inertial`.
    pub mass_from_geoms: Option<bool>,
    pub mass_groups: Range,
    pub least_mass: f64,
    pub least_inertia: f64,
    pub balances_inertia: bool,
    pub total_mass: Option<f64>,
    pub aligns_free: bool,

    pub gravity: Option<[f64; 3]>,
    pub fluid: Fluid,
    pub step: f64,
    pub idle_groups: Vec<f64>,
    pub has: Features,
}

/// What the flags leave turned on.
pub struct Features {
    pub contacts: bool,
    pub limits: bool,
    pub friction: bool,
    pub ties: bool,
    pub springs: bool,
    pub dampers: bool,
    pub actuation: bool,
    pub input_ranges: bool,
    pub parent_filter: bool,
}

impl Features {
    /// The fluid and the compensation of gravity are off only with both springs and dampers.
    pub fn passive_forces(&self) -> bool {
        self.springs || self.dampers
    }
}

impl Settings {
    pub fn read(root: Element, diagnostics: &mut Vec<Diagnostic>) -> Read<Self> {
        let [compiler, option] =
            ["compiler", "option"].map(|tag| Layers(root.children().filter(|child| child.tag() == tag).collect()));
        compiler.warn_of_extras(COMPILER, &["lengthrange"], diagnostics);
        option.warn_of_extras(OPTION, &["flag"], diagnostics);
        if let Some(global) = compiler.text("coordinate").filter(|word| word.text != "local") {
            let error = Diagnostic::error(global.span, "global coordinates are not supported");
            return Err(error.help("MuJoCo before 2.3.4 converts the file when it saves it"));
        }
        let flags = Layers(entries(root, "option").collect());
        let is_on =
            |name| Ok::<_, Diagnostic>(flags.word(name, &[("enable", true), ("disable", false)])?.unwrap_or(true));
        let is_constrained = is_on("constraint")?;
        let has = Features {
            contacts: is_constrained && is_on("contact")?,
            limits: is_constrained && is_on("limit")?,
            friction: is_constrained && is_on("frictionloss")?,
            ties: is_constrained && is_on("equality")?,
            springs: is_on("passive")? && is_on("spring")?,
            dampers: is_on("passive")? && is_on("damper")?,
            actuation: is_on("actuation")?,
            input_ranges: is_on("clampctrl")?,
            parent_filter: is_on("filterparent")?,
        };
        let gravity = if is_on("gravity")? { option.numbers("gravity", GRAVITY)? } else { [0.0; 3] };
        let fluid = Fluid {
            density: option.number("density", 0.0)?,
            viscosity: option.number("viscosity", 0.0)?,
            wind: option.numbers("wind", [0.0; 3])?,
        };
        let step = option.number("timestep", DEFAULT_STEP)?;
        if let Some(given) = option.text("timestep").filter(|_| step <= 0.0) {
            return Err(Diagnostic::error(given.span, "this step is not positive"));
        }
        let idle_groups = option.0.iter().map(|layer| layer.list("actuatorgroupdisable", usize::MAX));
        let degree = 1_f64.to_radians();
        Ok(Self {
            angle: compiler.word("angle", &[("degree", degree), ("radian", 1.0)])?.unwrap_or(degree),
            euler: euler_sequence(&compiler)?,
            mass_from_geoms: compiler.flag("inertiafromgeom")?,
            mass_groups: compiler.numbers("inertiagrouprange", GROUPS)?,
            least_mass: compiler.number("boundmass", 0.0)?,
            least_inertia: compiler.number("boundinertia", 0.0)?,
            balances_inertia: compiler.flag("balanceinertia")?.unwrap_or(false),
            total_mass: Some(compiler.number("settotalmass", 0.0)?).filter(|&mass| mass > 0.0),
            aligns_free: compiler.flag("alignfree")?.unwrap_or(false),
            gravity: Some(gravity).filter(|&gravity| gravity != GRAVITY),
            fluid: if has.passive_forces() { fluid } else { Fluid::default() },
            step,
            idle_groups: idle_groups.collect::<Read<Vec<_>>>()?.concat(),
            has,
        })
    }
}

fn euler_sequence(compiler: &Layers) -> Read<[u8; 3]> {
    let Some(given) = compiler.text("eulerseq") else { return Ok(*b"xyz") };
    let letters =
        given.text.as_bytes().try_into().ok().filter(|letters: &[u8; 3]| letters.iter().all(|c| b"xyzXYZ".contains(c)));
    letters.ok_or_else(|| Diagnostic::error(given.span, "`eulerseq` must be three of the letters x, y, z, X, Y and Z"))
}
