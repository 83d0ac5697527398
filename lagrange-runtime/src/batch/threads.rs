//! The one place that knows of threads.

/// Calls `task` with each chunk of `items` and the place of its first item: on all cores, with the `rayon` feature.
pub fn for_each_chunk<T: Send>(items: &mut [T], size: usize, task: impl Fn(usize, &mut [T]) + Sync) {
    #[cfg(feature = "rayon")]
    if items.len() > size && rayon::current_num_threads() > 1 {
        use rayon::prelude::*;
        return items.par_chunks_mut(size).enumerate().for_each(|(number, chunk)| task(number * size, chunk));
    }
    items.chunks_mut(size).enumerate().for_each(|(number, chunk)| task(number * size, chunk));
}
