//! A loaded model's equations, as the flags of `show` ask for them.

use super::error::{Error, within_limits};
use super::loaded::Loaded;
use super::values::scalars;
use crate::algebra::{Expr, Kind, Map, Symbol};
use crate::equations::{Conserved, Quantity};
use crate::model::Model;
use crate::show::{Format, Part, Refusal, Shortener, show};
use crate::source::{did_you_mean, listed};

/// The characters of a formula that `check` prints.
const LONGEST_FORMULA: usize = 400;

/// The parts to print. With none, they are W, RHS and the like.
#[derive(Clone, Default)]
pub struct Showing {
    pub energies: bool,
    pub equations: bool,
    pub solved: bool,
    pub hamiltonian: bool,
    /// The cyclic coordinates.
    pub routhian: Vec<String>,
    /// Such as `theta=pi,r=l`.
    pub about: Option<String>,
}

/// The variables of some kinds that a name stands for: one, or all of an array.
fn variables(model: &Model, kinds: &[Kind], name: &str, what: &str) -> Result<Vec<Symbol>, Error> {
    let of_kind =
        |&kind: &Kind| model.names(kind).into_iter().enumerate().map(move |(index, own)| (Symbol { kind, index }, own));
    let all = Vec::from_iter(kinds.iter().flat_map(of_kind));
    let is_meant = |own: &str| own.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('['));
    let found = Vec::from_iter(all.iter().filter(|(_, own)| is_meant(own)).map(|(symbol, _)| *symbol));
    if found.is_empty() {
        let names = Vec::from_iter(all.into_iter().map(|(_, own)| own));
        let help = did_you_mean(name, names.iter().map(String::as_str))
            .unwrap_or_else(|| format!("the model has {}", listed(&names)));
        return Err(Error::advised(format!("`{name}` is no {what}"), help));
    }
    Ok(found)
}

fn assignments(model: &mut Model, text: &str) -> Result<Map<Symbol, Expr>, Error> {
    const KINDS: [Kind; 5] = [Kind::Position, Kind::Velocity, Kind::State, Kind::Input, Kind::Multiplier];
    // A value may hold commas, but no `=`: each name stands between the last comma and the next `=`.
    let mut parts = text.split('=').peekable();
    let mut name = parts.next().unwrap_or_default();
    let mut given = Map::default();
    while let Some(part) = parts.next() {
        let (value, next) = part.rsplit_once(',').filter(|_| parts.peek().is_some()).unwrap_or((part, ""));
        let symbols = variables(model, &KINDS, name.trim(), "coordinate, velocity, state, input or multiplier")?;
        let values = scalars(value, Some(model)).map_err(Error::plain)?;
        if values.len() != 1 && values.len() != symbols.len() {
            return Err(Error::plain(format!("`{name}` has {} entries, but is given {}", symbols.len(), values.len())));
        }
        let is_attitude = |own: &Symbol| {
            own.kind == Kind::Position
                && model.chart.free.iter().any(|body| body.place.quaternion().contains(&own.index))
        };
        if symbols.iter().any(is_attitude) {
            return Err(Error::advised(
                "an attitude stays at its neutral value here",
                "`linearize` takes any, in numbers",
            ));
        }
        given.extend(symbols.into_iter().zip(values.iter().map(|value| value.e).cycle()));
        name = next;
    }
    if given.is_empty() {
        Err(Error::advised(format!("`{text}` gives no value"), "write it as in `theta=0,r=l`"))
    } else {
        Ok(given)
    }
}

impl Loaded {
    /// What a book calls a conserved quantity, with when it is so, and its formula if that is short.
    pub fn described(&mut self, conserved: &Conserved) -> Result<(String, Option<String>), Error> {
        within_limits(|| {
            let is_jacobis = conserved.quantity == Quantity::Energy && self.equations.has_jacobi_integral();
            let e = self.equations.expression_of(&conserved.quantity);
            let formula =
                Shortener::new(&self.equations.model).formulas(&[vec![e]]).map(|formulas| formulas[0].to_string());
            let name = if is_jacobis { "Jacobi integral" } else { &conserved.name };
            let inputs = conserved.needs_zero_inputs.then_some("without inputs");
            let defaults = self.equations.needs_defaults(conserved).then_some("at the params' defaults");
            let provisos = Vec::from_iter(inputs.into_iter().chain(defaults)).join(", ");
            let name = if provisos.is_empty() { name.into() } else { format!("{name} ({provisos})") };
            (name, formula.filter(|text| text.len() <= LONGEST_FORMULA))
        })
    }

    pub fn show(&mut self, showing: &Showing, format: Format) -> Result<String, Error> {
        let model = &mut self.equations.model;
        let plain = [
            (showing.energies, Part::Energies),
            (showing.equations, Part::Equations),
            (showing.solved, Part::Solved),
            (showing.hamiltonian, Part::Hamiltonian),
        ];
        let mut parts = Vec::from_iter(plain.into_iter().filter_map(|(is_wanted, part)| is_wanted.then_some(part)));
        let mut cyclic = Vec::new();
        for name in &showing.routhian {
            cyclic.extend(
                variables(model, &[Kind::Position], name.trim(), "coordinate")?.iter().map(|symbol| symbol.index),
            );
        }
        cyclic.sort_unstable();
        cyclic.dedup();
        parts.extend((!cyclic.is_empty()).then_some(Part::Routhian(cyclic)));
        parts.extend(showing.about.as_ref().map(|text| assignments(model, text)).transpose()?.map(Part::About));
        if parts.is_empty() {
            parts.push(Part::Derived);
        }
        within_limits(|| show(&mut self.equations, &parts, format))?
            .map_err(|Refusal(message, help)| Error::advised(message, help))
    }
}
