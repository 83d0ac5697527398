//! The flags that name a model, its params and a state, and what they give.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, anyhow, bail};
use clap::Args;
use lagrange_core::internal::{Derive, Diagnostic, Interpreted, Kind, Loaded, Options, Severity, did_you_mean, quoted};
use lagrange_runtime::nalgebra::DVector;
use lagrange_runtime::{Model, StateOf};

use crate::terminal;

pub type State = StateOf<Interpreted>;
pub type Vector = DVector<f64>;

const URDF: &str = "For a URDF";

#[derive(Args, Clone)]
pub struct ModelFlags {
    /// A `.lag` or `.urdf` file
    #[arg(value_name = "MODEL")]
    pub path: PathBuf,
    /// Let the root link move freely
    #[arg(long, help_heading = URDF)]
    floating: bool,
    /// Apply the joints' dry friction; with a speed, smoothly as tanh(v / SPEED)
    #[arg(long, help_heading = URDF, value_name = "SPEED", require_equals = true, value_parser = number)]
    friction: Option<Option<f64>>,
    /// Stop the joints at their limits; with a restitution, they bounce
    #[arg(long, help_heading = URDF, value_name = "RESTITUTION", require_equals = true, value_parser = number)]
    limits: Option<Option<f64>>,
    /// Make each link's mass, centre and inertia params
    #[arg(long, help_heading = URDF)]
    inertial_params: bool,
    /// Hold a joint at zero, or at a position
    #[arg(long, help_heading = URDF, value_name = "JOINT[=POSITION]")]
    lock: Vec<String>,
    /// Add a rotor's inertia, as seen at the joint, to one joint or to all
    #[arg(long, help_heading = URDF, value_name = "[JOINT=]INERTIA")]
    rotor_inertia: Vec<String>,
    /// Take geometry this near to zero or to a right angle as exact [default: 1e-10]
    #[arg(long, help_heading = URDF, value_name = "SIZE", value_parser = number)]
    pub geometry_tolerance: Option<f64>,
    /// Add outputs for a link: its pose, its Jacobians, and the drift of each
    #[arg(long, help_heading = URDF, value_name = "LINK")]
    frame: Vec<String>,
    /// Add six inputs: a moment and a force on a link, in its own axes
    #[arg(long, help_heading = URDF, value_name = "LINK")]
    wrench: Vec<String>,
    /// Add outputs for the centre of mass, its Jacobian, and the total momenta
    #[arg(long, help_heading = URDF, alias = "center-of-mass")]
    centre_of_mass: bool,
}

impl ModelFlags {
    /// The flags as statements of the language.
    fn options(&self) -> Result<Options> {
        let valued = |joint: &str, value: &str| {
            number(value).map(|value| format!("{} = {value:?}", quoted(joint))).map_err(|error| anyhow!(error))
        };
        let mut import = Vec::new();
        import.extend(self.floating.then(|| "floating;".into()));
        import.extend(self.inertial_params.then(|| "inertial_params;".into()));
        import.extend(
            self.friction.map(|speed| speed.map_or("friction;".into(), |speed| format!("friction {speed:?};"))),
        );
        import.extend(self.limits.map(|restitution| format!("limits {:?};", restitution.unwrap_or(0.0))));
        import.extend(self.geometry_tolerance.map(|tolerance| format!("geometry_tolerance {tolerance:?};")));
        for lock in &self.lock {
            import.push(format!(
                "lock {};",
                lock.rsplit_once('=').map_or(Ok(quoted(lock)), |(joint, position)| valued(joint, position))?
            ));
        }
        for rotor in &self.rotor_inertia {
            let all = || number(rotor).map(|inertia| format!("{inertia:?}")).map_err(|error| anyhow!(error));
            import.push(format!(
                "rotor_inertia {};",
                rotor.rsplit_once('=').map_or_else(all, |(joint, inertia)| valued(joint, inertia))?
            ));
        }
        let link = |name: &String| (lagrange_core::internal::ascii(name), format!("robot.link({})", quoted(name)));
        let mut statements = Vec::new();
        for (name, frame) in self.frame.iter().map(link) {
            statements.push(format!("output {name}_pose = pose({frame});"));
            for axes in ["world", "space", "body"] {
                statements.push(format!("output {name}_{axes}_jacobian = {axes}_jacobian({frame});"));
                statements.push(format!("output {name}_{axes}_drift = drift({axes}_twist({frame}));"));
            }
        }
        statements.extend(
            self.wrench
                .iter()
                .map(link)
                .map(|(name, frame)| format!("inputs {name}_wrench[6]; wrench {name}_wrench on {frame};")),
        );
        if self.centre_of_mass {
            statements.extend(
                ["centre_of_mass", "linear_momentum", "angular_momentum"]
                    .map(|name| format!("output {name} = {name}();")),
            );
            statements.push("output centre_of_mass_jacobian = jacobian(centre_of_mass());".into());
        }
        Ok(Options { derives: Vec::new(), import, statements })
    }

    pub fn load_quietly(&self, derives: &[Derive]) -> Result<Loaded> {
        Ok(Loaded::from_file(&self.path, &Options { derives: derives.to_vec(), ..self.options()? })?)
    }

    /// Reads the model, and prints its warnings.
    pub fn load(&self, derives: &[Derive]) -> Result<Loaded> {
        self.load_quietly(derives)
            .inspect(|loaded| terminal::tell(&loaded.messages(Severity::Warning, terminal::has_colour())))
    }

    /// The same, for a command that needs equations of motion.
    pub fn load_dynamics(&self) -> Result<Loaded> {
        let loaded = self.load(&[])?;
        let model = &loaded.equations.model;
        if !model.has_dynamics() {
            bail!(
                loaded.error(
                    Diagnostic::error(model.span, "this model has only outputs, so it does not move")
                        .help("add a `kinetic` statement or a body")
                )
            );
        }
        Ok(loaded)
    }
}

pub fn number(text: &str) -> Result<f64, String> {
    let number = text.trim().replace('−', "-").parse().ok().filter(|number: &f64| number.is_finite());
    number.ok_or_else(|| format!("`{text}` is not a number"))
}

pub fn positive(text: &str) -> Result<f64, String> {
    number(text).and_then(|number| if number > 0.0 { Ok(number) } else { Err("it must be more than zero".into()) })
}

/// Numbers with commas between them.
#[derive(Clone, Debug)]
pub struct Numbers(pub Vec<f64>);

pub fn numbers(text: &str) -> Result<Numbers, String> {
    let text = text.trim().trim_start_matches('[').trim_end_matches(']');
    text.split_terminator(',').map(number).collect::<Result<_, _>>().map(Numbers)
}

/// `NAME=VALUE`, or several values for an array.
#[derive(Clone, Debug)]
pub struct Setting {
    pub name: String,
    pub values: Vec<f64>,
}

pub fn setting(text: &str) -> Result<Setting, String> {
    let (name, values) = text.rsplit_once('=').ok_or("write it as NAME=VALUE")?;
    Ok(Setting { name: name.trim().into(), values: numbers(values)?.0 })
}

/// The places of `name` among `names`: one, or all entries of an array or a free body.
pub fn find(names: &[String], name: &str, what: &str) -> Result<Vec<usize>> {
    let is_entry = |other: &str| other.strip_prefix(name).is_some_and(|rest| rest.starts_with(['[', '.']));
    let exact = names.iter().position(|other| other == name);
    let places = exact.map_or_else(|| (0..names.len()).filter(|&at| is_entry(&names[at])).collect(), |at| vec![at]);
    if places.is_empty() {
        let all = if names.is_empty() { "it has none".into() } else { format!("it has {}", listed(names)) };
        bail!(
            "the model has no {what} `{name}`\nhelp: {}",
            did_you_mean(name, names.iter().map(String::as_str)).unwrap_or(all)
        );
    }
    Ok(places)
}

/// Names with commas, cut short if they are many.
pub fn listed(names: &[String]) -> String {
    const MOST: usize = 40;
    let more = if names.len() > MOST { format!(", and {} more", names.len() - MOST) } else { String::new() };
    names[..names.len().min(MOST)].join(", ").replace(char::is_control, " ") + &more
}

impl Setting {
    /// Writes the values to their places, and gives those.
    pub fn apply(&self, names: &[String], what: &str, values: &mut [f64]) -> Result<Vec<usize>> {
        let places = find(names, &self.name, what)?;
        if self.values.len() != 1 && self.values.len() != places.len() {
            bail!(
                "`{}` takes {} value(s), but {} are given\nhelp: write a decimal point, not a comma",
                self.name,
                places.len(),
                self.values.len()
            );
        }
        places.iter().zip(self.values.iter().cycle()).for_each(|(&at, &value)| values[at] = value);
        Ok(places)
    }
}

/// `model` with the settings applied.
pub fn with_settings(loaded: &Loaded, model: &Interpreted, settings: &[Setting]) -> Result<Interpreted> {
    let (names, mut params) = (loaded.equations.model.names(Kind::Param), model.param_vector());
    for setting in settings {
        setting.apply(&names, "param", params.as_mut_slice())?;
    }
    Ok(model.with_param_vector(&params))
}

/// Prints a warning at its place in the model.
pub fn warn(loaded: &Loaded, warning: &Diagnostic) {
    terminal::tell(&warning.render(&loaded.sources, terminal::has_colour()));
}

/// Refuses a model in which a param has no value, and warns of one against the sign that the derivation assumed.
pub fn require_params(loaded: &Loaded, model: &Interpreted) -> Result<()> {
    /// A sweep comes here for each of its runs.
    static WARNED: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());

    let values = model.param_vector();
    let param = |at: usize| {
        let groups = loaded.equations.model.params.iter();
        let mut params = groups.flat_map(|group| group.names().into_iter().map(|name| (name, group.span)));
        params.nth(at).expect("each value has its param")
    };
    if let Some((name, span)) = values.iter().position(|value| value.is_nan()).map(param) {
        let help = format!("give it a default, or pass `--set {name}=…`");
        bail!(loaded.error(Diagnostic::error(span, format!("the param `{name}` has no value")).help(help)))
    }
    for &(at, is_positive) in &loaded.equations.assumed_signs {
        let is_against = if is_positive { values[at] < 0.0 } else { values[at] > 0.0 };
        if is_against && WARNED.lock().unwrap_or_else(PoisonError::into_inner).insert(at) {
            let (name, span) = param(at);
            let sign = if is_positive { "negative" } else { "positive" };
            let message =
                format!("`{name}` is set to {}, but the equations were derived for one that is not {sign}", values[at]);
            let help =
                "W is solved without pivoting, so q̈ may be wrong; in an energy, a default of this sign makes it pivot";
            warn(loaded, &Diagnostic::warning(span, message).help(help));
        }
    }
    Ok(())
}

/// The names of the entries of a change of q. A free body has a shift and a turn.
pub fn freedom_names(loaded: &Loaded) -> Vec<String> {
    let (model, mut names) = (&loaded.equations.model, loaded.equations.model.names(Kind::Position));
    for body in model.chart.free.iter().rev() {
        names.splice(
            body.position + 3..body.position + 7,
            ["rx", "ry", "rz"].map(|axis| format!("{}.{axis}", body.name)),
        );
    }
    names
}

/// The names of (q, q̇, z).
pub fn state_names(loaded: &Loaded) -> Vec<String> {
    [Kind::Position, Kind::Velocity, Kind::State].map(|kind| loaded.equations.model.names(kind)).concat()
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
    pub init: Vec<Setting>,
    /// The same, but it may be changed to meet the constraints
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    pub guess: Vec<Setting>,
    /// The inputs [default: zeros]
    #[arg(long, allow_hyphen_values = true, value_name = "LIST", value_parser = numbers)]
    pub u: Option<Numbers>,
    /// The time [default: 0]
    #[arg(long, allow_hyphen_values = true, value_parser = number)]
    pub t: Option<f64>,
    /// A param, such as M=12 or l[1]=0.4
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    pub set: Vec<Setting>,
}

fn fill(values: &mut Vector, flag: &str, given: Option<&Numbers>, names: &[String]) -> Result<()> {
    match given {
        Some(Numbers(given)) if given.len() != names.len() => {
            bail!("`--{flag}` has {} value(s), but the model takes {}: {}", given.len(), names.len(), listed(names))
        }
        Some(Numbers(given)) => values.copy_from_slice(given),
        None => {}
    }
    Ok(())
}

impl PointFlags {
    /// Whether any flag speaks of the state or the inputs.
    pub fn is_given(&self) -> bool {
        [&self.q, &self.qd, &self.z, &self.u].iter().any(|list| list.is_some())
            || !self.init.is_empty()
            || !self.guess.is_empty()
    }

    /// `state` with the flags applied. `guessed` says for each entry whether it may be solved for.
    pub fn state(&self, loaded: &Loaded, model: &Interpreted, mut state: State, guessed: &mut Vector) -> Result<State> {
        let mut first = 0;
        for (values, flag, given, kind) in [
            (&mut state.q, "q", &self.q, Kind::Position),
            (&mut state.qd, "qd", &self.qd, Kind::Velocity),
            (&mut state.z, "z", &self.z, Kind::State),
        ] {
            fill(values, flag, given.as_ref(), &loaded.equations.model.names(kind))?;
            guessed.rows_mut(first, if given.is_some() { values.len() } else { 0 }).fill(0.0);
            first += values.len();
        }
        let (names, mut x) = (state_names(loaded), model.state_to_vector(&state));
        for (setting, is_guess) in
            self.init.iter().map(|init| (init, 0.0)).chain(self.guess.iter().map(|guess| (guess, 1.0)))
        {
            setting
                .apply(&names, "coordinate, velocity or state", x.as_mut_slice())?
                .into_iter()
                .for_each(|at| guessed[at] = is_guess);
        }
        if let Some(body) =
            loaded.equations.model.chart.free.iter().find(|body| x.rows(body.position + 3, 4).norm() == 0.0)
        {
            bail!("the quaternion of `{}` is zero\nhelp: no rotation is 0,0,0,1", body.name);
        }
        Ok(model.state_from_vector(self.t.unwrap_or(0.0), &x))
    }

    pub fn input(&self, loaded: &Loaded, model: &Interpreted) -> Result<Vector> {
        let mut input = model.zero_input();
        fill(&mut input, "u", self.u.as_ref(), &loaded.equations.model.names(Kind::Input))?;
        Ok(input)
    }
}
