//! The user's names as identifiers that are legal and distinct in the target language.

use unicode_ident::{is_xid_continue, is_xid_start};

use crate::collections::Set;

const RUST_KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else enum extern false final fn \
    for gen if impl in let loop macro match mod move mut override priv pub ref return self Self static struct super trait true \
    try type typeof unsafe unsized use virtual where while yield _";

/// The names of α to ω, with the final sigma in its place in the alphabet.
const GREEK: [&str; 25] = [
    "alpha", "beta", "gamma", "delta", "epsilon", "zeta", "eta", "theta", "iota", "kappa", "lambda", "mu", "nu", "xi",
    "omicron", "pi", "rho", "sigma", "sigma", "tau", "upsilon", "phi", "chi", "psi", "omega",
];

pub fn is_rust_keyword(name: &str) -> bool {
    RUST_KEYWORDS.split_whitespace().any(|keyword| keyword == name)
}

pub fn is_greek(name: &str) -> bool {
    GREEK.contains(&name)
}

fn capitalised(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// `text` with Greek letters spelt out.
pub fn spelt_out(text: &str) -> String {
    let spell = |c: char| match c {
        'α'..='ω' => GREEK[c as usize - 'α' as usize].into(),
        'Α'..='Ω' => capitalised(GREEK[c as usize - 'Α' as usize]),
        _ => c.to_string(),
    };
    text.chars().map(spell).collect()
}

/// `text` with `_` for what no identifier may hold.
pub fn identifier(text: &str) -> String {
    let name: String = text.chars().filter(|&c| c != ']').map(|c| if is_xid_continue(c) { c } else { '_' }).collect();
    if name.starts_with(|c| is_xid_start(c) || c == '_') { name } else { format!("_{name}") }
}

/// An identifier of ASCII letters, digits and single underscores, which starts with a letter.
pub fn ascii(text: &str) -> String {
    let spelt = spelt_out(text);
    let words: Vec<&str> = spelt.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let name = words.join("_");
    if name.starts_with(|c: char| c.is_ascii_alphabetic()) { name } else { format!("x{name}") }
}

/// The type of a file that names none: `arm_2r` gives `Arm2r`.
pub fn type_name(stem: &str) -> String {
    let name: String = stem.split(|c: char| !is_xid_continue(c) || c == '_').map(capitalised).collect();
    if name.starts_with(is_xid_start) { name } else { format!("Model{name}") }
}

/// A comment's lines, without the characters that a compiler would refuse or act on.
pub fn comment_lines(text: &str) -> impl Iterator<Item = String> {
    let is_unsafe = |c: char| {
        c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{2028}' | '\u{2029}')
    };
    text.lines().map(move |line| line.replace(is_unsafe, " "))
}

/// Hands out each name once.
#[derive(Clone, Default)]
pub struct Namer {
    taken: Set<String>,
    is_shunned: Option<fn(&str) -> bool>,
}

impl Namer {
    pub fn avoiding<'a>(reserved: impl IntoIterator<Item = &'a str>) -> Self {
        Self { taken: reserved.into_iter().map(String::from).collect(), is_shunned: None }
    }

    /// Also avoids the names that `is_shunned` accepts, none of which may end with an underscore.
    pub fn shunning(self, is_shunned: fn(&str) -> bool) -> Self {
        Self { is_shunned: Some(is_shunned), ..self }
    }

    pub fn for_rust<'a>(reserved: impl IntoIterator<Item = &'a str>) -> Self {
        Self::avoiding(RUST_KEYWORDS.split_whitespace().chain(reserved))
    }

    /// `wanted`, or that with a suffix.
    pub fn unique(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        for attempt in 1.. {
            let is_shunned = attempt == 1 && self.is_shunned.is_some_and(|is_shunned| is_shunned(&name));
            if !is_shunned && self.taken.insert(name.clone()) {
                break;
            }
            name = if attempt == 1 { format!("{wanted}_") } else { format!("{wanted}_{attempt}") };
        }
        name
    }
}
