//! Runs a function's instructions, with the runtime's own arithmetic and loops.

use lagrange_runtime::internal::{fma, matmul, solve_constrained, solve_pivoted};
use lagrange_runtime::{Float, Real};

use crate::algebra::{Kind, Routine};
use crate::program::{Array, Code, Function, Operand};

/// A register, and the sign to read it with.
type Source = (usize, f64);

/// A function with its operands in one flat list, and its literals in registers of their own.
pub struct Machine {
    steps: Vec<(Code, [Source; 3])>,
    /// The angles of all batches. A batch has the range of its own in place of operands.
    angles: Vec<Source>,
    /// One for each instruction, then the literals, then two for each angle.
    registers: Vec<f64>,
    calls: Vec<Routine>,
    sizes: Vec<usize>,
}

impl Machine {
    pub fn new(function: &Function) -> Self {
        let (mut registers, mut angles) = (vec![0.0; function.instructions.len()], Vec::new());
        let mut steps = Vec::new();
        for instruction in &function.instructions {
            let sources = instruction.operands.iter().map(|operand| match *operand {
                Operand::Value { at, negated } => (at, if negated { -1.0 } else { 1.0 }),
                Operand::Literal(number) => {
                    registers.push(number);
                    (registers.len() - 1, 1.0)
                }
            });
            let mut operands = [(0, 0.0); 3];
            if instruction.code == Code::SinCos {
                operands[0].0 = angles.len();
                angles.extend(sources);
                (operands[1].0, operands[2].0) = (angles.len(), registers.len());
                registers.resize(registers.len() + 2 * instruction.operands.len(), 0.0);
            } else {
                operands.iter_mut().zip(sources).for_each(|(operand, source)| *operand = source);
            }
            if let Code::Sin(lane) | Code::Cos(lane) = instruction.code {
                let batch: &(Code, [Source; 3]) = &steps[operands[0].0];
                operands[0].0 = batch.1[2].0 + 2 * lane + usize::from(instruction.code == Code::Cos(lane));
            }
            steps.push((instruction.code, operands));
        }
        Self {
            steps,
            angles,
            registers,
            calls: function.calls.clone(),
            sizes: function.results.iter().map(|result| result.1.size()).collect(),
        }
    }

    /// The function's results, each by columns.
    pub fn run<'a, T: Real>(&self, constants: &[T], variables: impl Fn(Kind) -> &'a [T]) -> Vec<Vec<T>> {
        T::part(
            #[inline(always)]
            || self.run_inlined(constants, variables),
        )
    }

    #[inline(always)]
    fn run_inlined<'a, T: Real>(&self, constants: &[T], variables: impl Fn(Kind) -> &'a [T]) -> Vec<Vec<T>> {
        let mut registers: Vec<T> = self.registers.iter().map(|&number| T::lit(number)).collect();
        let mut buffers: Vec<Vec<T>> = self.calls.iter().map(|call| vec![T::lit(0.0); call.buffer_len()]).collect();
        let mut results: Vec<Vec<T>> = self.sizes.iter().map(|&size| vec![T::lit(0.0); size]).collect();
        for (at, &(code, operands)) in self.steps.iter().enumerate() {
            let read = |slot: usize| registers[operands[slot].0] * T::lit(operands[slot].1);
            registers[at] = match code {
                Code::Add => read(0) + read(1),
                Code::Mul => read(0) * read(1),
                Code::Div => read(0) / read(1),
                Code::MulAdd => fma(read(0), read(1), read(2)),
                Code::Unary(function) => by_lane(read(0), read(0), |x, _| function.apply(x)),
                Code::Binary(function) => by_lane(read(0), read(1), |a, b| function.apply(a, b)),
                Code::Select => read(0).select(read(1), read(2)),
                Code::Sin(_) | Code::Cos(_) => read(0),
                Code::Load(place) => match place.array {
                    Array::Variables(kind) => variables(kind)[place.index],
                    Array::Buffer(number) => buffers[number][place.index],
                    _ => constants[place.index],
                },
                Code::Store(place) => {
                    match place.array {
                        Array::Buffer(number) => buffers[number][place.index] = read(0),
                        Array::Result(number) => results[number][place.index] = read(0),
                        array => unreachable!("a program does not store to {array:?}"),
                    }
                    continue;
                }
                Code::SinCos => {
                    for (lane, &(source, sign)) in self.angles[operands[0].0..operands[1].0].iter().enumerate() {
                        let ([sin], [cos]) = T::sin_cos_all([registers[source] * T::lit(sign)]);
                        registers[operands[2].0 + 2 * lane..][..2].copy_from_slice(&[sin, cos]);
                    }
                    continue;
                }
                Code::Call(number) => {
                    call(self.calls[number], &mut buffers[number]);
                    continue;
                }
            };
        }
        results
    }
}

fn by_lane<T: Real>(a: T, b: T, function: impl Fn(f64, f64) -> f64) -> T {
    T::from_lanes(|at| T::Scalar::lit(function(a.lane(at).to_f64(), b.lane(at).to_f64())))
}

fn call<T: Real>(routine: Routine, buffer: &mut [T]) {
    for at in 0..T::LANES {
        let mut own: Vec<T::Scalar> = buffer.iter().map(|entry| entry.lane(at)).collect();
        match routine {
            Routine::SolvePivoted { n, columns } => solve_pivoted(n, columns, &mut own),
            Routine::SolveConstrained { n, m, columns } => solve_constrained(n, m, columns, &mut own),
            Routine::Matmul { n, columns } => matmul(n, columns, &mut own),
        }
        for (entry, new) in buffer.iter_mut().zip(own) {
            *entry = T::from_lanes(|lane| if lane == at { new } else { entry.lane(lane) });
        }
    }
}
