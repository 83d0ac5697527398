//! A formula as a person would write it, and its spelling in the syntax of a model.

use std::fmt;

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
    /// The name of a table, the order of its derivative, and where it is read.
    Curve(String, u8, Box<Formula>),
    Compare(&'static str, Box<[Formula; 2]>),
    /// A condition, and the two branches.
    Cases(Box<[Formula; 3]>),
}

/// How tightly a formula binds.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Binding {
    Choice,
    Sum,
    Product,
    Power,
    Atom,
}

impl Formula {
    pub fn raised(base: Self, power: f64) -> Self {
        if power == 1.0 { base } else { Self::Power(Box::new(base), Box::new(Self::Number(power))) }
    }

    /// Without the sums of one term and the products of one factor around it.
    pub fn bare(&self) -> &Self {
        match self {
            Self::Sum(terms) if let [(false, only)] = &terms[..] => only.bare(),
            Self::Quotient(above, below) if let ([only], []) = (&above[..], &below[..]) => only.bare(),
            _ => self,
        }
    }

    pub fn binding(&self) -> Binding {
        match self.bare() {
            Self::Compare(..) | Self::Cases(_) => Binding::Choice,
            Self::Sum(_) => Binding::Sum,
            Self::Quotient(above, below) if above.is_empty() && below.is_empty() => Binding::Atom,
            Self::Quotient(..) => Binding::Product,
            Self::Power(..) => Binding::Power,
            Self::Number(_) | Self::Name(_) | Self::Call(..) | Self::Curve(..) => Binding::Atom,
        }
    }

    fn within(&self, least: Binding) -> String {
        if self.binding() >= least { self.to_string() } else { format!("({self})") }
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.bare() {
            Self::Number(number) => f.write_str(&number_text(*number)),
            Self::Name(name) => f.write_str(&name.replace(char::is_control, " ")),
            Self::Sum(terms) => terms.iter().enumerate().try_for_each(|(at, (minus, term))| {
                let sign = [["", "-"], [" + ", " - "]][usize::from(at > 0)][usize::from(*minus)];
                write!(f, "{sign}{}", term.within(Binding::Product))
            }),
            Self::Quotient(above, below) => {
                f.write_str(&product(above, Binding::Product))?;
                match below.len() {
                    0 => Ok(()),
                    1 => write!(f, "/{}", product(below, Binding::Power)),
                    _ => write!(f, "/({})", product(below, Binding::Product)),
                }
            }
            Self::Power(base, exponent) => {
                write!(f, "{}^{}", base.within(Binding::Atom), exponent.within(Binding::Atom))
            }
            Self::Call(name, arguments) => {
                write!(f, "{name}({})", Vec::from_iter(arguments.iter().map(Self::to_string)).join(", "))
            }
            Self::Curve(name, order, x) => write!(f, "{name}{}({x})", "'".repeat((*order).into())),
            Self::Compare(mark, sides) => {
                write!(f, "{} {mark} {}", sides[0].within(Binding::Sum), sides[1].within(Binding::Sum))
            }
            Self::Cases(parts) => write!(f, "if {} {{ {} }} else {{ {} }}", parts[0], parts[1], parts[2]),
        }
    }
}

fn product(factors: &[Formula], least: Binding) -> String {
    if factors.is_empty() {
        "1".into()
    } else {
        Vec::from_iter(factors.iter().map(|factor| factor.within(least))).join("*")
    }
}

/// Fourteen digits, which hides the rounding of the derivation.
pub fn number_text(number: f64) -> String {
    let rounded: f64 = format!("{number:.13e}").parse().unwrap_or(number);
    format!("{rounded:?}").trim_end_matches(".0").into()
}
