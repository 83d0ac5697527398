//! A model and its controller, as the one differential equation that a method sees.

use super::builder::{Controller, Settings};
use super::contacts::Contacts;
use super::manifold::{self, Correction};
use super::{Cause, Sample};
use crate::model::dense::{axpy, gemv, largest};
use crate::{Dense, Dynamics, Float, Model, Real, StateOf};

/// The state with the work of the forces, or the rate of both. The work is integrated like the
/// state, so the energy balance is as accurate as the method.
#[derive(Clone)]
pub struct Point<M: Model> {
    pub x: M::X,
    pub work: M::T,
}

impl<M: Model> Point<M> {
    #[inline(always)]
    pub fn add(&mut self, factor: M::T, other: &Self) {
        axpy(self.x.flat_mut(), factor, other.x.flat());
        self.work = factor.mul_add(other.work, self.work);
    }

    #[inline(always)]
    pub fn zeroed(&self) -> Self {
        Self { x: Dense::zeroed(self.x.flat().len(), 1), work: M::T::lit(0.0) }
    }
}

pub struct System<'a, M: Dynamics, C> {
    /// Not zero for each contact that rests.
    pub resting: M::E,
    pub model: &'a M,
    controller: C,
    start: M::T,
    periods: &'a M::U,
    held: M::U,
    /// For each held input, the number of its next update.
    updates: M::U,
    is_continuous: bool,
    /// Where rows are redundant, or nearly so, the motion just off the manifold is nothing like that
    /// on it. There trial states are projected too.
    projects_stages: bool,
    pub evaluations: u64,
}

impl<'a, M: Dynamics<T: Float>, C: Controller<M>> System<'a, M, C> {
    pub fn new(settings: &'a Settings<M>, controller: C, start: &StateOf<M>) -> Self {
        let (model, periods) = (&settings.model, &settings.periods);
        let (held, updates, is_continuous) =
            (model.zero_input(), model.zero_input(), periods.flat().contains(&M::T::lit(0.0)));
        let projects_stages = manifold::is_near_rank_loss(model, start);
        let resting = Dense::zeroed(model.events().len(), 1);
        let mut system = Self {
            resting,
            model,
            controller,
            start: start.t,
            periods,
            held,
            updates,
            is_continuous,
            projects_stages,
            evaluations: 0,
        };
        system.update(start);
        system
    }

    #[inline]
    pub fn input(&mut self, state: &StateOf<M>) -> M::U {
        if !self.is_continuous {
            return self.held.clone();
        }
        let mut input = self.controller.input(self.model, state);
        for ((input, held), period) in input.flat_mut().iter_mut().zip(self.held.flat()).zip(self.periods.flat()) {
            *input = period.select(*held, *input);
        }
        input
    }

    /// Prepares the step that starts from `state`.
    pub fn look_ahead(&mut self, state: &StateOf<M>) {
        self.projects_stages = manifold::is_near_rank_loss(self.model, state);
    }

    /// When the next held input changes.
    pub fn next_update(&self) -> M::T {
        let held = self.periods.flat().iter().zip(self.updates.flat()).filter(|input| *input.0 > M::T::lit(0.0));
        held.fold(M::T::lit(f64::INFINITY), |first, (&period, &number)| {
            Float::min(first, number.mul_add(period, self.start))
        })
    }

    /// Renews the held inputs that are due, and says whether there were any.
    pub fn update(&mut self, state: &StateOf<M>) -> bool {
        let now = state.t + slack(state.t);
        if self.next_update() > now {
            return false;
        }
        let input = self.controller.input(self.model, state);
        let inputs = self
            .held
            .flat_mut()
            .iter_mut()
            .zip(input.flat())
            .zip(self.updates.flat_mut().iter_mut().zip(self.periods.flat()));
        for ((held, new), (number, period)) in inputs {
            if number.mul_add(*period, self.start) <= now {
                (*held, *number) = (*new, *number + M::T::lit(1.0));
            }
        }
        true
    }

    #[inline]
    pub fn rate_at(&mut self, state: &StateOf<M>) -> Point<M> {
        if self.projects_stages {
            let mut state = state.clone();
            manifold::project(self.model, &mut state);
            return self.plain_rate(&state);
        }
        self.plain_rate(state)
    }

    fn plain_rate(&mut self, state: &StateOf<M>) -> Point<M> {
        self.evaluations += 1;
        let input = self.input(state);
        let mut rate = Point::<M> { x: self.model.rate(state, &input), work: self.model.power(state, &input) };
        if self.has_resting() {
            let (contacts, qdd) = (
                Contacts::new(self.model, state, &self.resting),
                &mut rate.x.flat_mut()[self.model.layout().positions..],
            );
            let push = contacts.push(&contacts.accelerations(qdd));
            axpy(qdd, M::T::lit(1.0), push.flat());
            // A moving support does work: its force W Δq̈ times the velocity.
            let mut force = M::V::zeroed(push.flat().len(), 1);
            gemv(force.flat_mut(), M::T::lit(1.0), self.model.get_W(state).flat(), push.flat());
            rate.work = force
                .flat()
                .iter()
                .zip(state.qd.flat())
                .fold(rate.work, |sum, (&force, &velocity)| force.mul_add(velocity, sum));
        }
        rate
    }

    #[inline]
    pub fn has_resting(&self) -> bool {
        self.resting.flat().iter().any(|&flag| flag != M::T::lit(0.0))
    }

    #[inline]
    pub fn rate(&mut self, t: M::T, point: &Point<M>) -> Point<M> {
        self.rate_at(&self.model.state_from_vector(t, &point.x))
    }

    pub fn sample(&mut self, state: StateOf<M>, work: M::T) -> Sample<M> {
        Sample { u: self.input(&state), state, work, event: None }
    }

    /// Why the rate at a state is not finite, if it is not.
    pub fn fault(&mut self, state: &StateOf<M>) -> Option<Cause> {
        if largest(self.rate_at(state).x.flat()).is_finite() {
            return None;
        }
        let (model, input) = (self.model, self.input(state));
        let (mass, force, constraints) = (model.get_W(state), model.get_RHS(state, &input), model.constraints(state));
        let is_sound =
            [mass.flat(), force.flat(), constraints.jacobian.flat()].into_iter().all(|part| largest(part).is_finite());
        let mut push = force.clone();
        push.flat_mut().fill(M::T::lit(1.0));
        let correction = Correction::new(model, Some(&mass), |row, column| constraints.entry(row, column));
        let response = correction.solve(push.flat(), &[], crate::solve::rank_tolerance()).0;
        let is_singular = !largest(response.flat()).is_finite()
            || largest(response.flat()) * largest(mass.flat()) * M::T::EPSILON > M::T::lit(0.01);
        Some(if is_sound && is_singular { Cause::Singular } else { Cause::NotFinite })
    }
}

/// Times closer than this differ by rounding alone.
#[inline]
pub fn slack<T: Float>(t: T) -> T {
    T::lit(4.0) * T::EPSILON * t.abs()
}
