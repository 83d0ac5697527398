//! What can be asked for besides a model's file. A robot's file on its own is a model that imports it,
//! so the options become the statements of that model.

use std::rc::Rc;

use super::error::Error;
use crate::emit::names::ascii;
use crate::equations::Massless;
use crate::model::Model;
use crate::operations::Kind;
use crate::program::Derive;
use crate::source::{Span, did_you_mean};
use crate::syntax::ast::{
    Action, Argument, Declaration, Declared, Expression, Form, Import, Item, Name, Property, Statement,
};

/// What the model of a robot's file calls the robot.
const ROBOT: &str = "robot";
/// A moment and a force.
const WRENCH_LENGTH: f64 = 6.0;

/// How to load a model. But for `defaults`, these are for a robot's file: the manual's options of an `import`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// As in a `derive` statement. Only generated source needs them.
    #[doc(hidden)]
    pub derives: Vec<Derive>,
    /// Other defaults for params, by the name of a scalar, of an entry such as `l[1]`, or of a whole array.
    pub defaults: Vec<(String, Vec<f64>)>,
    /// Takes a robot in which some joint moves no mass, for its kinematics. `frames` does so too.
    #[doc(hidden)]
    pub kinematics_suffice: bool,
    /// The root link is a free body.
    pub floating: bool,
    /// Applies the joints' dry friction: smoothly over this speed, or with zero so that they stick.
    pub friction: Option<f64>,
    /// Makes the joints' limits stops, with this restitution.
    pub limits: Option<f64>,
    /// Makes each link's mass, centre and inertia params.
    pub inertial_params: bool,
    /// Makes these properties of each joint params: any of `damping`, `friction` and `rotor_inertia`.
    pub joint_params: Vec<String>,
    /// Joints that are held, each with its position.
    pub locks: Vec<(String, f64)>,
    /// The inertia of a rotor, as seen at one joint or at all.
    pub rotor_inertias: Vec<(Option<String>, f64)>,
    /// Geometry this near to zero or to a right angle is exact.
    pub geometry_tolerance: Option<f64>,
    /// Links that get outputs: their pose, their Jacobians, and the drift of each.
    pub frames: Vec<String>,
    /// Links that get six inputs: a moment and a force, in their own axes.
    pub wrenches: Vec<String>,
    /// Adds outputs for the centre of mass, its Jacobian, and the total momenta.
    pub centre_of_mass: bool,
}

/// Statements, and a text of the flags that they stand for, at which messages can point.
#[derive(Default)]
pub struct Flags {
    pub text: String,
    pub statements: Vec<Statement>,
    /// The flag that is being turned into syntax.
    span: Span,
}

impl Options {
    pub(super) fn are_for_a_robot(&self) -> bool {
        let Self { derives, defaults, kinematics_suffice, .. } = self.clone();
        *self != Self { derives, defaults, kinematics_suffice, ..Self::default() }
    }

    pub(super) fn massless(&self) -> Massless {
        if self.kinematics_suffice || !self.frames.is_empty() { Massless::Partly } else { Massless::Wholly }
    }

    pub(super) fn set_defaults(&self, model: &mut Model) -> Result<(), Error> {
        let names = if self.defaults.is_empty() { Vec::new() } else { model.names(Kind::Param) };
        for (name, values) in &self.defaults {
            let is_named =
                |&at: &usize| names[at] == *name || names[at].rsplit_once('[').is_some_and(|entry| entry.0 == name);
            let places = Vec::from_iter((0..names.len()).filter(is_named));
            if places.is_empty() {
                let help = did_you_mean(name, names.iter().map(String::as_str));
                let help =
                    help.unwrap_or("the params of a robot's file need their flags, such as `--inertial-params`".into());
                return Err(Error::advised(format!("the model has no param `{name}`"), help));
            }
            if places.len() != values.len() {
                return Err(Error::plain(format!(
                    "`{name}` takes {} value(s), but {} are given",
                    places.len(),
                    values.len()
                )));
            }
            places.into_iter().zip(values).for_each(|(at, &value)| model.defaults[at] = Some(value));
        }
        Ok(())
    }

    /// The model that imports `file`.
    pub(super) fn import(&self, file: &str) -> Flags {
        let mut flags = Flags::default();
        flags.begin(file);
        let place = flags.span;
        let mut import = Import { name: flags.name(ROBOT), path: flags.name(file), at: None, options: Vec::new() };
        import.options = self.properties(&mut flags);
        flags.span = place;
        flags.push(Action::Import(import));

        for link in &self.frames {
            flags.begin(&format!("--frame {link}"));
            let stem = ascii(link);
            flags.output(&format!("{stem}_pose"), flags.call("pose", [flags.link(link)]));
            for axes in ["world", "space", "body"] {
                let jacobian = flags.call(&format!("{axes}_jacobian"), [flags.link(link)]);
                flags.output(&format!("{stem}_{axes}_jacobian"), jacobian);
                let twist = flags.call(&format!("{axes}_twist"), [flags.link(link)]);
                flags.output(&format!("{stem}_{axes}_drift"), flags.call("drift", [twist]));
            }
        }
        for link in &self.wrenches {
            flags.begin(&format!("--wrench {link}"));
            let name = flags.name(&format!("{}_wrench", ascii(link)));
            let wrench = flags.expression(Form::Name(name.text.clone()));
            let inputs = Declaration { name, length: Some(flags.number(WRENCH_LENGTH)), unit: None, value: None };
            flags.push(Action::Declare(Declared::Inputs, vec![inputs]));
            flags.push(Action::Wrench { wrench, frame: flags.link(link) });
        }
        if self.centre_of_mass {
            flags.begin("--centre-of-mass");
            for name in ["centre_of_mass", "linear_momentum", "angular_momentum"] {
                flags.output(name, flags.call(name, []));
            }
            flags.output("centre_of_mass_jacobian", flags.call("jacobian", [flags.call("centre_of_mass", [])]));
        }
        flags
    }

    fn properties(&self, flags: &mut Flags) -> Vec<Property> {
        let mut properties = Vec::new();
        let switches = [("floating", self.floating), ("inertial_params", self.inertial_params)];
        for (word, _) in switches.into_iter().filter(|(_, is_on)| *is_on) {
            properties.push(flags.property(word, None, None));
        }
        let numbers =
            [("friction", self.friction), ("limits", self.limits), ("geometry_tolerance", self.geometry_tolerance)];
        for (word, number) in numbers.into_iter().filter(|(_, number)| number.is_some()) {
            properties.push(flags.property(word, None, number));
        }
        for property in &self.joint_params {
            properties.push(flags.property("joint_params", Some(property), None));
        }
        for (joint, position) in &self.locks {
            properties.push(flags.property("lock", Some(joint), Some(*position)));
        }
        for (joint, inertia) in &self.rotor_inertias {
            properties.push(flags.property("rotor_inertia", joint.as_deref(), Some(*inertia)));
        }
        properties
    }
}

impl Flags {
    fn begin(&mut self, flag: &str) {
        let start = self.text.len();
        self.text += &flag.replace(char::is_control, " ");
        self.span = Span { file: 0, start, end: self.text.len() };
        self.text.push(' ');
    }

    fn push(&mut self, action: Action) {
        self.statements.push(Statement { action, doc: String::new(), span: self.span });
    }

    fn output(&mut self, name: &str, value: Expression) {
        self.push(Action::Output(self.name(name), value));
    }

    fn property(&mut self, word: &str, joint: Option<&str>, number: Option<f64>) -> Property {
        let values: Vec<String> = joint.map(String::from).into_iter().chain(number.map(|n| n.to_string())).collect();
        self.begin(format!("--{} {}", word.replace('_', "-"), values.join("=")).trim_end());
        let number = number.map(|number| self.number(number));
        let item = match joint {
            Some(joint) => Some(Item { subject: self.expression(Form::Text(joint.into())), value: number }),
            None => number.map(|subject| Item { subject, value: None }),
        };
        Property { word: self.name(word), items: Vec::from_iter(item) }
    }

    fn name(&self, text: &str) -> Name {
        Name { text: Rc::from(text), span: self.span }
    }

    fn expression(&self, form: Form) -> Expression {
        Expression { form, span: self.span }
    }

    fn number(&self, number: f64) -> Expression {
        self.expression(Form::Number(number))
    }

    fn call<const N: usize>(&self, function: &str, arguments: [Expression; N]) -> Expression {
        self.expression(Form::Call(self.name(function), arguments.map(|value| Argument { name: None, value }).into()))
    }

    fn link(&self, link: &str) -> Expression {
        let robot = Box::new(self.expression(Form::Name(ROBOT.into())));
        let argument = Argument { name: None, value: self.expression(Form::Text(link.into())) };
        self.expression(Form::Method(robot, self.name("link"), vec![argument]))
    }
}
