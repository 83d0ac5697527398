//! The values on which a model's formulas branch, and those formulas with each branch held in a mode.
//!
//! `abs`, `sign` and all comparisons of one difference share a branch, whose mode is its sign. That of a
//! `floor` is its result. With a variable for each mode, the formulas are smooth.

use crate::algebra::{Binary, Deps, Expr, Graph, Kind, Map, Op, Set, Unary};
use crate::model::Model;
use crate::program::interface::Kink;
use crate::source::Span;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Surface {
    value: Expr,
    is_floor: bool,
}

#[derive(Clone)]
pub struct Branch {
    surface: Surface,
    pub kink: Kink,
    /// The scenario whose control alone has it.
    pub scenario: Option<usize>,
    pub span: Span,
}

impl Branch {
    pub fn is_floor(&self) -> bool {
        self.surface.is_floor
    }

    pub(super) fn value(&self) -> Expr {
        self.surface.value
    }
}

/// The surface of a node that branches, and the value whose sign the node goes by.
fn surface_of(graph: &mut Graph, node: Expr) -> Option<(Surface, Expr)> {
    let value = match (graph.op(node), graph.operands(node)) {
        (op, _) if !op.branches() => return None,
        (_, &[a, b]) => graph.sub(a, b),
        (_, operands) => operands[0],
    };
    let is_floor = graph.op(node) == Op::Unary(Unary::Floor);
    let surface = Surface { value: if is_floor { value } else { value.node() }, is_floor };
    // What needs the solved equations cannot decide them.
    (graph.varies(value) && !graph.holds(value, Deps::SOLVED)).then_some((surface, value))
}

/// The branches that the motion depends on. `shaping` are L and the constraints, and `others` all else.
pub fn find(model: &mut Model, shaping: &[Expr], others: &[Expr]) -> Vec<Branch> {
    if model.branch_spans.is_empty() {
        return Vec::new();
    }
    let mut branches = Vec::new();
    let mut known = Set::default();
    add(model, shaping, &mut known, &mut branches);
    for branch in &mut branches {
        let is_placed = model.graph.holds(branch.surface.value, Deps::POSITION);
        branch.kink = if is_placed { Kink::Placed } else { Kink::Timed };
    }
    add(model, others, &mut known, &mut branches);
    for at in 0..model.scenarios.len() {
        let controls = model.scenarios[at].continuous_controls();
        let first = branches.len();
        add(model, &controls, &mut known.clone(), &mut branches);
        branches[first..].iter_mut().for_each(|branch| branch.scenario = Some(at));
    }
    branches
}

fn add(model: &mut Model, roots: &[Expr], known: &mut Set<Surface>, branches: &mut Vec<Branch>) {
    for node in model.graph.reach_holding(roots, Deps::VARYING) {
        if let Some((surface, _)) = surface_of(&mut model.graph, node)
            && known.insert(surface)
        {
            let span = model.branch_spans.get(&node).copied().unwrap_or(model.span);
            branches.push(Branch { surface, kink: Kink::None, scenario: None, span });
        }
    }
}

/// `roots` with modes in place of the branches of the model, and of one `scenario`.
pub fn lock(model: &mut Model, branches: &[Branch], scenario: Option<usize>, roots: &[Expr]) -> Vec<Expr> {
    let slots: Map<Surface, usize> = (branches.iter().zip(model.events.len()..))
        .filter(|(branch, _)| branch.scenario.is_none() || branch.scenario == scenario)
        .map(|(branch, slot)| (branch.surface, slot))
        .collect();
    if slots.is_empty() {
        return roots.to_vec();
    }
    model.graph.rewrite(roots, Deps::VARYING, |graph, node, operands| {
        match surface_of(graph, node).and_then(|(surface, value)| Some((surface, value, slots.get(&surface)?))) {
            Some((surface, value, &slot)) => {
                let mode = graph.var(Kind::Mode, slot).negate_if(value != surface.value);
                in_mode(graph, node, operands[0], mode)
            }
            None if operands == graph.operands(node) => node,
            None => graph.rebuild(node, operands),
        }
    })
}

fn in_mode(graph: &mut Graph, node: Expr, argument: Expr, mode: Expr) -> Expr {
    match graph.op(node) {
        Op::Unary(Unary::Abs) => graph.mul(mode, argument),
        Op::Binary(comparison @ (Binary::Less | Binary::LessEq | Binary::Equal)) => {
            graph.binary(comparison, mode, Expr::ZERO)
        }
        _ => mode,
    }
}
