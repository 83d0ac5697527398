//! The table of an imported robot's tree, and its limits.

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::module::Module;
use super::spelling::index;
use crate::operations::Kind;
use crate::program::robot::{Drive, Motion, Node, Skeleton};

fn number(value: f64) -> TokenStream {
    let sign = (value < 0.0).then(|| quote!(-));
    if value.is_infinite() {
        return quote!(#sign NONE);
    }
    let digits: Literal = format!("{:?}", value.abs()).parse().expect("a finite number is a literal");
    quote!(#sign #digits)
}

fn numbers(values: &[f64]) -> TokenStream {
    let values = values.iter().copied().map(number);
    quote!([#(#values),*])
}

fn motion(motion: Motion) -> TokenStream {
    let places = |[position, velocity]: [usize; 2]| {
        let places = [index(position), index(velocity)];
        quote!([#(#places),*])
    };
    let drive = |drive: Drive| {
        let arguments = [places(drive.places), numbers(&drive.axis), number(drive.ratio)];
        quote!(::lagrange::internal::Drive::new(#(#arguments),*))
    };
    let (variant, argument) = match motion {
        Motion::Fixed => return quote!(Motion::Fixed),
        Motion::Turn(own) => (quote!(Turn), drive(own)),
        Motion::Slide(own) => (quote!(Slide), drive(own)),
        Motion::Free(own) => (quote!(Free), places(own)),
        Motion::Ball(own) => (quote!(Ball), places(own)),
    };
    quote!(Motion::#variant(#argument))
}

impl Module<'_> {
    pub(super) fn kinematics_trait(&self) -> Option<TokenStream> {
        let Skeleton { nodes, links, lower, upper, speed, effort } = self.model.skeleton.as_ref()?;
        let name = &self.name;
        let velocities = index(self.model.count(Kind::Velocity));
        let arms = nodes.iter().zip(1..).map(|(node, at): (&Node, usize)| {
            let at = index(at);
            let parent = index(node.parent);
            let arguments = [numbers(&node.origin), numbers(&node.quaternion), motion(node.motion)];
            quote!(#at => Node::new(#parent, #(#arguments),*),)
        });
        let links = links.iter().map(|(name, node)| {
            let node = index(*node);
            quote!((#name, #node))
        });
        let none = [lower, upper, speed, effort].into_iter().flatten().any(|limit| limit.is_infinite());
        let none = none.then(|| {
            quote!(
                const NONE: ::core::primitive::f64 = ::core::primitive::f64::INFINITY;
            )
        });
        let limits = [lower, upper, speed, effort].map(|limits| numbers(limits));
        Some(quote! {
            impl<T: ::lagrange::Real> ::lagrange::Kinematics for #name<T> {
                type J = ::lagrange::SMatrix<T, 6, #velocities>;

                /// Each has its parent, its origin and its quaternion in that, and its motion from there.
                fn tree_node(&self, at: usize) -> ::lagrange::internal::Node<T> {
                    use ::lagrange::internal::{Motion, Node};
                    match at { #(#arms)* _ => Node::unknown() }
                }

                fn tree_links(&self) -> impl ::core::iter::Iterator<Item = (&::core::primitive::str, usize)> {
                    [#(#links),*].iter().copied()
                }

                /// The lowest and the highest positions, then speeds and efforts.
                fn limits(&self) -> ::lagrange::Limits<Self> {
                    #none
                    ::lagrange::Limits::new(#(&#limits),*)
                }
            }
        })
    }

    pub(super) fn most_efforts(&self) -> Option<TokenStream> {
        self.model.skeleton.as_ref().is_some_and(Skeleton::limits_efforts).then(|| {
            quote! {
                fn most_efforts(&self) -> ::core::option::Option<Self::U> {
                    ::core::option::Option::Some(::lagrange::Kinematics::limits(self).effort)
                }
            }
        })
    }
}
