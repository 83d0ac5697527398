//! Equations in, straight-line functions out: the one form that every back end reads.

mod counts;
mod lower;
mod order;

pub use counts::Counts;

use crate::algebra::{Binary, Deps, Expr, Kind, Map, Routine, Unary};
use crate::equations::{Argument, Block, Equations, Role};
use crate::limits;
use crate::model::Shape;

/// An array that instructions read or write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Array {
    /// The values that are computed once from the params.
    Constants,
    Variables(Kind),
    /// Of the function's call with this number.
    Buffer(usize),
    /// Values that pass from one part of a split function to another.
    Carry,
    Result(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub array: Array,
    pub index: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    Literal(f64),
    /// The result of an earlier instruction.
    Value {
        at: usize,
        negated: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Code {
    Load(Place),
    Store(Place),
    Add,
    Mul,
    Div,
    /// `a b + c`, fused where the hardware can.
    MulAdd,
    Unary(Unary),
    Binary(Binary),
    Select,
    /// Of all operands at once. It has no value: the next two pick from it.
    SinCos,
    Sin(usize),
    Cos(usize),
    /// Runs the call with this number on its buffer.
    Call(usize),
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub code: Code,
    pub operands: Vec<Operand>,
    /// The user's name for the value.
    pub label: Option<String>,
}

/// Results and buffers start at zero, and no instruction stores a zero.
#[derive(Clone)]
pub struct Function {
    pub name: String,
    pub doc: String,
    pub arguments: Vec<Argument>,
    pub results: Vec<(&'static str, Shape)>,
    pub calls: Vec<Routine>,
    pub instructions: Vec<Instruction>,
}

/// The expressions of params alone that the functions need, each with its slot.
#[derive(Clone, Default)]
pub struct Constants {
    pub nodes: Vec<Expr>,
    slots: Map<Expr, usize>,
}

impl Constants {
    fn slot(&mut self, node: Expr) -> usize {
        *self.slots.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }

    /// The function that computes them all.
    pub fn setup(&self, equations: &Equations) -> Function {
        let block = Block { name: "k", shape: Shape::Vector(self.nodes.len()), entries: self.nodes.clone() };
        let about = ("constants".into(), "What the other functions need of the params, computed once.".into());
        Function::assemble(equations, about, Vec::new(), &[block], None)
    }
}

impl Function {
    pub fn new(equations: &mut Equations, role: Role, constants: &mut Constants) -> Self {
        let blocks = equations.results(role);
        let deps = blocks
            .iter()
            .flat_map(|block| &block.entries)
            .fold(Deps::NONE, |deps, &e| deps | equations.model.graph.deps(e));
        let arguments = equations.arguments(role, deps);
        let runs_once = arguments.is_empty() || matches!(role, Role::ScenarioControl(_));
        Self::assemble(equations, equations.describe(role), arguments, &blocks, (!runs_once).then_some(constants))
    }

    fn assemble(
        equations: &Equations,
        about: (String, String),
        arguments: Vec<Argument>,
        blocks: &[Block],
        constants: Option<&mut Constants>,
    ) -> Self {
        let (instructions, calls) = lower::lower(&equations.model, blocks, constants);
        let results = blocks.iter().map(|block| (block.name, block.shape)).collect();
        Self { name: about.0, doc: about.1, arguments, results, calls, instructions }
    }
}

/// All functions of a model's generated code.
pub struct Program {
    pub functions: Vec<(Role, Function)>,
    pub constants: Constants,
    pub setup: Function,
}

impl Program {
    /// The functions that users call.
    pub fn new(equations: &mut Equations) -> Self {
        Self::of(equations.roles(), equations)
    }

    fn of(roles: Vec<Role>, equations: &mut Equations) -> Self {
        let mut constants = Constants::default();
        let functions = roles.into_iter().map(|role| (role, Function::new(equations, role, &mut constants))).collect();
        Self { functions, setup: constants.setup(equations), constants }
    }

    /// For Rust source.
    pub fn for_source(equations: &mut Equations) -> Self {
        Self::of(equations.rust_roles(), equations).within_limit()
    }

    pub fn within_limit(self) -> Self {
        let instructions = self.functions.iter().map(|function| function.1.instructions.len()).sum();
        limits::enforce(instructions, limits::PRINTED, "operations in generated source");
        self
    }
}
