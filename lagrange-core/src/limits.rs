//! The sizes past which a model is refused. `docs/language.md` lists them for users.

/// Bytes of one file.
pub const FILE_BYTES: u64 = 16 << 20;
/// Brackets, signs and blocks inside one another.
pub const NESTING: usize = 100;
/// Nesting, counted through the functions that call each other.
pub const EXPANSION_DEPTH: usize = 250;
/// Coordinates of a model; likewise its constraint rows and its first-order states.
pub const COORDINATES: usize = 1_000;
/// Solids of a model, and pairs of them that collide.
pub const SOLIDS: usize = 2_000;
pub const PAIRS: usize = 100_000;
/// Entries of one array, vector or matrix.
pub const ENTRIES: usize = 1_000_000;
/// Points of one table.
pub const POINTS: usize = 200_000;
/// Steps of one plan, and its rows.
pub const STEPS: usize = 100_000;
pub const REQUIREMENTS: usize = 10_000;
/// The order of one derivative.
pub const ORDER: i64 = 20;
/// Passes of all loops, sums and comprehensions together.
pub const PASSES: usize = 1_000_000;
/// Calls of the model's own functions.
pub const CALLS: usize = 500_000;
/// Scalar operations while the model is read, whether or not they give a new node.
pub const WORK: usize = 20_000_000;
/// Nodes of the graph once the model is read.
pub const NODES: usize = 2_000_000;
/// Nodes of the graph with all that is derived: about half a gigabyte.
pub const DERIVED_NODES: usize = 7_000_000;
/// Instructions of all functions that are printed as source. No compiler would finish more.
pub const PRINTED: usize = 2_000_000;
/// Messages shown for one model.
pub const MESSAGES: usize = 20;

/// The message for a limit that was passed while deriving.
pub struct Excess(pub String);

/// Unwinds to `front::within_limits` if `count` is past `limit`. The graph's constructors cannot fail, which
/// keeps every formula plain, so this is the one way out of a derivation.
pub fn enforce(count: usize, limit: usize, what: &str) {
    if count > limit {
        std::panic::resume_unwind(Box::new(Excess(format!("this model is past the limit of {limit} {what}"))));
    }
}

/// [`enforce`] for the nodes that the graph has, or is sure to get.
pub fn enforce_nodes(count: usize) {
    enforce(count, DERIVED_NODES, "distinct operations in its derivation");
}
