//! The tables of the stepped way of contact, and the method that hands over their values.

use proc_macro2::TokenStream;
use quote::quote;

use super::module::Module;
use super::spelling::{ident, index};
use crate::program::Role;
use crate::program::scene::{Jacobian, Line, Pair, Part, Rule, Scene, Solid};

fn optional(place: Option<usize>) -> TokenStream {
    place.map(index).map_or(quote!(None), |place| quote!(Some(#place)))
}

fn part(part: &Part) -> TokenStream {
    let [first, count, values] = [part.first, part.count, part.values].map(index);
    quote!(Part { first: #first, count: #count, values: #values })
}

fn jacobian(jacobian: &Jacobian) -> TokenStream {
    let part = optional(jacobian.part);
    let [first, count, values] = [jacobian.first, jacobian.count, jacobian.values].map(index);
    quote!(Jacobian { part: #part, first: #first, count: #count, values: #values })
}

fn line(line: &Line) -> TokenStream {
    let rule = match line.rule {
        Rule::Contact(event) => {
            let event = index(event);
            quote!(Contact(#event))
        }
        Rule::Dry => quote!(Dry),
        Rule::Joint => quote!(Joint),
    };
    let rates = jacobian(&line.rates);
    let slips = index(line.slips);
    let reaction = optional(line.reaction);
    quote!(Line { rule: Rule::#rule, rates: #rates, slips: #slips, reaction: #reaction })
}

fn solid(solid: &Solid) -> TokenStream {
    let form = ident(&format!("{:?}", solid.form));
    let [carrier, values, reaction] = [solid.carrier, solid.values, solid.reaction].map(index);
    quote!(Solid { form: Form::#form, carrier: #carrier, values: #values, reaction: #reaction })
}

fn pair(pair: &Pair) -> TokenStream {
    let [first, second, values] = [pair.solids[0], pair.solids[1], pair.values].map(index);
    quote!(Pair { solids: [#first, #second], values: #values })
}

impl Module<'_> {
    pub(super) fn scene(&self) -> Option<TokenStream> {
        let Scene { parts, velocities, places, lines, carriers, solids, pairs, .. } = self.model.scene.as_ref()?;
        let parts = parts.iter().map(part);
        let [velocities, places] = [velocities, places].map(|list| list.iter().copied().map(index));
        let lines = lines.iter().map(line);
        let carriers = carriers.iter().map(jacobian);
        let solids = solids.iter().map(solid);
        let pairs = pairs.iter().map(pair);
        let reactions = index(self.model.reactions.len());
        let reads_reactions = self.model.reads_reactions();
        let eases = self.model.step.is_some();
        let run = self.kernel(Role::Stage)?.run_on_lanes();
        Some(quote! {
            const MAY_TOUCH: bool = true;

            #[inline]
            fn scene(&self) -> ::core::option::Option<::lagrange::internal::scene::Scene<'_>> {
                use ::core::option::Option::*;
                use ::lagrange::internal::scene::{Scene, *};
                Some(Scene {
                    parts: &[#(#parts),*],
                    velocities: &[#(#velocities),*],
                    places: &[#(#places),*],
                    lines: &[#(#lines),*],
                    carriers: &[#(#carriers),*],
                    solids: &[#(#solids),*],
                    pairs: &[#(#pairs),*],
                    reactions: #reactions,
                    reads_reactions: #reads_reactions,
                    eases: #eases,
                })
            }

            #[inline]
            fn stage(&self, state: &::lagrange::StateOf<Self>, qdd: &Self::V, u: &Self::U, h: T, read: impl ::core::ops::FnOnce(&[T])) {
                let _ = (state, qdd, u);
                let probe = &::lagrange::internal::vector([h]);
                let _ = probe;
                #run
                read(entries(&values));
            }
        })
    }
}
