//! Many runs, on all cores.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::vec::Vec;

/// Calls `run` for each case on all cores, and gives the results in the order of the cases.
///
/// ```
/// let squares = lagrange_runtime::sweep(&[1.0, 2.0, 3.0], |x| x * x);
/// assert_eq!(squares, [1.0, 4.0, 9.0]);
/// ```
pub fn sweep<C: Sync, R: Send>(cases: &[C], run: impl Fn(&C) -> R + Sync) -> Vec<R> {
    let (next, cores) = (AtomicUsize::new(0), std::thread::available_parallelism().map_or(1, usize::from));
    let work = || {
        let claimed = core::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        claimed.map_while(|at| Some((at, run(cases.get(at)?)))).collect::<Vec<_>>()
    };
    let mut results: Vec<(usize, R)> = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..cores.min(cases.len())).map(|_| scope.spawn(work)).collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    results.sort_unstable_by_key(|result| result.0);
    results.into_iter().map(|result| result.1).collect()
}
