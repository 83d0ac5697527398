//! Puts instructions in an order that keeps few values alive.

use crate::collections::Set;
use crate::program::{Code, Instruction, Operand};

/// A function this long is split. If it has few enough results, their stores all go last, into the
/// part that is inlined: the caller's compiler can then write a matrix in place, and need not copy it.
const LONG: usize = 2_700;
const MOST_DEFERRED: usize = 900;
/// In a function this long, registers are too few, and spills take more time than waiting for results.
const CROWDED: usize = 700;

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
        let mut seen = Set::default();
        values.chain(self.after.iter().copied()).filter(|&need| seen.insert(need)).collect()
    }
}

/// The tasks that `ends` need, each after its needs, depth first.
pub fn ordered(tasks: Vec<Task>, ends: &[usize]) -> Vec<Instruction> {
    let needs: Vec<Vec<usize>> = tasks.iter().map(Task::needs).collect();
    let mut order = depth_first(&needs, ends);
    if needs.len() > CROWDED {
        order = eagerly(&tasks, &needs, &order);
    }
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
    let mut order = Vec::new();
    let mut entered = vec![false; needs.len()];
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

/// `order`, but the last user of a value goes as soon as it can, since that frees a register.
fn eagerly(tasks: &[Task], needs: &[Vec<usize>], order: &[usize]) -> Vec<usize> {
    // An argument stays in memory, and is loaded where it is first used.
    let is_argument = |task: usize| matches!(tasks[task].instruction.code, Code::Load(_)) && needs[task].is_empty();
    let mut users = vec![Vec::new(); tasks.len()];
    for &task in order {
        needs[task].iter().for_each(|&need| users[need].push(task));
    }
    let mut uses_left: Vec<usize> = users.iter().map(Vec::len).collect();
    let mut eager = Vec::new();
    let mut is_done = vec![false; tasks.len()];
    let mut pending: Vec<usize> = order.iter().rev().copied().collect();
    while let Some(task) = pending.pop() {
        if is_done[task] {
            continue;
        }
        needs[task].iter().for_each(|&need| uses_left[need] -= 1);
        eager.extend(needs[task].iter().chain([&task]).filter(|&&new| !std::mem::replace(&mut is_done[new], true)));

        let is_dying = |value: &&usize| uses_left[**value] == 1 && !is_argument(**value);
        let is_ready = |user: usize| needs[user].iter().rev().all(|&need| is_done[need] || is_argument(need));
        let touched = needs[task].iter().filter(is_dying).chain([&task]).flat_map(|&value| &users[value]);
        pending.extend(touched.filter(|&&user| is_ready(user) && needs[user].iter().any(|need| is_dying(&need))));
    }
    eager
}
