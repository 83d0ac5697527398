//! One design for all that switches.
//!
//! Events, contacts' gaps and forces, frictions and branches each have a *margin*, which is positive
//! for as long as the present equations hold. A step is searched for the first time at which a margin
//! runs out, and is cut there. At that *instant* modes flip, events happen, impacts are solved, and
//! it is chosen anew what rests, sticks and slides. The jumps of inputs are instants too.
//!
//! ```text
//! instant    what happens at one time
//! modes      the part of that for branches
//! scan       finds the time
//! watch      the margins, and what is known of each
//! ```

mod instant;
mod modes;
mod scan;
mod watch;

pub use instant::{Observer, Switching};
pub use scan::first_crossing;
