//! The statements of a scenario.

use std::array::from_fn;

use super::{Elaborator, Outcome, fail};
use crate::algebra::space::{IDENTITY, Mat3};
use crate::algebra::{Binary, Deps, Expr, Graph, Kind, Map, Symbol, Unary};
use crate::model::{Given, Group, METHODS, Model, Scenario};
use crate::source::{Span, did_you_mean};
use crate::syntax::ast::{Expression, Name, Settable, Setting, Statement, Timing};

/// The seconds of a scenario that states no duration.
const DURATION: f64 = 10.0;

/// What a scenario has said so far.
#[derive(Default)]
pub struct Draft {
    pub span: Span,
    name: String,
    doc: String,
    /// Of params, of the start, and of inputs.
    values: Map<Symbol, Expr>,
    given: Map<Symbol, Given>,
    periods: Map<usize, Expr>,
    timing: [Option<Expr>; 3],
    method: Option<&'static str>,
}

impl Draft {
    /// A variable of the state at the start, as far as that is given.
    fn start(&self, symbol: Symbol) -> Expr {
        let neutral =
            if symbol.kind == Kind::Attitude { IDENTITY.as_flattened()[symbol.index % 9] } else { Expr::ZERO };
        self.values.get(&symbol).copied().unwrap_or(neutral)
    }

    fn params(&self, graph: &mut Graph, count: usize) -> Vec<Expr> {
        let param = |index| {
            self.values
                .get(&Symbol { kind: Kind::Param, index })
                .copied()
                .unwrap_or_else(|| graph.var(Kind::Param, index))
        };
        (0..count).map(param).collect()
    }

    pub fn finish(self, model: &mut Model) -> Scenario {
        let symbols = |kind, count| (0..count).map(move |index| Symbol { kind, index });
        let state =
            [(Kind::Position, model.chart.nq), (Kind::Velocity, model.chart.nv), (Kind::State, model.rates.len())];
        let state: Vec<Symbol> = state.into_iter().flat_map(|(kind, count)| symbols(kind, count)).collect();
        let given = |symbol: &Symbol| self.given.get(symbol).copied().unwrap_or(Given::Neutral);
        let (mut start, mut givens): (Vec<_>, Vec<_>) =
            state.iter().map(|symbol| (self.start(*symbol), given(symbol))).unzip();
        for (number, body) in model.chart.free.iter().enumerate() {
            let attitude = |i, j| Symbol { kind: Kind::Attitude, index: 9 * number + 3 * i + j };
            let quaternion = quaternion(&mut model.graph, from_fn(|i| from_fn(|j| self.start(attitude(i, j)))));
            start[body.position + 3..][..4].copy_from_slice(&quaternion);
            givens[body.position + 3..][..4].fill(given(&attitude(0, 0)));
        }
        let inputs = Group::total(&model.inputs);
        Scenario {
            params: self.params(&mut model.graph, model.defaults.len()),
            start,
            given: givens,
            controls: symbols(Kind::Input, inputs).map(|input| self.start(input)).collect(),
            periods: (0..inputs).map(|input| self.periods.get(&input).copied().unwrap_or(Expr::ZERO)).collect(),
            duration: self.timing[Timing::Duration as usize].unwrap_or(model.graph.constant(DURATION)),
            step: self.timing[Timing::Step as usize].unwrap_or(Expr::ZERO),
            tolerance: self.timing[Timing::Tolerance as usize].unwrap_or(Expr::ZERO),
            method: self.method,
            name: self.name,
            doc: self.doc,
            span: self.span,
        }
    }
}

/// The unit quaternion (x, y, z, w) of a rotation: the largest column of 4 q qᵀ, normalised.
fn quaternion(graph: &mut Graph, r: Mat3) -> [Expr; 4] {
    let outer: [[Expr; 4]; 4] = from_fn(|i| {
        from_fn(|j| match (i.min(j), i.max(j)) {
            (i, j) if i == j => graph.sum((0..3).map(|k| r[k][k].negate_if(i != 3 && i != k)).chain([Expr::ONE])),
            (i, 3) => graph.sub(r[(i + 2) % 3][(i + 1) % 3], r[(i + 1) % 3][(i + 2) % 3]),
            (i, j) => graph.add(r[i][j], r[j][i]),
        })
    });
    let (mut best, mut largest) = (outer[3], outer[3][3]);
    for (i, column) in outer.into_iter().enumerate().take(3) {
        let better = graph.binary(Binary::Less, largest, column[i]);
        best = from_fn(|k| graph.select(better, column[k], best[k]));
        largest = graph.max(largest, column[i]);
    }
    let square = graph.dot(&best, &best);
    let length = graph.unary(Unary::Sqrt, square);
    best.map(|e| graph.div(e, length))
}

impl Elaborator<'_> {
    pub(super) fn scenario(&mut self, name: &Name, body: &[Statement], doc: &str) -> Outcome<()> {
        if self.drafts.iter().any(|draft| *draft.name == *name.text) {
            return fail(name.span, format!("there are two scenarios named `{}`", name.text), "choose another name");
        }
        self.scenario =
            Some(Draft { span: name.span, name: name.text.to_string(), doc: doc.into(), ..Draft::default() });
        let mark = self.scope.mark();
        self.statements(body);
        self.scope.leave(mark);
        self.drafts.extend(self.scenario.take());
        Ok(())
    }

    fn draft(&mut self) -> (&mut Draft, &mut Graph) {
        (self.scenario.as_mut().expect("the statement's place was checked"), &mut self.model.graph)
    }

    pub(super) fn refuse_period(&self, setting: &Setting) -> Outcome<()> {
        setting
            .period
            .as_ref()
            .map_or(Ok(()), |period| fail(period.span, "only a `control` can be held", "remove `every`"))
    }

    pub(super) fn setting(&mut self, what: Settable, setting: &Setting) -> Outcome<()> {
        let state = Deps::POSITION | Deps::VELOCITY | Deps::STATE;
        let (kinds, wanted, forbidden, place) = match what {
            Settable::Init | Settable::Guess => {
                (state, "a coordinate, a velocity or a state", Deps::INPUT | Deps::SOLVED, "a start")
            }
            Settable::Set => (Deps::PARAM, "a param", Deps::VARYING, "a param's value"),
            Settable::Control => (Deps::INPUT, "an input", Deps::INPUT | Deps::SOLVED, "a control"),
        };
        let help = "`init` is for the state, `set` for params, and `control` for inputs";
        let (variables, values): (Vec<_>, Vec<_>) = self.assignments(setting, kinds, wanted, help)?.into_iter().unzip();
        self.settled(&values, forbidden, setting.value.span, place, help)?;
        let period = match &setting.period {
            Some(period) if what == Settable::Control => self.positive(period)?,
            _ => self.refuse_period(setting).map(|()| Expr::ZERO)?,
        };
        let param_count = self.model.defaults.len();
        let (draft, graph) = self.draft();
        let values = match what {
            Settable::Init | Settable::Guess => graph.substitute(&values, Deps::VARYING, |symbol| draft.start(symbol)),
            Settable::Set => {
                let params = draft.params(graph, param_count);
                graph.substitute(&values, Deps::PARAM, |symbol| params[symbol.index])
            }
            Settable::Control => values,
        };
        for (symbol, value) in variables.into_iter().filter_map(|variable| graph.symbol(variable)).zip(values) {
            draft.values.insert(symbol, value);
            draft.given.insert(symbol, if what == Settable::Guess { Given::Guess } else { Given::Init });
            if what == Settable::Control {
                draft.periods.insert(symbol.index, period);
            }
        }
        Ok(())
    }

    fn positive(&mut self, value: &Expression) -> Outcome<Expr> {
        let e = self.evaluate(value)?.scalar()?;
        self.settled(&[e], Deps::VARYING, value.span, "this setting", "it may depend on params")?;
        match self.model.graph.value(e) {
            Some(number) if number <= 0.0 => fail(value.span, "this must be more than zero", "give a positive number"),
            _ => Ok(e),
        }
    }

    pub(super) fn timing(&mut self, what: Timing, value: &Expression) -> Outcome<()> {
        self.draft().0.timing[what as usize] = Some(self.positive(value)?);
        Ok(())
    }

    pub(super) fn integration_method(&mut self, name: &Name) -> Outcome<()> {
        let words = METHODS.map(|method| method.0);
        let Some(word) = words.into_iter().find(|word| **word == *name.text) else {
            let help = did_you_mean(&name.text, words).unwrap_or(format!("the methods are {}", words.join(", ")));
            return fail(name.span, format!("there is no method `{}`", name.text), help);
        };
        self.draft().0.method = Some(word);
        Ok(())
    }
}
