//! Many states at once, one in each lane of a vector register.
//!
//! A job must be inlined whole into the function that has the processor's features, or each
//! operation on lanes becomes a call. Hence the attributes here.

pub mod lanes;
pub mod threads;

use self::lanes::{gather, gather_states, scatter, scatter_states};
use crate::scalar::Job;
use crate::{Dynamics, Explicit, Float, Model, Real, StateOf};

/// Results that are worth handing to another thread.
const RESULTS_PER_TASK: usize = 512;
/// A multiple of every number of lanes.
pub const MOST_LANES: usize = 16;

/// What a batch does with the states of one register.
pub trait Work<M: Dynamics>: Sync {
    type Given: Sync;
    type Result: Send;
    /// Whether it solves for the impulses of contacts.
    const SOLVES: bool = false;

    fn run<L: Real<Scalar = <M::T as Real>::Scalar>>(&self, wide: &mut Wide<M::Lanes<L>>, group: Group<M, Self>);
}

/// A model on registers, and room for its arguments, which would be costly to make for each group.
pub struct Wide<M: Dynamics> {
    pub model: M,
    /// The states of the group.
    pub state: StateOf<M>,
    pub u: M::U,
    pub qdd: M::V,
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
    // Solids spend their time in the solver, which takes one lane at a time. Its branches are foreseen better if
    // each step follows the one before it in the same rollout.
    let is_alone = W::SOLVES && model.scene().is_some_and(|scene| !scene.pairs.is_empty());
    let share = RESULTS_PER_TASK.div_ceil(each).next_multiple_of(if is_alone { 1 } else { MOST_LANES });
    threads::for_each_chunk(all.results, share * each, |first, results| {
        let states = &all.states[first / each..][..results.len() / each];
        let given = &all.given[first..];
        let task = Task { model, work, each, group: Group { states, given, results } };
        if W::SOLVES && is_alone { task.run::<M::T>() } else { M::T::widest(task) }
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
        let model = M::in_lanes::<L>(|_| self.model);
        let size = L::LANES * self.each;
        let state = model.neutral();
        let u = model.zero_input();
        let mut wide = Wide { qdd: state.qd.clone(), model, state, u };
        let arguments = self.group.states.chunks(L::LANES).zip(self.group.given.chunks(size));
        for ((states, given), results) in arguments.zip(self.group.results.chunks_mut(size)) {
            gather_states(&mut wide.state, states);
            self.work.run::<L>(&mut wide, Group { states, given, results });
        }
    }
}

pub struct Forward;

impl<M: Dynamics<T: Float>> Work<M> for Forward {
    type Given = M::U;
    type Result = M::V;

    #[inline(always)]
    fn run<L: Real<Scalar = M::T>>(
        &self,
        wide: &mut Wide<M::Lanes<L>>,
        Group { states, given, results }: Group<M, Self>,
    ) {
        gather(&mut wide.u, states.len(), |at| &given[at]);
        scatter(&wide.model.forward_dynamics(&wide.state, &wide.u), results);
    }
}

pub struct Inverse;

impl<M: Dynamics<T: Float>> Work<M> for Inverse {
    type Given = M::V;
    type Result = M::V;

    #[inline(always)]
    fn run<L: Real<Scalar = M::T>>(
        &self,
        wide: &mut Wide<M::Lanes<L>>,
        Group { states, given, results }: Group<M, Self>,
    ) {
        gather(&mut wide.qdd, states.len(), |at| &given[at]);
        scatter(&wide.model.inverse_dynamics(&wide.state, &wide.qdd), results);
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
    const SOLVES: bool = M::MAY_TOUCH;

    #[inline(always)]
    fn run<L: Real<Scalar = M::T>>(
        &self,
        wide: &mut Wide<M::Lanes<L>>,
        Group { states, given, results }: Group<M, Self>,
    ) {
        for step in 0..self.steps {
            gather(&mut wide.u, states.len(), |at| &given[at * self.steps + step]);
            wide.state = wide.model.step(self.method, &wide.state, &wide.u, L::from_lanes(|_| self.h));
            scatter_states(&wide.state, results[step..].iter_mut().step_by(self.steps));
        }
    }
}
