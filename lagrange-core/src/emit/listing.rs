//! A function's instructions in, statements out: values get names, those with one user are nested
//! into it, and a long function is split into parts that a compiler copes with.

use std::collections::BTreeSet;

use super::names::{Namer, ascii};
use super::tree::Tree;
use crate::collections::Map;
use crate::operations::Kind;
use crate::program::Interface;
use crate::program::{Array, Code, Curve, Function, Operand, Place};

/// Operations in one part. A compiler's time and memory grow faster than a function's length.
const PART: usize = 1_800;
/// Operations in one statement.
const NESTED: usize = 3;
/// Entries that must follow each other before they are copied as a slice.
const SHORTEST_COPY: usize = 4;

pub enum Statement {
    Let(String, Tree),
    Set(Place, Tree),
    /// Within one column of a result.
    Copy {
        to: Place,
        from: Place,
        count: usize,
    },
    /// A sine or cosine that nothing uses has no name.
    SinCos {
        angles: Vec<Tree>,
        sines: Vec<Option<String>>,
        cosines: Vec<Option<String>>,
    },
    Call(usize),
}

#[derive(Default)]
pub struct Part {
    pub statements: Vec<Statement>,
    pub read: BTreeSet<Array>,
    pub written: BTreeSet<Array>,
}

impl Part {
    pub fn arrays(&self) -> BTreeSet<Array> {
        &self.read | &self.written
    }
}

pub struct Listing {
    pub parts: Vec<Part>,
    /// The length of [`Array::Carry`].
    pub carry: usize,
}

/// The names of a model's variables, made once for all its functions.
pub struct Variables(Map<Kind, Vec<String>>);

impl Variables {
    pub fn new(model: &Interface) -> Self {
        let kinds = [Kind::Param, Kind::Position, Kind::Velocity, Kind::Acceleration, Kind::State, Kind::Input];
        // An entry of an array is as clear as a name for it would be.
        let names = |kind| {
            model
                .names(kind)
                .iter()
                .map(|name| if name.ends_with(']') && kind != Kind::Param { String::new() } else { ascii(name) })
                .collect()
        };
        Self(kinds.into_iter().map(|kind| (kind, names(kind))).collect())
    }

    fn name(&self, place: Place) -> Option<&String> {
        let Array::Variables(kind) = place.array else { return None };
        Some(&self.0.get(&kind)?[place.index]).filter(|name| !name.is_empty())
    }
}

/// What a reader needs besides a function's name: its equations, and the parts of its buffers.
pub fn explanation(function: &Function) -> Vec<String> {
    let mut lines = function.equations.clone();
    for (number, call) in function.calls.iter().enumerate() {
        let mut start = 0;
        for block in call.blocks() {
            let end = start + block.size();
            lines.push(format!("buffer{number}[{start}..{end}], {} by {}: {}", block.rows, block.columns, block.label));
            start = end;
        }
    }
    lines
}

pub fn array_name(array: Array, function: &Function) -> String {
    match array {
        Array::Constants => "k".into(),
        Array::Variables(Kind::Param) => "p".into(),
        Array::Variables(Kind::Time) => "t".into(),
        Array::Variables(Kind::Position) => "q".into(),
        Array::Variables(Kind::Velocity) => "qd".into(),
        Array::Variables(Kind::Acceleration) => "qdd".into(),
        Array::Variables(Kind::State) => "z".into(),
        Array::Variables(Kind::Input) => "u".into(),
        Array::Variables(Kind::Probe) => "probe".into(),
        Array::Variables(Kind::Mode) => "modes".into(),
        Array::Variables(Kind::Reaction) => "reactions".into(),
        Array::Variables(kind) => unreachable!("{kind:?} is substituted before lowering"),
        Array::Buffer(number) => format!("buffer{number}"),
        Array::Carry => "carry".into(),
        Array::Result(at) => function.signature.results[at].name.into(),
    }
}

impl Listing {
    /// `namer` holds the words that the target language reserves.
    pub fn new(function: &Function, variables: &Variables, namer: &Namer) -> Self {
        let count = function.instructions.len();
        let mut builder = Builder {
            function,
            variables,
            reserved: namer.clone(),
            namer: Namer::default(),
            users: vec![Vec::new(); count],
            names: vec![None; count],
            nested: (0..count).map(|_| None).collect(),
            slots: vec![None; count],
            free_slots: Vec::new(),
            numbered: 0,
            part: Part::default(),
            end: 0,
            listing: Self { parts: Vec::new(), carry: 0 },
        };
        for (user, instruction) in function.instructions.iter().enumerate() {
            for operand in &instruction.operands {
                if let Operand::Value { at, .. } = operand {
                    builder.users[*at].push(user);
                }
            }
        }
        builder.reserve_arrays();
        part_ends(function).into_iter().for_each(|end| builder.part_up_to(end));
        builder.listing
    }
}

/// Cuts a function into parts of equal weight, but not within the stores that it ends with.
fn part_ends(function: &Function) -> Vec<usize> {
    let codes = || function.instructions.iter().map(|instruction| instruction.code);
    let moves = codes().rev().take_while(|code| matches!(code, Code::Load(_) | Code::Store(_))).count();
    let uncut = if moves <= PART { moves } else { 0 };
    let weights: Vec<usize> = codes()
        .take(function.instructions.len() - uncut)
        .map(|code| usize::from(!matches!(code, Code::Load(_))))
        .collect();
    let total: usize = weights.iter().sum();
    let share = total.div_ceil(if total <= 3 * PART / 2 { 1 } else { total.div_ceil(PART) });
    let mut ends = Vec::new();
    let mut weight = 0;
    for (at, own) in weights.iter().enumerate() {
        if weight >= share && *own > 0 {
            ends.push(at);
            weight = 0;
        }
        weight += own;
    }
    ends.push(function.instructions.len());
    ends
}

struct Builder<'a> {
    function: &'a Function,
    variables: &'a Variables,
    reserved: Namer,
    namer: Namer,
    users: Vec<Vec<usize>>,
    /// In the current part.
    names: Vec<Option<String>>,
    /// Trees that wait for their only user, with their sizes.
    nested: Vec<Option<(Tree, usize)>>,
    slots: Vec<Option<usize>>,
    free_slots: Vec<usize>,
    numbered: usize,
    part: Part,
    end: usize,
    listing: Listing,
}

impl Builder<'_> {
    fn reserve_arrays(&mut self) {
        let places = self.function.instructions.iter().filter_map(|instruction| match instruction.code {
            Code::Load(place) | Code::Store(place) => Some(place.array),
            _ => None,
        });
        let others = (0..self.function.calls.len())
            .map(Array::Buffer)
            .chain((0..self.function.signature.results.len()).map(Array::Result));
        for array in places.chain(others).chain([Array::Carry]).collect::<BTreeSet<_>>() {
            self.reserved.unique(&array_name(array, self.function));
        }
    }

    fn part_up_to(&mut self, end: usize) {
        let start = std::mem::replace(&mut self.end, end);
        (self.namer, self.numbered) = (self.reserved.clone(), 0);
        self.names.fill(None);
        (start..end).for_each(|at| self.instruction(at));
        // A slot is free once the part of its last user is over.
        for at in (0..end).filter(|&at| self.users[at].last().is_some_and(|last| (start..end).contains(last))) {
            self.free_slots.extend(self.slots[at].take());
        }
        self.listing.parts.push(std::mem::take(&mut self.part));
    }

    fn instruction(&mut self, at: usize) {
        let instruction = &self.function.instructions[at];
        if let Code::Load(_) | Code::Sin(_) | Code::Cos(_) = instruction.code {
            return;
        }
        let (mut operands, sizes): (Vec<Tree>, Vec<usize>) =
            instruction.operands.iter().map(|&operand| self.tree(operand)).unzip();
        match instruction.code {
            Code::Store(place) => self.set(place, operands.swap_remove(0)),
            Code::SinCos => self.sin_cos(at, operands),
            Code::Call(number) => {
                self.part.written.insert(Array::Buffer(number));
                self.part.statements.push(Statement::Call(number));
            }
            code => {
                if let Code::Curve(Curve { constants: Some(_), .. }) = code {
                    self.part.read.insert(Array::Constants);
                }
                let tree = Tree::Apply(code, operands);
                let size = 1 + sizes.iter().sum::<usize>();
                if instruction.label.is_none() && self.fits_into_user(at, size) {
                    self.nested[at] = Some((tree, size));
                } else {
                    let name = self.new_name(at, instruction.label.as_deref());
                    self.part.statements.push(Statement::Let(name, tree));
                    self.hand_on(at);
                }
            }
        }
    }

    fn fits_into_user(&self, at: usize, size: usize) -> bool {
        let [user] = self.users[at][..] else { return false };
        let instruction = &self.function.instructions[user];
        let waiting = instruction.operands.iter().filter_map(|operand| match operand {
            Operand::Value { at, .. } => self.nested[*at].as_ref().map(|nested| nested.1),
            Operand::Literal(_) => None,
        });
        user < self.end
            && (matches!(instruction.code, Code::Store(_) | Code::SinCos) || size + waiting.sum::<usize>() < NESTED)
    }

    fn new_name(&mut self, at: usize, wanted: Option<&str>) -> String {
        let wanted = wanted.map(ascii).unwrap_or_else(|| {
            self.numbered += 1;
            format!("v{}", self.numbered)
        });
        self.names[at].insert(self.namer.unique(&wanted)).clone()
    }

    /// Puts a named value in the carry if a later part needs it.
    fn hand_on(&mut self, at: usize) {
        if self.users[at].last().is_some_and(|&last| last >= self.end) {
            let index = self.free_slots.pop().unwrap_or(self.listing.carry);
            (self.slots[at], self.listing.carry) = (Some(index), self.listing.carry.max(index + 1));
            self.set(
                Place { array: Array::Carry, index },
                Tree::Name(self.names[at].clone().expect("it was just named")),
            );
        }
    }

    fn set(&mut self, to: Place, tree: Tree) {
        self.part.written.insert(to.array);
        self.part.statements.push(Statement::Set(to, tree));
        let Array::Result(result) = to.array else { return };
        let rows = self.function.signature.results[result].shape.dimensions().0;
        let run = |statement: &Statement| match *statement {
            Statement::Set(to, Tree::Entry(from @ Place { array: Array::Buffer(_), .. })) => Some((to, from, 1)),
            Statement::Copy { to, from, count } => Some((to, from, count)),
            _ => None,
        };
        let statements = &mut self.part.statements;
        let Some((_, from, _)) = statements.last().and_then(run) else { return };
        let mut count = 0;
        let mut merged = 0;
        for (earlier_to, earlier_from, length) in statements.iter().rev().map_while(run) {
            let precedes = |earlier: Place, last: Place| {
                earlier.array == last.array && earlier.index + length + count == last.index + 1
            };
            if !precedes(earlier_to, to) || !precedes(earlier_from, from) || earlier_to.index / rows != to.index / rows
            {
                break;
            }
            (count, merged) = (count + length, merged + 1);
        }
        if count >= SHORTEST_COPY {
            statements.truncate(statements.len() - merged);
            let [to, from] = [to, from].map(|last| Place { index: last.index + 1 - count, ..last });
            statements.push(Statement::Copy { to, from, count });
        }
    }

    fn sin_cos(&mut self, at: usize, angles: Vec<Tree>) {
        let mut sines = vec![None; angles.len()];
        let mut cosines = vec![None; angles.len()];
        let picks = self.users[at].clone();
        for &pick in &picks {
            let (function, lane, names) = match self.function.instructions[pick].code {
                Code::Sin(lane) => ("sin", lane, &mut sines),
                Code::Cos(lane) => ("cos", lane, &mut cosines),
                code => unreachable!("{code:?} does not pick from a batch"),
            };
            let wanted = match &angles[lane] {
                Tree::Name(angle) => format!("{function}_{angle}"),
                Tree::Entry(place) => format!("{function}_{}{}", array_name(place.array, self.function), place.index),
                _ => format!("{function}{lane}"),
            };
            names[lane] = Some(self.new_name(pick, Some(&wanted)));
        }
        self.part.statements.push(Statement::SinCos { angles, sines, cosines });
        picks.into_iter().for_each(|pick| self.hand_on(pick));
    }

    /// An operand as a tree, and the number of operations in that.
    fn tree(&mut self, operand: Operand) -> (Tree, usize) {
        let (at, negated) = match operand {
            Operand::Literal(number) if number < 0.0 => return (Tree::Negated(Box::new(Tree::Literal(-number))), 0),
            Operand::Literal(number) => return (Tree::Literal(number), 0),
            Operand::Value { at, negated } => (at, negated),
        };
        let (tree, size) = self.nested[at].take().unwrap_or_else(|| (self.leaf(at), 0));
        (if negated { tree.negated() } else { tree }, size)
    }

    fn leaf(&mut self, at: usize) -> Tree {
        if let Some(name) = &self.names[at] {
            return Tree::Name(name.clone());
        }
        let instruction = &self.function.instructions[at];
        let place = match instruction.code {
            Code::Load(place) => place,
            _ => Place { array: Array::Carry, index: self.slots[at].expect("an earlier part handed it on") },
        };
        self.part.read.insert(place.array);
        let label = instruction.label.as_ref().filter(|_| place.array == Array::Constants);
        let Some(wanted) = self.variables.name(place).or(label) else { return Tree::Entry(place) };
        let name = self.new_name(at, Some(wanted));
        self.part.statements.push(Statement::Let(name.clone(), Tree::Entry(place)));
        Tree::Name(name)
    }
}
