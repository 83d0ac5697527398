//! Inverse kinematics by Levenberg and Marquardt's method. Its equations are those of the goal, six at most,
//! whatever the number of joints. A joint that a step would take past its limit stops there, and the others are solved again.

use core::array::from_fn;
use core::f64::consts::PI;
use core::fmt;

use super::tree::Pose;
use crate::model::dense::{axpy, copy, dot};
use crate::model::free::{Vec3, difference, read, square};
use crate::model::layout::Freedom;
use crate::solve::solve_pivoted;
use crate::{Dense, Float, Model, Real};

const ROWS: usize = 6;
const TOLERANCE: f64 = 1e-10;
/// The least tolerance, in units of the scalar's rounding: 1e-5 in `f32`.
const FINEST: f64 = 84.0;
const MOST_STARTS: usize = 200;
const MOST_STEPS: usize = 100;
/// A start is given up after so many steps in a row that leave more than this share of the squared miss.
const PATIENCE: usize = 5;
const SLOW: f64 = 0.95;
/// The damping is a factor times the squared miss, so the last steps are Newton's. The factor starts here, and
/// changes by this much with each step.
const FIRST_DAMPING: f64 = 0.1;
const DAMPING_CHANGE: f64 = 4.0;
/// How often a step is solved again, with more joints at their limits.
const MOST_PASSES: usize = 3;

/// The nearest that a search came to a goal that it did not reach.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Unreached<M: Model> {
    /// The positions there, which are within the limits.
    pub q: M::Q,
    /// How far the link's origin is from the goal.
    pub distance: M::T,
    /// The angle that it would still have to turn by.
    pub angle: M::T,
}

impl<M: Model<T: Float>> fmt::Display for Unreached<M> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let distance = self.distance.to_f64();
        let angle = self.angle.to_f64();
        write!(f, "no positions within the limits were found: the nearest miss by {distance:.3e} m and {angle:.3e} rad")
    }
}

impl<M: Model<T: Float> + fmt::Debug> core::error::Error for Unreached<M> {}

pub struct Goal<T> {
    pub point: Vec3<T>,
    pub quaternion: Option<[T; 4]>,
}

pub struct Problem<'a, M: Model, F> {
    pub model: &'a M,
    pub goal: Goal<M::T>,
    pub lower: M::Q,
    pub upper: M::Q,
    /// The link's pose, and its Jacobian in its own axes.
    pub locate: F,
}

struct Trial<M: Model, J> {
    q: M::Q,
    /// The turn and the shift to the goal, in the link's axes.
    miss: [M::T; ROWS],
    cost: M::T,
    jacobian: J,
}

impl<M: Model<T: Float>, J: Dense<M::T>, F: Fn(&M::Q) -> (Pose<M::T>, J)> Problem<'_, M, F> {
    pub fn solve(&self, guess: &M::Q) -> Result<M::Q, Unreached<M>> {
        let first = self.trial(guess.clone());
        let mut random = Random::default();
        let mut best = self.descend(self.trial(guess.clone()), SLOW);
        for _ in 1..MOST_STARTS {
            if is_met(best.cost) {
                break;
            }
            let other = self.descend(self.trial(self.scattered(&first, &mut random)), SLOW);
            if other.cost < best.cost {
                best = other;
            }
        }
        // Near a singular pose the way is slow, but may still lead there.
        let Trial { q, miss, cost, .. } = self.descend(best, 1.0);
        let length = |start| square::<_, 3>(read(&miss, start)).sqrt();
        if is_met(cost) { Ok(q) } else { Err(Unreached { q, distance: length(3), angle: length(0) }) }
    }

    fn trial(&self, mut q: M::Q) -> Trial<M, J> {
        self.model.layout().normalise(q.flat_mut());
        for ((position, &lower), &upper) in q.flat_mut().iter_mut().zip(self.lower.flat()).zip(self.upper.flat()) {
            *position = Float::min(Float::max(*position, lower), upper);
        }
        let zero = M::T::lit(0.0);
        let (pose, mut jacobian) = (self.locate)(&q);
        let shift = pose.in_own_axes(from_fn(|i| self.goal.point[i] - pose.origin[i]));
        let at_origin = |[x, y, z, w]: [M::T; 4]| [zero, zero, zero, x, y, z, w];
        let turn = match self.goal.quaternion {
            Some(quaternion) => read(&difference(at_origin(quaternion), at_origin(pose.quaternion)), 3),
            None => {
                jacobian.flat_mut().as_chunks_mut::<ROWS>().0.iter_mut().for_each(|column| column[..3].fill(zero));
                [zero; 3]
            }
        };
        let miss = read([turn, shift].as_flattened(), 0);
        Trial { q, miss, cost: square(miss), jacobian }
    }

    /// Goes downhill until the goal is met, or several steps in a row leave more than `slow` of the cost.
    fn descend(&self, mut here: Trial<M, J>, slow: f64) -> Trial<M, J> {
        let mut factor = M::T::lit(FIRST_DAMPING);
        let mut slow_steps = 0;
        for _ in 0..MOST_STEPS {
            if is_met(here.cost) || slow_steps == PATIENCE {
                break;
            }
            let next = self.trial(self.stepped(&here, factor * here.cost));
            slow_steps = if next.cost < M::T::lit(slow) * here.cost { 0 } else { slow_steps + 1 };
            if next.cost < here.cost {
                here = next;
                factor = factor / M::T::lit(DAMPING_CHANGE);
            } else {
                factor = Float::max(factor, M::T::lit(FIRST_DAMPING)) * M::T::lit(DAMPING_CHANGE);
            }
        }
        here
    }

    fn stepped(&self, here: &Trial<M, J>, damping: M::T) -> M::Q {
        let layout = self.model.layout();
        let mut jacobian = here.jacobian.clone();
        let mut miss = here.miss;
        let mut state = self.model.neutral();
        state.q = here.q.clone();
        let mut change = M::D::zeroed(layout.tangent(), 1);
        for pass in 1..=MOST_PASSES {
            let weights = damped_solution(jacobian.flat(), miss, damping);
            for (step, column) in change.flat_mut().iter_mut().zip(jacobian.flat().as_chunks::<ROWS>().0) {
                *step = dot(column, &weights);
            }
            if pass == MOST_PASSES || !self.stop_at_limits(&mut state.q, &change, &mut jacobian, &mut miss) {
                break;
            }
        }
        self.model.displaced(&state, &change).q
    }

    /// Puts each joint that `change` takes too far on its limit, and out of the equations. Says whether there was one.
    fn stop_at_limits(&self, q: &mut M::Q, change: &M::D, jacobian: &mut J, miss: &mut [M::T; ROWS]) -> bool {
        let mut has_stopped = false;
        self.model.layout().for_each_freedom(|freedom| {
            let Freedom::Coordinate(position, velocity) = freedom else { return };
            let [now, lower, upper] = [&*q, &self.lower, &self.upper].map(|values| entry(values, position));
            let wanted = now + entry(change, velocity);
            if wanted < lower || wanted > upper {
                let limit = if wanted < lower { lower } else { upper };
                axpy(miss, now - limit, &read::<_, ROWS>(jacobian.flat(), ROWS * velocity));
                copy(jacobian.flat_mut(), ROWS * velocity, &[M::T::lit(0.0); ROWS]);
                copy(q.flat_mut(), position, &[limit]);
                has_stopped = true;
            }
        });
        has_stopped
    }

    /// Another start. Joints that do not move the link stay as guessed.
    fn scattered(&self, guess: &Trial<M, J>, random: &mut Random) -> M::Q {
        let mut q = guess.q.clone();
        let [half_turn, turn] = [M::T::lit(PI), M::T::lit(2.0 * PI)];
        self.model.layout().for_each_freedom(|freedom| {
            let Freedom::Coordinate(position, velocity) = freedom else { return };
            if square::<_, ROWS>(read(guess.jacobian.flat(), ROWS * velocity)) > M::T::lit(0.0) {
                let [now, lower, upper] = [&q, &self.lower, &self.upper].map(|values| entry(values, position));
                let lowest = Float::max(lower, Float::min(now - half_turn, upper - turn));
                let width = Float::min(upper - lowest, turn);
                copy(q.flat_mut(), position, &[lowest + width * random.share()]);
            }
        });
        q
    }
}

fn entry<T: Real>(values: &impl Dense<T>, at: usize) -> T {
    read::<T, 1>(values.flat(), at)[0]
}

fn is_met<T: Float>(cost: T) -> bool {
    let tolerance = Float::max(T::lit(TOLERANCE), T::lit(FINEST) * T::EPSILON);
    cost <= tolerance * tolerance
}

/// (J Jᵀ + damping)⁻¹ miss. Rounding is added to the damping, since J need not have six independent rows.
fn damped_solution<T: Float>(jacobian: &[T], miss: [T; ROWS], damping: T) -> [T; ROWS] {
    let damping = damping + T::lit(ROWS as f64) * T::EPSILON * dot(jacobian, jacobian);
    let mut system = [miss; ROWS + 1];
    for (at, column) in system.iter_mut().take(ROWS).enumerate() {
        *column = from_fn(|row| if row == at { damping } else { T::lit(0.0) });
        for own in jacobian.as_chunks::<ROWS>().0 {
            axpy(column, read::<T, 1>(own, at)[0], own);
        }
    }
    solve_pivoted(ROWS, 1, system.as_flattened_mut());
    system[ROWS]
}

/// A linear congruential generator, with the constants of Numerical Recipes.
#[derive(Default)]
struct Random(u32);

impl Random {
    /// From 0 to 1.
    fn share<T: Float>(&mut self) -> T {
        self.0 = self.0.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        T::from_index((self.0 >> u16::BITS) as usize) / T::from_index(usize::from(u16::MAX))
    }
}
