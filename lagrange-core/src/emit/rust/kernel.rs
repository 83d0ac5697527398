//! A function as Rust on plain arrays.

use std::collections::BTreeSet;

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use super::spelling::{docs, ident, index};
use super::statements::Statements;
use crate::emit::listing::{Listing, Part, array_name, explanation};
use crate::operations::Kind;
use crate::program::{Array, Function, Program, Shape};

pub struct Kernel<'a> {
    pub program: &'a Program,
    pub function: &'a Function,
    pub name: Ident,
    pub listing: Listing,
}

impl Kernel<'_> {
    /// The arrays that the caller passes, in order.
    pub fn parameters(&self) -> BTreeSet<Array> {
        let mut arrays: BTreeSet<Array> = self.listing.parts.iter().flat_map(Part::arrays).collect();
        arrays.retain(|array| !matches!(array, Array::Buffer(_) | Array::Carry));
        arrays
    }

    pub fn array(&self, array: Array) -> Ident {
        ident(&array_name(array, self.function))
    }

    fn length(&self, array: Array) -> Literal {
        index(match array {
            Array::Constants => self.program.constants(),
            Array::Variables(kind) => self.function.signature.count(&self.program.interface, kind),
            Array::Buffer(number) => self.function.calls[number].buffer_len(),
            Array::Carry => self.listing.carry,
            Array::Result(at) => self.function.signature.results[at].shape.dimensions().0,
        })
    }

    fn parameter(&self, array: Array, is_written: bool) -> TokenStream {
        let name = self.array(array);
        let length = self.length(array);
        let mutable = is_written.then(|| quote!(mut));
        match (array, self.shape(array)) {
            (Array::Variables(Kind::Time), _) => quote!(#name: T),
            (_, Some(Shape::Scalar)) => quote!(#name: &mut T),
            (_, Some(Shape::Matrix(_, columns))) => {
                let columns = index(columns);
                quote!(#name: &mut [[T; #length]; #columns])
            }
            _ => quote!(#name: &#mutable [T; #length]),
        }
    }

    fn shape(&self, array: Array) -> Option<Shape> {
        if let Array::Result(at) = array { Some(self.function.signature.results[at].shape) } else { None }
    }

    /// The function, and its parts if it is split. Nothing, if all its results are zero. `embed` makes tokens of statements.
    pub fn items(&self, embed: &mut impl FnMut(String) -> TokenStream) -> TokenStream {
        if self.parameters().is_empty() {
            return TokenStream::new();
        }
        let name = &self.name;
        let explanation = explanation(self.function);
        let block = (!explanation.is_empty()).then(|| format!("```\n{}\n```", explanation.join("\n")));
        let paragraphs = [Some(self.function.signature.doc.clone()), block, Some(self.function.counts().to_string())];
        let docs = docs(&paragraphs.into_iter().flatten().collect::<Vec<_>>().join("\n\n"));
        let parameters =
            self.parameters().into_iter().map(|array| self.parameter(array, matches!(array, Array::Result(_))));
        let locals =
            (0..self.function.calls.len()).map(Array::Buffer).chain((self.listing.carry > 0).then_some(Array::Carry));
        let locals = locals.map(|array| {
            let name = self.array(array);
            let length = self.length(array);
            quote!(let #name = &mut [T::lit(0.0); #length];)
        });
        let (body, parts) = match &self.listing.parts[..] {
            // The last part stays in the caller, where its stores can go straight to their destination.
            [parts @ .., last] => {
                let (calls, parts): (TokenStream, TokenStream) = parts
                    .iter()
                    .enumerate()
                    .map(|(number, part)| self.part(number, part, embed(self.statements(part))))
                    .unzip();
                let last = embed(self.statements(last));
                (quote!(#calls #last), parts)
            }
            [] => unreachable!("a listing has a part"),
        };
        quote! {
            #docs
            #[cfg_attr(not(debug_assertions), inline(always))]
            pub fn #name<T: Real>(#(#parameters),*) {
                #(#locals)*
                #body
                #parts
            }
        }
    }

    fn statements(&self, part: &Part) -> String {
        Statements::of(self.program, self.function, part)
    }

    /// The call of a part, and its definition.
    fn part(&self, number: usize, part: &Part, body: TokenStream) -> (TokenStream, TokenStream) {
        let name = format_ident!("part{number}");
        let arrays = part.arrays();
        let arguments = arrays.iter().map(|&array| self.array(array));
        let parameters =
            arrays.iter().map(|&array| self.parameter(array, array == Array::Carry || part.written.contains(&array)));
        let definition = quote! {
            #[cfg_attr(not(debug_assertions), inline(never))]
            fn #name<T: Real>(#(#parameters),*) {
                T::part(#[inline(always)] || { #body });
            }
        };
        (quote!(#name(#(#arguments),*);), definition)
    }
}
