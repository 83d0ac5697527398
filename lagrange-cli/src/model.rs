//! The flags that name a model, its params and a state, and what they give.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use clap::Args;
use lagrange_core::internal::robot::Property;
use lagrange_core::internal::{Derive, Loaded, Severity, Sources, constants};
use lagrange_jit::Compiler;
use lagrange_loaded::internal::{PointRequest, Setting};
use lagrange_loaded::{Mechanism, Options};

use crate::output::file_name;
use crate::{params, terminal};

const ROBOT: &str = "For a URDF or MJCF file";

#[derive(Args, Clone)]
pub struct ModelFlags {
    /// A model (`.lag`), URDF or MJCF file
    #[arg(value_name = "MODEL")]
    pub path: PathBuf,
    /// Take the params' defaults from a JSON file, such as a fit writes
    #[arg(long, value_name = "FILE.json")]
    read_params: Option<PathBuf>,
    /// Let the root link move freely
    #[arg(long, help_heading = ROBOT)]
    floating: bool,
    /// Apply the joints' dry friction; with a speed, smoothly as tanh(v / SPEED)
    #[arg(long, help_heading = ROBOT, value_name = "SPEED", require_equals = true, value_parser = number)]
    friction: Option<Option<f64>>,
    /// Stop the joints at their limits; with a restitution, they bounce
    #[arg(long, help_heading = ROBOT, value_name = "RESTITUTION", require_equals = true, value_parser = number)]
    limits: Option<Option<f64>>,
    /// Make each link's mass, centre and inertia params
    #[arg(long, help_heading = ROBOT)]
    inertial_params: bool,
    /// Make each joint's damping, dry friction and rotor inertia params, or only those that are named
    #[arg(long, help_heading = ROBOT, value_name = "WORDS", require_equals = true, num_args = 0.., value_delimiter = ',',
        default_missing_values = Property::OF_JOINTS.map(|known| known.0), value_parser = Property::OF_JOINTS.map(|known| known.0))]
    joint_params: Vec<String>,
    /// Hold a joint at zero, or at a position
    #[arg(long, help_heading = ROBOT, value_name = "JOINT[=POSITION]", value_parser = lock)]
    lock: Vec<(String, f64)>,
    /// Add a rotor's inertia, as seen at the joint, to one joint or to all
    #[arg(long, help_heading = ROBOT, value_name = "[JOINT=]INERTIA", value_parser = rotor)]
    rotor_inertia: Vec<(Option<String>, f64)>,
    /// Take geometry this near to zero or to a right angle as exact [default: 1e-10]
    #[arg(long, help_heading = ROBOT, value_name = "SIZE", value_parser = number)]
    pub geometry_tolerance: Option<f64>,
    /// Add outputs for a link: its pose, its Jacobians, and the drift of each
    #[arg(long, help_heading = ROBOT, value_name = "LINK")]
    pub frame: Vec<String>,
    /// Add six inputs: a moment and a force on a link, in its own axes
    #[arg(long, help_heading = ROBOT, value_name = "LINK")]
    wrench: Vec<String>,
    /// Add outputs for the centre of mass, its Jacobian, and the total momenta
    #[arg(long, help_heading = ROBOT, alias = "center-of-mass")]
    centre_of_mass: bool,
}

impl ModelFlags {
    pub fn options(&self, derives: &[Derive]) -> Result<Options> {
        let mut options = Options::default();
        options.defaults = self.read_params.as_deref().map(params::read).transpose()?.unwrap_or_default();
        options.joint_params = self.joint_params.clone();
        options.derives = derives.to_vec();
        options.floating = self.floating;
        options.friction = self.friction.map(Option::unwrap_or_default);
        options.limits = self.limits.map(Option::unwrap_or_default);
        options.inertial_params = self.inertial_params;
        options.locks = self.lock.clone();
        options.rotor_inertias = self.rotor_inertia.clone();
        options.geometry_tolerance = self.geometry_tolerance;
        options.frames = self.frame.clone();
        options.wrenches = self.wrench.clone();
        options.centre_of_mass = self.centre_of_mass;
        Ok(options)
    }

    /// Those flags that change how the model moves.
    pub fn changes(&self) -> Vec<String> {
        let valued = |flag: &str, value: Option<f64>| value.map_or(flag.into(), |value| format!("{flag}={value}"));
        let mut flags =
            Vec::from_iter(self.read_params.iter().map(|path| format!("the params of {}", file_name(path))));
        flags.extend(self.floating.then(|| "--floating".into()));
        flags.extend(self.friction.map(|speed| valued("--friction", speed)));
        flags.extend(self.limits.map(|restitution| valued("--limits", restitution)));
        flags.extend(self.lock.iter().map(|(joint, position)| format!("--lock {joint}={position}")));
        flags.extend(self.rotor_inertia.iter().map(|(joint, inertia)| match joint {
            Some(joint) => format!("--rotor-inertia {joint}={inertia}"),
            None => format!("--rotor-inertia {inertia}"),
        }));
        flags
    }

    /// All files that the model was made of.
    pub fn files<'a>(&'a self, sources: &'a Sources) -> impl Iterator<Item = &'a Path> {
        sources.files().chain(self.read_params.as_deref())
    }

    pub fn load_quietly(&self, derives: &[Derive]) -> Result<Loaded> {
        let loaded = Loaded::from_file(&self.path, &self.options(derives)?)?;
        loaded.require_masses()?;
        Ok(loaded)
    }

    /// Reads the model, and prints its warnings.
    pub fn load(&self, derives: &[Derive]) -> Result<Loaded> {
        self.load_quietly(derives).inspect(warn)
    }

    /// The same for a command that can do with the kinematics of a robot that has no masses.
    pub fn load_any(&self, options: &Options) -> Result<Loaded> {
        Ok(Loaded::from_file(&self.path, options).inspect(warn)?)
    }

    /// For a command that evaluates a model's outputs or drawings. One without masses must have an output.
    pub fn mechanism(&self) -> Result<Mechanism> {
        let loaded = Loaded::from_file(&self.path, &self.options(&[])?)?;
        if loaded.interface().outputs.is_empty() {
            loaded.require_masses()?;
        }
        warn(&loaded);
        mechanism(loaded)
    }

    /// For a command that needs equations of motion.
    pub fn moving_mechanism(&self) -> Result<Mechanism> {
        let model = mechanism(self.load(&[])?)?;
        model.require_dynamics()?;
        Ok(model)
    }
}

fn mechanism(loaded: Loaded) -> Result<Mechanism> {
    Ok(Mechanism::with_engine(loaded, Some(Arc::new(Compiler::WHEN_IT_PAYS)))?)
}

fn warn(loaded: &Loaded) {
    terminal::tell(&loaded.messages(Severity::Warning, terminal::has_colour()));
}

/// `model` with the settings applied. All params must then have values.
pub fn with_settings(model: &Mechanism, settings: &[Setting]) -> Result<Mechanism> {
    let model = model.with_settings(settings)?;
    model.require_params()?;
    terminal::warn(&model, model.sign_warnings());
    Ok(model)
}

fn lock(text: &str) -> Result<(String, f64), String> {
    text.rsplit_once('=').map_or(Ok((text.into(), 0.0)), |(joint, position)| Ok((joint.into(), number(position)?)))
}

fn rotor(text: &str) -> Result<(Option<String>, f64), String> {
    match text.rsplit_once('=') {
        Some((joint, inertia)) => Ok((Some(joint.into()), number(inertia)?)),
        None => Ok((None, number(text)?)),
    }
}

pub fn number(text: &str) -> Result<f64, String> {
    match numbers(text)?.0[..] {
        [number] => Ok(number),
        _ => Err(format!("`{text}` is not a number; a decimal mark is a point")),
    }
}

/// A whole number of one or more.
pub fn count(text: &str) -> Result<u64, String> {
    let number = positive(text)?;
    if number.fract() == 0.0 { Ok(number as u64) } else { Err("it must be a whole number".into()) }
}

pub fn positive(text: &str) -> Result<f64, String> {
    number(text).and_then(|number| if number > 0.0 { Ok(number) } else { Err("it must be more than zero".into()) })
}

/// Constant expressions with commas between them.
#[derive(Clone, Debug)]
pub struct Numbers(pub Vec<f64>);

pub fn numbers(text: &str) -> Result<Numbers, String> {
    let text = text.trim().trim_start_matches('[').trim_end_matches(']');
    // The language has no `1.` or `+.5e1`.
    let plain = |entry: &str| entry.trim().parse().ok().filter(|number: &f64| number.is_finite());
    text.split_terminator(',').map(plain).collect::<Option<_>>().map_or_else(|| constants(text), Ok).map(Numbers)
}

pub fn setting(text: &str) -> Result<Setting, String> {
    let (name, values) = text.rsplit_once('=').ok_or("write it as NAME=VALUE")?;
    Ok(Setting { name: name.trim().into(), values: numbers(values)?.0 })
}

#[derive(Args, Clone)]
pub struct PointFlags {
    /// The positions [default: the neutral pose]
    #[arg(long, allow_hyphen_values = true, value_name = "1,-2", value_parser = numbers)]
    q: Option<Numbers>,
    /// The velocities [default: zeros]
    #[arg(long, allow_hyphen_values = true, value_name = "LIST", value_parser = numbers)]
    qd: Option<Numbers>,
    /// The first-order states [default: zeros]
    #[arg(long, allow_hyphen_values = true, value_name = "LIST", value_parser = numbers)]
    z: Option<Numbers>,
    /// One coordinate, velocity or state, by name
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    init: Vec<Setting>,
    /// The same, but it may be changed to meet the constraints
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    guess: Vec<Setting>,
    /// The inputs [default: zeros]
    #[arg(long, allow_hyphen_values = true, value_name = "LIST", value_parser = numbers)]
    u: Option<Numbers>,
    /// The time [default: 0]
    #[arg(long, allow_hyphen_values = true, value_parser = number)]
    t: Option<f64>,
    /// A param, such as M=12 or l[1]=0.4
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    set: Vec<Setting>,
}

impl PointFlags {
    pub fn request(&self) -> PointRequest {
        let list = |numbers: &Option<Numbers>| numbers.as_ref().map(|Numbers(list)| list.clone());
        PointRequest {
            q: list(&self.q),
            qd: list(&self.qd),
            z: list(&self.z),
            init: self.init.clone(),
            guess: self.guess.clone(),
            u: list(&self.u),
            t: self.t,
            set: self.set.clone(),
        }
    }
}
