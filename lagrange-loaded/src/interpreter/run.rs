//! Takes one state, or groups of states in lanes, through the stages.

use lagrange_core::internal::{Code, Routine};
use lagrange_runtime::internal::{fma, matmul, solve_constrained, solve_pivoted};
use lagrange_runtime::{Float, Real};

use super::{ANGLES, GROUPS, Machine, PAIR, Register, Stage};

impl Machine {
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
