//! Generated source of format 1 knows only events. Here the rest follows from what it has.

use super::{Law, Row};
use crate::model::RowValues;
use crate::model::dense::{axpy, copy, dot, piece};
use crate::solve::{constrained_length, solve_constrained};
use crate::{Dense, Dynamics, Real, StateOf};

pub fn rows<M: Dynamics>(model: &M) -> impl Iterator<Item = Row> {
    let width = model.layout().velocities;
    let contacts = model.events().iter().enumerate().filter(|(_, event)| event.is_contact);
    contacts.map(move |(slot, _)| Row { law: Law::Contact, slot, first: 0, width, offset: slot * width })
}

pub fn row_values<M: Dynamics>(model: &M, state: &StateOf<M>) -> RowValues<M> {
    let (rates, drifts, jacobians) = model.contacts(state);
    let none = M::E::zeroed(model.events().len(), 1);
    RowValues { rates, drifts, sliding: none.clone(), holding: none, jacobians }
}

/// Each event's own impact shows its restitution, as the ratio of the rates after and before.
pub fn restitutions<M: Dynamics>(model: &M, state: &StateOf<M>, u: &M::U) -> M::E {
    let values = row_values(model, state);
    let mut restitutions = M::E::zeroed(model.events().len(), 1);
    for row in rows(model) {
        let mut change = model.state_from_vector(state.t, &model.after_event(row.slot, state, u)).qd;
        axpy(change.flat_mut(), M::T::lit(-1.0), state.qd.flat());
        let before = values.rates.flat()[row.slot];
        let after = before + dot(&values.jacobians.flat()[row.entries()], change.flat());
        restitutions.flat_mut()[row.slot] = before.select(-after / before, M::T::lit(0.0));
    }
    restitutions
}

/// Only a run calls this, so the scalar has one lane.
pub fn response<M: Dynamics>(model: &M, state: &StateOf<M>, impulse: &M::V) -> M::V {
    type Single<M> = <M as Dynamics>::Lanes<<<M as crate::Model>::T as Real>::Scalar>;
    let n = model.layout().velocities;
    let m = model.layout().holonomic.len();
    let mass = model.get_W(state);
    let jacobian = model.constraints(state).jacobian;
    let by_rows = (0..n * m).map(|at| &jacobian.flat()[at % n * m + at / n]);

    let mut buffer = <Single<M> as Dynamics>::Scratch::zeroed(constrained_length(n, m), 1);
    for (place, entry) in buffer.flat_mut().iter_mut().zip(mass.flat().iter().chain(by_rows).chain(impulse.flat())) {
        *place = entry.lane(0);
    }
    solve_constrained(n, m, 1, buffer.flat_mut());
    let mut change: M::V = piece(&[], 0, n);
    for (at, &entry) in buffer.flat()[n * (n + m)..][..n].iter().enumerate() {
        copy(change.flat_mut(), at, &[M::T::from_lanes(|_| entry)]);
    }
    change
}
