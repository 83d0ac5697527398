//! The `event` statement.

use super::units::Unit;
use super::value::Operand;
use super::{Elaborator, Outcome, fail};
use crate::algebra::{Deps, Expr, Kind};
use crate::model::{Event, Jump};
use crate::source::did_you_mean;
use crate::syntax::ast::{self, Crossing, Form, Item, Property, Setting};

const WORDS: [&str; 4] = ["impact", "reset", "record", "stop"];

impl Elaborator<'_> {
    pub(super) fn event(&mut self, written: &ast::Event) -> Outcome<()> {
        let value = self.evaluate(&written.value)?;
        let level = self.evaluate(&written.level)?;
        level.require("what the event watches", |_| value.value.measure(0))?;
        let level = level.scalar()?;
        let gap = self.graph().sub(value.scalar()?, level).negate_if(written.crossing == Crossing::Rises);
        let guard = written.guard.as_ref().map_or(Ok(Expr::ONE), |guard| self.evaluate(guard)?.condition())?;
        self.settled(&[gap, guard], Deps::NONE, value.span, "an event", "")?;
        if !self.model.graph.varies(gap) {
            return fail(
                value.span,
                "this never changes, so it cannot cross",
                "an event watches the state or the time",
            );
        }
        let mut event = Event::new(&written.name.text, written.name.span, gap);
        (event.guard, event.both_ways) = (guard, written.crossing == Crossing::Crosses);
        for property in &written.actions {
            let word = &property.word;
            match (&*word.text, &property.items[..]) {
                ("record", []) => event.is_recorded = true,
                ("stop", []) => event.stops = true,
                ("impact", _) => event.jumps.push(self.impact(property)?),
                ("reset", [_, ..]) => event.jumps.push(self.reset(&property.items)?),
                _ => {
                    let help = did_you_mean(&word.text, WORDS).filter(|_| !WORDS.contains(&&*word.text));
                    let all = "an event has `impact point;`, `reset x = value;`, `record;` and `stop;`";
                    return fail(word.span, "an event cannot do this", help.unwrap_or(all.into()));
                }
            }
        }
        self.add_event(event)
    }

    /// An event that is made in a loop gets a number after its name.
    pub(super) fn add_event(&mut self, mut event: Event) -> Outcome<()> {
        let earlier = self
            .model
            .events
            .iter()
            .filter(|other| other.span == event.span && other.name.starts_with(&event.name))
            .count();
        if earlier > 0 {
            event.name = format!("{}[{earlier}]", event.name);
        } else if self.model.events.iter().any(|other| other.name == event.name) {
            return fail(event.span, format!("there are two events named `{}`", event.name), "choose another name");
        }
        self.within(self.model.events.len() + 1, 2 * crate::limits::COORDINATES, "events", event.span)?;
        self.needs_dynamics.get_or_insert(event.span);
        self.model.events.push(event);
        Ok(())
    }

    fn impact(&mut self, property: &Property) -> Outcome<Jump> {
        let is_restitution = |item: &Item| matches!(&item.subject.form, Form::Name(name) if &**name == "restitution");
        let (point, restitution) = match &property.items[..] {
            [Item { subject, value: None }] => (subject, None),
            [Item { subject, value: None }, option @ Item { value: Some(value), .. }] if is_restitution(option) => {
                (subject, Some(value))
            }
            _ => {
                return fail(
                    property.word.span,
                    "this is no impact",
                    "write `impact height, restitution = 0.8;`, or `impact point;` for one that sticks",
                );
            }
        };
        let point = self.evaluate(point)?;
        let forbidden = Deps::VARYING.without(Deps::POSITION | Deps::TIME);
        self.settled(point.flat()?, forbidden, point.span, "the point of an impact", "give its position")?;
        if !self.deps_of(point.flat()?).meets(Deps::POSITION) {
            return fail(
                point.span,
                "this holds no coordinate, so no impulse can stop it",
                "give the position that hits",
            );
        }
        let restitution = restitution
            .map_or(Ok(Expr::ZERO), |value| self.evaluate(value).and_then(|value| self.restitution(&value)))?;
        Ok(Jump::Impact { rates: self.model.chart.der(&mut self.model.graph, point.flat()?), restitution })
    }

    pub(super) fn restitution(&self, value: &Operand) -> Outcome<Expr> {
        value.require_unit("a restitution", Unit::ONE)?;
        self.settled(
            &[value.scalar()?],
            Deps::SOLVED,
            value.span,
            "a restitution",
            "it may depend on params and the state",
        )?;
        match self.model.graph.value(value.scalar()?) {
            Some(number) if !(0.0..=1.0).contains(&number) => {
                fail(value.span, "a restitution is between 0 and 1", "0 sticks, and 1 keeps the energy")
            }
            _ => value.scalar(),
        }
    }

    /// The same for `contact` and `collide`, which look at the params' defaults too.
    pub(super) fn restitution_option(&self, value: Option<Operand>) -> Outcome<Expr> {
        let Some(value) = value else { return Ok(Expr::ZERO) };
        let restitution = self.restitution(&value)?;
        match self.default_value(restitution).is_some_and(|number| !number.is_nan() && !(0.0..=1.0).contains(&number)) {
            true => fail(value.span, "this restitution is not between 0 and 1", "0 sticks, and 1 keeps the energy"),
            false => Ok(restitution),
        }
    }

    fn reset(&mut self, items: &[Item]) -> Outcome<Jump> {
        let mut changes = Vec::new();
        for Item { subject, value } in items {
            let help = "write `reset x = value;`";
            let Some(value) = value else { return fail(subject.span, "this reset has no value", help) };
            let setting = Setting { target: subject.clone(), value: value.clone(), period: None };
            let kinds = Deps::of(Kind::Position) | Deps::VELOCITY | Deps::STATE;
            let (variables, values): (Vec<_>, Vec<_>) = self
                .assignments(&setting, kinds, |own| own, "a coordinate, a velocity or a state", help)?
                .into_iter()
                .unzip();
            self.settled(&values, Deps::NONE, value.span, "a reset", "")?;
            changes.extend(variables.into_iter().zip(values));
        }
        Ok(Jump::Reset(changes))
    }
}
