//! The statements `friction` and `contact`.

use super::units::Unit;
use super::value::Operand;
use super::{Elaborator, Outcome, fail};
use crate::algebra::{Deps, Expr, Kind};
use crate::model::{Event, Friction, Jump};
use crate::source::did_you_mean;
use crate::syntax::ast::{Argument, Expression, Name};

/// What a position cannot hold.
const NO_POSITION: Deps = Deps::VARYING.without(Deps::POSITION).without(Deps::TIME);

impl Elaborator<'_> {
    /// The values of options that are given by name, in the order of `names`.
    pub(super) fn options<const N: usize>(
        &mut self,
        options: &[Argument],
        names: [&str; N],
    ) -> Outcome<[Option<Operand>; N]> {
        let all = format!("the options are {}", names.map(|name| format!("`{name} = …`")).join(", "));
        let mut values = [const { None }; N];
        for Argument { name, value } in options {
            let Some(name) = name else { return fail(value.span, "this option has no name", all) };
            let Some(at) = names.iter().position(|known| **known == *name.text) else {
                let help = did_you_mean(&name.text, names).unwrap_or(all);
                return fail(name.span, format!("there is no option `{}` here", name.text), help);
            };
            if values[at].replace(self.evaluate(value)?).is_some() {
                return fail(name.span, format!("`{}` is given twice", name.text), "remove one");
            }
        }
        Ok(values)
    }

    /// The value with the params at their defaults, if it depends on nothing else.
    pub(super) fn default_value(&self, e: Expr) -> Option<f64> {
        let default = |index: usize| self.model.defaults.get(index).copied().flatten().unwrap_or(f64::NAN);
        (!self.model.graph.varies(e)).then(|| self.model.graph.evaluate(&[e], |symbol| default(symbol.index))[0])
    }

    /// The size or the coefficient of a friction.
    pub(super) fn friction_size(&self, value: &Operand) -> Outcome<Expr> {
        let size = value.scalar()?;
        self.settled(&[size], Deps::SOLVED, value.span, "a friction", "it may depend on params and the state")?;
        if self.default_value(size).is_some_and(|size| size < 0.0) {
            return fail(value.span, "this friction is negative", "give its size: it opposes the sliding by itself");
        }
        Ok(size)
    }

    fn position(&mut self, value: &Expression, what: &str) -> Outcome<Operand> {
        let operand = self.evaluate(value)?;
        let position = operand.scalar()?;
        self.settled(&[position], NO_POSITION, value.span, what, "give a function of the coordinates and the time")?;
        if !self.model.graph.holds(position, Deps::POSITION) {
            return fail(
                value.span,
                format!("{what} holds no coordinate, so no force can act on it"),
                "give a position",
            );
        }
        Ok(operand)
    }

    pub(super) fn friction(&mut self, on: &Expression, size: &Expression, options: &[Argument]) -> Outcome<()> {
        let position = self.position(on, "what a friction acts on")?;
        let size = self.evaluate(size)?;
        size.require_force_on(&position)?;
        let sliding = self.friction_size(&size)?;
        let mut holding = sliding;
        if let [Some(given)] = self.options(options, ["static"])? {
            given.require_force_on(&position)?;
            holding = self.friction_size(&given)?;
            if self.default_value(holding).zip(self.default_value(sliding)).is_some_and(|(held, slid)| held < slid) {
                return fail(
                    given.span,
                    "the static friction is below the sliding one",
                    "nothing could start to slide",
                );
            }
        }
        let rate = self.model.chart.der1(&mut self.model.graph, position.scalar()?);
        self.add_friction(Friction { rate, sliding, holding, is_in_smooth_part: false, span: on.span })
    }

    pub(super) fn add_friction(&mut self, friction: Friction) -> Outcome<()> {
        self.within(self.model.frictions.len() + 1, crate::limits::COORDINATES, "frictions", friction.span)?;
        self.needs_dynamics.get_or_insert(friction.span);
        self.model.frictions.push(friction);
        Ok(())
    }

    pub(super) fn contact(&mut self, name: Option<&Name>, gap: &Expression, options: &[Argument]) -> Outcome<()> {
        let span = name.map_or(gap.span, |name| name.span);
        let unnamed = format!("contact[{}]", self.model.events.len());
        let mut event =
            Event::new(name.map_or(&unnamed, |name| &name.text), span, self.position(gap, "a gap")?.scalar()?);
        let [slip, friction, restitution] = self.options(options, ["slip", "friction", "restitution"])?;
        let slips = slip.map(|slip| self.slip(&slip)).transpose()?.unwrap_or_default();
        if let Some(friction) = friction {
            friction.require_unit("a coefficient of friction", Unit::ONE)?;
            event.friction = self.friction_size(&friction)?;
            if slips.is_empty() {
                return fail(
                    friction.span,
                    "this friction has no `slip`",
                    "add the sliding velocity, as `slip = x_dot`",
                );
            }
        }
        event.reaction = Some(match name {
            Some(name) => self.name_reaction(name, Some(slips.len()))?,
            None => self.add_reaction(unnamed, Some(slips.len())),
        });
        if !event.friction.is_zero() {
            event.slips = slips;
        }
        let restitution = self.restitution_option(restitution)?;
        event
            .jumps
            .push(Jump::Impact { rates: self.model.chart.der(&mut self.model.graph, &[event.gap]), restitution });
        self.add_event(event)
    }

    fn slip(&mut self, slip: &Operand) -> Outcome<Vec<Expr>> {
        let entries = slip.flat()?;
        if !(1..=2).contains(&entries.len()) {
            let help = "give the sliding velocity along one or two directions of the surface, at right angles";
            return fail(slip.span, format!("a slip has one entry or two, but this has {}", entries.len()), help);
        }
        let help = "give the sliding velocity, such as `der(p.x)`";
        self.settled(entries, NO_POSITION.without(Deps::VELOCITY), slip.span, "a slip", help)?;
        if !self.deps_of(entries).meets(Deps::VELOCITY) {
            return fail(slip.span, "this slip holds no velocity", help);
        }
        entries
            .iter()
            .try_for_each(|&velocity| self.require_affine(velocity, Kind::Velocity, "slip", slip.span).map(drop))?;
        Ok(entries.to_vec())
    }
}
