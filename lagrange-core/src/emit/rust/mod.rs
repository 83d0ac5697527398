//! The Rust back end: a params struct, a model type with its traits, and one kernel for each function.

mod file;
mod kernel;
mod library;
mod markdown;
mod methods;
mod params;
mod switches;

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::{format_ident, quote};

pub use self::file::text;
use self::kernel::Kernel;
pub use self::library::{LIBRARY, library_path};
use super::listing::{Listing, Variables};
use super::names::{Namer, ascii, identifier, is_rust_keyword};
use crate::equations::{Equations, Role};
use crate::program::{Function, Program};

/// A local with one of these names would be a pattern, or hide a function that kernels call.
const RESERVED: [&str; 7] = ["None", "Some", "Ok", "Err", "fma", "T", "Real"];

fn ident(name: &str) -> Ident {
    Ident::new(name, Span::call_site())
}

/// A name that users see. A keyword is raw where Rust allows that, and else gains an underscore.
fn public_ident(name: &str) -> Ident {
    match identifier(name).as_str() {
        name @ ("self" | "Self" | "super" | "crate" | "_") => format_ident!("{name}_"),
        name if is_rust_keyword(name) => Ident::new_raw(name, Span::call_site()),
        name => ident(name),
    }
}

fn params_ident(model: &str) -> Ident {
    format_ident!("{}Params", identifier(model))
}

fn index(at: usize) -> Literal {
    Literal::usize_unsuffixed(at)
}

fn literal(number: f64) -> TokenStream {
    let sign = (number < 0.0).then(|| quote!(-));
    match number.abs() {
        number if number.is_nan() => quote!(T::lit(::core::primitive::f64::NAN)),
        f64::INFINITY => quote!(T::lit(#sign ::core::primitive::f64::INFINITY)),
        number => {
            let digits: Literal = format!("{number:?}").parse().expect("a finite number is a literal");
            quote!(T::lit(#sign #digits))
        }
    }
}

fn docs(text: &str) -> TokenStream {
    let lines = markdown::without_code(text).into_iter().map(|line| format!(" {line}").trim_end().to_owned());
    quote!(#(#[doc = #lines])*)
}

/// What the pieces of the generated module share.
struct Module<'a> {
    equations: &'a Equations,
    program: &'a Program,
    name: Ident,
    kernels: Vec<(Role, Kernel<'a>)>,
    setup: Kernel<'a>,
}

impl Module<'_> {
    fn kernel(&self, role: Role) -> Option<&Kernel<'_>> {
        self.kernels.iter().find(|kernel| kernel.0 == role).map(|kernel| &kernel.1)
    }
}

/// `library` is the path of the library. rustc does not lint what a macro gives, and an `allow` of its lints would clash
/// with a crate's `forbid`.
pub fn tokens(equations: &Equations, program: &Program, library: &TokenStream) -> TokenStream {
    let model = &equations.model;
    let (variables, locals, mut functions) = (Variables::new(model), Namer::for_rust(RESERVED), Namer::default());
    let mut kernel = |function: &'_ Function| {
        (ident(&functions.unique(&ascii(&function.name))), Listing::new(function, &variables, &locals))
    };
    let mut kernel = |function| {
        let (name, listing) = kernel(function);
        Kernel { equations, function, name, listing, constants: program.constants.nodes.len() }
    };
    let public = public_ident(&model.name);
    // The generated code needs these names for its scalars and closures.
    let name = if public == "T" || public == "L" || public == "Fn" { ident("Model") } else { public.clone() };
    let export = if name == public { quote!(#name) } else { quote!(#name as #public) };
    let kernels = program.functions.iter().map(|(role, function)| (*role, kernel(function))).collect();
    let module = Module { equations, program, name, kernels, setup: kernel(&program.setup) };

    let (private, params) = (format_ident!("{}_generated", identifier(&model.name)), params_ident(&model.name));
    let (types, methods) = (module.types(), module.methods());
    let kernels = module.kernels.iter().map(|kernel| &kernel.1).chain([&module.setup]).map(Kernel::items);
    let items = quote! {
        pub use #private::{#export, #params};

        // The names, numbers and comments in here are the model's own, whatever a lint thinks of them.
        #[allow(rustdoc::all, clippy::all, clippy::pedantic, clippy::nursery)]
        mod #private {
            use ::lagrange::internal::{entries, entries_mut, of_models, zeros};

            #types
            #methods

            /// The closed forms, on plain arrays. A matrix is an array of its columns.
            mod kernels {
                use ::lagrange::Real;
                use ::lagrange::internal::fma;

                #(#kernels)*
            }
        }
    };
    library::with_library(items, library)
}
