//! The sizes past which a model is refused. `docs/language.md` lists them for users.

/// Bytes of one file.
pub const FILE_BYTES: u64 = 16 << 20;
/// Brackets, signs and blocks inside one another.
pub const NESTING: usize = 100;
/// Nesting, counted through the functions that call each other.
pub const EXPANSION_DEPTH: usize = 250;
/// Coordinates of a model; likewise its constraint rows and its first-order states.
pub const COORDINATES: usize = 1_000;
/// Entries of one array, vector or matrix.
pub const ENTRIES: usize = 1_000_000;
/// Passes of all loops, sums and comprehensions together.
pub const PASSES: usize = 1_000_000;
/// Calls of the model's own functions.
pub const CALLS: usize = 500_000;
/// Scalar operations while the model is read, whether or not they give a new node.
pub const WORK: usize = 20_000_000;
/// Nodes of the graph once the model is read.
pub const NODES: usize = 2_000_000;
/// Messages shown for one model.
pub const MESSAGES: usize = 20;
