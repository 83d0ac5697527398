//! A robot once its tree stands in the model.

use super::super::Elaborator;
use super::geometry;
use super::options::Options;
use crate::algebra::space::Pose;
use crate::algebra::{Expr, Kind, Symbol};
use crate::model::{FrameId, FreeBody, Step};
use crate::robot::Robot;
use crate::robot::system::Place;

/// What moves a joint.
#[derive(Clone)]
pub enum Motion {
    None,
    /// A coordinate, a function of one, or the constant at which it is locked.
    Scalar(Expr),
    Body(Box<FreeBody>),
}

impl Motion {
    pub fn position(&self) -> Expr {
        if let Self::Scalar(position) = self { *position } else { Expr::ZERO }
    }
}

pub struct Placed<'a> {
    pub robot: &'a Robot,
    pub options: &'a Options,
    /// By link, and by joint.
    pub frames: Vec<FrameId>,
    pub motions: Vec<Motion>,
}

impl Elaborator<'_> {
    pub(super) fn frame_of(&mut self, placed: &Placed, place: Place) -> FrameId {
        let step = Step::Fixed(geometry::pose(self.graph(), place.origin, placed.options.tolerance));
        self.follow(placed.frames[place.link], [step])
    }

    pub(super) fn pose_of(&mut self, placed: &Placed, place: Place) -> Pose {
        let frame = self.frame_of(placed, place);
        self.model.frames.pose(frame)
    }

    /// A joint's velocities.
    pub(super) fn rates_of(&mut self, motion: &Motion) -> Vec<Expr> {
        match motion {
            Motion::None => Vec::new(),
            Motion::Scalar(position) => vec![self.rate_of(*position)],
            Motion::Body(body) => body.place.velocities().map(|at| self.graph().var(Kind::Velocity, at)).collect(),
        }
    }

    /// The same with a free body's velocity in the axes of its parent, as a robot's file has it.
    pub(super) fn files_rates_of(&mut self, motion: &Motion) -> Vec<Expr> {
        match motion {
            Motion::Body(body) if !body.place.is_ball => {
                [self.graph().apply(body.pose.rotation, body.twist.linear), body.twist.angular].concat()
            }
            _ => self.rates_of(motion),
        }
    }

    pub(super) fn rate_of(&mut self, e: Expr) -> Expr {
        self.model.chart.der1(&mut self.model.graph, e)
    }

    /// A variable in the neutral pose, or a param at its default.
    pub(super) fn neutral(&self, symbol: Symbol) -> f64 {
        match symbol.kind {
            Kind::Param => self.model.defaults[symbol.index].unwrap_or(0.0),
            _ => self.model.chart.neutral(symbol),
        }
    }

    pub(super) fn neutral_values(&self, entries: &[Expr]) -> Vec<f64> {
        self.model.graph.evaluate(entries, |symbol| self.neutral(symbol))
    }

    /// c₀ x + c₁ x y + c₂ x y z and so on, for the `factors` x, y, z.
    pub(super) fn series(&mut self, coefficients: &[f64], factors: &[Expr]) -> Expr {
        let graph = self.graph();
        coefficients.iter().zip(factors).rfold(Expr::ZERO, |rest, (&coefficient, &factor)| {
            let coefficient = graph.constant(coefficient);
            let sum = graph.add(coefficient, rest);
            graph.mul(factor, sum)
        })
    }

    pub(super) fn clamped(&mut self, e: Expr, range: Option<[f64; 2]>) -> Expr {
        let Some([lower, upper]) = range.map(|range| range.map(|end| self.graph().constant(end))) else { return e };
        let raised = self.graph().max(e, lower);
        self.graph().min(raised, upper)
    }
}
