//! What is known of a run besides its rows.

use lagrange_loaded::Mechanism;
use lagrange_loaded::internal::{Bound, Warning};
use lagrange_runtime::{Failure, Summary};

use super::values::rounded;
use crate::terminal;

const TIME_DIGITS: usize = 9;

/// What its pictures say of a run.
#[derive(Clone, Default)]
pub struct Story {
    /// The scenario or the plan, and the method.
    pub caption: String,
    /// What flags have set.
    pub changes: Vec<String>,
    /// As the terminal shows them, so each starts with its kind.
    pub notes: Vec<String>,
    /// Those of a plan.
    pub bounds: Vec<Bound>,
}

impl Story {
    /// It starts with the warnings about the model's text.
    pub fn new(model: &Mechanism, caption: String, changes: Vec<String>) -> Self {
        let notes = Some(model.warnings()).filter(|warnings| !warnings.is_empty()).into_iter();
        Self { caption, changes, notes: notes.collect(), bounds: Vec::new() }
    }

    /// Keeps warnings for the page.
    pub fn note(&mut self, model: &Mechanism, warnings: impl IntoIterator<Item = Warning>) {
        self.notes.extend(warnings.into_iter().map(|warning| warning.render(model, false)));
    }

    /// Also prints them.
    pub(crate) fn warn(&mut self, model: &Mechanism, warnings: impl IntoIterator<Item = Warning>) {
        let warnings = Vec::from_iter(warnings);
        terminal::warn(model, warnings.clone());
        self.note(model, warnings);
    }

    /// Says how a run has ended, unless it has just come to its end.
    pub fn end(&mut self, model: &Mechanism, outcome: &Result<Summary<Mechanism>, Failure>) {
        match outcome {
            Err(failure) => self.notes.insert(0, model.explain(*failure).render(false)),
            Ok(summary) => {
                let stop = summary.end.event.map(|at| &model.interface().events[at]).filter(|event| event.stops);
                let t = rounded(summary.end.state.t, TIME_DIGITS);
                self.notes.extend(stop.map(|event| format!("note: `{}` stopped the run at t = {t}", event.name)));
                self.note(model, summary.doubts().map(|doubt| model.warning(doubt)));
            }
        }
    }
}
