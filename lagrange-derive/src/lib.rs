//! The macros of [lagrange](https://docs.rs/lagrange-rs), which wraps and documents them.
//! A thin shell: all logic belongs in `lagrange-core`.

#![forbid(unsafe_code)]

use lagrange_core::internal::macros;
use proc_macro::TokenStream;

#[proc_macro]
pub fn lagrangian(input: TokenStream) -> TokenStream {
    macros::lagrangian(input.into()).into()
}

#[proc_macro]
pub fn include_model(input: TokenStream) -> TokenStream {
    macros::include_model(input.into()).into()
}
