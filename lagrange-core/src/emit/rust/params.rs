//! The generated types: the params, and the model that holds what follows from them.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::module::Module;
use super::spelling::{docs, index, literal, params_ident, public_ident};
use crate::emit::names::identifier;
use crate::operations::Kind;
use crate::program::Array;
use crate::program::Group;

/// A field of the params struct, and where its values start in the flat array.
struct Field<'a> {
    name: Ident,
    group: &'a Group,
    first: usize,
}

impl Field<'_> {
    /// The field's value, from one expression for each entry of the flat array.
    fn value(&self, entry: impl Fn(usize) -> TokenStream) -> TokenStream {
        let name = &self.name;
        let entries = (self.first..self.first + self.group.size()).map(entry);
        if self.group.length.is_some() { quote!(#name: [#(#entries),*]) } else { quote!(#name: #(#entries)*) }
    }

    fn entries(&self) -> Vec<TokenStream> {
        let name = &self.name;
        let entry = |at| quote!(params.#name[#at]);
        self.group.length.map_or(vec![quote!(params.#name)], |length| (0..length).map(index).map(entry).collect())
    }
}

impl Module<'_> {
    fn fields(&self) -> Vec<Field<'_>> {
        let groups = &self.model.params;
        let mut fields = Vec::<Field>::new();
        for group in groups {
            let mut name = public_ident(&group.name);
            // A name that had to change gives way to one that the user wrote.
            let is_changed =
                identifier(&group.name) != group.name || name.to_string().ends_with('_') != group.name.ends_with('_');
            while fields.iter().any(|field| field.name == name)
                || (is_changed && groups.iter().any(|other| name == other.name))
            {
                name = format_ident!("{name}_");
            }
            fields.push(Field { name, group, first: fields.last().map_or(0, |last| last.first + last.group.size()) });
        }
        fields
    }

    pub(super) fn types(&self) -> TokenStream {
        let model = &self.model;
        let name = &self.name;
        let fields = self.fields();
        let params = params_ident(&model.name);
        let declarations = fields.iter().map(|Field { name, group, .. }| {
            let docs = docs(&group.described(&format!("The param `{}`.", group.name)));
            group.length.map(index).map_or(quote!(#docs pub #name: T), |length| quote!(#docs pub #name: [T; #length]))
        });
        let is_empty = fields.is_empty();
        let marker = is_empty.then(|| quote!(#[doc(hidden)] pub scalar: ::core::marker::PhantomData<T>));
        let marker_value = is_empty.then(|| quote!(scalar: ::core::marker::PhantomData));
        let argument = if self.model.count(Kind::Param) == 0 { quote!(_params) } else { quote!(params) };

        let params_docs = docs(&format!("The params of `{}`.", model.name));
        let model_docs = docs(&self.model_doc());
        let count = index(model.defaults.len());
        let constants = index(self.program.constants());
        let flat = fields.iter().flat_map(Field::entries);
        let read_back = fields.iter().map(|field| {
            field.value(|at| {
                let at = index(at);
                quote!(self.p[#at])
            })
        });
        let setup =
            self.setup.parameters().contains(&Array::Result(0)).then(|| quote!(kernels::constants(&p, &mut k);));
        let mutable = setup.as_ref().map(|_| quote!(mut));
        let names = [
            ("COORDS", model.names(Kind::Position), "the positions"),
            ("STATES", model.names(Kind::State), "the first-order states"),
            ("INPUTS", model.names(Kind::Input), "the inputs"),
            ("PARAMS", model.names(Kind::Param), "the entries of `param_vector`"),
            (
                "EVENTS",
                model.events.iter().map(|event| event.name.clone()).collect(),
                "the events, as a sample counts them",
            ),
        ];
        let reactions = Vec::from_iter(model.reactions.iter().map(|reaction| reaction.name.clone()));
        let reactions = (!reactions.is_empty()).then_some(("REACTIONS", reactions, "the contacts and the solids"));
        let base = self.program.base_names.clone();
        let base = (!base.is_empty()).then_some(("BASE_PARAMS", base, "the entries of `base_params`, as formulas"));
        let names = names.into_iter().chain(reactions).chain(base).map(|(constant, names, of)| {
            let constant = super::ident(constant);
            let docs = docs(&format!("The names of {of}."));
            quote!(#docs pub const #constant: &'static [&'static ::core::primitive::str] = &[#(#names),*];)
        });
        let defaults = self.defaults(&fields, marker_value.as_ref());
        let stored = fields.iter().map(|Field { name, group, .. }| {
            group.length.map(index).map_or(quote!(#name: T), |length| quote!(#name: ::lagrange::SVector<T, #length>))
        });
        let serde = (!is_empty).then(|| quote!(::lagrange::internal::params_with_serde!(#params { #(#stored),* });));
        quote! {
            #params_docs
            #[derive(Clone, Copy, Debug, PartialEq)]
            pub struct #params<T = f64> { #(#declarations,)* #marker }

            #serde

            #model_docs
            #[derive(Clone, Copy, Debug, PartialEq)]
            pub struct #name<T = f64> { p: [T; #count], k: [T; #constants] }

            #defaults

            impl<T: ::lagrange::Real> #name<T> {
                #(#names)*

                /// The model with these params. All that depends on them alone is computed here.
                pub fn new(#argument: #params<T>) -> Self {
                    Self::from_array([#(#flat),*])
                }

                /// The params that the model was made with.
                pub fn params(&self) -> #params<T> {
                    #params { #(#read_back,)* #marker_value }
                }

                fn from_array(p: [T; #count]) -> Self {
                    let #mutable k = [T::lit(0.0); #constants];
                    #setup
                    Self { p, k }
                }
            }
        }
    }

    fn model_doc(&self) -> String {
        let model = &self.model;
        let mut paragraphs =
            vec![if model.doc.is_empty() { format!("The model `{}`.", model.name) } else { model.doc.clone() }];
        for groups in [&model.positions, &model.states, &model.inputs] {
            for run in groups
                .chunk_by(|a, b| (&a.doc, &a.unit) == (&b.doc, &b.unit))
                .filter(|run| !run[0].described("").is_empty())
            {
                let names: Vec<String> = run.iter().map(|group| format!("`{}`", group.name)).collect();
                paragraphs.push(format!("{}: {}", names.join(", "), run[0].described("")));
            }
        }
        [paragraphs, model.remarks.clone()].concat().join("\n\n")
    }

    /// `Default` for both types, if every param has one. The constants are folded now, so it costs nothing.
    fn defaults(&self, fields: &[Field], marker: Option<&TokenStream>) -> Option<TokenStream> {
        let model = &self.model;
        let name = &self.name;
        let values: Vec<f64> = model.defaults.iter().copied().collect::<Option<_>>()?;
        let params = params_ident(&model.name);
        let fields = fields.iter().map(|field| field.value(|at| literal(values[at])));
        let p = values.iter().copied().map(literal);
        let model = match &self.program.folded {
            Some(constants) => {
                let k = constants.iter().copied().map(literal);
                quote!(Self { p: [#(#p),*], k: [#(#k),*] })
            }
            None => quote!(Self::from_array([#(#p),*])),
        };
        Some(quote! {
            impl<T: ::lagrange::Real> ::core::default::Default for #params<T> {
                fn default() -> Self { Self { #(#fields,)* #marker } }
            }

            impl<T: ::lagrange::Real> ::core::default::Default for #name<T> {
                fn default() -> Self { #model }
            }
        })
    }
}
