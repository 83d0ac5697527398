//! Many runs at once: side by side in vector lanes where they can keep in step, and else one by one.

use alloc::vec::Vec;

use super::builder::{Controller, Settings};
use super::methods::{DEFAULT_STEP, Grid};
use super::{Failure, Sample, Simulation, Summary, driver};
use crate::batch::lanes::{gather, gather_states, lane, scatter_states};
use crate::batch::{MOST_LANES, threads};
use crate::model::dense::largest;
use crate::scalar::Job;
use crate::{Dense, Dynamics, Explicit, Float, Model, Real, StateOf};

type Outcome<M> = Option<Result<Summary<M>, Failure>>;

/// Runs the simulation that `plan` makes of each case, and gives how each ended, in the order of the cases.
///
/// With the `rayon` feature the runs share all cores. Neighbours with the same explicit method, step and
/// span of time also share vector registers, unless they have constraints, events or held inputs.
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
        let (model, method, start) = (&settings.model, settings.method?, settings.start.t);
        let is_plain = model.layout().holonomic.is_empty()
            && model.events().is_empty()
            && !model.has_inputs_in_energy()
            && settings.periods.flat().iter().all(|&period| period == T::lit(0.0))
            && settings.duration > T::lit(0.0)
            && driver::check(settings, method).is_ok();
        let (step, end) = (settings.step.unwrap_or(T::lit(DEFAULT_STEP)), start + settings.duration);
        is_plain.then_some(Self { method: method.explicit()?, start, step, end })
    }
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
        let (mut state, mut u, mut work) = (model.neutral(), model.zero_input(), L::lit(0.0));
        gather_states(&mut state, &states);
        let first_energy = model.energy(&state, &u);
        let (mut grid, mut t, mut steps, mut evaluations) = (Grid::new(pace.start, pace.step), pace.start, 0, 1);
        while t < pace.end {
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
                    (work, evaluations) = (work + share * model.power(stage, &u), evaluations + 1);
                    model.rate(stage, &u)
                },
            );
            (state.t, t, steps) = (L::from_lanes(|_| next), next, steps + 1);
        }
        scatter_states(&state, states.iter_mut());
        self.control(&states, &mut inputs);
        let x = model.state_to_vector(&state);
        for (at, (state, u)) in states.into_iter().zip(inputs).enumerate() {
            let (work, energy) = (work.lane(at), self.runs[at].model().energy(&state, &u));
            let (end, energy_balance) = (Sample { state, u, work, event: None }, energy - first_energy.lane(at) - work);
            let summary = Summary { end, events: 0, steps, rejected: 0, evaluations, energy_balance };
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
