//! Contacts and friction, solved exactly. All three questions have one form: which forces along the
//! rows give a motion that obeys the rows' laws?
//!
//! ```text
//! impact       the impulses of an instant
//! rest         which rows hold from an instant on, and their forces until the next
//! pivoting     chooses the rows that hold
//! problem      the forces for a given choice
//! basis        the factorisation behind that
//! geometry     the rows at one state
//! ```

mod basis;
mod geometry;
mod impact;
mod pivoting;
mod problem;
mod rest;

pub use geometry::Moment;
pub use impact::strike;
pub use rest::{Contacts, Gap, Scales};
