//! Puts instructions in an order that keeps few values alive.

use super::{Code, Instruction, Operand};

/// A function this long is split. If it has few enough results, their stores all go last, into the
/// part that is inlined: the caller's compiler can then write a matrix in place, and need not copy it.
const LONG: usize = 2_700;
const MOST_DEFERRED: usize = 900;

/// An instruction whose operands are numbers of tasks.
pub struct Task {
    pub instruction: Instruction,
    /// What must come before it, besides its operands.
    pub after: Vec<usize>,
}

impl Task {
    pub fn new(code: Code, operands: Vec<Operand>) -> Self {
        Self { instruction: Instruction { code, operands, label: None }, after: Vec::new() }
    }

    fn needs(&self) -> Vec<usize> {
        let values = self.instruction.operands.iter().filter_map(|operand| match operand {
            Operand::Value { at, .. } => Some(*at),
            Operand::Literal(_) => None,
        });
        values.chain(self.after.iter().copied()).collect()
    }
}

/// The tasks that `ends` need, each after its needs, depth first.
pub fn ordered(tasks: Vec<Task>, ends: &[usize]) -> Vec<Instruction> {
    let needs: Vec<Vec<usize>> = tasks.iter().map(Task::needs).collect();
    let mut order = depth_first(&needs, ends);
    if needs.len() > LONG && ends.len() <= MOST_DEFERRED {
        order.sort_by_key(|task| ends.binary_search(task).is_ok());
    }
    let mut places = vec![0; tasks.len()];
    order.iter().enumerate().for_each(|(place, &task)| places[task] = place);
    let mut instructions: Vec<Option<Instruction>> = tasks.into_iter().map(|task| Some(task.instruction)).collect();
    let renumbered = |&task: &usize| {
        let mut instruction = instructions[task].take().expect("a task comes once");
        for operand in &mut instruction.operands {
            if let Operand::Value { at, .. } = operand {
                *at = places[*at];
            }
        }
        instruction
    };
    order.iter().map(renumbered).collect()
}

fn depth_first(needs: &[Vec<usize>], ends: &[usize]) -> Vec<usize> {
    let (mut order, mut entered) = (Vec::new(), vec![false; needs.len()]);
    let mut pending: Vec<(usize, bool)> = ends.iter().rev().map(|&end| (end, false)).collect();
    while let Some((task, is_ready)) = pending.pop() {
        if is_ready {
            order.push(task);
        } else if !std::mem::replace(&mut entered[task], true) {
            pending.push((task, true));
            pending.extend(needs[task].iter().rev().map(|&need| (need, false)));
        }
    }
    order
}
