//! The tables of what switches in a model, and the methods that choose a kernel by number.

use proc_macro2::TokenStream;
use quote::quote;

use super::module::Module;
use super::spelling::{ident, index};
use crate::program::Role;
use crate::program::interface::{Event, Law};

impl Module<'_> {
    pub(super) fn switches(&self) -> impl Iterator<Item = TokenStream> {
        let methods =
            [self.events(), self.branches(), self.rows(), self.row_order(), self.after_event(), self.locked_control()];
        methods.into_iter().flatten()
    }

    fn events(&self) -> Option<TokenStream> {
        let events = &self.model.events;
        let entries = events.iter().map(|Event { both_ways, is_guarded, is_contact, stops, .. }| {
            quote!(Event { both_ways: #both_ways, is_guarded: #is_guarded, is_contact: #is_contact, stops: #stops })
        });
        (!events.is_empty()).then(|| {
            quote! {
                fn events(&self) -> &[::lagrange::internal::Event] {
                    use ::lagrange::internal::Event;
                    &[#(#entries),*]
                }
            }
        })
    }

    fn branches(&self) -> Option<TokenStream> {
        let entries = self.model.branches.iter().map(|branch| {
            let is_floor = branch.is_floor;
            let kink = ident(&format!("{:?}", branch.kink));
            let scenario = branch.scenario.map(index).map_or(quote!(None), |at| quote!(Some(#at)));
            quote!(Branch { is_floor: #is_floor, kink: Kink::#kink, scenario: ::core::option::Option::#scenario })
        });
        (!self.model.branches.is_empty()).then(|| {
            quote! {
                fn branches(&self) -> &[::lagrange::internal::Branch] {
                    use ::lagrange::internal::{Branch, Kink};
                    &[#(#entries),*]
                }
            }
        })
    }

    fn rows(&self) -> Option<TokenStream> {
        let entries = self.model.rows.iter().map(|row| {
            let law = match row.law {
                Law::Contact => quote!(Contact),
                Law::Dry => quote!(Dry),
                Law::Slip(slot) | Law::Strike(slot) => {
                    let variant = if matches!(row.law, Law::Slip(_)) { quote!(Slip) } else { quote!(Strike) };
                    let slot = index(slot);
                    quote!(#variant(#slot))
                }
            };
            let [slot, first, width, offset] =
                [row.slot, row.freedoms.start, row.freedoms.len(), row.offset].map(index);
            quote!(Row { law: Law::#law, slot: #slot, first: #first, width: #width, offset: #offset })
        });
        (!self.model.rows.is_empty()).then(|| {
            quote! {
                fn rows(&self) -> impl ::core::iter::Iterator<Item = ::lagrange::internal::Row> {
                    use ::lagrange::internal::{Law, Row};
                    [#(#entries),*].iter().copied()
                }
            }
        })
    }

    fn row_order(&self) -> Option<TokenStream> {
        let places = self.model.row_order.as_ref()?.iter().copied().map(index);
        Some(quote! {
            fn row_order(&self) -> ::core::option::Option<&[usize]> {
                ::core::option::Option::Some(&[#(#places),*])
            }
        })
    }

    /// The arms of a match on a number, for those of `count` roles that have a kernel.
    fn arms(&self, count: usize, role: fn(usize) -> Role, value: &TokenStream) -> Option<Vec<TokenStream>> {
        let arm = |at| {
            let run = self.kernel(role(at))?.run(&quote!(self));
            let at = index(at);
            Some(quote!(#at => { #run #value }))
        };
        Some((0..count).filter_map(arm).collect::<Vec<_>>()).filter(|arms| !arms.is_empty())
    }

    fn after_event(&self) -> Option<TokenStream> {
        let arms = self.arms(self.model.events.len(), Role::OwnJumps, &quote!(after))?;
        Some(quote! {
            fn after_event(&self, event: usize, state: &::lagrange::StateOf<Self>, u: &Self::U) -> Self::X {
                let _ = u;
                match event { #(#arms)* _ => ::lagrange::Model::state_to_vector(self, state) }
            }
        })
    }

    fn locked_control(&self) -> Option<TokenStream> {
        let found = quote!(::core::option::Option::Some(inputs));
        let arms = self.arms(self.model.scenarios.len(), Role::LockedControl, &found)?;
        Some(quote! {
            fn locked_control(
                &self,
                scenario: usize,
                state: &::lagrange::StateOf<Self>,
                modes: &Self::E,
            ) -> ::core::option::Option<Self::U> {
                let _ = (state, modes);
                match scenario { #(#arms)* _ => ::core::option::Option::None }
            }
        })
    }
}
