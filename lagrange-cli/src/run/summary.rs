//! What is said of a run when it has ended.

use lagrange_loaded::Mechanism;
use lagrange_loaded::internal::{Conserved, Quantity, Role, State};
use lagrange_runtime::{Dynamics, Sample, Summary};

use crate::terminal;

pub fn summary(model: &Mechanism, summary: &Summary<Mechanism>, caption: &str, drifts: &Drifts) -> String {
    let Summary { end, steps, rejected, evaluations, energy_balance, .. } = summary;
    let share = energy_balance.abs() / drifts.largest_energy;
    let share = if share.is_finite() { format!(", or {share:.1e} of the energy") } else { String::new() };
    let mut lines = vec![
        format!(
            "{caption}: reached t = {} in {steps} steps ({rejected} rejected), {evaluations} evaluations",
            crate::report::values::rounded(end.state.t, 12)
        ),
        format!(
            "energy balance: {energy_balance:.3e} J{share} (change of energy {:.6e} J, work of the forces {:.6e} J)",
            energy_balance + end.work,
            end.work
        ),
    ];
    let events = &model.interface().events;
    let stop = end
        .event
        .filter(|&at| events[at].stops)
        .map_or(String::new(), |at| format!(", and `{}` stopped the run", events[at].name));
    lines.extend((!events.is_empty()).then(|| format!("{} events{stop}", summary.events)));
    let conserved = drifts.watched.iter().filter(|watched| !(watched.conserved.needs_zero_inputs && drifts.had_inputs));
    lines.extend(
        conserved.map(|Watched { conserved, drift, .. }| format!("largest drift of {}: {drift:.3e}", conserved.name)),
    );
    lines.extend(drifts.residual.map(|residual| format!("largest residual of a constraint: {residual:.3e}")));
    lines.extend(summary.doubts().map(|doubt| model.warning(doubt).render(model, terminal::has_colour())));
    lines.join("\n")
}

/// A quantity that should stay, with its first value and the farthest that it has moved from that.
struct Watched {
    conserved: Conserved,
    first: Option<f64>,
    drift: f64,
}

pub struct Drifts {
    watched: Vec<Watched>,
    had_inputs: bool,
    /// The largest size that the energy, or its kinetic part, has had.
    largest_energy: f64,
    residual: Option<f64>,
}

impl Drifts {
    pub fn new(model: &Mechanism) -> anyhow::Result<Self> {
        let watched = model.conserved()?.into_iter().map(|conserved| Watched { conserved, first: None, drift: 0.0 });
        let residual = (!model.interface().constraints.is_empty()).then_some(0.0);
        Ok(Self { watched: watched.collect(), had_inputs: false, largest_energy: 0.0, residual })
    }

    pub fn add(&mut self, model: &Mechanism, Sample { state, u, .. }: &Sample<Mechanism>) {
        self.had_inputs |= u.iter().any(|&input| input != 0.0);
        let energy = model.energy(state, u);
        // The zero of a potential is a matter of choice, so the whole may be zero while its parts are large.
        let at_rest = model.energy(&State { qd: 0.0 * &state.qd, ..state.clone() }, u);
        self.largest_energy = self.largest_energy.max(energy.abs()).max((energy - at_rest).abs());
        let momenta = std::cell::LazyCell::new(|| model.values(Role::FieldMomenta, state, u));
        for Watched { conserved, first, drift } in
            self.watched.iter_mut().filter(|watched| !(watched.conserved.needs_zero_inputs && self.had_inputs))
        {
            let value = match &conserved.quantity {
                Quantity::Energy => energy,
                Quantity::Momentum(weights) => weights.iter().map(|&(at, weight)| weight * momenta[at]).sum(),
            };
            *drift = drift.max((value - *first.get_or_insert(value)).abs());
        }
        self.residual = self.residual.map(|residual| residual.max(model.constraints(state).residuals.amax()));
    }
}
