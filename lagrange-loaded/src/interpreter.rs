//! Runs a function's instructions, with the runtime's own arithmetic and loops.
//!
//! A loop that asks each instruction what it is spends its time on that question. Here every value
//! stands in a register beside its opposite, so that sums, differences and products are all one
//! operation, a b + c, on three registers. The instructions are sorted by their depth, which puts those
//! of one kind into long runs in which none waits for the one before. Registers are used again, so that
//! those of a robot fit the first-level cache even as vectors.
//!
//! To store a vector takes twice as long as to load one. So in a batch the place of the opposite holds a second
//! group of states, and a sign is a product.

use std::sync::Arc;

use lagrange_core::internal::{Array, Code, Function, Instruction, Operand, Routine, Table};
use lagrange_runtime::internal::{fma, matmul, solve_constrained, solve_pivoted};
use lagrange_runtime::{Float, Real};

use crate::frame::Frame;

/// The angles whose sines one vector instruction takes.
const ANGLES: usize = 4;

/// Twice a value's number, and one more for its opposite.
type Register = u32;
/// The registers of a value, and of a sine with its cosine.
const PAIR: Register = 2;
const PER_ANGLE: Register = 2 * PAIR;
/// The groups of states that a batch takes through each instruction.
pub const GROUPS: usize = PAIR as usize;

/// The first two values. Adding −0 changes no number, not even a zero.
const ZERO: Register = 0;
const MINUS_ZERO: Register = 1;
const ONE: Register = 2;

/// Each value that a stage makes goes to the next of the machine's targets.
enum Stage {
    /// The second factor is never an opposite.
    MultiplyAdds(Vec<[Register; 3]>),
    Quotients(Vec<[Register; 2]>),
    /// Each angle makes its sine, then its cosine.
    Angles(Vec<Register>),
    Function(Code, [Register; 3]),
    /// Fills places of the buffer, runs the routine, and makes a value of each place that is picked.
    Call {
        routine: Routine,
        length: usize,
        stores: Vec<Store>,
        picks: Vec<usize>,
    },
}

#[derive(Clone, Copy)]
struct Store {
    place: usize,
    from: Register,
}

pub struct Machine {
    literals: Vec<f64>,
    /// Places in the frame, which make the values after the literals.
    loads: Vec<usize>,
    stages: Vec<Stage>,
    /// The pair of registers of each value after the literals, in the order in which they are made.
    targets: Vec<Register>,
    /// One for each of the frame's results.
    results: Vec<Register>,
    tables: Vec<Arc<Table>>,
    /// Where the constants start in the frame.
    constants: usize,
    frame: usize,
    registers: usize,
    /// The frame, the registers, and the longest buffer.
    pub(crate) memory: usize,
}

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

    /// A measure of the time that a run takes.
    pub(crate) fn operations(&self) -> usize {
        self.targets.len() + self.memory
    }

    /// The length of the memory for [`GROUPS`] groups of states, which has a frame and a buffer for each.
    pub(crate) fn memory_of_groups(&self) -> usize {
        GROUPS * self.memory - (GROUPS - 1) * self.registers
    }

    /// With a single number in each place.
    pub(crate) fn run_single<T: Float>(&self, memory: &mut [T]) {
        self.write_literals::<T, 1>(memory);
        self.run::<T, 1>(memory, call);
    }

    /// With a vector register in each place.
    pub(crate) fn run_lanes<T: Real>(&self, memory: &mut [T]) {
        self.write_literals::<T, 1>(memory);
        self.run_groups::<T, 1>(memory);
    }

    /// No run overwrites them.
    #[inline(always)]
    pub(crate) fn write_literals<T: Real, const G: usize>(&self, memory: &mut [T]) {
        for (pair, &number) in memory[G * self.frame..].as_chunks_mut().0.iter_mut().zip(&self.literals) {
            *pair = pair_of([T::lit(number); G]);
        }
    }

    /// On memory that has its literals, after a frame for each of `G` groups of states. `G` is 1 or [`GROUPS`].
    /// A routine branches on its numbers, so it runs lane by lane.
    pub(crate) fn run_groups<T: Real, const G: usize>(&self, memory: &mut [T]) {
        let by_lane = |routine: Routine, buffer: &mut [T]| {
            for at in 0..T::LANES {
                let mut own: Vec<T::Scalar> = buffer.iter().map(|entry| entry.lane(at)).collect();
                call(routine, &mut own);
                for (entry, new) in buffer.iter_mut().zip(own) {
                    *entry = T::from_lanes(|lane| if lane == at { new } else { entry.lane(lane) });
                }
            }
        };
        T::part(
            #[inline(always)]
            || self.run::<T, G>(memory, by_lane),
        );
    }

    #[inline(always)]
    fn apply<T: Real>(&self, code: Code, [a, b, c]: [T; 3], constants: &[T]) -> T {
        let number = |value: T, at| value.lane(at).to_f64();
        match (code, code.table()) {
            (Code::Unary(function), _) => T::from_lanes(|at| T::Scalar::lit(function.apply(number(a, at)))),
            (Code::Binary(function), _) => {
                T::from_lanes(|at| T::Scalar::lit(function.apply(number(a, at), number(b, at))))
            }
            (_, Some(table)) => T::from_lanes(|at| {
                let constant = |place: usize| number(constants[place], at);
                T::Scalar::lit(code.look_up(&self.tables[table], number(a, at), number(b, at), constant))
            }),
            _ => a.select(b, c),
        }
    }

    #[inline(always)]
    fn run<T: Real, const G: usize>(&self, memory: &mut [T], call: impl Fn(Routine, &mut [T])) {
        let (frames, scratch) = memory.split_at_mut(G * self.frame);
        let (registers, buffers) = scratch.split_at_mut(self.registers);
        let mut file = File::<T, G> { registers, targets: &self.targets };

        file.make(
            &self.loads,
            #[inline(always)]
            |_, &place, group| frames[group * self.frame + place],
        );
        for stage in &self.stages {
            match stage {
                Stage::MultiplyAdds(all) => file.make(
                    all,
                    #[inline(always)]
                    |file, &[a, b, c], group| fma(file.read(a, group), file.unsigned(b, group), file.read(c, group)),
                ),
                Stage::Quotients(all) => file.make(
                    all,
                    #[inline(always)]
                    |file, &[a, b], group| file.read(a, group) / file.read(b, group),
                ),
                Stage::Angles(all) => {
                    for some in all.chunks(ANGLES) {
                        let mut values = [[[T::lit(0.0); 2]; ANGLES]; G];
                        for (group, values) in values.iter_mut().enumerate() {
                            let angles = std::array::from_fn(|at| file.read(some[at.min(some.len() - 1)], group));
                            let (sines, cosines) = T::sin_cos_all::<ANGLES>(angles);
                            *values = std::array::from_fn(|at| [sines[at], cosines[at]]);
                        }
                        file.make(
                            0..2 * some.len(),
                            #[inline(always)]
                            |_, at, group| values[group].as_flattened()[at],
                        );
                    }
                }
                Stage::Function(code, operands) => file.make(
                    [operands],
                    #[inline(always)]
                    |file, &[a, b, c], group| {
                        let constants = &frames[group * self.frame + self.constants..];
                        self.apply(*code, [file.read(a, group), file.read(b, group), file.read(c, group)], constants)
                    },
                ),
                Stage::Call { routine, length, stores, picks } => {
                    for group in 0..G {
                        let buffer = &mut buffers[group * length..][..*length];
                        buffer.fill(T::lit(0.0));
                        for store in stores {
                            buffer[store.place] = file.read(store.from, group);
                        }
                        call(*routine, buffer);
                    }
                    file.make(
                        picks,
                        #[inline(always)]
                        |_, &place, group| buffers[group * length + place],
                    );
                }
            }
        }
        for group in 0..G {
            let results = &mut frames[..(group + 1) * self.frame][(group + 1) * self.frame - self.results.len()..];
            for (result, &register) in results.iter_mut().zip(&self.results) {
                *result = file.read(register, group);
            }
        }
    }
}

/// The registers, for `G` groups of states.
struct File<'a, T, const G: usize> {
    registers: &'a mut [T],
    /// Where the values go that are still to be made.
    targets: &'a [Register],
}

/// What a pair of registers holds.
#[inline(always)]
fn pair_of<T: Real, const G: usize>(values: [T; G]) -> [T; 2] {
    if G == 1 { [values[0], -values[0]] } else { [values[0], values[G - 1]] }
}

impl<T: Real, const G: usize> File<'_, T, G> {
    #[inline(always)]
    fn read(&self, register: Register, group: usize) -> T {
        const SIGNS: [f64; PAIR as usize] = [1.0, -1.0];
        match G {
            1 => self.registers[register as usize],
            _ => self.unsigned(register, group) * T::lit(SIGNS[(register % PAIR) as usize]),
        }
    }

    /// Of a register that is no opposite.
    #[inline(always)]
    fn unsigned(&self, register: Register, group: usize) -> T {
        match G {
            1 => self.registers[register as usize],
            _ => self.registers.as_chunks::<GROUPS>().0[(register / PAIR) as usize][group],
        }
    }

    /// Writes a value for each item and group to the next targets.
    #[inline(always)]
    fn make<I: Copy>(
        &mut self,
        items: impl IntoIterator<Item = I, IntoIter: ExactSizeIterator>,
        value: impl Fn(&Self, I, usize) -> T,
    ) {
        let items = items.into_iter();
        let targets;
        (targets, self.targets) = self.targets.split_at(items.len());
        for (&target, item) in targets.iter().zip(items) {
            let mut values = [T::lit(0.0); G];
            for (group, own) in values.iter_mut().enumerate() {
                *own = value(self, item, group);
            }
            self.registers.as_chunks_mut().0[target as usize] = pair_of(values);
        }
    }
}

/// Runs a routine on its buffer.
pub fn call<T: Float>(routine: Routine, buffer: &mut [T]) {
    match routine {
        Routine::SolvePivoted { n, columns } => solve_pivoted(n, columns, buffer),
        Routine::SolveConstrained { n, m, columns } => solve_constrained(n, m, columns, buffer),
        Routine::Matmul { n, columns } => matmul(n, columns, buffer),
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
