//! A model as closed, plain data: its interface, its functions and its constants. Nothing here refers
//! to the graph, and a back end is a function of a [`Program`] alone.

mod catalogue;
mod counts;
mod function;
pub mod interface;
pub mod plan;
pub mod robot;
pub mod scene;
mod signature;

pub use catalogue::Role;
pub use counts::Counts;
pub use function::{Array, Code, Curve, Function, Instruction, Operand, Place};
pub use interface::{Derive, Group, Interface, METHODS, Shape};
pub use signature::{Argument, Block, Home, Signature, Target, Wrapper};

pub struct Program {
    pub interface: std::sync::Arc<Interface>,
    pub functions: Vec<Function>,
    /// Computes the constants: what the functions need of the params alone.
    pub setup: Function,
    /// The constants for the params' defaults, if every param has one and no constant needs a routine.
    pub folded: Option<Vec<f64>>,
    /// For source with a regressor: each base parameter as a formula of the params.
    pub base_names: Vec<String>,
}

impl Program {
    /// The tables that some function looks up, by their numbers.
    pub fn tables(&self) -> std::collections::BTreeMap<usize, &crate::table::Table> {
        let instructions = self.functions.iter().chain([&self.setup]).flat_map(|function| &function.instructions);
        instructions.filter_map(|step| step.code.table()).map(|table| (table, &*self.setup.tables[table])).collect()
    }

    /// The number of constants.
    pub fn constants(&self) -> usize {
        self.setup.signature.results[0].shape.size()
    }
}
