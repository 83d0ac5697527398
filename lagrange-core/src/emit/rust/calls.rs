//! The call of a kernel, and the method around it.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::kernel::Kernel;
use super::spelling::{ident, index, public_ident};
use crate::operations::Kind;
use crate::program::{Argument, Array, Block, Shape, Wrapper};

/// The operations from which faster instructions are worth a call of their own, and what a sine counts as.
const SHORTEST_FUSED: usize = 45;
const ANGLE_COST: usize = 15;
/// Those from which 16 registers are too few.
const SHORTEST_CROWDED: usize = 100;

pub(super) fn type_of(shape: Shape) -> TokenStream {
    let rows = index(shape.dimensions().0);
    let columns = index(shape.dimensions().1);
    match shape {
        Shape::Scalar => quote!(T),
        Shape::Vector(_) => quote!(::lagrange::SVector<T, #rows>),
        Shape::Matrix(..) => quote!(::lagrange::SMatrix<T, #rows, #columns>),
    }
}

impl Kernel<'_> {
    /// Statements that leave each result in a variable of its name.
    pub(super) fn run(&self, model: &TokenStream) -> TokenStream {
        self.run_with(model, |argument| argument, |call| quote!(#call;))
    }

    /// The same if a batch calls it on lanes, whose instructions the rest of the program may not assume.
    pub(super) fn run_on_lanes(&self) -> TokenStream {
        self.run_with(&quote!(self), |argument| argument, |call| quote!(T::part(#[inline(always)] || #call);))
    }

    /// `plain` as an expression that takes faster instructions than the build knows of, where that pays.
    fn at_its_fastest(&self, plain: &TokenStream, value: &TokenStream) -> TokenStream {
        let counts = self.function.counts();
        let signature = &self.function.signature;
        let pays = counts.arithmetic() + ANGLE_COST * counts.trig >= SHORTEST_FUSED;
        if !pays || signature.runs_once || signature.is_verbatim {
            return quote!(#plain #value);
        }
        let is_long = counts.arithmetic() >= SHORTEST_CROWDED;
        let fused = self.run_with(&quote!(self), |argument| quote!(fusing.of(#argument)), |call| quote!(#call;));
        quote! {
            ::lagrange::internal::fastest::<T, #is_long, _>(
                #[inline(always)] |fusing| { #fused #value },
                #[inline(always)] || { #plain #value },
            )
        }
    }

    fn run_with(
        &self,
        model: &TokenStream,
        pass: impl Fn(TokenStream) -> TokenStream,
        statement: impl Fn(TokenStream) -> TokenStream,
    ) -> TokenStream {
        let parameters = self.parameters();
        let declarations =
            self.function.signature.results.iter().enumerate().map(|(at, &Block { name, shape, .. })| {
                let name = ident(name);
                let mutable = parameters.contains(&Array::Result(at)).then(|| quote!(mut));
                let rows = index(shape.dimensions().0);
                let columns = index(shape.dimensions().1);
                if shape == Shape::Scalar {
                    quote!(let #mutable #name = T::lit(0.0);)
                } else {
                    quote!(let #mutable #name = zeros::<T, #rows, #columns>();)
                }
            });
        let arguments = parameters.iter().map(|&array| {
            let name = self.array(array);
            match array {
                Array::Constants | Array::Variables(Kind::Param) => quote!(&#model.#name),
                Array::Variables(Kind::Time) => quote!(state.t),
                Array::Variables(Kind::Position | Kind::Velocity | Kind::State) => quote!(entries(&state.#name)),
                Array::Variables(Kind::Reaction) => quote!(entries(&::lagrange::internal::reaction_entries(#name))),
                Array::Result(at) => match self.function.signature.results[at].shape {
                    Shape::Scalar => quote!(&mut #name),
                    Shape::Vector(_) => quote!(entries_mut(&mut #name)),
                    Shape::Matrix(..) => quote!(&mut #name.data.0),
                },
                _ => quote!(entries(#name)),
            }
        });
        let arguments = arguments.map(pass);
        let name = &self.name;
        let call = (!parameters.is_empty()).then(|| statement(quote!(kernels::#name(#(#arguments),*))));
        quote!(#(#declarations)* #call)
    }

    pub(super) fn argument(&self, argument: Argument, is_needed: bool) -> TokenStream {
        let vector = |kind| type_of(Shape::Vector(self.function.signature.count(&self.program.interface, kind)));
        let declared = match argument.kinds() {
            [Kind::Reaction] => quote!([::lagrange::Reaction<T>]),
            &[kind] => vector(kind),
            _ => quote!(::lagrange::StateOf<Self>),
        };
        let name = match argument.kinds() {
            &[kind] => self.array(Array::Variables(kind)),
            _ => ident("state"),
        };
        let parameters = self.parameters();
        let is_used = is_needed || argument.kinds().iter().any(|&kind| parameters.contains(&Array::Variables(kind)));
        let name = format_ident!("{}{name}", if is_used { "" } else { "_" });
        quote!(#name: &#declared)
    }

    pub(super) fn method(&self) -> TokenStream {
        let signature = &self.function.signature;
        let needs_state = signature.wrapper == Some(Wrapper::Linearization);
        let arguments = signature.arguments.iter();
        let arguments = arguments.map(|&argument| self.argument(argument, needs_state && argument == Argument::State));
        let names: Vec<_> = signature.results.iter().map(|result| ident(result.name)).collect();
        let types = signature.results.iter().map(|result| type_of(result.shape));
        let (returned, value) = match signature.wrapper {
            Some(Wrapper::Linearization) => (
                quote!(::lagrange::Linearization<Self>),
                quote!(::lagrange::internal::linearization(self, state, (#(#names),*))),
            ),
            Some(Wrapper::Constraints) => {
                (quote!(::lagrange::Constraints<Self>), quote!(::lagrange::Constraints::new(#(#names),*)))
            }
            Some(Wrapper::RowValues) => {
                (quote!(::lagrange::internal::RowValues<Self>), quote!(::lagrange::internal::RowValues { #(#names),* }))
            }
            None if names.len() == 1 => (quote!(#(#types)*), quote!(#(#names)*)),
            None => (quote!((#(#types),*)), quote!((#(#names),*))),
        };
        let name = public_ident(&signature.name);
        let run = if signature.is_batched { self.run_on_lanes() } else { self.run(&quote!(self)) };
        let body = self.at_its_fastest(&run, &value);
        quote!(fn #name(&self, #(#arguments),*) -> #returned { #body })
    }
}
