//! What is said of a run when it has ended.

use lagrange_core::internal::{Conserved, Interpreted, Loaded, Quantity, Role};
use lagrange_runtime::{Dynamics, Sample, Summary};

use super::explain::warning;

pub fn summary(loaded: &Loaded, summary: &Summary<Interpreted>, caption: &str, drifts: &Drifts) -> String {
    let Summary { end, steps, rejected, evaluations, energy_balance, .. } = summary;
    let mut lines = vec![
        format!(
            "{caption}: reached t = {} in {steps} steps ({rejected} rejected), {evaluations} evaluations",
            crate::report::values::rounded(end.state.t, 12)
        ),
        format!(
            "energy balance: {energy_balance:.3e} J (change of energy {:.6e} J, work of the forces {:.6e} J)",
            energy_balance + end.work,
            end.work
        ),
    ];
    let events = &loaded.equations.model.events;
    let stop = end
        .event
        .filter(|&at| events[at].stops)
        .map_or(String::new(), |at| format!(", and `{}` stopped the run", events[at].name));
    lines.extend((!events.is_empty()).then(|| format!("{} events{stop}", summary.events)));
    let conserved = drifts.watched.iter().filter(|watched| !(watched.0.needs_zero_inputs && drifts.had_inputs));
    lines.extend(conserved.map(|(conserved, _, drift)| format!("largest drift of {}: {drift:.3e}", conserved.name)));
    lines.extend(drifts.residual.map(|residual| format!("largest residual of a constraint: {residual:.3e}")));
    lines.extend(summary.doubts().map(|doubt| warning(loaded, doubt)));
    lines.join("\n")
}

/// How far the quantities that should stay have moved.
pub struct Drifts {
    /// Each with its first value and its largest drift.
    watched: Vec<(Conserved, Option<f64>, f64)>,
    had_inputs: bool,
    residual: Option<f64>,
}

impl Drifts {
    pub fn new(loaded: &Loaded) -> Self {
        let watched =
            loaded.equations.clone().conserved().into_iter().map(|conserved| (conserved, None, 0.0)).collect();
        Self { watched, had_inputs: false, residual: (!loaded.equations.model.constraints.is_empty()).then_some(0.0) }
    }

    pub fn add(&mut self, model: &Interpreted, Sample { state, u, .. }: &Sample<Interpreted>) {
        self.had_inputs |= u.iter().any(|&input| input != 0.0);
        let momenta = std::cell::LazyCell::new(|| model.values(Role::FieldMomenta, state, u));
        for (conserved, first, drift) in
            self.watched.iter_mut().filter(|watched| !(watched.0.needs_zero_inputs && self.had_inputs))
        {
            let value = match &conserved.quantity {
                Quantity::Energy => model.energy(state, u),
                Quantity::Momentum(weights) => weights.iter().map(|&(at, weight)| weight * momenta[at]).sum(),
            };
            *drift = drift.max((value - *first.get_or_insert(value)).abs());
        }
        self.residual = self.residual.map(|residual| residual.max(model.constraints(state).residuals.amax()));
    }
}
