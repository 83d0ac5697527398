//! Gives a program what a person needs to check it by eye: its equations, and names for its constants.

use crate::algebra::{Expr, Op};
use crate::equations::Equations;
use crate::program::{Array, Code, Function, Program};
use crate::show::{Writer, labelled};

/// A function with more instructions or results than these has no equations that help.
const MOST_INSTRUCTIONS: usize = 200;
const MOST_RESULTS: usize = 36;
/// The characters of a line of an equation, and of a constant's name.
const LONGEST_LINE: usize = 240;
const LONGEST_NAME: usize = 16;
/// A constant of more nodes than this is left to the code that computes it, and so are all if there are too many.
const MOST_NODES: usize = 40;
const MOST_CONSTANTS: usize = 500;

pub fn annotate(program: &mut Program, equations: &mut Equations, constants: &[Expr]) {
    let formulas: Vec<_> = program.functions.iter().map(|function| formulas_of(function, equations)).collect();
    let constants = if constants.len() <= MOST_CONSTANTS { constants } else { &[] };
    if constants.is_empty() && formulas.iter().all(Vec::is_empty) {
        return;
    }
    let mut writer = Writer::new(&equations.model);
    for (function, formulas) in program.functions.iter_mut().zip(formulas) {
        let is_listed = |(_, entry): &&(String, Expr)| !entry.is_zero();
        let line = |(label, entry): &(String, Expr)| Some(format!("{label} = {}", writer.line(*entry, LONGEST_LINE)?));
        function.equations = formulas.iter().filter(is_listed).map(line).collect::<Option<_>>().unwrap_or_default();
    }

    let graph = &equations.model.graph;
    let formula = |&constant: &Expr| {
        let mut nodes = 0;
        let is_small = graph.reach(&[constant], |_| {
            nodes += 1;
            nodes <= MOST_NODES + 1
        });
        (is_small.len() <= MOST_NODES && !is_solved(equations, &[constant]))
            .then(|| writer.line(constant, LONGEST_LINE))?
    };
    let formulas: Vec<Option<String>> = constants.iter().map(formula).collect();
    let known =
        formulas.iter().enumerate().filter_map(|(at, formula)| Some(format!("k[{at}] = {}", formula.as_ref()?)));
    program.setup.equations = known.collect();
    for instruction in program.functions.iter_mut().flat_map(|function| &mut function.instructions) {
        if let Code::Load(place) = instruction.code
            && place.array == Array::Constants
            && instruction.label.is_none()
        {
            instruction.label = formulas.get(place.index).and_then(|formula| name_of(formula.as_ref()?));
        }
    }
}

/// Whether some entry comes out of a routine, which no formula shows.
fn is_solved(equations: &Equations, entries: &[Expr]) -> bool {
    let graph = &equations.model.graph;
    graph.reach(entries, |_| true).into_iter().any(|node| matches!(graph.op(node), Op::Call(_)))
}

/// The entries of a small function's first result, with their labels.
fn formulas_of(function: &Function, equations: &mut Equations) -> Vec<(String, Expr)> {
    let shape = function.signature.results[0].shape;
    let is_small = function.instructions.len() <= MOST_INSTRUCTIONS && shape.size() <= MOST_RESULTS;
    let Some(symbol) = function.signature.symbol.as_ref().filter(|_| is_small) else { return Vec::new() };
    let entries = equations.routes(function.role).swap_remove(0).swap_remove(0);
    if is_solved(equations, &entries) {
        return Vec::new();
    }
    // In the code below them, `C[0][1]` is in column 0. So they say `C[0, 1]` for row 0.
    labelled(symbol, shape, &entries).into_iter().map(|(label, entry)| (label.replace("][", ", "), entry)).collect()
}

/// A name for a short product or quotient: `m*l^2` is `m_l2`, and `1/(m*l)` is `inv_m_l`.
/// After a digit, an exponent is set apart: `l1^2` is `l1_pow2`.
fn name_of(formula: &str) -> Option<String> {
    let is_product =
        !formula.contains([' ', '-', '.']) && formula.split('(').rev().skip(1).all(|before| before.ends_with('/'));
    let words = formula.strip_prefix("1/").map_or(formula.into(), |divisor| format!("inv_{divisor}"));
    let words = words.replace('/', "_over_").replace('*', "_").replace(['(', ')', '[', ']'], "");
    let name = words.split('^').fold(String::new(), |name, part| {
        let joint = if name.ends_with(|last: char| last.is_ascii_digit()) { "_pow" } else { "" };
        name + joint + part
    });
    let is_fit = is_product && name.chars().count() <= LONGEST_NAME && name.starts_with(char::is_alphabetic);
    is_fit.then_some(name)
}
