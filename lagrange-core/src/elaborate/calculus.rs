//! The built-in functions that differentiate.

use super::names::prescription;
use super::value::{Operand, Value};
use super::{Elaborator, Outcome, fail};
use crate::algebra::{Deps, Expr, Kind, Seeds, SparseRow};
use crate::limits;
use crate::source::{Diagnostic, Span};

impl Elaborator<'_> {
    pub(super) fn der(&mut self, operand: &Operand) -> Outcome<Value> {
        let array = operand.array()?;
        let help = format!("its rate of change is not known; {}", prescription("x"));
        self.forbid(&array.entries, Deps::SOLVED, operand.span, "`der`", "its rate of change is not known")?;
        self.forbid(&array.entries, Deps::INPUT, operand.span, "`der`", &help)?;
        let mut rates = self.model.chart.der(&mut self.model.graph, &array.entries);
        if self.deps_of(&array.entries).meets(Deps::STATE) {
            let states = self.model.graph.vars(Kind::State, self.rates.len());
            for (rate, row) in rates.iter_mut().zip(self.graph().jacobian(&array.entries, &states)) {
                for (state, partial) in row {
                    let Some(state_rate) = self.rates[state] else {
                        let message =
                            format!("the rate of `{}` is not known yet", self.model.names(Kind::State)[state]);
                        return fail(operand.span, message, "put its `rate` statement before this");
                    };
                    *rate = self.graph().mul_add(partial, state_rate, *rate);
                }
            }
        }
        self.work(rates.len(), operand.span)?;
        Ok(Value::Array(array.with(rates)))
    }

    /// The rate of a velocity J q̇ at zero acceleration: J̇ q̇.
    pub(super) fn drift(&mut self, operand: &Operand) -> Outcome<Value> {
        let rate = Operand { value: self.der(operand)?, span: operand.span };
        let rate = rate.array()?;
        Ok(Value::Array(rate.with(self.graph().at_zero(&rate.entries, Deps::ACCELERATION))))
    }

    /// The variables to differentiate by.
    fn variables(&mut self, by: &Operand) -> Outcome<Vec<Expr>> {
        let variables: Vec<Expr> = by.flat()?.iter().map(|&e| self.as_given(e)).collect();
        if variables.iter().any(|&e| self.model.graph.symbol(e).is_none()) {
            let help = "name coordinates, velocities, params, inputs, states or `t`; a `const` is just a number";
            return fail(by.span, "a derivative must be by variables", help);
        }
        Ok(variables)
    }

    /// Accounts for `sweeps` passes over what `entries` are made of.
    fn sweep_over(&mut self, entries: &[Expr], sweeps: usize, span: Span) -> Outcome<()> {
        let size = self.model.graph.reach(entries, |_| true).len();
        self.work(size.saturating_mul(sweeps), span)
    }

    pub(super) fn diff(&mut self, operand: &Operand, by: &Operand, order: Option<&Operand>) -> Outcome<Value> {
        let times = order.map_or(Ok(1), |order| self.integer(order))?;
        if let Some(order) = order.filter(|_| !(0..=limits::ORDER).contains(&times)) {
            let message = format!("the order of a derivative is from 0 to {}", limits::ORDER);
            return fail(order.span, message, "`diff(e, x, 2)` is the second one");
        }
        let array = operand.array()?;
        let mut variable = vec![self.variable_for(operand, &array.entries, by.scalar()?)];
        if self.model.graph.symbol(variable[0]).is_none() {
            variable = self.variables(by)?;
        }
        let mut entries = array.entries.to_vec();
        for taken in 0..times {
            self.sweep_over(&entries, 1, operand.span)?;
            let rows = self.graph().jacobian(&entries, &variable);
            if taken == 0 {
                self.doubt_partial_by_time(&entries, &variable, &rows, by.span);
            }
            entries = dense(rows, 1);
        }
        Ok(Value::Array(array.with(entries)))
    }

    /// Where coordinates are functions of time, as in SymPy, a derivative by `t` is the total one.
    fn doubt_partial_by_time(&mut self, entries: &[Expr], by: &[Expr], rows: &[SparseRow], span: Span) {
        let graph = &self.model.graph;
        let moves = |&e: &Expr| graph.holds(e, Deps::POSITION | Deps::VELOCITY | Deps::STATE);
        let is_lost = entries.iter().zip(rows).any(|(entry, row)| moves(entry) && row.is_empty());
        if is_lost && matches!(by, [only] if graph.holds(*only, Deps::TIME)) {
            let which = if rows.iter().all(Vec::is_empty) { "this" } else { "an entry of this" };
            let message = format!("{which} derivative is zero: it is a partial one, which holds the coordinates still");
            self.warn(Diagnostic::warning(span, message).help("the rate of change along the motion is `der(…)`"));
        }
    }

    pub(super) fn gradient(&mut self, operand: &Operand, by: Option<&Operand>, span: Span) -> Outcome<Vec<Expr>> {
        let e = operand.scalar()?;
        self.sweep_over(&[e], 1, span)?;
        if let Some(by) = by {
            let variables = self.variables(by)?;
            return Ok(self.graph().gradient(e, &variables));
        }
        self.coordinates_sealed.get_or_insert(span);
        Ok(self.model.chart.pull_back(&mut self.model.graph, &[(e, Expr::ONE)]))
    }

    pub(super) fn jacobian(&mut self, entries: &[Expr], by: Option<&Operand>, span: Span) -> Outcome<Value> {
        let variables = by.map(|by| self.variables(by)).transpose()?;
        let columns = variables.as_ref().map_or(self.model.chart.nv, Vec::len);
        self.reserve(entries.len().saturating_mul(columns), span)?;
        self.sweep_over(entries, columns.isqrt(), span)?;
        let rows = match &variables {
            Some(variables) => {
                let rows = self.graph().jacobian(entries, variables);
                self.doubt_partial_by_time(entries, variables, &rows, span);
                rows
            }
            None => {
                self.coordinates_sealed.get_or_insert(span);
                let seeds: Seeds = self.model.chart.tangent_seeds(&mut self.model.graph);
                self.graph().forward(entries, &seeds)
            }
        };
        Ok(Value::matrix(columns, dense(rows, columns)))
    }
}

/// The entries of a sparse matrix, by rows.
fn dense(rows: Vec<SparseRow>, columns: usize) -> Vec<Expr> {
    let mut entries = vec![Expr::ZERO; rows.len() * columns];
    for (i, row) in rows.into_iter().enumerate() {
        row.into_iter().for_each(|(j, entry)| entries[i * columns + j] = entry);
    }
    entries
}
