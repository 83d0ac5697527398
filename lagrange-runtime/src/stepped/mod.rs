//! The stepped way of contact: a fixed step that solves for impulses (Moreau–Jean, in its midpoint form).
//!
//! One generated function, the *stage*, gives all that depends on the model: the change of q̇ without contacts, the
//! inverse of W, the gaps, the solids' poses and the Jacobians. The rest is compiled once for each scalar.
//!
//! ```text
//! step       half a drift, the kick, and half a drift
//! kick       the impulses of one step: bounces, support, and the lift out of what has sunk
//! island     those for one set of targets, as dense problems
//! cones      solves one problem
//! touch      what may touch within the step
//! shapes     where two solids are nearest
//! scene      the tables of a model
//! chunks     dense arithmetic
//! room       memory on the stack
//! ```

mod chunks;
mod cones;
mod island;
mod kick;
mod room;
pub mod scene;
mod shapes;
mod step;
mod touch;

pub use step::{look, step, with_contacts};
pub use touch::{Source, Touch};
