//! A function's listing as Rust on plain arrays.

use std::collections::BTreeSet;

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{TokenStreamExt, format_ident, quote};

use super::spelling::{docs, ident, index, literal};
use super::tables;
use crate::emit::listing::{Listing, Part, Statement, array_name, explanation};
use crate::emit::tree::{Binding, Tree};
use crate::operations::{Kind, Routine};
use crate::program::Shape;
use crate::program::{Array, Code, Function, Place, Program};

/// Statements of a part after which the compiler must forget what it has read of the carry.
const BETWEEN_RELOADS: usize = 80;
/// The instructions from which a function of bodies is a long recursion.
const SHORTEST_IRREGULAR: usize = 200;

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

    /// The function, and its parts if it is split. Nothing, if all its results are zero.
    pub fn items(&self) -> TokenStream {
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
                let (calls, parts): (TokenStream, TokenStream) =
                    parts.iter().enumerate().map(|(number, part)| self.part(number, part)).unzip();
                let last = self.statements(last);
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

    /// The call of a part, and its definition.
    fn part(&self, number: usize, part: &Part) -> (TokenStream, TokenStream) {
        let name = format_ident!("part{number}");
        let arrays = part.arrays();
        let body = self.statements(part);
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

    /// A compiler packs the arithmetic behind neighbouring stores into vectors. That pays for the like
    /// terms of a sum of energies, but in a long recursion over bodies the shuffles cost more than it saves.
    fn is_irregular(&self) -> bool {
        self.program.interface.has_bodies && self.function.instructions.len() > SHORTEST_IRREGULAR
    }

    /// A compiler would load an entry of the carry once and spill it, where reading it again costs nothing.
    fn statements(&self, part: &Part) -> TokenStream {
        let reload = part.read.contains(&Array::Carry).then(|| quote!(::core::hint::black_box(&mut *carry);));
        let runs = part.statements.chunks(BETWEEN_RELOADS);
        runs.flat_map(|run| run.iter().map(|statement| self.statement(statement)).chain(reload.clone())).collect()
    }

    fn statement(&self, statement: &Statement) -> TokenStream {
        match statement {
            Statement::Let(name, tree) => {
                let name = ident(name);
                let value = self.expression(tree, Binding::Sum);
                quote!(let #name = #value;)
            }
            Statement::Set(place, tree) => {
                let is_apart = self.is_irregular() && !matches!(tree, Tree::Literal(_) | Tree::Entry(_));
                let place = self.place(*place);
                let value = self.expression(tree, Binding::Sum);
                if is_apart { quote!(#place = T::apart(#value);) } else { quote!(#place = #value;) }
            }
            Statement::Copy { to, from, count } => {
                let [to, from] = [to, from].map(|place| {
                    let (column, start) = self.column(*place);
                    let (start, end) = (index(start), index(start + count));
                    quote!(#column[#start..#end])
                });
                quote!(#to.copy_from_slice(&#from);)
            }
            Statement::SinCos { angles, sines, cosines } => {
                let [sines, cosines] =
                    [sines, cosines].map(|names| names.iter().map(|name| ident(name.as_deref().unwrap_or("_"))));
                let angles = angles.iter().map(|angle| self.expression(angle, Binding::Sum));
                quote!(let ([#(#sines),*], [#(#cosines),*]) = T::sin_cos_all([#(#angles),*]);)
            }
            Statement::Call(number) => {
                let routine = self.function.calls[*number];
                let buffer = self.array(Array::Buffer(*number));
                let name = ident(routine.name());
                let sizes = routine.sizes().into_iter().map(index);
                match routine {
                    Routine::Matmul { .. } => quote!(::lagrange::internal::#name(#(#sizes,)* #buffer);),
                    _ => quote!(T::each_lane(#buffer, |buffer| ::lagrange::internal::#name(#(#sizes,)* buffer));),
                }
            }
        }
    }

    /// The column that a place is in, and its row.
    fn column(&self, Place { array, index: at }: Place) -> (TokenStream, usize) {
        let name = self.array(array);
        match self.shape(array) {
            Some(Shape::Matrix(rows, _)) => {
                let column = index(at / rows);
                (quote!(#name[#column]), at % rows)
            }
            _ => (quote!(#name), at),
        }
    }

    fn place(&self, place: Place) -> TokenStream {
        let (column, row) = self.column(place);
        let row = index(row);
        match (place.array, self.shape(place.array)) {
            (Array::Variables(Kind::Time), _) => column,
            (_, Some(Shape::Scalar)) => quote!(*#column),
            _ => quote!(#column[#row]),
        }
    }

    /// `tree`, in brackets if it binds less tightly than `least`.
    fn expression(&self, tree: &Tree, least: Binding) -> TokenStream {
        let (binding, tokens) = match tree {
            Tree::Name(name) => {
                let mut tokens = TokenStream::new();
                tokens.append(ident(name));
                return tokens;
            }
            Tree::Literal(number) => return literal(*number),
            Tree::Entry(place) => return self.place(*place),
            Tree::Negated(inner) => {
                let inner = self.expression(inner, Binding::Atom);
                (Binding::Sign, quote!(-#inner))
            }
            Tree::Apply(code, operands) => self.operation(*code, operands),
        };
        if binding < least { quote!((#tokens)) } else { tokens }
    }

    fn operation(&self, code: Code, operands: &[Tree]) -> (Binding, TokenStream) {
        let infix = |binding, a, mark: TokenStream, b, right| {
            let a = self.expression(a, binding);
            let b = self.expression(b, right);
            (binding, quote!(#a #mark #b))
        };
        let callee = match (code, operands) {
            (Code::Add, [a, Tree::Negated(b)]) => return infix(Binding::Sum, a, quote!(-), b, Binding::Product),
            (Code::Add, [a, b]) => return infix(Binding::Sum, a, quote!(+), b, Binding::Product),
            (Code::Mul, [a, b]) => return infix(Binding::Product, a, quote!(*), b, Binding::Sign),
            (Code::Div, [a, b]) => return infix(Binding::Product, a, quote!(/), b, Binding::Sign),
            (Code::MulAdd, _) => quote!(fma),
            (Code::Place(_) | Code::Curve(_), _) => {
                let operands = operands.iter().map(|operand| self.expression(operand, Binding::Sum));
                return (Binding::Atom, tables::look_up(code, self.function, quote!(#(#operands),*)));
            }
            _ => {
                let method = ident(match code {
                    Code::Unary(function) => function.name(),
                    Code::Binary(function) => function.name(),
                    _ => "select",
                });
                quote!(T::#method)
            }
        };
        let operands = operands.iter().map(|operand| self.expression(operand, Binding::Sum));
        (Binding::Atom, quote!(#callee(#(#operands),*)))
    }
}
