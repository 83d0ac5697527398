//! The hash tables of the generator.

/// A hash map that is quick without optimisation. Its order must never reach the output.
pub type Map<K, V> = rustc_hash::FxHashMap<K, V>;
/// The set that goes with [`Map`].
pub type Set<K> = rustc_hash::FxHashSet<K>;
