//! Any function of many states: one in each lane of a vector register, and on all cores.

use lagrange_core::Error;
use lagrange_core::internal::{Kind, Role, Signature};
use lagrange_runtime::internal::{Job, for_each_chunk};
use lagrange_runtime::{Float, Real};

use crate::frame::{Arguments, WrongLength};
use crate::interpreter::GROUPS;
use crate::mechanism::Mechanism;
use crate::prepared::Prepared;

/// The states that are worth handing to another thread, if they have few operations.
const STATES_PER_TASK: usize = 1024;
const OPERATIONS_PER_TASK: usize = 1 << 19;
/// A multiple of every number of lanes.
const MOST_LANES: usize = 8;

/// A function of a [`Mechanism`] with that one's params, for many threads at once.
#[derive(Clone, Copy)]
pub struct Callable<'a> {
    prepared: &'a Prepared,
    fixed: &'a [f64],
}

/// The arguments of many calls. Each slice has the values of all calls one after the other, or those that all share.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    /// In place of the arguments' own time.
    pub times: &'a [f64],
    /// All else.
    pub arguments: Arguments<'a>,
    /// The number of calls.
    pub count: usize,
}

impl Mechanism {
    /// The function, which is derived if it has not been.
    #[doc(hidden)]
    #[inline]
    pub fn callable(&self, role: Role) -> Result<Callable<'_>, Error> {
        let (prepared, fixed) = self.prepared(role).ok_or_else(|| self.lack_of(role))?;
        Ok(Callable { prepared, fixed })
    }
}

impl<'a> Callable<'a> {
    /// Its name, its arguments and its results.
    pub fn signature(&self) -> &'a Signature {
        &self.prepared.signature
    }

    /// The number of entries of all results.
    pub fn width(&self) -> usize {
        self.prepared.frame.all_results().len()
    }

    /// The length of the arguments of a kind, if it takes them.
    pub fn length_of(&self, kind: Kind) -> Option<usize> {
        self.prepared.frame.variables.iter().find(|(own, _)| *own == kind).map(|(_, place)| place.len())
    }

    /// A measure of the time that one call takes.
    pub fn operations(&self) -> usize {
        self.prepared.machine.operations()
    }

    /// Whether an engine has taken it over.
    pub fn is_compiled(&self) -> bool {
        self.prepared.is_compiled()
    }

    /// Writes all results of one call, one after the other and each by columns.
    ///
    /// # Errors
    ///
    /// If a slice has the wrong length.
    #[inline]
    pub fn call(&self, arguments: &Arguments, results: &mut [f64]) -> Result<(), WrongLength> {
        self.prepared.write(self.fixed, arguments, results)
    }

    /// The same for the calls of a batch from the one with the number `first`, as far as `results` has room.
    ///
    /// # Errors
    ///
    /// If a slice has the wrong length.
    pub fn call_many(&self, batch: &Batch, first: usize, results: &mut [f64]) -> Result<(), WrongLength> {
        let width = self.width();
        let mut sources = Vec::new();
        for (kind, place) in &self.prepared.frame.variables {
            let (values, name) = if *kind == Kind::Time { (batch.times, "t") } else { batch.arguments.of(*kind) };
            let stride = if values.len() == place.len() { 0 } else { place.len() };
            WrongLength::check(name, values.len(), if stride == 0 { place.len() } else { batch.count * stride })?;
            sources.push(Source { values, stride, place: place.clone() });
        }
        if results.is_empty() {
            return Ok(());
        }
        let calls = (results.len() / width.max(1)).min(batch.count.saturating_sub(first));
        WrongLength::check("results", results.len(), calls * width)?;
        let share =
            (OPERATIONS_PER_TASK / self.operations()).clamp(1, STATES_PER_TASK).next_multiple_of(GROUPS * MOST_LANES);
        for_each_chunk(results, share * width, |at, results| {
            f64::widest(Task { callable: *self, sources: &sources, first: first + at / width, results });
        });
        Ok(())
    }
}

/// One argument of all calls, and its place in the frame.
struct Source<'a> {
    values: &'a [f64],
    /// From one call's values to the next's.
    stride: usize,
    place: std::ops::Range<usize>,
}

impl Source<'_> {
    /// Fills its registers for `count` calls from `first`. The lanes past them repeat the last.
    #[inline(always)]
    fn gather<L: Real<Scalar = f64>>(&self, memory: &mut [L], first: usize, count: usize) {
        let registers = &mut memory[self.place.clone()];
        let length = registers.len();
        let mut rows = [&self.values[..length]; MOST_LANES];
        for (lane, row) in rows.iter_mut().enumerate().take(L::LANES) {
            *row = &self.values[(first + lane.min(count - 1)) * self.stride..][..length];
        }
        for (entry, register) in registers.iter_mut().enumerate() {
            *register = L::from_lanes(
                #[inline(always)]
                |lane| rows[lane][entry],
            );
        }
    }
}

struct Task<'a> {
    callable: Callable<'a>,
    sources: &'a [Source<'a>],
    first: usize,
    results: &'a mut [f64],
}

impl Job<f64> for Task<'_> {
    #[inline(always)]
    fn run<L: Real<Scalar = f64>>(self) {
        let Prepared { frame, machine, .. } = self.callable.prepared;
        let width = self.callable.width();
        let mut memory = vec![L::lit(0.0); machine.memory_of_groups()];
        for group in 0..GROUPS {
            let own = &mut memory[group * frame.size..];
            for (register, &value) in own.iter_mut().zip(self.callable.fixed) {
                *register = L::lit(value);
            }
            for source in self.sources {
                source.gather(own, self.first, 1);
            }
        }
        machine.write_literals::<L, GROUPS>(&mut memory);
        let mut first = self.first;
        for results in self.results.chunks_mut(GROUPS * L::LANES * width) {
            for (group, results) in results.chunks(L::LANES * width).enumerate() {
                let count = results.len() / width;
                for source in self.sources {
                    if source.stride > 0 {
                        source.gather(&mut memory[group * frame.size..], first, count);
                    }
                }
                first += count;
            }
            machine.run_groups::<L, GROUPS>(&mut memory);
            for (group, results) in results.chunks_mut(L::LANES * width).enumerate() {
                let registers = &memory[group * frame.size..][frame.all_results()];
                for (lane, row) in results.chunks_exact_mut(width).take(L::LANES).enumerate() {
                    for (entry, register) in row.iter_mut().zip(registers) {
                        *entry = register.lane(lane);
                    }
                }
            }
        }
    }
}
