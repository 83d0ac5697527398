//! What users hold of a plan.

use super::knot::Knot;
use super::outcome::{Solved, Unplanned};
use super::problem::{Place, Plan, Problem, Store};
use super::search::Search;
use super::sharpness::SOFTEST;
use crate::model::dense::{add_to, axpy, copy, largest, part, part_mut, scale};
use crate::{Controller, Dense, Dynamics, Float, Real, StateOf, assemble};

struct Attempt {
    /// The inputs' sizes, as a share of what the motion suggests.
    effort: f64,
    /// What is added to the first guess, as a share of those.
    wave: f64,
    softness: f64,
}

/// Each is made if the last has failed.
const ATTEMPTS: [Attempt; 4] = [
    Attempt { effort: 1.0, wave: 1e-2, softness: SOFTEST },
    Attempt { effort: 1.0, wave: 1.0, softness: 1e-4 },
    Attempt { effort: 1.0, wave: -3.0, softness: 1e-6 },
    // For a fast motion that is to change very little, as an orbit is.
    Attempt { effort: 1e-4, wave: 1e-2, softness: SOFTEST },
];
/// A time so near a step's start, as a share of the step, is that start but for rounding.
const ON_TIME: f64 = 1e-4;
/// The tolerance in `f64`, and in `f32` as a number of roundings.
const TOLERANCE: f64 = 1e-9;
const FINEST_TOLERANCE: f64 = 300.0;

/// What the knots hold.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Held {
    Nothing,
    Solution,
    Ticks,
}

/// The solver of a model's plan number `P`, counted from zero, with the motion that it has found.
///
/// [`solve`](Self::solve) finds the optimum, and [`tick`](Self::tick) is a predictive controller. Neither allocates or
/// panics. With the `alloc` feature the motion is on the heap, and without it in the planner itself.
#[derive(Clone)]
pub struct Planner<M: Plan<P>, const P: usize = 0> {
    problem: Problem<M, P>,
    start: StateOf<M>,
    tolerance: M::T,
    /// The sizes of (δx, δu) that the first guess has led to expect.
    expected: M::Wide,
    held: Held,
    knots: M::Knots,
}

/// A scenario's `start`, with its `guessed` entries solved for. If it cannot meet the constraints, it is not finite.
#[doc(hidden)]
#[inline]
pub fn assembled<M: Dynamics<T: Float>>(model: &M, start: &M::X, guessed: &[usize]) -> StateOf<M> {
    let state = model.state_from_vector(M::T::lit(0.0), start);
    let mut marks = M::X::zeroed(start.flat().len(), 1);
    guessed.iter().for_each(|&at| add_to(marks.flat_mut(), at, M::T::lit(1.0)));
    assemble(model, &state, &marks).unwrap_or_else(|_| {
        marks.flat_mut().fill(M::T::lit(f64::NAN));
        model.state_from_vector(state.t, &marks)
    })
}

/// A generated plan. `timing` is a scenario's, where a tolerance of zero means that it states none.
#[doc(hidden)]
#[inline(always)]
pub fn planner<M: Plan<P>, const P: usize>(
    model: M,
    plan: usize,
    start: StateOf<M>,
    steps: usize,
    &[duration, _, tolerance]: &[M::T; 3],
) -> Planner<M, P> {
    let problem = Problem { model, plan, steps, h: duration / M::T::from_index(steps) };
    let tolerance = tolerance.select(tolerance, M::T::lit(TOLERANCE));
    Planner {
        knots: Store::filled(steps + 1, &Knot::new(&problem, start.clone())),
        expected: problem.wide(),
        tolerance: Float::max(tolerance, M::T::lit(FINEST_TOLERANCE) * M::T::EPSILON),
        held: Held::Nothing,
        problem,
        start,
    }
}

impl<M: Plan<P>, const P: usize> Planner<M, P> {
    /// The model, with the params that the plan has set.
    pub fn model(&self) -> &M {
        &self.problem.model
    }

    /// Takes a model with other params, such as a new target. The next tick goes on from the present motion.
    pub fn set_model(&mut self, model: M) {
        self.problem.model = model;
    }

    /// Sets where the next [`solve`](Self::solve) starts.
    pub fn set_start(&mut self, start: StateOf<M>) {
        self.start = start;
    }

    /// Sets the time that the plan covers, in seconds.
    pub fn set_duration(&mut self, duration: M::T) {
        self.problem.h = duration / M::T::from_index(self.problem.steps);
    }

    /// Sets the number of steps, at least one, and keeps the duration. The motion is forgotten.
    #[cfg(feature = "alloc")]
    pub fn set_steps(&mut self, steps: usize) {
        let timing = [self.problem.h * M::T::from_index(self.problem.steps), self.problem.h, self.tolerance];
        *self = planner(self.problem.model.clone(), self.problem.plan, self.start.clone(), steps.max(1), &timing);
    }

    /// The state at the start of each step, and then that at the end.
    pub fn states(&self) -> impl ExactSizeIterator<Item = &StateOf<M>> + DoubleEndedIterator {
        self.knots.as_ref().iter().map(|knot| &knot.now.state)
    }

    /// The inputs that are held over each step.
    pub fn inputs(&self) -> impl ExactSizeIterator<Item = &M::U> + DoubleEndedIterator {
        self.steps().iter().map(|knot| &knot.now.u)
    }

    /// K of each step. Near the motion, the best inputs are u − K (x − that step's state), as `difference` takes it.
    pub fn gains(&self) -> impl ExactSizeIterator<Item = M::Gain> + DoubleEndedIterator {
        let problem = &self.problem;
        let (n, inputs) = (problem.states(), problem.inputs());
        self.steps().iter().map(move |knot| {
            let mut gain = M::Gain::zeroed(inputs, n);
            for column in 0..n {
                let mut dx = M::D::zeroed(n, 1);
                add_to(dx.flat_mut(), column, M::T::lit(-1.0));
                let change = problem.follow(knot, &dx, M::T::lit(0.0), |_, wanted| wanted);
                copy(gain.flat_mut(), column * inputs, part(change.flat(), n..n + inputs));
            }
            gain
        })
    }

    fn steps(&self) -> &[Knot<M, P>] {
        part(self.knots.as_ref(), 0..self.problem.steps)
    }

    /// Starts over at `start`, and leaves the knots expanded.
    fn guess(&mut self, start: &StateOf<M>, effort: M::T, wave: M::T) {
        let (problem, knots) = (&self.problem, self.knots.as_mut());
        knots.first_mut().into_iter().for_each(|knot| knot.place = Place::First);
        knots.last_mut().into_iter().for_each(|knot| knot.place = Place::Last);
        problem.guess(knots, start);
        problem.expand(knots);
        self.expected = problem.expected_sizes(knots);
        scale(part_mut(self.expected.flat_mut(), problem.states()..problem.width()), effort);
        if wave != M::T::lit(0.0) {
            problem.stir(knots, &self.expected, wave);
            problem.expand(knots);
        }
    }

    /// Finds the motion of least cost that meets the plan. As with any such method, the minimum may be a local one.
    ///
    /// # Errors
    ///
    /// If the search finds none. The error names the `require` at fault.
    pub fn solve(&mut self) -> Result<Solved<M::T>, Unplanned<M::T>> {
        let start = self.start.clone();
        let mut iterations = 0;
        let mut failure = Unplanned::Undefined(start.t);
        self.held = Held::Nothing;
        for Attempt { effort, wave, softness } in ATTEMPTS {
            self.guess(&start, M::T::lit(effort), M::T::lit(wave));
            let mut search =
                Search::new(&self.problem, self.knots.as_mut(), &self.expected, self.tolerance, M::T::lit(softness));
            let outcome = search.run();
            iterations += search.iterations;
            match (outcome, failure) {
                (Ok(solved), _) => {
                    self.held = Held::Solution;
                    return Ok(Solved { iterations, ..solved });
                }
                (Err(first), Unplanned::Undefined(_)) => failure = first,
                _ => {}
            }
        }
        Err(failure)
    }

    /// Predictive control: plans from `state` over the plan's duration, by one iteration from the last motion, and
    /// gives the inputs for now. They keep their rows. The work of a tick is bounded, but the first without a
    /// [`solve`](Self::solve) before it also makes a first guess.
    ///
    /// If the state, or what follows from it, is not finite, there are no inputs, and the next tick starts afresh.
    pub fn tick(&mut self, state: &StateOf<M>) -> Option<M::U> {
        let held = core::mem::replace(&mut self.held, Held::Nothing);
        if held == Held::Nothing {
            self.guess(state, M::T::lit(1.0), M::T::lit(0.0));
        } else {
            self.problem.shift(self.knots.as_mut(), state.t);
            self.problem.expand(self.knots.as_mut());
        }
        self.problem.recede(self.knots.as_mut(), &self.expected, state, held != Held::Ticks)?;
        let u = self.inputs().next().filter(|u| largest(u.flat()).is_finite())?.clone();
        self.held = Held::Ticks;
        Some(u)
    }

    /// The inputs that hold a state to the present motion, by the [`gains`](Self::gains) of the step at its time, and
    /// within their bounds. It plans nothing anew, so it can run between ticks, or alone after a `solve`.
    pub fn feedback(&self, state: &StateOf<M>) -> M::U {
        let problem = &self.problem;
        let soon = M::T::lit(ON_TIME).mul_add(problem.h, state.t);
        let passed = self.steps().partition_point(|knot| knot.now.state.t <= soon);
        let Some(knot) = self.steps().get(passed.saturating_sub(1)) else { return problem.model.zero_input() };
        let since = Float::min(Float::max(state.t - knot.now.state.t, M::T::lit(0.0)), problem.h);
        let planned = problem.model.step(crate::Explicit::Rk4, &knot.now.state, &knot.now.u, since);
        let dx = problem.model.difference(state, &planned);
        let bounded = |input, wanted| problem.within_bounds(knot, input, wanted, |_, _| M::T::lit(0.0));
        let change = problem.follow(knot, &dx, M::T::lit(0.0), bounded);
        let mut u = knot.now.u.clone();
        axpy(u.flat_mut(), M::T::lit(1.0), part(change.flat(), problem.states()..problem.width()));
        problem.meet_rows(state, &mut u, &self.expected);
        u
    }
}

/// By [`tick`](Planner::tick), for [`Simulation::control_by`](crate::Simulation::control_by). It keeps to its own
/// model, whatever is simulated.
impl<M: Plan<P>, const P: usize> Controller<M> for Planner<M, P> {
    fn input(&mut self, model: &M, state: &StateOf<M>) -> M::U {
        self.tick(state).unwrap_or_else(|| {
            let mut undefined = model.zero_input();
            undefined.flat_mut().fill(M::T::lit(f64::NAN));
            undefined
        })
    }
}
