//! A run that was made elsewhere, as the moments of one of ours.

use lagrange_runtime::{Dynamics, Model};

use crate::columns::Moment;
use crate::mechanism::{Mechanism, State, Vector};

/// Lists with one entry for each time.
pub struct Replay {
    /// They must not fall.
    pub times: Vec<f64>,
    /// q
    pub positions: Vec<Vector>,
    /// Without them, the positions are differenced.
    pub velocities: Option<Vec<Vector>>,
    /// Without them, the first-order states are zero.
    pub states: Option<Vec<Vector>>,
    /// Likewise.
    pub inputs: Option<Vec<Vector>>,
}

impl Replay {
    /// Whether it has more than one moment.
    pub fn moves(&self) -> bool {
        self.times.first() != self.times.last()
    }

    /// Hands over each moment. The work is summed by the trapezoid rule.
    pub fn play(&self, model: &Mechanism, mut observe: impl FnMut(Moment)) {
        let poses = self.times.iter().zip(&self.positions);
        let poses: Vec<State> = poses.map(|(&t, q)| State { t, q: q.clone(), ..model.neutral() }).collect();
        let mut work = 0.0;
        let mut last = None;
        for (at, pose) in poses.iter().enumerate() {
            let before = &poses[at.saturating_sub(1)];
            let after = &poses[(at + 1).min(poses.len() - 1)];
            let differenced = || model.difference(after, before).rows(0, pose.qd.len()) / (after.t - before.t);
            let qd = self.velocities.as_ref().map_or_else(differenced, |velocities| velocities[at].clone());
            let z = self.states.as_ref().map_or(&pose.z, |states| &states[at]).clone();
            let state = State { qd, z, ..pose.clone() };
            let u = self.inputs.as_ref().map_or(model.zero_input(), |inputs| inputs[at].clone());
            let power = if model.interface().has_dynamics { model.power(&state, &u) } else { 0.0 };
            work += last.replace(power).map_or(0.0, |last| (last + power) / 2.0 * (pose.t - before.t));
            observe(Moment { state: &state, u: &u, work, reactions: &[] });
        }
    }
}
