//! A formula as a person would write it, and its two spellings.

use crate::emit::names::{is_greek, spelt_out};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Latex,
}

#[derive(Clone)]
pub enum Formula {
    /// Not negative.
    Number(f64),
    Name(String),
    /// Each term with whether it is subtracted.
    Sum(Vec<(bool, Formula)>),
    /// The factors above the line, and those below.
    Quotient(Vec<Formula>, Vec<Formula>),
    Power(Box<Formula>, Box<Formula>),
    Call(&'static str, Vec<Formula>),
    Compare(&'static str, Box<[Formula; 2]>),
    /// A condition, and the two branches.
    Cases(Box<[Formula; 3]>),
}

/// How tightly a formula binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    Sum,
    Product,
    Power,
    Atom,
}

impl Formula {
    pub fn spell(&self, format: Format) -> String {
        self.within(Binding::Sum, format)
    }

    fn binding(&self) -> Binding {
        match self {
            Self::Sum(terms) if matches!(terms[..], [(false, _)]) => terms[0].1.binding(),
            Self::Quotient(above, below) if above.len() == 1 && below.is_empty() => above[0].binding(),
            Self::Sum(_) | Self::Compare(..) | Self::Cases(_) => Binding::Sum,
            Self::Quotient(..) => Binding::Product,
            Self::Power(..) => Binding::Power,
            Self::Number(_) | Self::Name(_) | Self::Call(..) => Binding::Atom,
        }
    }

    fn within(&self, least: Binding, format: Format) -> String {
        let text = match (self, format) {
            (Self::Number(number), _) => number_text(*number, format),
            (Self::Name(name), _) => name_text(name, format),
            (Self::Sum(terms), _) => {
                let term = |(at, (minus, term)): (usize, &(bool, Self))| {
                    let sign = [["", "-"], [" + ", " - "]][usize::from(at > 0)][usize::from(*minus)];
                    format!(
                        "{sign}{}",
                        term.within(if terms.len() == 1 && !minus { Binding::Sum } else { Binding::Product }, format)
                    )
                };
                terms.iter().enumerate().map(term).collect()
            }
            (Self::Quotient(above, below), _) => quotient(above, below, format),
            (Self::Power(base, exponent), Format::Text) => {
                format!("{}^{}", base.within(Binding::Atom, format), exponent.within(Binding::Atom, format))
            }
            (Self::Power(base, exponent), Format::Latex) => match &**base {
                Self::Call(name @ ("sin" | "cos"), angle) => {
                    format!("\\{name}^{{{}}}\\left({}\\right)", exponent.spell(format), angle[0].spell(format))
                }
                _ => format!("{{{}}}^{{{}}}", base.within(Binding::Atom, format), exponent.spell(format)),
            },
            (Self::Call(name, arguments), _) => call(
                name,
                &arguments.iter().map(|argument| argument.spell(format)).collect::<Vec<_>>().join(", "),
                format,
            ),
            (Self::Compare(mark, sides), _) => {
                let mark = if format == Format::Latex {
                    mark.replace("<=", "\\le").replace("==", "=").replace("!=", "\\ne")
                } else {
                    (*mark).into()
                };
                format!(
                    "{} {mark} {}",
                    sides[0].within(Binding::Product, format),
                    sides[1].within(Binding::Product, format)
                )
            }
            (Self::Cases(parts), _) => match (parts.each_ref().map(|part| part.spell(format)), format) {
                ([condition, then, otherwise], Format::Text) => {
                    format!("if {condition} {{ {then} }} else {{ {otherwise} }}")
                }
                ([condition, then, otherwise], Format::Latex) => {
                    format!(
                        "\\begin{{cases}} {then} & \\text{{if }} {condition} \\\\ {otherwise} & \\text{{otherwise}} \\end{{cases}}"
                    )
                }
            },
        };
        match format {
            _ if self.binding() >= least => text,
            Format::Text => format!("({text})"),
            Format::Latex => format!("\\left({text}\\right)"),
        }
    }
}

fn quotient(above: &[Formula], below: &[Formula], format: Format) -> String {
    let product = |factors: &[Formula], alone: Binding| match factors {
        [] => "1".into(),
        [only] => only.within(alone, format),
        _ => factors
            .iter()
            .map(|factor| factor.within(Binding::Product, format))
            .collect::<Vec<_>>()
            .join(if format == Format::Text { "*" } else { " \\, " }),
    };
    match (below.len(), format) {
        (0, _) => product(above, Binding::Sum),
        (_, Format::Latex) => format!("\\frac{{{}}}{{{}}}", product(above, Binding::Sum), product(below, Binding::Sum)),
        (1, _) => format!("{}/{}", product(above, Binding::Product), product(below, Binding::Power)),
        _ => format!("{}/({})", product(above, Binding::Product), product(below, Binding::Power)),
    }
}

fn call(name: &str, arguments: &str, format: Format) -> String {
    match (format, name) {
        (Format::Text, _) => format!("{name}({arguments})"),
        (_, "sqrt") => format!("\\sqrt{{{arguments}}}"),
        (_, "abs") => format!("\\left|{arguments}\\right|"),
        (_, "floor") => format!("\\left\\lfloor {arguments} \\right\\rfloor"),
        (_, "asin" | "acos" | "atan") => format!("\\arc{}\\left({arguments}\\right)", &name[1..]),
        (_, "sign" | "atan2") => format!("\\operatorname{{{name}}}\\left({arguments}\\right)"),
        _ => format!("\\{name}\\left({arguments}\\right)"),
    }
}

/// Fourteen digits, which hides the rounding of the derivation.
fn number_text(number: f64, format: Format) -> String {
    let rounded: f64 = format!("{number:.13e}").parse().unwrap_or(number);
    let text = format!("{rounded:?}");
    match text.split_once('e') {
        Some((digits, exponent)) if format == Format::Latex => format!("{digits} \\cdot 10^{{{exponent}}}"),
        _ => text.trim_end_matches(".0").into(),
    }
}

/// In LaTeX, `theta1_dot[2]` is a dotted θ with the subscript 1,2.
pub fn name_text(name: &str, format: Format) -> String {
    if format == Format::Text {
        return name.replace(char::is_control, " ");
    }
    let accent = [("_ddot", "\\ddot"), ("_dot", "\\dot")].into_iter().find(|accent| name.contains(accent.0));
    let plain = spelt_out(&accent.map_or(name.into(), |accent| name.replacen(accent.0, "", 1)));
    let (stem, rest) = plain.split_at(plain.find(|c: char| !c.is_alphabetic()).unwrap_or(plain.len()));
    let word = |word: &str| match word {
        "" => "{}".into(),
        _ if word.chars().all(|c| c.is_ascii_digit()) || word.len() == 1 => word.to_owned(),
        _ if is_greek(word) && word != "omicron" => format!("\\{word}"),
        "Gamma" | "Delta" | "Theta" | "Lambda" | "Xi" | "Pi" | "Sigma" | "Phi" | "Psi" | "Omega" => format!("\\{word}"),
        _ => format!("\\mathrm{{{word}}}"),
    };
    // Only letters and digits are kept, so no name can hold a command.
    let subscripts: Vec<String> =
        rest.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty()).map(word).collect();
    let stem = accent.map_or(word(stem), |accent| format!("{}{{{}}}", accent.1, word(stem)));
    if subscripts.is_empty() { stem } else { format!("{stem}_{{{}}}", subscripts.join(",")) }
}
