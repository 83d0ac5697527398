//! Sorts a function's instructions into stages, and gives each value its registers.

use lagrange_core::internal::{Array, Code, Function, Instruction, Operand};

use super::{ANGLES, Machine, PAIR, Register, Stage, Store};
use crate::frame::Frame;

/// The registers of a sine with its cosine.
const PER_ANGLE: Register = 2 * PAIR;

/// The first two values. Adding −0 changes no number, not even a zero.
const ZERO: Register = 0;
const MINUS_ZERO: Register = 1;
const ONE: Register = 2;

/// A machine while its instructions get their registers.
struct Assembly<'a> {
    function: &'a Function,
    machine: Machine,
    /// Of each instruction that has its value. That of a batch of angles is its first sine.
    registers: Vec<Register>,
    literals: std::collections::BTreeMap<u64, Register>,
    next: Register,
}

impl Machine {
    pub(crate) fn new(function: &Function, frame: &Frame) -> Self {
        let results = vec![ZERO; frame.all_results().len()];
        let machine = Self {
            literals: Vec::new(),
            loads: Vec::new(),
            stages: Vec::new(),
            targets: Vec::new(),
            results,
            tables: function.tables.clone(),
            constants: frame.start(Array::Constants).unwrap_or_default(),
            frame: frame.size,
            registers: 0,
            memory: 0,
        };
        let registers = vec![0; function.instructions.len()];
        let mut assembly = Assembly { function, machine, registers, literals: Default::default(), next: 0 };
        assembly.gather(frame);
        by_depth(function).into_iter().for_each(|at| assembly.place(at));
        assembly.finish(frame)
    }

    /// Calls `visit` for each piece of work in turn, with the registers that it reads and the number of its values.
    fn for_each_piece(&mut self, mut visit: impl FnMut(&mut dyn Iterator<Item = &mut Register>, usize)) {
        visit(&mut std::iter::empty(), self.loads.len());
        for stage in &mut self.stages {
            match stage {
                Stage::MultiplyAdds(all) => all.iter_mut().for_each(|operands| visit(&mut operands.iter_mut(), 1)),
                Stage::Quotients(all) => all.iter_mut().for_each(|operands| visit(&mut operands.iter_mut(), 1)),
                Stage::Angles(all) => all.chunks_mut(ANGLES).for_each(|some| {
                    let values = 2 * some.len();
                    visit(&mut some.iter_mut(), values);
                }),
                Stage::Function(_, operands) => visit(&mut operands.iter_mut(), 1),
                Stage::Call { stores, picks, .. } => {
                    visit(&mut stores.iter_mut().map(|store| &mut store.from), picks.len());
                }
            }
        }
        visit(&mut self.results.iter_mut(), 0);
    }

    /// So far each value has registers of its own, `count` in all. Gives it those of one that nothing reads any more,
    /// and returns how many are left. A piece of work reads all its operands before it writes.
    fn reuse_registers(&mut self, count: Register) -> Register {
        let value_of = |register: Register| (register / PAIR) as usize;
        let literals = self.literals.len();
        let mut reads = vec![0_u32; value_of(count)];
        self.for_each_piece(|operands, _| operands.for_each(|register| reads[value_of(*register)] += 1));

        let mut used = literals as Register;
        let mut homes = Vec::from_iter(0..used);
        let mut free = Vec::new();
        self.for_each_piece(|operands, values| {
            for register in operands {
                let value = value_of(*register);
                *register = homes[value] * PAIR + *register % PAIR;
                reads[value] -= 1;
                free.extend((reads[value] == 0 && value >= literals).then_some(homes[value]));
            }
            for _ in 0..values {
                let home = free.pop().unwrap_or(used);
                used = used.max(home + 1);
                free.extend((reads[homes.len()] == 0).then_some(home));
                homes.push(home);
            }
        });
        self.targets = homes.split_off(literals);
        used * PAIR
    }
}

/// The instructions that compute, each after those that it needs, and by kind within one depth.
fn by_depth(function: &Function) -> Vec<usize> {
    let mut depths = Vec::with_capacity(function.instructions.len());
    let mut of_buffers = vec![0; function.calls.len()];
    for Instruction { code, operands, .. } in &function.instructions {
        let depth_of = |operand: &Operand| if let Operand::Value { at, .. } = operand { depths[*at] } else { 0 };
        let ready: usize = operands.iter().map(depth_of).max().unwrap_or(0);
        depths.push(match *code {
            Code::Store(place) => {
                if let Array::Buffer(number) = place.array {
                    of_buffers[number] = of_buffers[number].max(ready);
                }
                ready
            }
            Code::Load(place) => match place.array {
                Array::Buffer(number) => of_buffers[number] + 1,
                _ => 0,
            },
            Code::Call(number) => of_buffers[number] + 1,
            Code::Sin(_) | Code::Cos(_) => ready,
            _ => ready + 1,
        });
    }
    let computes = |&at: &usize| {
        !matches!(function.instructions[at].code, Code::Load(_) | Code::Store(_) | Code::Sin(_) | Code::Cos(_))
    };
    let mut order: Vec<usize> = (0..depths.len()).filter(computes).collect();
    order.sort_by_key(|&at| {
        let code = function.instructions[at].code;
        (depths[at], matches!(code, Code::Add | Code::Mul | Code::MulAdd), code == Code::Div, code == Code::SinCos)
    });
    order
}

impl Assembly<'_> {
    fn fresh(&mut self) -> Register {
        self.next += PAIR;
        self.next - PAIR
    }

    /// Gives the literals and the arguments their registers.
    fn gather(&mut self, frame: &Frame) {
        let operands = self.function.instructions.iter().flat_map(|instruction| &instruction.operands);
        let literals =
            operands.filter_map(|operand| if let Operand::Literal(number) = operand { Some(*number) } else { None });
        for size in [0.0, 1.0].into_iter().chain(literals).map(f64::abs) {
            if !self.literals.contains_key(&size.to_bits()) {
                let register = self.fresh();
                self.literals.insert(size.to_bits(), register);
                self.machine.literals.push(size);
            }
        }
        for (at, instruction) in self.function.instructions.iter().enumerate() {
            if let Code::Load(place) = instruction.code
                && let Some(start) = frame.start(place.array)
            {
                self.registers[at] = self.fresh();
                self.machine.loads.push(start + place.index);
            }
        }
    }

    fn register(&self, operand: Operand) -> Register {
        let (at, negated) = match operand {
            Operand::Literal(number) => return self.literals[&number.abs().to_bits()] + Register::from(number < 0.0),
            Operand::Value { at, negated } => (at, negated),
        };
        let Instruction { code, operands, .. } = &self.function.instructions[at];
        let own = match *code {
            Code::Sin(lane) => self.register(operands[0]) + PER_ANGLE * lane as Register,
            Code::Cos(lane) => self.register(operands[0]) + PER_ANGLE * lane as Register + PAIR,
            _ => self.registers[at],
        };
        own + Register::from(negated)
    }

    fn place(&mut self, at: usize) {
        let Instruction { code, operands, .. } = &self.function.instructions[at];
        let mut sources = operands.iter().map(|&operand| self.register(operand));
        let stage = if let Code::Call(number) = *code {
            self.call(number)
        } else if *code == Code::SinCos {
            let angles: Vec<Register> = sources.collect();
            self.registers[at] = self.next;
            self.next += PER_ANGLE * angles.len() as Register;
            Stage::Angles(angles)
        } else {
            let [a, b, c] = std::array::from_fn(|_| sources.next().unwrap_or(ONE));
            self.registers[at] = self.fresh();
            match (*code, self.machine.stages.last_mut()) {
                (Code::Div, Some(Stage::Quotients(all))) => return all.push([a, b]),
                (Code::Div, _) => Stage::Quotients(vec![[a, b]]),
                (Code::Add | Code::Mul | Code::MulAdd, last) => {
                    let [a, b, c] = match *code {
                        Code::Add => [a, ONE, b],
                        Code::Mul => [a, b, MINUS_ZERO],
                        _ => [a, b, c],
                    };
                    let sign = b % PAIR;
                    let operands = [a ^ sign, b ^ sign, c];
                    match last {
                        Some(Stage::MultiplyAdds(all)) => return all.push(operands),
                        _ => Stage::MultiplyAdds(vec![operands]),
                    }
                }
                (code, _) => Stage::Function(code, [a, b, c]),
            }
        };
        self.machine.stages.push(stage);
    }

    fn call(&mut self, number: usize) -> Stage {
        let mut stores = Vec::new();
        let mut picks = Vec::new();
        for (at, Instruction { code, operands, .. }) in self.function.instructions.iter().enumerate() {
            match *code {
                Code::Store(place) if place.array == Array::Buffer(number) => {
                    stores.push(Store { place: place.index, from: self.register(operands[0]) });
                }
                Code::Load(place) if place.array == Array::Buffer(number) => {
                    self.registers[at] = self.fresh();
                    picks.push(place.index);
                }
                _ => {}
            }
        }
        let routine = self.function.calls[number];
        Stage::Call { routine, length: routine.buffer_len(), stores, picks }
    }

    fn finish(mut self, frame: &Frame) -> Machine {
        for Instruction { code, operands, .. } in &self.function.instructions {
            if let Code::Store(place) = *code
                && let Some(start) = frame.start(place.array)
            {
                self.machine.results[start + place.index - frame.all_results().start] = self.register(operands[0]);
            }
        }
        let registers = self.machine.reuse_registers(self.next) as usize;
        let buffer = self.function.calls.iter().map(|routine| routine.buffer_len()).max().unwrap_or(0);
        Machine { registers, memory: frame.size + registers + buffer, ..self.machine }
    }
}
