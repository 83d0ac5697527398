//! One row of the catalogue, and the words that a row is written in.

use super::interface::{Derive, Interface, Shape};
use crate::operations::Kind;

/// What a function takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    State,
    Accelerations,
    Inputs,
    /// A vector of this length to multiply a derivative with.
    Probe(usize),
    Modes,
    Reactions,
}

impl Argument {
    pub fn kinds(self) -> &'static [Kind] {
        match self {
            Self::State => &[Kind::Time, Kind::Position, Kind::Velocity, Kind::State],
            Self::Accelerations => &[Kind::Acceleration],
            Self::Inputs => &[Kind::Input],
            Self::Probe(_) => &[Kind::Probe],
            Self::Modes => &[Kind::Mode],
            Self::Reactions => &[Kind::Reaction],
        }
    }
}

/// Who calls a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// Users. In Rust it is a method of `Dynamics`, of `Linearize`, or of the model's type.
    Dynamics,
    Linearize,
    Type,
    /// The model's constructor.
    Setup,
    /// In Rust, the method that assembles a scenario.
    Scenario,
    /// A run or a plan, through a hidden method of a trait: one of this name, or one with a form of its own.
    Run,
    RunWithin,
    /// Users of C, which has no runs.
    C,
    /// Only what loads a model at run time.
    Engine,
}

/// What a program is made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Rust,
    C,
    /// The functions that users call in any language.
    Users,
}

impl Home {
    pub fn serves(self, target: Target) -> bool {
        match self {
            Self::Dynamics | Self::Linearize | Self::Type => true,
            Self::Scenario => target != Target::Users,
            Self::Run | Self::RunWithin => target == Target::Rust,
            Self::C => target == Target::C,
            Self::Setup | Self::Engine => false,
        }
    }
}

/// The type of the runtime that holds a function's results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrapper {
    Linearization,
    Constraints,
    RowValues,
}

/// One result of a function.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    pub name: &'static str,
    pub shape: Shape,
    /// C leaves out a result that has no entries, unless every model has it.
    pub is_always_passed: bool,
    /// Only the derivation tells its length, or its number of columns.
    is_open: bool,
}

impl Block {
    /// The same with this many entries.
    ///
    /// # Panics
    ///
    /// If the catalogue says otherwise.
    pub fn with_entries(self, count: usize) -> Self {
        let shape = match self.shape {
            Shape::Vector(_) if self.is_open => Shape::Vector(count),
            Shape::Matrix(rows, _) if self.is_open => Shape::Matrix(rows, count / rows),
            shape => shape,
        };
        assert_eq!(shape.size(), count, "`{}` is derived as the catalogue has it", self.name);
        Self { shape, is_open: false, ..self }
    }
}

#[derive(Clone, Debug)]
pub struct Signature {
    pub name: String,
    pub doc: String,
    pub home: Home,
    pub arguments: Vec<Argument>,
    pub results: Vec<Block>,
    pub wrapper: Option<Wrapper>,
    /// The word of `derive` that generated source needs for it.
    pub word: Option<Derive>,
    /// Whether it reads the params themselves, and not constants that were computed from them.
    pub runs_once: bool,
    /// Whether batches call it on vector registers.
    pub is_batched: bool,
    /// Whether it must round as it was written.
    pub is_verbatim: bool,
    /// The name of its first result in an equation.
    pub symbol: Option<String>,
    applies: bool,
    needs_dynamics: bool,
}

impl Signature {
    pub(super) fn new(name: String, home: Home) -> Self {
        Self {
            name,
            doc: String::new(),
            home,
            arguments: Vec::new(),
            results: Vec::new(),
            wrapper: None,
            word: None,
            runs_once: false,
            is_batched: false,
            is_verbatim: false,
            symbol: None,
            applies: true,
            needs_dynamics: true,
        }
    }

    /// Whether the model has this function, if it is asked for.
    pub fn exists_in(&self, model: &Interface) -> bool {
        self.applies && (model.has_dynamics || !self.needs_dynamics)
    }

    pub fn is_in_source(&self, model: &Interface, target: Target) -> bool {
        self.exists_in(model) && self.home.serves(target) && self.word.is_none_or(|word| model.derives.contains(&word))
    }

    /// The length of the variables of a kind, as this function takes them.
    pub fn count(&self, model: &Interface, kind: Kind) -> usize {
        let probes = self.arguments.iter().filter_map(|argument| match argument {
            Argument::Probe(length) => Some(length),
            _ => None,
        });
        if kind == Kind::Probe { probes.sum() } else { model.count(kind) }
    }

    /// The first text that is not empty stays.
    pub(super) fn documented(self, doc: &str) -> Self {
        if self.doc.is_empty() { Self { doc: doc.into(), ..self } } else { self }
    }

    pub(super) fn when(self, applies: bool) -> Self {
        Self { applies, ..self }
    }

    pub(super) fn without_dynamics(self) -> Self {
        Self { needs_dynamics: false, ..self }
    }

    pub(super) fn on_request(self, word: Derive) -> Self {
        Self { word: Some(word), ..self }
    }

    pub(super) fn of<const N: usize>(self, arguments: [Argument; N]) -> Self {
        Self { arguments: arguments.into(), ..self }
    }

    pub(super) fn also(mut self, argument: Argument, is_taken: bool) -> Self {
        self.arguments.extend(is_taken.then_some(argument));
        self
    }

    pub(super) fn gives(mut self, name: &'static str, shape: Shape) -> Self {
        self.results.push(Block { name, shape, is_always_passed: self.results.is_empty(), is_open: false });
        self
    }

    pub(super) fn gives_some(self, name: &'static str) -> Self {
        self.gives(name, Shape::Vector(0)).change_last(|block| block.is_open = true)
    }

    pub(super) fn gives_some_columns(self, name: &'static str, rows: usize) -> Self {
        self.gives(name, Shape::Matrix(rows, 0)).change_last(|block| block.is_open = true)
    }

    pub(super) fn even_if_empty(self) -> Self {
        self.change_last(|block| block.is_always_passed = true)
    }

    fn change_last(mut self, change: fn(&mut Block)) -> Self {
        self.results.last_mut().into_iter().for_each(change);
        self
    }

    pub(super) fn wrapped(self, wrapper: Wrapper) -> Self {
        Self { wrapper: Some(wrapper), ..self }
    }

    pub(super) fn runs_once(self) -> Self {
        Self { runs_once: true, ..self }
    }

    pub(super) fn in_batches(self) -> Self {
        Self { is_batched: true, ..self }
    }

    pub(super) fn verbatim(self) -> Self {
        Self { is_verbatim: true, ..self }
    }

    pub(super) fn shown_as(self, symbol: &str) -> Self {
        Self { symbol: Some(symbol.into()), ..self }
    }
}
