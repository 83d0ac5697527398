//! A model with its controller, its modes and its contacts, as the one differential equation that a method sees.

use super::branches::{Branches, MOST_SLIDING};
use super::contact::{Contacts, Moment};
use super::failure::Cause;
use super::inputs::{Controller, Inputs};
use super::manifold::{self, Correction};
use super::outcome::Sample;
use super::reactions::Reactions;
use super::rounding::slack;
use super::settings::{Settings, scene_of};
use crate::model::dense::{axpy, joined, largest};
use crate::model::switches::{Law, Row};
use crate::solve::{rank_tolerance, solve_pivoted};
use crate::{Dense, Dynamics, Float, Model, Real, StateOf};

/// The rates of surfaces that slide are differences over this share of a step.
const SLIDING_SPAN: f64 = 1e-3;
/// A central difference of order four: the places, and their weights.
const STENCIL: [(f64, f64); 4] = [(1.0, 8.0 / 12.0), (-1.0, -8.0 / 12.0), (2.0, -1.0 / 12.0), (-2.0, 1.0 / 12.0)];
/// W is singular if a solve with it keeps fewer digits than this relative error leaves.
const SINGULAR: f64 = 0.01;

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

/// All that follows from a state.
#[derive(Clone)]
pub struct Evaluation<M: Dynamics> {
    pub rate: Point<M>,
    /// The accelerations without contacts and friction.
    pub smooth: M::V,
    pub u: M::U,
    /// Of the rows that act.
    pub margins: M::E,
    /// For each branch that slides, the share of its upper side.
    pub shares: [M::T; MOST_SLIDING],
    /// How the whole of that side changes the rate of the branch's value.
    pub effects: [M::T; MOST_SLIDING],
}

impl<M: Dynamics> Evaluation<M> {
    fn add(&mut self, factor: M::T, other: &Self) {
        self.rate.add(factor, &other.rate);
        axpy(self.smooth.flat_mut(), factor, other.smooth.flat());
        axpy(self.u.flat_mut(), factor, other.u.flat());
        axpy(self.margins.flat_mut(), factor, other.margins.flat());
    }
}

pub struct System<'a, M: Dynamics> {
    pub model: &'a M,
    pub inputs: Inputs<'a, M>,
    pub branches: Branches<M>,
    pub contacts: Contacts<M>,
    pub reactions: Reactions<M::T>,
    /// Whether the method sees to the contacts and frictions.
    pub is_stepped: bool,
    /// The largest magnitude that each entry of the state has had.
    pub sizes: M::X,
    /// The bound on the next step, and the length that the method would give it.
    pub longest_step: M::T,
    pub natural_step: M::T,
    pub evaluations: u64,
    /// Where rows are redundant, or nearly so, the motion just off the manifold is nothing like that
    /// on it. There trial states are projected too.
    projects_stages: bool,
}

impl<'a, M: Dynamics<T: Float>> System<'a, M> {
    pub fn new(
        settings: &'a Settings<M>,
        controller: &'a mut dyn Controller<M>,
        start: &StateOf<M>,
        step: M::T,
    ) -> Self {
        let model = &settings.model;
        let is_stepped = settings.stepped_scene().is_some();
        // A variational method takes a robot's friction as the force that the smooth equations hold.
        let is_own =
            |row: &Row| matches!(row.law, Law::Strike(_)) || !(is_stepped || settings.method().is_variational());
        let scene = scene_of(model).filter(|scene| scene.reads_reactions || settings.has_reactions);
        let mut system = Self {
            model,
            inputs: Inputs::new(settings, controller, start),
            branches: Branches::new(model),
            contacts: Contacts::new(model, is_own),
            reactions: Reactions::new(scene.map_or(0, |scene| scene.reactions)),
            is_stepped,
            sizes: Dense::zeroed(model.state_to_vector(start).flat().len(), 1),
            longest_step: step,
            natural_step: step,
            evaluations: 0,
            projects_stages: false,
        };
        system.look_ahead(start);
        if system.has_branches() {
            system.surfaces(start);
            // A contact must see a corner of its gap when it comes, whatever the method.
            system.branches.is_locked =
                !is_stepped && (settings.method().is_adaptive() || !system.contacts.rows().is_empty());
        }
        system
    }

    #[inline]
    pub fn has_branches(&self) -> bool {
        !M::E::IS_EMPTY && !self.model.branches().is_empty()
    }

    /// Prepares the step that starts from `state`.
    #[inline]
    pub fn look_ahead(&mut self, state: &StateOf<M>) {
        self.projects_stages = manifold::is_near_rank_loss(self.model, state);
        self.note_sizes(state);
    }

    #[inline]
    pub fn note_sizes(&mut self, state: &StateOf<M>) {
        let entries = state.q.flat().iter().chain(state.qd.flat()).chain(state.z.flat());
        self.sizes.flat_mut().iter_mut().zip(entries).for_each(|(size, entry)| *size = Float::max(*size, entry.abs()));
    }

    #[inline]
    pub fn input(&mut self, state: &StateOf<M>) -> M::U {
        match !M::E::IS_EMPTY && self.branches.is_locked {
            true => self.inputs.locked(state, &self.branches.modes),
            false => self.inputs.at(state),
        }
    }

    #[inline]
    pub fn sample(&mut self, state: StateOf<M>, work: M::T) -> Sample<M> {
        let slides = !M::E::IS_EMPTY && !self.branches.sliding().is_empty();
        let u = if slides { self.evaluate(&state).u } else { self.input(&state) };
        if M::MAY_TOUCH && self.reactions.is_wanted() && !self.is_stepped {
            self.find_reactions(&state);
        }
        Sample {
            u,
            state,
            work,
            event: None,
            #[cfg(feature = "alloc")]
            reactions: if M::MAY_TOUCH { self.reactions.each.clone() } else { alloc::vec::Vec::new() },
        }
    }

    fn find_reactions(&mut self, state: &StateOf<M>) {
        self.reactions.clear();
        if let Some(scene) = self.model.scene().filter(|_| self.contacts.any_acts()) {
            let Evaluation { mut smooth, u, mut margins, .. } = self.evaluate(state);
            let moment = Moment { model: self.model, u: &u, modes: &self.branches.modes };
            let mut note = |row: &Row, force, is_still| self.reactions.set(&scene, row, force, is_still);
            self.contacts.act(&moment, state, &mut smooth, &mut margins, &mut note);
        }
    }

    #[inline]
    pub fn rate(&mut self, t: M::T, point: &Point<M>) -> Point<M> {
        self.rate_at(&self.model.state_from_vector(t, &point.x))
    }

    #[inline]
    pub fn rate_at(&mut self, state: &StateOf<M>) -> Point<M> {
        if !self.model.layout().holonomic.is_empty() && self.projects_stages {
            let mut state = state.clone();
            manifold::project(self.model, &mut state);
            return self.rate_as_given(&state);
        }
        self.rate_as_given(state)
    }

    fn rate_as_given(&mut self, state: &StateOf<M>) -> Point<M> {
        if !M::E::IS_EMPTY && (self.branches.is_locked || self.contacts.any_acts()) {
            return self.evaluate(state).rate;
        }
        self.evaluations += 1;
        let input = self.inputs.at(state);
        Point { x: self.model.rate(state, &input), work: self.model.power(state, &input) }
    }

    /// Blends the sides of the branches that slide, so that their values stand still.
    pub fn evaluate(&mut self, state: &StateOf<M>) -> Evaluation<M> {
        let mut blend = self.in_modes(state);
        if !self.branches.sliding().is_empty() {
            self.blend(state, &mut blend);
        }
        blend
    }

    #[inline(never)]
    fn blend(&mut self, state: &StateOf<M>, blend: &mut Evaluation<M>) {
        let count = self.branches.sliding().len();
        let span = M::T::lit(SLIDING_SPAN) * self.natural_step;
        let drifts = self.surface_rates(state, &blend.rate.x, span);
        // The effect of each upper side on each value by columns, then the drifts that they must cancel.
        let mut system = [M::T::lit(0.0); MOST_SLIDING * (MOST_SLIDING + 1)];
        let mut differences = [const { None }; MOST_SLIDING];
        for at in 0..count {
            let slot = self.branches.sliding()[at];
            let lower = self.branches.modes.flat()[slot];
            self.branches.modes.flat_mut()[slot] =
                lower + self.model.branches()[slot - self.model.events().len()].stride();
            let mut upper = self.in_modes(state);
            self.branches.modes.flat_mut()[slot] = lower;

            let rates = self.surface_rates(state, &upper.rate.x, span);
            for (row, &other) in self.branches.sliding().iter().enumerate() {
                system[at * count + row] = rates.flat()[other] - drifts.flat()[other];
            }
            system[count * count + at] = -drifts.flat()[slot];
            blend.effects[at] = system[at * count + at];
            upper.add(M::T::lit(-1.0), blend);
            differences[at] = Some(upper);
        }
        solve_pivoted(count, 1, &mut system);
        for (at, difference) in differences.iter().flatten().enumerate() {
            blend.shares[at] = system[count * count + at];
            blend.add(blend.shares[at], difference);
        }
    }

    fn in_modes(&mut self, state: &StateOf<M>) -> Evaluation<M> {
        self.evaluations += 1;
        let model = self.model;
        let mut u = self.input(state);
        let has_rows = !M::VE::IS_EMPTY && !self.contacts.rows().is_empty();
        if has_rows && self.has_branches() && !self.branches.is_locked {
            self.surfaces(state);
        }
        let locked =
            (self.branches.is_locked || has_rows).then(|| model.locked_dynamics(state, &u, &self.branches.modes));
        // Past its branch a side may have no value, as in sqrt(max(0, x)). There the other side serves.
        let has_value =
            |(qdd, z_dot, _): &(M::V, M::Z, M::T)| (largest(qdd.flat()) + largest(z_dot.flat())).is_finite();
        let (smooth, z_dot, mut power) = locked.filter(has_value).unwrap_or_else(|| {
            if self.branches.is_locked {
                u = self.inputs.at(state);
            }
            (model.forward_dynamics(state, &u), model.z_dot(state, &u), model.power(state, &u))
        });
        let mut qdd = smooth.clone();
        let mut margins = M::E::zeroed(self.branches.modes.flat().len(), 1);
        if !M::VE::IS_EMPTY && self.contacts.any_acts() {
            let moment = Moment { model, u: &u, modes: &self.branches.modes };
            power = power + self.contacts.act(&moment, state, &mut qdd, &mut margins, &mut |_, _, _| ());
        }
        let x = joined([model.position_rate(state).flat(), qdd.flat(), z_dot.flat()]);
        let none = [M::T::lit(0.0); MOST_SLIDING];
        Evaluation { rate: Point { x, work: power }, smooth, u, margins, shares: none, effects: none }
    }

    /// The value of each event and branch, and each event's guard. Modes that are not locked follow the state.
    /// A contact that the method sees to never crosses.
    pub fn surfaces(&mut self, state: &StateOf<M>) -> (M::E, M::E) {
        let u = self.input(state);
        let (mut values, guards) = match self.branches.is_locked {
            true => self.model.surfaces(state, &u, &self.branches.modes),
            false => self.branches.follow(self.model, state, &u),
        };
        if M::MAY_TOUCH && self.is_stepped {
            let contacts = values.flat_mut().iter_mut().zip(self.model.events()).filter(|(_, event)| event.is_contact);
            contacts.for_each(|(value, _)| *value = M::T::lit(1.0));
        }
        (values, guards)
    }

    /// The rates of the surfaces' values along a `rate` of the state, by differences over the time `span`.
    pub fn surface_rates(&mut self, state: &StateOf<M>, rate: &M::X, span: M::T) -> M::E {
        // A span that the time can hold exactly.
        let span = (state.t + Float::max(span, slack(state.t))) - state.t;
        let mut rates = M::E::zeroed(self.branches.modes.flat().len(), 1);
        for (place, weight) in STENCIL {
            let mut x = self.model.state_to_vector(state);
            axpy(x.flat_mut(), M::T::lit(place) * span, rate.flat());
            let moved = self.model.state_from_vector(M::T::lit(place).mul_add(span, state.t), &x);
            axpy(rates.flat_mut(), M::T::lit(weight) / span, self.surfaces(&moved).0.flat());
        }
        rates
    }

    /// Why the rate at a state is not finite, if it is not.
    pub fn fault(&mut self, state: &StateOf<M>) -> Option<Cause> {
        if largest(self.rate_at(state).x.flat()).is_finite() {
            return None;
        }
        let model = self.model;
        let mass = model.get_W(state);
        let force = model.get_RHS(state, &self.input(state));
        let constraints = model.constraints(state);
        let is_sound =
            [mass.flat(), force.flat(), constraints.jacobian.flat()].into_iter().all(|part| largest(part).is_finite());
        let mut push = force.clone();
        push.flat_mut().fill(M::T::lit(1.0));
        let correction = Correction::new(model, Some(&mass), |row, column| constraints.entry(row, column));
        let response = largest(correction.solve(push.flat(), &[], rank_tolerance()).0.flat());
        let is_singular =
            !response.is_finite() || response * largest(mass.flat()) * M::T::EPSILON > M::T::lit(SINGULAR);
        Some(if is_sound && is_singular { Cause::Singular } else { Cause::NotFinite })
    }
}
