//! Names, numbers and comments as Rust's tokens.

use std::fmt;

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{format_ident, quote};

use super::markdown;
use crate::emit::names::{identifier, is_rust_keyword};

pub fn ident(name: &str) -> Ident {
    Ident::new(name, Span::call_site())
}

/// A name that users see. A keyword is raw where Rust allows that, and else gains an underscore.
pub fn public_ident(name: &str) -> Ident {
    match identifier(name).as_str() {
        name @ ("self" | "Self" | "super" | "crate" | "_") => format_ident!("{name}_"),
        name if is_rust_keyword(name) => Ident::new_raw(name, Span::call_site()),
        name => ident(name),
    }
}

pub fn params_ident(model: &str) -> Ident {
    format_ident!("{}Params", identifier(model))
}

pub fn index(at: usize) -> Literal {
    Literal::usize_unsuffixed(at)
}

/// A constant of the type `T`.
pub struct Number(pub f64);

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            number if number.is_nan() => f.write_str("T::lit(::core::primitive::f64::NAN)"),
            f64::INFINITY => f.write_str("T::lit(::core::primitive::f64::INFINITY)"),
            f64::NEG_INFINITY => f.write_str("T::lit(-::core::primitive::f64::INFINITY)"),
            // The sum makes −0 plain.
            number => write!(f, "T::lit({:?})", number + 0.0),
        }
    }
}

pub fn parsed(text: &str) -> TokenStream {
    text.parse().expect("generated text is made of Rust's tokens")
}

pub fn literal(number: f64) -> TokenStream {
    parsed(&Number(number).to_string())
}

pub fn docs(text: &str) -> TokenStream {
    let lines = markdown::without_code(text).into_iter().map(|line| format!(" {line}").trim_end().to_owned());
    quote!(#(#[doc = #lines])*)
}
