//! The path by which generated code reaches the library. The printers write `::lagrange`, but a crate may rename it.

use proc_macro2::{Group, Spacing, TokenStream, TokenTree};
use quote::quote;

pub const LIBRARY: &str = "lagrange";

pub fn library_path(name: &str) -> TokenStream {
    let name = super::spelling::public_ident(name);
    quote!(::#name)
}

/// `tokens` with `path` for each `::lagrange`.
pub fn with_library(tokens: TokenStream, path: &TokenStream) -> TokenStream {
    let mut result = Vec::new();
    for token in tokens {
        match token {
            TokenTree::Group(group) => {
                result.push(Group::new(group.delimiter(), with_library(group.stream(), path)).into());
            }
            TokenTree::Ident(word) if ends_with_separator(&result) && word == LIBRARY => {
                result.truncate(result.len() - "::".len());
                result.extend(path.clone());
            }
            other => result.push(other),
        }
    }
    result.into_iter().collect()
}

fn ends_with_separator(tokens: &[TokenTree]) -> bool {
    let [.., TokenTree::Punct(first), TokenTree::Punct(second)] = tokens else { return false };
    first.as_char() == ':' && first.spacing() == Spacing::Joint && second.as_char() == ':'
}
