//! One module for each reference case, with its generated code. Being `no_std` and linted, this crate
//! also shows that generated code needs no `std` and raises no warning.

#![no_std]

include!(concat!(env!("OUT_DIR"), "/models.rs"));
