//! One design for all that switches.
//!
//! Events, contacts' gaps and forces, frictions and branches each have a *margin*, which is positive
//! for as long as the present equations hold. A step is searched for the first time at which a margin
//! runs out, and is cut there. At that *instant* modes flip, events happen, impacts are solved, and
//! it is chosen anew what rests, sticks and slides. The jumps of inputs are instants too.
//!
//! ```text
//! run        the start, each instant in turn, and the steps between
//! jumps      an instant's first part: branches and inputs
//! events     its second: events and impacts
//! instant    its state, and its last part: rest
//! chatter    notices instants that come ever faster
//! modes      flips branches, and lets them slide
//! scan       finds the time
//! watch      the margins, and what is known of each
//! ```

mod chatter;
mod events;
mod instant;
mod jumps;
mod modes;
mod run;
mod scan;
mod watch;

pub use events::Observer;
pub use run::Switching;
pub use scan::first_crossing;
