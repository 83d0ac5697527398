//! [`Equations`] in, a [`Program`] out. It is the last stage that sees the graph.

#[cfg(feature = "files")]
mod annotate;
mod instructions;
mod order;

use self::instructions::{Constants, lower};
use crate::algebra::Expr;
use crate::equations::Equations;
use crate::limits;
use crate::program::{Function, Program, Role, Target};
use crate::show::Writer;

/// The program of some functions, and the expressions of its constants.
fn assemble(equations: &mut Equations, roles: &[Role]) -> (Program, Vec<Expr>) {
    let mut constants = Constants::default();
    let derive = |&role: &Role| {
        let blocks = equations.results(role);
        function(equations, role, &blocks, &mut constants)
    };
    let functions = roles.iter().map(derive).collect();
    let nodes = std::mem::take(&mut constants.nodes);
    let setup = function(equations, Role::Constants, std::slice::from_ref(&nodes), &mut constants);
    (Program { interface: equations.interface(), functions, setup, folded: None, base_names: Vec::new() }, nodes)
}

fn function(equations: &Equations, role: Role, blocks: &[Vec<Expr>], constants: &mut Constants) -> Function {
    let mut signature = role.signature(&equations.interface());
    assert_eq!(signature.results.len(), blocks.len(), "{role:?} is derived as the catalogue has it");
    signature.results.iter_mut().zip(blocks).for_each(|(result, block)| *result = result.with_entries(block.len()));
    let (instructions, calls) = lower(&equations.model, blocks, (!signature.runs_once).then_some(constants));
    Function {
        role,
        signature,
        calls,
        tables: equations.model.graph.tables.clone(),
        instructions,
        equations: Vec::new(),
    }
}

fn roles(equations: &Equations, target: Target) -> Vec<Role> {
    let interface = equations.interface();
    let mut roles = Role::all(&interface);
    roles.retain(|role| role.signature(&interface).is_in_source(&interface, target));
    roles
}

/// One function, with the constants that it needs.
#[cfg(feature = "interpret")]
pub fn single(equations: &mut Equations, role: Role) -> Program {
    assemble(equations, &[role]).0
}

/// All functions that users call.
#[cfg(feature = "interpret")]
pub fn public(equations: &mut Equations) -> Program {
    assemble(equations, &roles(equations, Target::Users)).0
}

fn for_source(equations: &mut Equations, target: Target) -> (Program, Vec<Expr>) {
    let (mut program, constants) = assemble(equations, &roles(equations, target));
    let instructions = program.functions.iter().map(|function| function.instructions.len()).sum();
    limits::enforce(instructions, limits::PRINTED, "operations in generated source");
    if program.functions.iter().any(|function| function.role == Role::BaseParams) {
        program.base_names = base_names(equations);
    }
    let model = &equations.model;
    let defaults: Option<Vec<f64>> = model.defaults.iter().copied().collect();
    let folded = defaults.map(|defaults| model.graph.evaluate(&constants, |symbol| defaults[symbol.index]));
    program.folded = folded.filter(|constants| !constants.iter().any(|constant| constant.is_nan()));
    (program, constants)
}

/// Each base parameter as a formula of the params. One that holds none, or is too long to read, goes by its number.
pub fn base_names(equations: &mut Equations) -> Vec<String> {
    let parameters = equations.routes(Role::BaseParams).swap_remove(0).swap_remove(0);
    let mut writer = Writer::new(&equations.model);
    let mut names = Vec::new();
    for (at, parameter) in parameters.into_iter().enumerate() {
        let formula = equations.model.graph.value(parameter).is_none().then(|| writer.whole(parameter)).flatten();
        names.push(formula.filter(|formula| !names.contains(formula)).unwrap_or(format!("base[{at}]")));
    }
    names
}

/// For a macro's expansion.
pub fn for_macro(equations: &mut Equations) -> Program {
    for_source(equations, Target::Rust).0
}

/// For a file, which people read: with the equations of small functions, and the formulas of constants.
#[cfg(feature = "files")]
pub fn for_file(equations: &mut Equations, target: Target) -> Program {
    let (mut program, constants) = for_source(equations, target);
    annotate::annotate(&mut program, equations, &constants);
    program
}
