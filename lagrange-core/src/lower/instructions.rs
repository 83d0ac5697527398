//! Expressions in, instructions out: products fuse with their additions, sines gather in batches,
//! and work on params alone becomes a load.

use super::order::{Task, ordered};
use crate::algebra::{Expr, Graph, Map, Op, Routine, Set, Unary};
use crate::model::Model;
use crate::program::{Array, Code, Curve, Instruction, Operand, Place};

/// More angles than this would not stay in registers. They are taken a few at a time, when they are needed.
const LARGEST_BATCH: usize = 12;
const FEW_ANGLES: usize = 4;

/// The expressions of params alone that the functions need, each with its slot.
#[derive(Default)]
pub struct Constants {
    pub nodes: Vec<Expr>,
    slots: Map<Expr, usize>,
    /// The first slot of each table's coefficients, which stand together.
    runs: Map<Vec<Expr>, usize>,
}

impl Constants {
    fn run(&mut self, coefficients: &[Expr]) -> usize {
        *self.runs.entry(coefficients.to_vec()).or_insert_with(|| {
            self.nodes.extend(coefficients);
            self.nodes.len() - coefficients.len()
        })
    }

    fn slot(&mut self, node: Expr) -> usize {
        *self.slots.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }
}

/// Without `constants`, the work on params stays in the function.
pub fn lower(
    model: &Model,
    blocks: &[Vec<Expr>],
    constants: Option<&mut Constants>,
) -> (Vec<Instruction>, Vec<Routine>) {
    let graph = &model.graph;
    let roots = blocks.concat();
    let is_computed = |e| graph.value(e).is_none() && (constants.is_none() || graph.varies(e));
    let nodes = graph.reach(&roots, is_computed);
    let uses = graph.use_counts(&nodes, &roots);
    let mut lowering = Lowering {
        model,
        constants,
        uses,
        tasks: Vec::new(),
        values: Map::default(),
        calls: Vec::new(),
        deferred: Map::default(),
    };
    lowering.fuse(&nodes);
    let batches = Batches::new(graph, &nodes, &mut lowering.tasks);
    for &node in &nodes {
        lowering.node(node, &batches);
    }
    for (task, angles) in batches.all {
        lowering.tasks[task].instruction.operands = angles.into_iter().map(|angle| lowering.operand(angle)).collect();
    }
    let mut ends = Vec::new();
    for (at, block) in blocks.iter().enumerate() {
        ends.extend(lowering.store(Array::Result(at), block));
    }
    (ordered(lowering.tasks, &ends), lowering.calls)
}

/// The angles that can be taken together: those with as many sines beneath them.
struct Batches {
    /// Each batch's task, and its angles.
    all: Vec<(usize, Vec<Expr>)>,
    /// Each angle's task and lane.
    lanes: Map<Expr, (usize, usize)>,
}

impl Batches {
    fn new(graph: &Graph, nodes: &[Expr], tasks: &mut Vec<Task>) -> Self {
        let mut depths = Map::<Expr, usize>::default();
        let mut levels = Vec::<Vec<Expr>>::new();
        let mut seen = Set::default();
        for &node in nodes {
            let mut depth =
                graph.operands(node).iter().filter_map(|e| depths.get(&e.node())).copied().max().unwrap_or(0);
            if let Op::Unary(Unary::Sin | Unary::Cos) = graph.op(node) {
                levels.resize(levels.len().max(depth + 1), Vec::new());
                levels[depth].extend(seen.insert(graph.operands(node)[0]).then_some(graph.operands(node)[0]));
                depth += 1;
            }
            depths.insert(node, depth);
        }
        let mut batches = Self { all: Vec::new(), lanes: Map::default() };
        for level in &mut levels {
            // In the order of the coordinates, the angles load as one vector.
            level.sort_by_key(|&angle| (graph.symbol(angle).is_none(), graph.symbol(angle)));
            for angles in level.chunks(if level.len() > LARGEST_BATCH { FEW_ANGLES } else { LARGEST_BATCH }) {
                batches.lanes.extend(angles.iter().zip(0..).map(|(&angle, lane)| (angle, (tasks.len(), lane))));
                batches.all.push((tasks.len(), angles.to_vec()));
                tasks.push(Task::new(Code::SinCos, Vec::new()));
            }
        }
        batches
    }
}

struct Lowering<'a> {
    model: &'a Model,
    constants: Option<&'a mut Constants>,
    uses: Map<Expr, usize>,
    tasks: Vec<Task>,
    /// The task of each node.
    values: Map<Expr, usize>,
    calls: Vec<Routine>,
    /// Products and reciprocals that their only user computes, and that user.
    deferred: Map<Expr, Expr>,
}

impl Lowering<'_> {
    fn fuse(&mut self, nodes: &[Expr]) {
        let graph = &self.model.graph;
        let mut quotients = Set::default();
        for &node in nodes {
            let is_private = |e: &Expr| self.uses[e] == 1 && nodes.binary_search(e).is_ok();
            let mut private = graph.operands(node).iter().rev().map(|e| e.node()).filter(is_private);
            let absorbed = match graph.op(node) {
                Op::Mul => private
                    .find(|&e| graph.pair(e, Op::Div).is_some_and(|pair| pair.0 == Expr::ONE))
                    .inspect(|_| quotients.extend([node])),
                Op::Add => private.find(|&e| graph.op(e) == Op::Mul && !quotients.contains(&e)),
                _ => None,
            };
            self.deferred.extend(absorbed.map(|absorbed| (absorbed, node)));
        }
    }

    fn push(&mut self, code: Code, operands: Vec<Operand>) -> usize {
        self.tasks.push(Task::new(code, operands));
        self.tasks.len() - 1
    }

    fn operand(&mut self, e: Expr) -> Operand {
        if let Some(number) = self.model.graph.value(e) {
            return Operand::Literal(number);
        }
        let at = self.values.get(&e.node()).copied().unwrap_or_else(|| {
            let place = match self.model.graph.symbol(e.node()) {
                Some(symbol) => Place { array: Array::Variables(symbol.kind), index: symbol.index },
                None => Place {
                    array: Array::Constants,
                    index: self.constants.as_mut().expect("it is hoisted").slot(e.node()),
                },
            };
            let at = self.push(Code::Load(place), Vec::new());
            self.define(e.node(), at);
            at
        });
        Operand::Value { at, negated: e.is_negated() }
    }

    fn define(&mut self, node: Expr, at: usize) {
        self.tasks[at].instruction.label = self.model.labels.get(&node).cloned();
        self.values.insert(node, at);
    }

    fn node(&mut self, node: Expr, batches: &Batches) {
        if self.deferred.contains_key(&node) {
            return;
        }
        let graph = &self.model.graph;
        let own = graph.operands(node);
        let absorbed = own.iter().position(|e| self.deferred.get(&e.node()) == Some(&node));
        let (code, operands) = match (graph.op(node), absorbed.map(|slot| (own[slot], own[1 - slot]))) {
            (Op::Const(_) | Op::Var(_), _) => return,
            (Op::Add, Some((product, addend))) => {
                (Code::MulAdd, vec![graph.operands(product)[0].signed_as(product), graph.operands(product)[1], addend])
            }
            (Op::Mul, Some((reciprocal, factor))) => (Code::Div, vec![factor, graph.operands(reciprocal)[1]]),
            (Op::Add, None) => (Code::Add, own.to_vec()),
            (Op::Mul, None) => (Code::Mul, own.to_vec()),
            (Op::Div, _) => (Code::Div, own.to_vec()),
            (Op::Unary(function @ (Unary::Sin | Unary::Cos)), _) => {
                let (batch, lane) = batches.lanes[&own[0]];
                let code = if function == Unary::Sin { Code::Sin(lane) } else { Code::Cos(lane) };
                let at = self.push(code, vec![Operand::Value { at: batch, negated: false }]);
                return self.define(node, at);
            }
            (Op::Unary(function), _) => (Code::Unary(function), own.to_vec()),
            (Op::Binary(function), _) => (Code::Binary(function), own.to_vec()),
            (Op::Select, _) => (Code::Select, own.to_vec()),
            (Op::Place(table), _) => (Code::Place(table as usize), own.to_vec()),
            (Op::Curve { table, order }, _) => {
                let (&[x, piece], coefficients) = own.split_first_chunk().expect("a curve has its arguments");
                let hoisted = || self.constants.as_mut().expect("they are hoisted").run(coefficients);
                let constants = (!coefficients.is_empty()).then(hoisted);
                (Code::Curve(Curve { table: table as usize, order: order.into(), constants }), vec![x, piece])
            }
            (Op::Call(routine), _) => {
                let stores = self.store(Array::Buffer(self.calls.len()), own);
                let at = self.push(Code::Call(self.calls.len()), Vec::new());
                self.calls.push(routine);
                self.tasks[at].after = stores;
                return self.define(node, at);
            }
            (Op::Pick(index), _) => {
                let call = self.values[&own[0]];
                let Code::Call(number) = self.tasks[call].instruction.code else {
                    unreachable!("a pick is from a call")
                };
                let at = self.push(Code::Load(Place { array: Array::Buffer(number), index }), Vec::new());
                self.tasks[at].after = vec![call];
                return self.define(node, at);
            }
        };
        let operands = operands.into_iter().map(|e| self.operand(e)).collect();
        let at = self.push(code, operands);
        self.define(node, at);
    }

    fn store(&mut self, array: Array, entries: &[Expr]) -> Vec<usize> {
        let store = |(index, &entry): (usize, &Expr)| {
            let value = self.operand(entry);
            self.push(Code::Store(Place { array, index }), vec![value])
        };
        entries.iter().enumerate().filter(|entry| !entry.1.is_zero()).map(store).collect()
    }
}
