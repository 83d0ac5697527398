//! The joints' limits as stops. A coordinate gets one pair: the tightest of its own limits and its followers'.

use std::f64::consts::PI;

use super::super::{Elaborator, Outcome};
use super::options::Options;
use super::placed::{Motion, Placed};
use crate::algebra::Expr;
use crate::model::{Event, Jump};
use crate::robot::{Joint, JointKind, Robot};
use crate::source::{Diagnostic, Span};

/// A follower's limit that is within this fraction of its leader's is the same one, but for rounding.
const ROUNDING: f64 = 1e-12;

/// A limit in terms of a coordinate, and the joint that sets it.
#[derive(Clone, Copy)]
struct Stop {
    position: f64,
    span: Span,
}

#[derive(Clone, Copy)]
struct Travel {
    lower: Stop,
    upper: Stop,
}

impl Travel {
    /// What `joint` allows the coordinate that moves it.
    fn of(joint: &Joint, limits: [f64; 2]) -> Self {
        let mut ends = limits;
        if let Some(mimic) = joint.mimic {
            ends = limits.map(|limit| (limit - mimic.offset) / mimic.multiplier);
            ends.sort_by(f64::total_cmp);
        }
        let [lower, upper] = ends.map(|position| Stop { position, span: joint.span });
        Self { lower, upper }
    }

    /// What both allow, if that leaves room.
    fn within(self, other: Self) -> Option<Self> {
        let exceeds = |a: Stop, b: Stop| a.position - b.position > ROUNDING * b.position.abs();
        let lower = if exceeds(other.lower, self.lower) { other.lower } else { self.lower };
        let upper = if exceeds(self.upper, other.upper) { other.upper } else { self.upper };
        exceeds(upper, lower).then_some(Self { lower, upper })
    }
}

impl Elaborator<'_> {
    /// `positions` has each joint's coordinate, or a constant if it has none.
    pub(super) fn add_stops(
        &mut self,
        robot: &Robot,
        positions: &[Expr],
        options: &Options,
        name: &str,
    ) -> Outcome<()> {
        let travels = self.travels(robot, positions, options);
        for ((joint, &position), travel) in robot.joints.iter().zip(positions).zip(travels) {
            let Some(Travel { lower, upper }) = travel else { continue };
            self.model.limits.extend(self.model.graph.symbol(position).zip(Some([lower.position, upper.position])));
            if options.limits.is_none() {
                continue;
            }
            for (side, stop) in [("lower", lower), ("upper", upper)] {
                let graph = &mut self.model.graph;
                let limit = graph.constant(stop.position);
                let gap = graph.sub(position, limit).negate_if(side == "upper");
                self.add_stop(&format!("{name}.{}_{side}", joint.name), gap, options, stop.span)?;
            }
        }
        Ok(())
    }

    pub(super) fn add_stop(&mut self, name: &str, gap: Expr, options: &Options, span: Span) -> Outcome<()> {
        let mut event = Event::new(name, span, gap);
        event
            .jumps
            .push(Jump::Impact { rates: vec![self.rate_of(gap)], restitution: options.limits.unwrap_or(Expr::ZERO) });
        self.add_event(event)
    }

    /// A ball joint's limit is on its whole angle θ, and the trace of its rotation is 1 + 2 cos θ.
    pub(super) fn add_cone(&mut self, placed: &Placed, joint: &Joint, motion: &Motion, name: &str) -> Outcome<()> {
        let (Motion::Body(body), Some([_, widest @ ..PI])) = (motion, joint.limits) else { return Ok(()) };
        let least = self.graph().constant(1.0 + 2.0 * widest.cos());
        let gap = self.graph().sum((0..3).map(|i| body.pose.rotation[i][i]).chain([-least]));
        self.add_stop(&format!("{name}.{}_upper", joint.name), gap, placed.options, joint.span)
    }

    /// By joint. Limits that are asked for and cannot be applied get a warning.
    fn travels(&mut self, robot: &Robot, positions: &[Expr], options: &Options) -> Vec<Option<Travel>> {
        let mut travels = vec![None::<Travel>; robot.joints.len()];
        let mut joints: Vec<_> = robot.joints.iter().enumerate().collect();
        // Where limits contradict each other, the leader's hold.
        joints.sort_by_key(|(_, joint)| joint.mimic.is_some());
        for (at, joint) in joints {
            let Some(limits @ [lower, upper]) = joint.limits else { continue };
            let leader = joint.mimic.map_or(at, |mimic| mimic.leader);
            let is_held = options.locked.contains_key(&at) || joint.mimic.is_some_and(|mimic| mimic.multiplier == 0.0);
            let obstacle = if matches!(joint.kind, JointKind::Planar | JointKind::Floating) && !is_held {
                "it has several freedoms".into()
            } else if is_held || !self.model.graph.varies(positions[leader]) {
                continue;
            } else if lower >= upper {
                format!("`lower` is {lower}, which is not below `upper`, {upper}")
            } else {
                let own = Travel::of(joint, limits);
                match travels[leader].map_or(Some(own), |travel| travel.within(own)) {
                    Some(travel) => {
                        travels[leader] = Some(travel);
                        continue;
                    }
                    None => format!("they leave `{}`, which it follows, no room", robot.joints[leader].name),
                }
            };
            let message = format!("the limits of joint `{}` are not applied: {obstacle}", joint.name);
            let help = "correct its `limit`, or hold the joint with `lock`";
            self.context
                .diagnostics
                .extend(options.limits.map(|_| Diagnostic::warning(joint.span, message).help(help)));
        }
        travels
    }
}
