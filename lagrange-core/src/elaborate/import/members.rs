//! What follows the dot after a robot's name.

use super::super::value::{Operand, Value};
use super::super::{Elaborator, Outcome, fail};
use crate::algebra::Expr;
use crate::model::Model;
use crate::source::did_you_mean;
use crate::syntax::ast::Name;

const MEMBERS: &str = "a robot has `.link(\"name\")`, `.joint(\"name\")`, `.effort(\"name\")` and `.force(\"link\")`, \
                       the vectors `.q`, `.q_dot` and `.efforts`, their limits `.lower`, `.upper`, \
                       `.speed_limits` and `.effort_limits`, and `.base` and `.base_dot` if it floats";

/// The entry that the text `name` names.
pub fn find<T: Copy>(entries: &[(impl AsRef<str>, T)], what: &str, name: &Operand) -> Outcome<T> {
    let text = name.text()?;
    if let Some(entry) = entries.iter().find(|entry| entry.0.as_ref() == text) {
        return Ok(entry.1);
    }
    let names: Vec<&str> = entries.iter().map(|entry| entry.0.as_ref()).collect();
    let help = did_you_mean(text, names.iter().copied()).unwrap_or(format!("it has {}", names.join(", ")));
    fail(name.span, format!("the robot has no {what} `{text}`"), help)
}

impl Elaborator<'_> {
    pub(in crate::elaborate) fn robot_field(&mut self, robot: usize, name: &Name) -> Outcome<Value> {
        let robot = &self.robots[robot];
        if let Some(base) = robot.base.filter(|_| &*name.text == "base") {
            return Ok(Value::Frame(base));
        }
        let Model { chart, graph, limits, .. } = &mut self.model;
        let rates = chart.der(graph, &robot.coordinates);
        let efforts = Vec::from_iter(robot.efforts.iter().map(|effort| effort.1));
        let mut limits_of = |variables: &[Expr], end: usize| {
            let limit = |&variable: &Expr| {
                let stated = graph.symbol(variable).and_then(|symbol| limits.get(&symbol));
                graph.constant(stated.unwrap_or(&[f64::NEG_INFINITY, f64::INFINITY])[end])
            };
            variables.iter().map(limit).collect()
        };
        Ok(Value::vector(match (&*name.text, &robot.base_dot) {
            ("q", _) => robot.coordinates.clone(),
            ("q_dot", _) => rates,
            ("efforts", _) => efforts,
            ("lower", _) => limits_of(&robot.coordinates, 0),
            ("upper", _) => limits_of(&robot.coordinates, 1),
            ("speed_limits", _) => limits_of(&rates, 1),
            ("effort_limits", _) => limits_of(&efforts, 1),
            ("base_dot", Some(velocities)) => velocities.clone(),
            _ => return fail(name.span, format!("this robot has no `.{}`", name.text), MEMBERS),
        }))
    }

    pub(in crate::elaborate) fn robot_method(
        &mut self,
        robot: usize,
        name: &Name,
        argument: &Operand,
    ) -> Outcome<Value> {
        let robot = &self.robots[robot];
        match &*name.text {
            "link" => find(&robot.links, "link", argument).map(Value::Frame),
            "joint" => find(&robot.joints, "movable joint", argument).map(Value::scalar),
            "effort" => find(&robot.efforts, "coordinate", argument).map(Value::scalar),
            "force" => {
                find(&robot.solids, "link with a solid", argument)?;
                let own = robot.solids.iter().filter(|(link, _)| Some(link.as_str()) == argument.text().ok());
                let reactions = Vec::from_iter(own.map(|&(_, solid)| self.model.solids[solid].reaction));
                let forces = Vec::from_iter(reactions.into_iter().map(|at| self.reaction_entries(at, 0..3)));
                Ok(Value::vector((0..3).map(|axis| self.graph().sum(forces.iter().map(|force| force[axis])))))
            }
            other => fail(name.span, format!("a robot has no `.{other}(…)`"), MEMBERS),
        }
    }
}
