//! How many freedoms a model's constraints leave, and the ordinary states at which to ask that.

use lagrange_runtime::analysis::redundant_rows;
use lagrange_runtime::{Dynamics, Model};

use crate::explain::Warning;
use crate::mechanism::{Mechanism, State, Vector};

/// The starts from which a state on the constraints is sought, each farther out by `SPREAD`.
const STARTS: usize = 40;
const SPREAD: f64 = 0.1;
/// Poses of these sizes are scattered in plain units.
const ORDINARY: std::ops::Range<f64> = 1e-3..1e3;
/// The n² m of all those starts, and of all states that `f32` is tried on.
const SAMPLING_WORK: usize = 200_000_000;

/// A state near `centre` that is nothing special.
pub fn scattered(model: &Mechanism, centre: &State, seed: usize, size: f64) -> State {
    let extents = extents(model, centre);
    let change = |at: usize, _| {
        let extent = extents.get(at).filter(|extent| extent.is_normal() && !ORDINARY.contains(extent));
        size * extent.unwrap_or(&1.0) * ((1 + at + 31 * seed).pow(2) as f64).sin()
    };
    model.displaced(centre, &Vector::from_fn(model.layout().tangent(), change))
}

/// The size of a whole pose in the units of each coordinate, which the masses tell. It is empty for the neutral one.
fn extents(model: &Mechanism, state: &State) -> Vec<f64> {
    if *state == model.neutral() {
        return Vec::new();
    }
    let units = model.get_W(state).diagonal().map(|mass| mass.abs().sqrt());
    let whole = model.difference(state, &model.neutral()).rows(0, units.len()).component_mul(&units).amax();
    units.iter().map(|unit| whole / unit).collect()
}

/// `wanted`, or fewer for a model with so many constraints that each state takes long to bring onto them.
pub fn affordable_samples(model: &Mechanism, wanted: usize) -> usize {
    let work = model.layout().velocities.pow(2) * model.layout().holonomic.len();
    (SAMPLING_WORK / work.max(1)).clamp(2, wanted)
}

/// The rank of the constraints at an ordinary state.
pub struct Rank {
    /// That state.
    pub state: State,
    /// The velocities that can be chosen freely.
    pub freedoms: usize,
    /// The rows that follow from those before them.
    pub redundant: Vec<usize>,
}

impl Mechanism {
    /// An ordinary state that meets the constraints, near the first scenario's start.
    pub(crate) fn ordinary_state(&self) -> Result<State, Warning> {
        let start = if self.interface().scenarios.is_empty() { self.neutral() } else { self.scenario_start(0) };
        let everything = Vector::from_element(self.state_to_vector(&start).len(), 1.0);
        let guesses =
            (1..=affordable_samples(self, STARTS)).map(|seed| scattered(self, &start, seed, SPREAD * seed as f64));
        let found =
            guesses.chain([start.clone()]).find_map(|guess| lagrange_runtime::assemble(self, &guess, &everything).ok());
        found.ok_or_else(|| {
            let message = "no state was found that meets the constraints, so they may contradict each other";
            Warning::new(None, message, "if there is one, give a scenario with `guess` values near it")
        })
    }

    /// For a model with constraints.
    #[doc(hidden)]
    pub fn rank(&self) -> Result<Rank, Warning> {
        let state = self.ordinary_state()?;
        let mut redundant = redundant_rows(self, &state);
        let freedoms = self.layout().velocities + redundant.len() - self.layout().holonomic.len();
        // A row on the accelerations takes no freedom from the state, but is needed all the same.
        redundant.retain(|row| !self.interface().constraints[*row].is_driven);
        Ok(Rank { state, freedoms, redundant })
    }
}
