//! Which names are visible, and what they stand for.

use std::ops::Range;
use std::rc::Rc;

use super::fault::{Outcome, fail};
use super::value::Value;
use crate::algebra::Map;
use crate::syntax::ast::{Function, Name};

#[derive(Clone)]
pub enum Binding {
    Fixed(Value),
    Mutable(Value),
    Function(Rc<Function>),
    /// A contact or a solid, under a name that no user can write.
    Reaction(usize),
    /// Its declaration failed. Uses of it fail in silence.
    Poisoned,
}

struct Entry {
    name: Rc<str>,
    binding: Binding,
}

#[derive(Default)]
pub struct Scope {
    bindings: Vec<Entry>,
    places: Map<Rc<str>, Vec<usize>>,
    /// What was declared between a function and the call that is being expanded.
    hidden: Range<usize>,
    /// Where the innermost block or function starts. Inside one, names may hide others.
    block: Option<usize>,
}

/// The state to go back to.
pub struct Mark {
    length: usize,
    hidden: Range<usize>,
    block: Option<usize>,
}

impl Scope {
    pub fn in_block(&self) -> bool {
        self.block.is_some()
    }

    pub fn place(&self, name: &str) -> Option<usize> {
        self.places.get(name)?.iter().rev().copied().find(|place| !self.hidden.contains(place))
    }

    pub fn get(&self, name: &str) -> Option<&Binding> {
        self.place(name).map(|place| &self.bindings[place].binding)
    }

    /// Whether `name` is declared, but only after the function that is being expanded.
    pub fn is_hidden(&self, name: &str) -> bool {
        self.place(name).is_none() && self.places.get(name).is_some_and(|places| !places.is_empty())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.bindings.iter().map(|entry| &*entry.name).filter(|name| !name.starts_with(' '))
    }

    /// Adds a name that may hide another.
    pub fn push(&mut self, name: &Rc<str>, binding: Binding) {
        self.places.entry(name.clone()).or_default().push(self.bindings.len());
        self.bindings.push(Entry { name: name.clone(), binding });
    }

    pub fn declare(&mut self, name: &Name, binding: Binding) -> Outcome<()> {
        if !self.in_block() && self.place(&name.text).is_some() {
            let help = "choose another name; a value that changes needs `let mut`, and later no `let`";
            return fail(name.span, format!("`{}` is declared twice", name.text), help);
        }
        self.push(&name.text, binding);
        Ok(())
    }

    /// Whether an assignment may reach `name`: a block changes only its own variables.
    pub fn owns(&self, name: &str) -> bool {
        self.place(name) >= Some(self.block.unwrap_or(0))
    }

    pub fn rebind(&mut self, name: &str, binding: Binding) {
        if let Some(place) = self.place(name) {
            self.bindings[place].binding = binding;
        }
    }

    /// Starts a pass of a loop, or a scenario.
    pub fn mark(&self) -> Mark {
        Mark { length: self.bindings.len(), hidden: self.hidden.clone(), block: self.block }
    }

    pub fn enter_block(&mut self) -> Mark {
        let mark = self.mark();
        self.block = Some(mark.length);
        mark
    }

    /// Starts the body of the function at `place`, which sees only what was declared before it.
    pub fn enter_function(&mut self, place: usize) -> Mark {
        let mark = self.enter_block();
        self.hidden = place..mark.length;
        mark
    }

    pub fn leave(&mut self, mark: Mark) {
        for Entry { name, .. } in self.bindings.drain(mark.length..) {
            self.places.entry(name).or_default().pop();
        }
        (self.hidden, self.block) = (mark.hidden, mark.block);
    }
}
