//! Names in LaTeX. Only letters and digits reach the page as they are, so no name can hold a command.

use super::Piece;
use crate::algebra::{Map, Set};
use crate::emit::names::{is_greek, spelt_out};
use crate::show::document::Author;

const CAPITALS: [&str; 11] =
    ["Gamma", "Delta", "Theta", "Lambda", "Xi", "Pi", "Sigma", "Upsilon", "Phi", "Psi", "Omega"];
/// The widths of a Greek letter and of one in `\texttt`, in em.
const GREEK: f64 = 0.7;
const TYPED: f64 = 0.53;

/// Gives no two names the same look.
#[derive(Default)]
pub struct Names {
    given: Map<(Author, String), Piece>,
    taken: Set<String>,
}

/// In em, and rather more than less.
pub fn width_of(text: &str) -> f64 {
    let of_letter = |letter: char| match letter {
        'M' | 'W' => 1.1,
        'm' | 'w' | 'A'..='Z' => 0.88,
        'i' | 'j' | 'l' | 't' | '.' | ',' | ' ' => 0.4,
        _ => 0.56,
    };
    text.chars().map(of_letter).sum()
}

fn word(word: &str, font: Option<&str>) -> Piece {
    if (is_greek(word) && word != "omicron") || CAPITALS.contains(&word) {
        return Piece::new(format!("\\{word}"), GREEK);
    }
    let word: String = word.chars().map(|c| if c.is_ascii() { c.into() } else { format!("u{:x}", c as u32) }).collect();
    let is_plain = word.len() == 1 || word.chars().all(|c| c.is_ascii_digit());
    let text = font.or((!is_plain).then_some("mathrm")).map_or(word.clone(), |font| format!("\\{font}{{{word}}}"));
    Piece::new(if text.is_empty() { "{}".into() } else { text }, width_of(&word))
}

/// `theta1_dot[2]` is a dotted θ with the subscript 1,2.
fn mathematical(name: &str, font: Option<&str>) -> Piece {
    let is_suffix =
        |suffix: &str| name.split_once(suffix).is_some_and(|(_, after)| !after.starts_with(char::is_alphabetic));
    let accent = [("_ddot", "\\ddot"), ("_dot", "\\dot")].into_iter().find(|accent| is_suffix(accent.0));
    let plain = spelt_out(&accent.map_or(name.into(), |accent| name.replacen(accent.0, "", 1)));
    let (stem, rest) = plain.split_at(plain.find(|c: char| !c.is_alphabetic()).unwrap_or(plain.len()));
    let stem = word(stem, font);
    let stem = accent.map_or(stem.clone(), |(_, accent)| stem.between(&format!("{accent}{{"), "}", 0.0));
    let subscripts =
        rest.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty()).map(|part| word(part, None));
    match subscripts.reduce(|all, next| all.then(&Piece::new(",", width_of(","))).then(&next)) {
        Some(subscript) => stem.then(&subscript.as_script("_")),
        None => stem,
    }
}

fn typed(name: &str) -> Piece {
    let spelt = |c: char| match c {
        '_' => "\\_".into(),
        _ if c.is_ascii_alphanumeric() || "[].".contains(c) => c.into(),
        _ => format!("(U+{:04X})", c as u32),
    };
    let text: String = name.chars().map(spelt).collect();
    Piece::new(format!("\\texttt{{{text}}}"), TYPED * text.len() as f64)
}

impl Names {
    pub fn of(&mut self, author: Author, name: &str) -> Piece {
        let taken = &mut self.taken;
        let look = || {
            let own = mathematical(name, None);
            let other = || if author == Author::Book { mathematical(name, Some("mathsf")) } else { typed(name) };
            if taken.insert(own.text.clone()) { own } else { other() }
        };
        self.given.entry((author, name.into())).or_insert_with(look).clone()
    }
}
