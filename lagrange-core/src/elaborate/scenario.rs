//! The statements of a scenario.

use super::draft::Draft;
use super::units::Unit;
use super::{Elaborator, Outcome, fail};
use crate::algebra::{Deps, Expr, Map};
use crate::model::{Given, METHODS, Model, Plan};
use crate::source::did_you_mean;
use crate::syntax::ast::{Expression, Name, Settable, Setting, Statement, Timing};

impl Elaborator<'_> {
    pub(super) fn scenario(&mut self, name: &Name, body: &[Statement], doc: &str, plan: Option<Plan>) -> Outcome<()> {
        if self.drafts.iter().any(|draft| *draft.name == *name.text) {
            return fail(
                name.span,
                format!("there are two scenarios or plans named `{}`", name.text),
                "choose another name",
            );
        }
        self.scenario =
            Some(Draft { span: name.span, name: name.text.to_string(), doc: doc.into(), plan, ..Draft::default() });
        let mark = self.scope.mark();
        self.statements(body);
        self.scope.leave(mark);
        self.drafts.extend(self.scenario.take());
        Ok(())
    }

    fn draft(&mut self) -> &mut Draft {
        self.scenario.as_mut().expect("the statement's place was checked")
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
        let (variables, values): (Vec<_>, Vec<_>) =
            self.assignments(setting, kinds, |own| own, wanted, help)?.into_iter().unzip();
        self.settled(&values, forbidden, setting.value.span, place, help)?;
        let period = match &setting.period {
            Some(period) if self.is_in_plan() => {
                return fail(period.span, "a plan holds each input for one of its steps", "remove `every`");
            }
            Some(period) if what == Settable::Control => self.positive(period, Some(Unit::SECOND))?,
            _ => self.refuse_period(setting).map(|()| Expr::ZERO)?,
        };
        let param_count = self.model.defaults.len();
        let Model { graph, chart, .. } = &mut self.model;
        let draft = self.scenario.as_mut().expect("the statement's place was checked");
        let values = match what {
            Settable::Init | Settable::Guess => {
                let variables = Vec::from_iter(
                    graph.reach_holding(&values, Deps::VARYING).into_iter().filter_map(|e| graph.symbol(e)),
                );
                let so_far: Map<_, _> =
                    variables.into_iter().map(|symbol| (symbol, draft.start(graph, chart, symbol))).collect();
                graph.substitute(&values, Deps::VARYING, |symbol| so_far[&symbol])
            }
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

    fn positive(&mut self, value: &Expression, unit: Option<Unit>) -> Outcome<Expr> {
        let operand = self.evaluate(value)?;
        unit.map_or(Ok(()), |unit| operand.require_unit("this setting", unit))?;
        let e = operand.scalar()?;
        self.settled(&[e], Deps::VARYING, value.span, "this setting", "it may depend on params")?;
        match self.model.graph.value(e) {
            Some(number) if number <= 0.0 => fail(value.span, "this must be more than zero", "give a positive number"),
            _ => Ok(e),
        }
    }

    pub(super) fn timing(&mut self, what: Timing, value: &Expression) -> Outcome<()> {
        self.draft().timing[what as usize] =
            Some(self.positive(value, (what != Timing::Tolerance).then_some(Unit::SECOND))?);
        Ok(())
    }

    pub(super) fn integration_method(&mut self, name: &Name) -> Outcome<()> {
        let words: Vec<&str> = METHODS.iter().map(|method| method.word).collect();
        let Some(&word) = words.iter().find(|word| ***word == *name.text) else {
            let help = did_you_mean(&name.text, words.iter().copied())
                .unwrap_or(format!("the methods are {}", words.join(", ")));
            return fail(name.span, format!("there is no method `{}`", name.text), help);
        };
        self.draft().method = Some(word);
        Ok(())
    }
}
