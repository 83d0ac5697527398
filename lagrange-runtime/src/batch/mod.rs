//! Many states at once, one in each lane of a vector register.
//!
//! A job must be inlined whole into the function that has the processor's features, or each
//! operation on lanes becomes a call. Hence the attributes here.

pub mod lanes;
pub mod threads;

use self::lanes::{gather, gather_states, scatter, scatter_states};
use crate::scalar::Job;
use crate::{Dynamics, Explicit, Float, Linearization, Linearize, Real, StateOf};

/// Results that are worth handing to another thread.
const RESULTS_PER_TASK: usize = 512;
/// A multiple of every number of lanes.
pub const MOST_LANES: usize = 16;

/// What a batch does with the states of one register.
pub trait Work<M: Dynamics>: Sync {
    type Given: Sync;
    type Result: Send;

    fn run<L: Real<Scalar = <M::T as Real>::Scalar>>(&self, model: &M::Lanes<L>, group: Group<M, Self>);
}

/// Some states, with the same number of arguments and of results for each.
pub struct Group<'a, M: Dynamics, W: Work<M> + ?Sized> {
    pub states: &'a [StateOf<M>],
    pub given: &'a [W::Given],
    pub results: &'a mut [W::Result],
}

/// Runs `work` on all of a group, which has `each` arguments and results for a state.
#[track_caller]
pub fn run<M: Dynamics<T: Float>, W: Work<M>>(model: &M, work: &W, each: usize, all: Group<M, W>) {
    let lengths = [all.states.len(), all.given.len(), all.results.len()];
    assert!(
        lengths[1..] == [lengths[0] * each; 2],
        "the slices of a batch do not match: their lengths are {lengths:?}"
    );
    if all.results.is_empty() {
        return;
    }
    let share = RESULTS_PER_TASK.div_ceil(each).next_multiple_of(MOST_LANES);
    threads::for_each_chunk(all.results, share * each, |first, results| {
        let (states, given) = (&all.states[first / each..][..results.len() / each], &all.given[first..]);
        M::T::widest(Task { model, work, each, group: Group { states, given, results } });
    });
}

struct Task<'a, M: Dynamics, W: Work<M>> {
    model: &'a M,
    work: &'a W,
    each: usize,
    group: Group<'a, M, W>,
}

impl<M: Dynamics<T: Float>, W: Work<M>> Job<M::T> for Task<'_, M, W> {
    #[inline(always)]
    fn run<L: Real<Scalar = M::T>>(self) {
        let (model, size) = (M::in_lanes::<L>(|_| self.model), L::LANES * self.each);
        let arguments = self.group.states.chunks(L::LANES).zip(self.group.given.chunks(size));
        for ((states, given), results) in arguments.zip(self.group.results.chunks_mut(size)) {
            self.work.run::<L>(&model, Group { states, given, results });
        }
    }
}

pub struct Forward;

impl<M: Dynamics<T: Float>> Work<M> for Forward {
    type Given = M::U;
    type Result = M::V;

    #[inline(always)]
    fn run<L: Real<Scalar = M::T>>(&self, model: &M::Lanes<L>, Group { states, given, results }: Group<M, Self>) {
        let (state, u) = (gather_states(states), gather(states.len(), |at| &given[at]));
        scatter(&model.forward_dynamics(&state, &u), results);
    }
}

pub struct Inverse;

impl<M: Dynamics<T: Float>> Work<M> for Inverse {
    type Given = M::V;
    type Result = M::V;

    #[inline(always)]
    fn run<L: Real<Scalar = M::T>>(&self, model: &M::Lanes<L>, Group { states, given, results }: Group<M, Self>) {
        let (state, qdd) = (gather_states(states), gather(states.len(), |at| &given[at]));
        scatter(&model.inverse_dynamics(&state, &qdd), results);
    }
}

pub struct Derivatives;

impl<M: Linearize<T: Float>> Work<M> for Derivatives {
    type Given = M::U;
    type Result = Linearization<M>;

    #[inline(always)]
    fn run<L: Real<Scalar = M::T>>(&self, model: &M::Lanes<L>, Group { states, given, results }: Group<M, Self>) {
        let (state, u) = (gather_states(states), gather(states.len(), |at| &given[at]));
        M::with_derivatives(model).linearize(&state, &u).scatter(results);
    }
}

pub struct Rollout<T> {
    pub method: Explicit,
    pub h: T,
    pub steps: usize,
}

impl<M: Dynamics<T: Float>> Work<M> for Rollout<M::T> {
    type Given = M::U;
    type Result = StateOf<M>;

    #[inline(always)]
    fn run<L: Real<Scalar = M::T>>(&self, model: &M::Lanes<L>, Group { states, given, results }: Group<M, Self>) {
        let (mut state, h) = (gather_states(states), L::from_lanes(|_| self.h));
        for step in 0..self.steps {
            state = model.step(self.method, &state, &gather(states.len(), |at| &given[at * self.steps + step]), h);
            scatter_states(&state, results[step..].iter_mut().step_by(self.steps));
        }
    }
}
