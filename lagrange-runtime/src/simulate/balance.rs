//! The energy balance of a run: the work that `power` cannot know, and when the balance is too large.

use super::methods::Path;
use super::outcome::Doubt;
use super::rounding::resolution;
use super::settings::Settings;
use super::system::System;
use crate::{Dense, Dynamics, Float, Real, StateOf};

/// The inputs' work is summed over this many parts of a step, and over half and a quarter as many.
const PARTS: usize = 4;
/// The weights of those sums that cancel their errors of order 2 and 4 (Romberg).
const ROMBERG: [(usize, f64); 3] = [(1, 64.0 / 45.0), (2, -20.0 / 45.0), (4, 1.0 / 45.0)];
/// A balance is in doubt above this share of the energies in play. For an adaptive method it is this
/// multiple of the tolerance, if that is less.
const DOUBTFUL_SHARE: f64 = 1e-2;
const DOUBTFUL_TOLERANCES: f64 = 1e6;

/// ∫ ∂E/∂u du from the start of a step to the time `t`: the work of inputs that stand in L, and change.
pub fn work_of_inputs<M: Dynamics<T: Float>>(system: &mut System<M>, path: &mut Path<M>, t: M::T) -> M::T {
    let model = system.model;
    let mut work = M::T::lit(0.0);
    if !model.has_inputs_in_energy() || !system.inputs.is_continuous() {
        return work;
    }
    let start = path.start.state.t;
    let points: [(StateOf<M>, M::U); PARTS + 1] = core::array::from_fn(|at| {
        let time = if at == PARTS { t } else { start + (t - start) * M::T::from_index(at) / M::T::from_index(PARTS) };
        let state = path.at(system, time).0;
        let u = system.input(&state);
        (state, u)
    });
    for (stride, weight) in ROMBERG {
        for ((from, old), (to, new)) in points.iter().zip(&points[stride..]).step_by(stride) {
            if old != new {
                let gain = |state| model.energy(state, new) - model.energy(state, old);
                work = work + M::T::lit(0.5 * weight) * (gain(from) + gain(to));
            }
        }
    }
    work
}

/// What a run has seen of its energies.
pub struct Energies<'a, M: Dynamics> {
    pub first: M::T,
    pub balance: M::T,
    pub largest_work: M::T,
    /// The largest magnitude of each entry of the state.
    pub sizes: &'a [M::T],
    pub end: &'a StateOf<M>,
}

/// The energies in play are the work, and the kinetic energy of each velocity at its largest.
pub fn doubt<M: Dynamics<T: Float>>(settings: &Settings<M>, energies: &Energies<M>) -> Option<Doubt> {
    let Energies { first, balance, largest_work, sizes, end } = *energies;
    if balance.abs() <= resolution::<M::T>() * first.abs() {
        return None;
    }
    let model = &settings.model;
    // From the momentum, since W costs the square of a long chain to derive.
    let mut probe = end.clone();
    probe.qd.flat_mut().fill(M::T::lit(0.0));
    let at_rest = model.momentum(&probe);
    let mut in_play = largest_work;
    for (at, &speed) in sizes[model.layout().positions..][..at_rest.flat().len()].iter().enumerate() {
        probe.qd.flat_mut()[at] = speed;
        let momentum = model.momentum(&probe).flat()[at] - at_rest.flat()[at];
        probe.qd.flat_mut()[at] = M::T::lit(0.0);
        in_play = in_play + M::T::lit(0.5) * momentum.abs() * speed;
    }
    let mut most = M::T::lit(DOUBTFUL_SHARE);
    if settings.method().is_adaptive() {
        most = Float::min(most, M::T::lit(DOUBTFUL_TOLERANCES) * settings.tolerance());
    }
    let share = balance.abs() / Float::max(in_play, balance.abs());
    (share > most).then(|| Doubt::EnergyBalance(share.to_f64(), settings.method()))
}
