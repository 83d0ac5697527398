//! The expressions that flags take in the place of numbers.

use std::path::Path;

use crate::elaborate::{self, Context, Scalar};
use crate::model::Model;
use crate::source::{Diagnostic, Sources};
use crate::syntax::parse_values;

/// The entries of some expressions with commas between them, or what is wrong. They may hold the params of a `model`.
pub(super) fn scalars(text: &str, model: Option<&mut Model>) -> Result<Vec<Scalar>, String> {
    let mut sources = Sources::default();
    let file = sources.add(Path::new(""), &text.replace('−', "-"));
    let refusal = |error: Diagnostic| format!("`{text}` is not a number: {}", error.message);
    let expressions = parse_values(file, &sources.0[file].text).map_err(|mut errors| refusal(errors.remove(0)))?;
    let open = |_: &mut Sources, _: &Path| unreachable!("no expression opens a file");
    let context = Context { sources: &mut sources, diagnostics: &mut Vec::new(), default_name: None, open: &open };
    elaborate::values(&expressions, model, context).map_err(refusal)
}

/// The numbers of a text such as `-pi/2, 60*deg`.
pub fn constants(text: &str) -> Result<Vec<f64>, String> {
    Ok(scalars(text, None)?.into_iter().filter_map(|scalar| scalar.number).collect())
}
