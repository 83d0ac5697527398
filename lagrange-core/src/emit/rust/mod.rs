//! The Rust back end: one kernel for each function, a params struct, and a model type with its traits.

mod calls;
#[cfg(feature = "files")]
mod file;
mod kernel;
mod library;
mod markdown;
mod methods;
mod module;
mod params;
mod plan;
mod robot;
mod scene;
mod spelling;
mod statements;
mod switches;
mod tables;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

#[cfg(feature = "files")]
pub use self::file::text;
use self::kernel::Kernel;
pub use self::library::{LIBRARY, library_path};
use self::module::Module;
use self::spelling::{ident, params_ident, parsed, public_ident};
use super::listing::{Listing, Variables};
use super::names::{Namer, ascii, identifier};
use crate::program::{Function, Program};

/// A local with one of these names would be a pattern, or hide a function that kernels call.
const RESERVED: [&str; 7] = ["None", "Some", "Ok", "Err", "fma", "T", "Real"];
/// The generated code needs these names for its scalars and closures.
const RESERVED_TYPES: [&str; 3] = ["T", "L", "Fn"];

/// For a macro's expansion, which nobody reads.
pub fn for_macro(program: &Program, library: &TokenStream) -> TokenStream {
    tokens(program, library, Module::signposts, |statements| parsed(&statements))
}

/// `library` is the path of the library. rustc does not lint what a macro gives, and an `allow` of its lints would clash
/// with a crate's `forbid`.
fn tokens<'a>(
    program: &'a Program,
    library: &TokenStream,
    more: impl Fn(&Module<'a>) -> TokenStream,
    mut embed: impl FnMut(String) -> TokenStream,
) -> TokenStream {
    let model = &*program.interface;
    let variables = Variables::new(model);
    let statics = tables::names(program);
    let locals = Namer::for_rust(RESERVED.into_iter().chain(statics.iter().map(String::as_str)));
    let mut names = Namer::default();
    let mut kernel = |function: &'a Function| Kernel {
        program,
        function,
        name: ident(&names.unique(&ascii(&function.signature.name))),
        listing: Listing::new(function, &variables, &locals),
    };
    let public = public_ident(&model.name);
    let name = if RESERVED_TYPES.iter().any(|reserved| public == reserved) { ident("Model") } else { public.clone() };
    let export = if name == public { quote!(#name) } else { quote!(#name as #public) };
    let setup = kernel(&program.setup);
    let module = Module { program, model, name, setup, kernels: program.functions.iter().map(kernel).collect() };

    let private = format_ident!("{}_generated", identifier(&model.name));
    let params = params_ident(&model.name);
    let kernels = [&module.setup].into_iter().chain(&module.kernels).map(|kernel| kernel.items(&mut embed));
    let tables = tables::statics(program);
    let [types, methods, more] =
        [module.types(), module.methods(), more(&module)].map(|items| library::with_library(items, library));
    quote! {
        pub use #private::{#export, #params};

        // The names, numbers and comments in here are the model's own, whatever a lint thinks of them.
        #[allow(rustdoc::all, clippy::all, clippy::pedantic, clippy::nursery)]
        mod #private {
            /// The closed forms, on plain arrays. A matrix is an array of its columns: `W[j][i]` is `W[i, j]` of the equations.
            mod kernels {
                use #library::Real;
                use #library::internal::{self, fma};

                #(#kernels)*
                #tables
            }

            use #library::internal::{entries, entries_mut, of_models, zeros};

            #types
            #methods
            #more
        }
    }
}
