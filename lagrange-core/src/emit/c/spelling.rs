//! Numbers and comments in C.

use crate::emit::names::comment_lines;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Double,
    Float,
}

impl Scalar {
    pub(super) fn name(self) -> &'static str {
        if self == Self::Float { "float" } else { "double" }
    }

    pub(super) fn suffix(self) -> &'static str {
        if self == Self::Float { "f" } else { "" }
    }

    pub(super) fn literal(self, number: f64) -> String {
        let sign = if number < 0.0 { "-" } else { "" };
        match (self, number as f32) {
            _ if number.is_nan() => "(real)NAN".into(),
            (Self::Double, _) if number.is_finite() => format!("{number:?}"),
            (Self::Float, single) if single.is_finite() => format!("{single:?}f"),
            _ => format!("{sign}(real)INFINITY"),
        }
    }
}

/// No text can end the comment, open another, or form a trigraph.
pub fn comment(text: &str) -> String {
    let lines: Vec<String> = comment_lines(text)
        .map(|line| line.replace("*/", "* /").replace("/*", "/ *").replace("??", "? ?").replace("??", "? ?"))
        .collect();
    format!("/* {} */\n", lines.join("\n * ")).replace(" * \n", " *\n")
}
