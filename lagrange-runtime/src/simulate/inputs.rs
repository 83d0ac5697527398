//! Where a run's inputs come from, and when they jump.

use super::rounding::slack;
use super::settings::Settings;
use crate::model::dense::largest;
use crate::{Dense, Dynamics, Float, Model, Real, StateOf};

/// From a state of this size on, an ordinary control law may overflow.
const BLOWN_UP: f64 = 1e12;

/// What gives the inputs. [`Simulation::control`](crate::Simulation::control) makes one from a closure.
pub trait Controller<M: Model> {
    /// The inputs at a state.
    fn input(&mut self, model: &M, state: &StateOf<M>) -> M::U;

    /// For inputs in smooth pieces, such as a table's: keeps to the piece that follows the time `t`,
    /// even past its end, and gives that end.
    #[doc(hidden)]
    fn enter_piece(&mut self, _t: M::T) -> Option<M::T> {
        None
    }

    /// Whether the run should end before its next step. Samples may be too far apart for that.
    #[doc(hidden)]
    fn is_cancelled(&self) -> bool {
        false
    }
}

impl<M: Model, F: FnMut(&M, &StateOf<M>) -> M::U> Controller<M> for F {
    #[inline]
    fn input(&mut self, model: &M, state: &StateOf<M>) -> M::U {
        self(model, state)
    }
}

pub struct Inputs<'a, M: Dynamics> {
    settings: &'a Settings<M>,
    controller: &'a mut dyn Controller<M>,
    is_continuous: bool,
    held: M::U,
    /// For each held input, how often it has been renewed. Times are counted, since a sum would drift.
    renewals: <M::U as Dense<M::T>>::Each<usize>,
    next_change: M::T,
    /// An input that the controller has made infinite or NaN in this step, at a state that gave it no reason to.
    pub undefined: Option<usize>,
}

impl<'a, M: Dynamics<T: Float>> Inputs<'a, M> {
    pub fn new(settings: &'a Settings<M>, controller: &'a mut dyn Controller<M>, start: &StateOf<M>) -> Self {
        let mut inputs = Self {
            settings,
            controller,
            is_continuous: settings.periods.flat().contains(&M::T::lit(0.0)),
            held: settings.model.zero_input(),
            renewals: M::U::each(settings.periods.flat().len(), 0),
            next_change: start.t,
            undefined: None,
        };
        inputs.renew(start);
        inputs
    }

    #[inline]
    pub fn at(&mut self, state: &StateOf<M>) -> M::U {
        if !self.is_continuous {
            return self.held.clone();
        }
        let input = self.ask(state);
        self.with_held(input)
    }

    #[inline]
    fn ask(&mut self, state: &StateOf<M>) -> M::U {
        let model = &self.settings.model;
        let input = self.controller.input(model, state);
        if let Some(at) = input.flat().iter().position(|entry| !entry.is_finite())
            && largest(model.state_to_vector(state).flat()) < M::T::lit(BLOWN_UP)
        {
            self.undefined = Some(at);
        }
        input
    }

    /// Forgets what the controller gave at the trial states of a step that has ended well.
    #[inline]
    pub fn forgive(&mut self) {
        if self.undefined.is_some() && largest(self.held.flat()).is_finite() {
            self.undefined = None;
        }
    }

    /// The same with the branches of a scenario's control held in `modes`.
    pub fn locked(&mut self, state: &StateOf<M>, modes: &M::E) -> M::U {
        let scenario = self.settings.scenario;
        match scenario.and_then(|scenario| self.settings.model.locked_control(scenario, state, modes)) {
            Some(input) => self.with_held(input),
            None => self.at(state),
        }
    }

    #[inline]
    fn with_held(&self, mut input: M::U) -> M::U {
        for ((input, held), period) in
            input.flat_mut().iter_mut().zip(self.held.flat()).zip(self.settings.periods.flat())
        {
            *input = period.select(*held, *input);
        }
        input
    }

    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.controller.is_cancelled()
    }

    /// Whether any input changes between its renewals.
    #[inline]
    pub fn is_continuous(&self) -> bool {
        self.is_continuous
    }

    /// When a held input is renewed next, or the controller's piece ends.
    #[inline]
    pub fn next_change(&self) -> M::T {
        self.next_change
    }

    #[inline]
    pub fn is_due(&self, t: M::T) -> bool {
        self.next_change <= t + slack(t)
    }

    /// Makes the changes that are due.
    pub fn renew(&mut self, state: &StateOf<M>) {
        let now = state.t + slack(state.t);
        // A fixed step keeps to its grid, and takes a table as it comes.
        let piece_end = self.settings.method().is_adaptive().then(|| self.controller.enter_piece(now));
        self.next_change = piece_end.flatten().unwrap_or(M::T::lit(f64::INFINITY));

        let settings = self.settings;
        let mut fresh = None;
        for (at, &period) in settings.periods.flat().iter().enumerate() {
            if period == M::T::lit(0.0) {
                continue;
            }
            let time_of = |renewal: usize| M::T::from_index(renewal).mul_add(period, settings.start.t);
            if time_of(self.renewals.as_ref()[at]) <= now {
                let fresh = fresh.get_or_insert_with(|| self.ask(state));
                self.held.flat_mut()[at] = fresh.flat()[at];
                self.renewals.as_mut()[at] += 1;
            }
            self.next_change = Float::min(self.next_change, time_of(self.renewals.as_ref()[at]));
        }
    }
}
