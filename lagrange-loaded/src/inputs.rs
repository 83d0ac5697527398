//! Where a run's inputs come from, and what may end it from outside.

use lagrange_core::internal::Role;
use lagrange_runtime::internal::joined;
use lagrange_runtime::{Controller, Dense, Model, StateOf};

use crate::frame::Arguments;
use crate::mechanism::{Mechanism, Vector};
use crate::playback::Playback;
use crate::storage::Storage;

/// A controller that is no part of the model.
#[derive(Clone, Copy)]
pub struct Law<'a> {
    /// Writes the inputs for a state.
    pub control: &'a (dyn Fn(&Arguments, &mut [f64]) + Sync),
    /// How long they are held, or zero.
    pub period: f64,
}

/// What a run is given besides its request.
#[derive(Clone, Copy, Default)]
pub struct Outside<'a> {
    /// A table of the inputs.
    pub playback: Option<&'a Playback>,
    /// Or their law.
    pub law: Option<Law<'a>>,
    /// It is asked at each step whether the run should end there.
    pub is_cancelled: Option<&'a (dyn Fn() -> bool + Sync)>,
}

impl Outside<'_> {
    /// Whether it gives the inputs.
    pub fn has_inputs(&self) -> bool {
        self.playback.is_some() || self.law.is_some()
    }
}

#[derive(Clone)]
pub enum Source<'a> {
    /// These, all the time.
    Constant(Vector),
    /// The control of the scenario with this number.
    Scenario(usize),
    /// A table, with the piece that an adaptive run is in.
    Recorded(&'a Playback, Option<usize>),
    Law(Law<'a>),
}

/// The controller of a planned run.
#[derive(Clone)]
pub struct Inputs<'a> {
    pub(crate) source: Source<'a>,
    pub(crate) is_cancelled: Option<&'a (dyn Fn() -> bool + Sync)>,
}

impl<S: Storage> Controller<Mechanism<f64, S>> for Inputs<'_> {
    fn input(&mut self, model: &Mechanism<f64, S>, state: &StateOf<Mechanism<f64, S>>) -> S::U<f64> {
        match &self.source {
            Source::Constant(input) => joined([input.as_slice()]),
            Source::Scenario(at) => {
                model.sized(model.layout().inputs, Role::ScenarioControl(*at), &Arguments::of_state(state, &[]))
            }
            Source::Recorded(playback, piece) => {
                joined([playback.at(piece.unwrap_or_else(|| playback.piece(state.t)), state.t).as_slice()])
            }
            Source::Law(law) => {
                let mut input = model.zero_input();
                (law.control)(&Arguments::of_state(state, &[]), input.flat_mut());
                input
            }
        }
    }

    fn enter_piece(&mut self, t: f64) -> Option<f64> {
        let Source::Recorded(playback, piece) = &mut self.source else { return None };
        playback.end_of(*piece.insert(playback.piece(t)))
    }

    fn is_cancelled(&self) -> bool {
        self.is_cancelled.is_some_and(|is_cancelled| is_cancelled())
    }
}
