//! The ways in from the two macros.

use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, Span, TokenStream, TokenTree};
use quote::{quote, quote_spanned};

use super::error::{Error, Failure, with_help, within_limits};
use super::loaded::{Loaded, default_name, is_robot};
use super::options::Options;
use super::tokens::{Spelled, text_of};
use crate::emit::rust;
use crate::source::{Diagnostic, Severity, Sources};
use crate::{limits, lower};

fn crate_root() -> PathBuf {
    std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default().into()
}

/// The path of the library, and the user's own input. The library's wrappers put `$crate` in front of that.
fn split_library(input: TokenStream) -> (TokenStream, TokenStream) {
    let mut tokens = input.into_iter().peekable();
    let own = tokens.next_if(|first| matches!(first, TokenTree::Ident(word) if word == "$crate"));
    (own.map_or_else(|| rust::library_path(rust::LIBRARY), TokenStream::from), tokens.collect())
}

/// The expansion of `lagrangian! { … }`.
pub fn lagrangian(input: TokenStream) -> TokenStream {
    let (library, input) = split_library(input);
    expand_statements(input, None, &library)
}

fn expand_statements(input: TokenStream, default_name: Option<String>, library: &TokenStream) -> TokenStream {
    let spelled = Spelled::new(input);
    let locate = |sources: &Sources, diagnostic: &Diagnostic| match diagnostic.span.file {
        0 => (spelled.tokens_at(diagnostic.span), with_help(&diagnostic.message, diagnostic.help.as_deref())),
        _ => ([Span::call_site(); 2], in_file(sources, diagnostic)),
    };
    expand(|| Loaded::from_text(&spelled.text, &crate_root(), default_name), library, Span::call_site(), locate)
}

/// The expansion of `include_model!("…")`.
pub fn include_model(input: TokenStream) -> TokenStream {
    let (library, input) = split_library(input);
    let tokens: Vec<TokenTree> = input.into_iter().collect();
    let span = tokens.first().map_or(Span::call_site(), TokenTree::span);
    let is_comma = |token: &TokenTree| matches!(token, TokenTree::Punct(comma) if comma.as_char() == ',');
    let arguments = Vec::from_iter(tokens.iter().filter(|token| !is_comma(token)));
    let (path, options) = match arguments[..] {
        [path] => (text_of(path), None),
        [path, TokenTree::Group(options)] if options.delimiter() == Delimiter::Brace => (text_of(path), Some(options)),
        _ => (None, None),
    };
    let Some(path) = path else {
        let message = "expected the path of a model, URDF or MJCF file in quotes, and for a robot maybe `{ options; }`";
        return refuse(([span; 2], message.into()));
    };
    match options {
        None => {
            let locate = |sources: &Sources, diagnostic: &Diagnostic| ([span; 2], in_file(sources, diagnostic));
            expand(|| Loaded::from_file(&crate_root().join(path), &Options::default()), &library, span, locate)
        }
        Some(options) if is_robot(Path::new(&path)) => {
            let literal = arguments[0];
            let import = quote_spanned!(span=> import robot = #literal #options);
            expand_statements(import, Some(default_name(Path::new(&path))), &library)
        }
        Some(options) => refuse(([options.span(); 2], "these options are for a URDF or MJCF file".into())),
    }
}

/// A message about another file. rustc puts its own `error:` in front.
fn in_file(sources: &Sources, diagnostic: &Diagnostic) -> String {
    let mut sources = sources.clone();
    for source in &mut sources.0 {
        source.path = source.path.strip_prefix(crate_root()).unwrap_or(&source.path).into();
    }
    let rendered = diagnostic.render(&sources, false);
    rendered.split_once(": ").map_or(rendered.clone(), |parts| parts.1.into())
}

fn expand(
    load: impl FnOnce() -> Result<Loaded, Error>,
    library: &TokenStream,
    call: Span,
    locate: impl Fn(&Sources, &Diagnostic) -> ([Span; 2], String),
) -> TokenStream {
    let derive = || load().map(|mut loaded| (lower::for_macro(&mut loaded.equations), loaded));
    match within_limits(derive).flatten() {
        Ok((program, loaded)) => {
            let items = rust::for_macro(&program, library);
            let tracking = loaded.sources.files().map(track);
            let warnings = loaded.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Warning);
            let warnings = warnings.take(limits::MESSAGES).map(|warning| warn(locate(&loaded.sources, warning)));
            quote!(#items #(#tracking)* #(#warnings)*)
        }
        Err(Error(Failure::Plain { message, help })) => refuse(([call; 2], with_help(&message, help.as_deref()))),
        Err(Error(Failure::Located(sources, diagnostics))) => {
            let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).take(limits::MESSAGES);
            errors.map(|error| refuse(locate(&sources, error))).collect()
        }
    }
}

/// Makes Cargo build again when the file changes.
fn track(file: &Path) -> TokenStream {
    let path = std::path::absolute(file).unwrap_or(file.into()).to_string_lossy().into_owned();
    quote!(
        const _: &[u8] = ::core::include_bytes!(#path);
    )
}

/// Stable Rust lets a macro warn only through a deprecation.
fn warn(([span, _], message): ([Span; 2], String)) -> TokenStream {
    quote_spanned! {span=>
        const _: () = {
            #[deprecated(note = #message)]
            const MODEL_WARNING: () = ();
            MODEL_WARNING
        };
    }
}

/// rustc does not report the names that are missing from a module with a `compile_error!`, so none cascades.
fn refuse(([first, last], message): ([Span; 2], String)) -> TokenStream {
    let path = quote_spanned!(first=> ::core::compile_error!);
    let arguments = quote_spanned!(last=> { #message });
    quote!(#path #arguments)
}
