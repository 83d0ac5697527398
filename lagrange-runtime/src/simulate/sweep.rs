//! Many runs at once: side by side in vector lanes where they can keep in step, and else one by one.

use alloc::vec::Vec;

use super::balance::{self, Energies};
use super::builder::Simulation;
use super::failure::Failure;
use super::inputs::Controller;
use super::methods::Grid;
use super::outcome::{Doubts, Sample, Summary};
use super::settings::{Settings, scene_of};
use crate::batch::lanes::{gather, gather_states, lane, scatter_states};
use crate::batch::{MOST_LANES, threads};
use crate::model::dense::largest;
use crate::model::switches::Kink;
use crate::scalar::Job;
use crate::{Dense, Dynamics, Explicit, Float, Model, Real, StateOf};

type Outcome<M> = Option<Result<Summary<M>, Failure>>;

/// Runs the simulation that `plan` makes of each case, and gives how each ended, in the order of the cases.
///
/// With the `rayon` feature the runs share all cores. Neighbours with the same explicit method, step and
/// span of time also share vector registers, unless they have constraints, events, contacts or held inputs.
/// `plan` may be called twice for a case.
pub fn sweep<K: Sync, M: Dynamics<T: Float>, C: Controller<M>>(
    cases: &[K],
    plan: impl Fn(&K) -> Simulation<M, C> + Sync,
) -> Vec<Result<Summary<M>, Failure>> {
    let mut outcomes: Vec<Outcome<M>> = cases.iter().map(|_| None).collect();
    threads::for_each_chunk(&mut outcomes, MOST_LANES, |first, outcomes| {
        let mut runs: Vec<_> = cases[first..][..outcomes.len()].iter().map(&plan).collect();
        M::T::widest(Lockstep { runs: &mut runs, outcomes });
    });
    // A run that failed in its lane is repeated alone, which finds when and why.
    threads::for_each_chunk(&mut outcomes, 1, |at, outcome| {
        outcome[0].get_or_insert_with(|| plan(&cases[at]).ends_only().stream(|_| ()));
    });
    outcomes.into_iter().flatten().collect()
}

/// What runs must share to keep in step.
#[derive(PartialEq)]
struct Pace<T> {
    method: Explicit,
    start: T,
    step: T,
    end: T,
}

impl<T: Float> Pace<T> {
    fn of<M: Dynamics<T = T>>(settings: &Settings<M>) -> Option<Self> {
        let model = &settings.model;
        let start = settings.start.t;
        let is_plain = model.layout().holonomic.is_empty()
            && model.events().is_empty()
            && scene_of(model).is_none()
            && model.branches().iter().all(|branch| branch.kink == Kink::None)
            && !model.has_inputs_in_energy()
            && settings.periods.flat().iter().all(|&period| period == T::lit(0.0))
            && settings.duration > T::lit(0.0)
            && settings.check().is_ok();
        let method = settings.method().explicit()?;
        is_plain.then_some(Self { method, start, step: settings.fixed_step(), end: start + settings.duration })
    }
}

/// The larger magnitude in each lane.
#[inline(always)]
fn larger<L: Real>(a: L, b: L) -> L {
    a.abs().less(b.abs()).select(b.abs(), a.abs())
}

struct Lockstep<'a, M: Model, C> {
    runs: &'a mut [Simulation<M, C>],
    outcomes: &'a mut [Outcome<M>],
}

impl<M: Dynamics<T: Float>, C: Controller<M>> Job<M::T> for Lockstep<'_, M, C> {
    #[inline(always)]
    fn run<L: Real<Scalar = M::T>>(self) {
        for (runs, outcomes) in self.runs.chunks_mut(L::LANES).zip(self.outcomes.chunks_mut(L::LANES)) {
            let pace = Pace::of(&runs[0].settings);
            if runs.iter().all(|run| Pace::of(&run.settings) == pace)
                && let Some(pace) = pace
            {
                Lockstep { runs, outcomes }.in_lanes::<L>(&pace);
            }
        }
    }
}

impl<M: Dynamics<T: Float>, C: Controller<M>> Lockstep<'_, M, C> {
    #[inline(always)]
    fn in_lanes<L: Real<Scalar = M::T>>(mut self, pace: &Pace<M::T>) {
        let count = self.runs.len();
        let model = M::in_lanes::<L>(|at| &self.runs[at.min(count - 1)].settings.model);
        let mut states: Vec<StateOf<M>> = self.runs.iter().map(|run| run.settings.start.clone()).collect();
        states.iter_mut().for_each(|state| model.layout().normalise(state.q.flat_mut()));
        let mut inputs: Vec<M::U> = self.runs.iter().map(|run| run.model().zero_input()).collect();
        let mut state = model.neutral();
        let mut u = model.zero_input();
        let mut work = L::lit(0.0);
        gather_states(&mut state, &states);
        let first_energy = model.energy(&state, &u);
        let mut sizes = model.state_to_vector(&state);
        let mut largest_work = work;
        let mut grid = Grid::new(pace.start, pace.step);
        let mut t = pace.start;
        let mut steps = 0;
        let mut evaluations = 1;
        while t < pace.end && !self.runs[0].controller.is_cancelled() {
            let next = grid.next(t, pace.end);
            state = pace.method.step(
                &model,
                &state,
                L::from_lanes(|_| next - t),
                #[inline(always)]
                |stage, share| {
                    if model.layout().inputs > 0 {
                        scatter_states(stage, states.iter_mut());
                        self.control(&states, &mut inputs);
                    }
                    gather(&mut u, count, |at| &inputs[at]);
                    work = work + share * model.power(stage, &u);
                    evaluations += 1;
                    model.rate(stage, &u)
                },
            );
            state.t = L::from_lanes(|_| next);
            t = next;
            steps += 1;
            largest_work = larger(largest_work, work);
            for (size, &velocity) in sizes.flat_mut()[model.layout().positions..].iter_mut().zip(state.qd.flat()) {
                *size = larger(*size, velocity);
            }
        }
        scatter_states(&state, states.iter_mut());
        self.control(&states, &mut inputs);
        let x = model.state_to_vector(&state);
        for (at, (state, u)) in states.into_iter().zip(inputs).enumerate() {
            let settings = &self.runs[at].settings;
            let work = work.lane(at);
            let first = first_energy.lane(at);
            let energy_balance = settings.model.energy(&state, &u) - first - work;
            let sizes = lane::<L, M::X>(&sizes, at);
            let largest_work = largest_work.lane(at);
            let energies = Energies { first, balance: energy_balance, largest_work, sizes: sizes.flat(), end: &state };
            let mut doubts = Doubts::default();
            balance::doubt(settings, &energies).into_iter().for_each(|doubt| doubts.raise(doubt));
            let end = Sample { state, u, work, event: None, reactions: Vec::new() };
            let summary = Summary { end, events: 0, steps, rejected: 0, evaluations, energy_balance, doubts };
            self.outcomes[at] = largest(lane::<L, M::X>(&x, at).flat()).is_finite().then_some(Ok(summary));
        }
    }

    /// A control law takes single numbers, so each lane asks its own.
    fn control(&mut self, states: &[StateOf<M>], inputs: &mut [M::U]) {
        for ((run, state), input) in self.runs.iter_mut().zip(states).zip(inputs) {
            *input = run.controller.input(&run.settings.model, state);
        }
    }
}
