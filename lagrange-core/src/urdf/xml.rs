//! Parses XML as leniently as ROS's own reader, without moving any position.

use roxmltree::{Document, Error, ParsingOptions, TextPos};

use super::element::Element;
use crate::source::{Diagnostic, Span};

/// Each undeclared prefix costs one more parse.
const MOST_PREFIXES: usize = 16;

/// Calls `read` with the root element.
pub fn with_root<T>(file: usize, text: &str, read: impl FnOnce(Element) -> T) -> Result<T, Diagnostic> {
    let place = |start: usize, length: usize| Span { file, start, end: start + length };
    // Real files have `--` in comments and a licence above the declaration, which XML forbids.
    let mut plain = blanked(&blanked(text, "<!--", "-->"), "<?xml", "?>");
    if let Some(at) = plain.find("<!ENTITY") {
        return Err(
            Diagnostic::error(place(at, 8), "a URDF cannot define XML entities").help("write their text in place")
        );
    }
    for attempt in 0.. {
        let options = ParsingOptions { allow_dtd: true, ..ParsingOptions::default() };
        plain = match Document::parse_with_options(&plain, options) {
            Ok(document) => return Ok(read(Element { node: document.root_element(), file, text })),
            Err(Error::UnknownNamespace(prefix, _)) if attempt < MOST_PREFIXES => {
                let unprefixed =
                    |text: String, before| text.replace(&format!("{before}{prefix}:"), &format!("{before}{prefix}_"));
                ["<", "</", " ", "\t", "\n"].into_iter().fold(plain.clone(), unprefixed)
            }
            Err(error) => {
                let is_cut = matches!(error, Error::UnclosedRootNode | Error::UnexpectedEndOfStream);
                let at = if is_cut { text.trim_end().len().saturating_sub(1) } else { offset(&plain, error.pos()) };
                let message =
                    format!("this is not well-formed XML: {error}").replace(&format!(" at {}", error.pos()), "");
                return Err(Diagnostic::error(place(at, 1), message));
            }
        };
    }
    unreachable!("the last attempt returns")
}

/// `text` with spaces for the bytes from each `open` to its `close`.
fn blanked(text: &str, open: &str, close: &str) -> String {
    let (mut result, mut rest) = (String::new(), text);
    while let Some((before, inside)) = rest.split_once(open)
        && let Some((inside, after)) = inside.split_once(close)
    {
        result.push_str(before);
        result.extend(std::iter::repeat_n(' ', open.len() + inside.len() + close.len()));
        rest = after;
    }
    result + rest
}

fn offset(text: &str, position: TextPos) -> usize {
    let line: usize = text.split_inclusive('\n').take(position.row as usize - 1).map(str::len).sum();
    line + text[line..].chars().take(position.col as usize - 1).map(char::len_utf8).sum::<usize>()
}
