//! What a joint's drive adds to the motion: damping, dry friction and the inertia of its rotor.

use super::super::value::Imported;
use super::super::{Elaborator, Outcome};
use super::options::Options;
use crate::algebra::{Deps, Expr, Unary};
use crate::model::{Energy, Friction, Group};
use crate::program::robot::Property;
use crate::robot::{Joint, Robot};
use crate::source::Span;

#[derive(Clone, Copy)]
pub struct Gearing {
    pub damping: Expr,
    pub friction: Expr,
    pub rotor_inertia: Expr,
    pub span: Span,
}

impl Elaborator<'_> {
    /// As the file has it.
    pub(super) fn gearing(&mut self, joint: &Joint) -> Gearing {
        let [damping, friction] = [joint.damping, joint.friction].map(|number| self.graph().constant(number));
        Gearing { damping, friction, rotor_inertia: Expr::ZERO, span: joint.span }
    }

    /// Puts params in the place of those numbers that the options name.
    pub(super) fn add_joint_params(
        &mut self,
        joint: &Joint,
        gearing: &mut Gearing,
        options: &Options,
        imported: &mut Imported,
    ) {
        let values = [&mut gearing.damping, &mut gearing.friction, &mut gearing.rotor_inertia];
        for ((word, property), value) in Property::OF_JOINTS.into_iter().zip(values) {
            if options.joint_params.contains(&property) {
                let first = self.model.defaults.len();
                let group = Group::scalar(format!("{}_{word}", joint.name), joint.span);
                *value = self.add_file_params(imported, group, &[*value])[0];
                self.note_file_params(&joint.name, property, first, joint.span);
            }
        }
    }

    pub(super) fn joint_losses(
        &mut self,
        gearing: Gearing,
        rate: Expr,
        robot: &Robot,
        options: &Options,
    ) -> Outcome<()> {
        let Gearing { damping, friction, span, .. } = gearing;
        let sticks =
            options.friction == Some(Expr::ZERO) && self.model.graph.value(friction).is_none_or(|size| size > 0.0);
        if sticks && self.model.graph.holds(rate, Deps::VELOCITY) {
            let is_in_smooth_part = robot.system.is_none();
            self.add_friction(Friction { rate, sliding: friction, holding: friction, is_in_smooth_part, span })?;
        }
        let graph = &mut self.model.graph;
        let direction = match options.friction.filter(|_| !sticks) {
            None => Expr::ZERO,
            Some(Expr::ZERO) => graph.unary(Unary::Sign, rate),
            Some(speed) => {
                let ratio = graph.div(rate, speed);
                graph.unary(Unary::Tanh, ratio)
            }
        };
        let loss = graph.dot(&[damping, friction], &[rate, direction]);
        self.add_loads(&[rate], &[-loss], span)
    }

    pub(super) fn add_rotor(&mut self, inertia: Expr, rate: Expr) {
        let graph = &mut self.model.graph;
        let half = graph.scale(0.5, inertia);
        let square = graph.mul(rate, rate);
        let energy = graph.mul(half, square);
        self.add_energy(Energy::Kinetic, energy);
    }
}
