//! The options in the braces of an import.

use super::super::value::Operand;
use super::super::{Elaborator, Outcome, fail};
use crate::algebra::{Deps, Expr, Map};
use crate::program::robot;
use crate::robot::{Joint, Robot};
use crate::source::did_you_mean;
use crate::syntax::ast::{Expression, Item, Property};

/// Geometry this near to zero or to a right angle is exact, unless the import says otherwise.
const TOLERANCE: f64 = 1e-10;
const LOOSEST_TOLERANCE: f64 = 0.1;
const WORDS: [&str; 9] = [
    "collide",
    "floating",
    "friction",
    "geometry_tolerance",
    "inertial_params",
    "joint_params",
    "limits",
    "lock",
    "rotor_inertia",
];

#[derive(Default)]
pub struct Options {
    pub floating: bool,
    pub collide: bool,
    /// The speed over which friction sets in; zero if it sticks.
    pub friction: Option<Expr>,
    /// The restitution of the stops.
    pub limits: Option<Expr>,
    pub tolerance: f64,
    pub inertial_params: bool,
    pub joint_params: Vec<robot::Property>,
    /// Positions, by joint.
    pub locked: Map<usize, Expr>,
    /// By joint, or for every coordinate.
    rotors: Map<Option<usize>, Expr>,
}

impl Options {
    pub fn rotor_inertia(&self, at: usize, joint: &Joint) -> Expr {
        let general = self.rotors.get(&None).filter(|_| joint.mimic.is_none());
        self.rotors.get(&Some(at)).or(general).copied().unwrap_or(Expr::ZERO)
    }
}

impl Elaborator<'_> {
    pub(super) fn import_options(&mut self, properties: &[Property], robot: &Robot) -> Outcome<Options> {
        let mut options = Options { tolerance: TOLERANCE, ..Options::default() };
        if robot.system.is_some() {
            options.collide = true;
            options.friction = Some(Expr::ZERO);
            options.limits = Some(Expr::ZERO);
        }
        for property in properties {
            let word = &property.word;
            let items = &property.items[..];
            match (&*word.text, items) {
                ("floating", []) => options.floating = true,
                ("collide", []) => options.collide = true,
                ("inertial_params", []) => options.inertial_params = true,
                ("joint_params", []) => options.joint_params = robot::Property::OF_JOINTS.map(|known| known.1).into(),
                ("joint_params", _) => {
                    for item in items {
                        let name = self.evaluate(&item.subject)?;
                        options.joint_params.push(super::members::find(
                            &robot::Property::OF_JOINTS,
                            "joint params for",
                            &name,
                        )?);
                    }
                }
                ("limits", []) => options.limits = Some(Expr::ZERO),
                ("limits", _) => {
                    options.limits = Some(self.sole_value(property).and_then(|value| self.restitution(&value))?)
                }
                ("friction", []) => options.friction = Some(Expr::ZERO),
                ("friction", _) => {
                    options.friction = Some(self.sole_value(property).and_then(|speed| self.option_value(&speed))?)
                }
                ("geometry_tolerance", _) => {
                    let value = self.sole_value(property)?;
                    match self.model.graph.value(value.scalar()?) {
                        Some(tolerance @ 0.0..=LOOSEST_TOLERANCE) => options.tolerance = tolerance,
                        _ => {
                            return fail(
                                value.span,
                                format!("the tolerance must be a number from 0 to {LOOSEST_TOLERANCE}"),
                                "it is in metres and radians",
                            );
                        }
                    }
                }
                ("lock", [_, ..]) => {
                    for item in items {
                        options
                            .locked
                            .insert(self.joint_named(&item.subject, robot)?, self.item_value(item.value.as_ref())?);
                    }
                }
                ("rotor_inertia", [_, ..]) => {
                    for Item { subject, value } in items {
                        let joint = value.as_ref().map(|_| self.joint_named(subject, robot)).transpose()?;
                        options.rotors.insert(joint, self.item_value(value.as_ref().or(Some(subject)))?);
                    }
                }
                ("lock" | "rotor_inertia", []) => {
                    return fail(
                        word.span,
                        "this option needs a joint",
                        format!("write `{} \"name\" = value;`", word.text),
                    );
                }
                (known, _) if WORDS.contains(&known) => {
                    return fail(word.span, format!("`{known}` takes no value"), format!("write `{known};`"));
                }
                (unknown, _) => {
                    let help = did_you_mean(unknown, WORDS).unwrap_or(format!("the options are {}", WORDS.join(", ")));
                    return fail(word.span, format!("an import has no option `{unknown}`"), help);
                }
            }
        }
        if options.joint_params.contains(&robot::Property::Friction) {
            options.friction.get_or_insert(Expr::ZERO);
        }
        Ok(options)
    }

    fn item_value(&mut self, value: Option<&Expression>) -> Outcome<Expr> {
        value.map_or(Ok(Expr::ZERO), |value| self.evaluate(value).and_then(|value| self.option_value(&value)))
    }

    fn option_value(&self, value: &Operand) -> Outcome<Expr> {
        self.settled(&[value.scalar()?], Deps::VARYING, value.span, "an option", "it may depend on params")?;
        value.scalar()
    }

    fn joint_named(&mut self, name: &Expression, robot: &Robot) -> Outcome<usize> {
        let names = robot.joints.iter().map(|joint| joint.name.as_str()).zip(0..);
        let joints: Vec<(&str, usize)> = names.filter(|(name, _)| !name.is_empty()).collect();
        super::members::find(&joints, "joint", &self.evaluate(name)?)
    }
}
