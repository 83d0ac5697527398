//! The names of contacts and solids. They stand apart from all others, so they clash with none, and any other hides them.

use std::rc::Rc;

use super::scope::Binding;
use super::value::Value;
use super::{Elaborator, Outcome, fail};
use crate::algebra::{Expr, Kind};
use crate::program::scene::Reaction;
use crate::source::Span;
use crate::syntax::ast::Name;

/// The name under which the scope has the newest reaction of a name. No user can write it.
fn key(name: &str) -> Rc<str> {
    format!(" {name}").into()
}

/// All that one statement has made: one for each pass of a loop.
pub struct Namesakes {
    span: Span,
    reactions: Vec<usize>,
}

impl Elaborator<'_> {
    pub(super) fn add_reaction(&mut self, name: String, slips: Option<usize>) -> usize {
        self.model.reactions.push(Reaction { name, slips });
        self.model.reactions.len() - 1
    }

    /// One that is made again in a loop gets a number after its name.
    pub(super) fn name_reaction(&mut self, name: &Name, slips: Option<usize>) -> Outcome<usize> {
        let at = self.model.reactions.len();
        let known =
            self.namesakes.entry(name.text.clone()).or_insert(Namesakes { span: name.span, reactions: Vec::new() });
        if known.span != name.span {
            return fail(
                name.span,
                format!("there are two contacts or solids named `{}`", name.text),
                "choose another name",
            );
        }
        let full = match known.reactions.len() {
            0 => name.text.to_string(),
            earlier => format!("{}[{earlier}]", name.text),
        };
        known.reactions.push(at);
        self.scope.push(&key(&name.text), Binding::Reaction(at));
        Ok(self.add_reaction(full, slips))
    }

    /// After a statement that failed, uses of its name fail in silence.
    pub(super) fn poison_reaction(&mut self, name: &Name) {
        self.scope.push(&key(&name.text), Binding::Poisoned);
    }

    /// Within a loop that of the present pass, and after it those of all. `None` if the name is unknown.
    pub(super) fn reactions_named(&self, name: &str) -> Option<Outcome<Vec<usize>>> {
        match self.scope.get(&key(name)) {
            Some(&Binding::Reaction(at)) => Some(Ok(vec![at])),
            Some(_) => Some(Err(super::Fault(None))),
            None => self.namesakes.get(name).map(|known| Ok(known.reactions.clone())),
        }
    }

    pub(super) fn reaction_entries(&mut self, at: usize, places: std::ops::Range<usize>) -> Vec<Expr> {
        places.map(|place| self.graph().var(Kind::Reaction, at * Reaction::SIZE + place)).collect()
    }

    /// What `name` reads of a contact or a solid, if it is such a name.
    pub(super) fn reading(&mut self, name: &str) -> Option<Outcome<Value>> {
        let stems = [Some(name), name.rsplit_once('_').map(|(stem, _)| stem)];
        let (stem, found) = stems.into_iter().flatten().find_map(|stem| Some((stem, self.reactions_named(stem)?)))?;
        let reactions = match found {
            Ok(reactions) => reactions,
            Err(fault) => return Some(Err(fault)),
        };
        let mut readings = self.model.reactions[reactions[0]].readings().into_iter();
        let (_, places) = readings.find(|(suffix, _)| *suffix == &name[stem.len()..])?;
        let entries: Vec<Expr> = reactions.iter().flat_map(|&at| self.reaction_entries(at, places.clone())).collect();
        Some(Ok(match (reactions.len(), places.len()) {
            (1, 1) => Value::scalar(entries[0]),
            (1, _) | (_, 1) => Value::vector(entries),
            (_, columns) => Value::matrix(columns, entries),
        }))
    }
}
