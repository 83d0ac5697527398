//! A formula as pieces of LaTeX, between which a line may break. What fits on a line is one piece.

use super::Piece;
use super::names::{Names, width_of};
use crate::show::document::Author;
use crate::show::formula::{Binding, Formula, number_text};

/// Widths in em, with the space that TeX puts around each.
pub const SIGN: f64 = 1.35;
const THIN: f64 = 0.17;
const PLAIN_BRACKETS: f64 = 0.8;
const TALL_BRACKETS: f64 = 1.9;
const FRACTION: f64 = 0.25;
const ROOT: f64 = 1.1;
const WORDS_OF_CASES: f64 = 7.0;
/// What the brackets and signs at the ends of a piece may add to it.
const SLACK: f64 = 5.0;

const KNOWN_TO_TEX: [&str; 10] = ["sin", "cos", "tan", "sinh", "cosh", "tanh", "exp", "ln", "min", "max"];

pub struct Setter<'a> {
    pub names: &'a mut Names,
    /// The width of a line.
    pub room: f64,
}

fn bracketed(inner: Piece) -> Piece {
    if inner.is_tall {
        inner.between("\\left(", "\\right)", TALL_BRACKETS)
    } else {
        inner.between("(", ")", PLAIN_BRACKETS)
    }
}

fn fraction(above: Piece, below: Piece) -> Piece {
    let text = format!("\\frac{{{}}}{{{}}}", above.text, below.text);
    Piece { text, width: above.width.max(below.width) + FRACTION, is_tall: true }
}

fn number(number: f64) -> Piece {
    let text = number_text(number);
    match text.split_once('e') {
        Some((digits, exponent)) => Piece::new(format!("{digits} \\cdot 10^{{{exponent}}}"), width_of(&text) + SIGN),
        None if number.is_finite() => Piece::new(&text, width_of(&text)),
        None => words(&text),
    }
}

fn words(text: &str) -> Piece {
    Piece::new(format!("\\text{{{text}}}"), width_of(text))
}

fn function(name: &str) -> Piece {
    let text = match name {
        "" => String::new(),
        "asin" | "acos" | "atan" => format!("\\arc{}", &name[1..]),
        _ if KNOWN_TO_TEX.contains(&name) => format!("\\{name}"),
        _ => format!("\\mathop{{\\mathrm{{{name}}}}}\\nolimits"),
    };
    Piece::new(text, width_of(name) + if name.starts_with('a') { width_of("rc") } else { 0.0 } + THIN)
}

fn relation(mark: &str) -> Piece {
    Piece::new(format!(" {} ", mark.replace("<=", "\\le").replace("==", "=").replace("!=", "\\neq")), SIGN)
}

fn sign(minus: bool, is_first: bool) -> Piece {
    match (minus, is_first) {
        (false, true) => Piece::default(),
        (true, true) => Piece::new("-", PLAIN_BRACKETS),
        _ => Piece::new(if minus { " - " } else { " + " }, SIGN),
    }
}

/// What stands between two factors. Words and digits would run together.
fn gap(before: &Piece, after: &Piece) -> Piece {
    let is_word = |piece: &Piece| ["\\mathrm", "\\texttt"].iter().any(|font| piece.text.contains(font));
    let is_fraction =
        |piece: &Piece| piece.text.starts_with("\\frac") && before.text.ends_with(|c: char| c.is_ascii_digit());
    match after {
        _ if after.text.starts_with(|c: char| c.is_ascii_digit()) || is_fraction(after) => {
            Piece::new(" \\cdot ", PLAIN_BRACKETS)
        }
        _ if is_word(before) || is_word(after) => Piece::new(" \\, ", THIN),
        _ => Piece::new(" ", 0.0),
    }
}

fn side_by_side(factors: Vec<Piece>) -> Piece {
    let gaps = Vec::from_iter(factors.windows(2).map(|pair| gap(&pair[0], &pair[1])));
    let first = factors.first().cloned().unwrap_or_else(|| number(1.0));
    gaps.iter().zip(factors.iter().skip(1)).fold(first, |all, (gap, next)| all.then(gap).then(next))
}

/// `before` joins the first piece, and `after` the last.
fn enclosed(before: Piece, mut pieces: Vec<Piece>, after: Piece) -> Vec<Piece> {
    pieces[0] = before.then(&pieces[0]);
    let last = pieces.pop().expect("there is a first");
    pieces.push(last.then(&after));
    pieces
}

/// These brackets may stand on different lines.
fn opened(pieces: Vec<Piece>) -> Vec<Piece> {
    let [open, close] = ["\\Bigl(", "\\Bigr)"].map(|bracket| Piece::new(bracket, PLAIN_BRACKETS));
    enclosed(open, pieces, close)
}

impl Setter<'_> {
    fn within(&mut self, formula: &Formula, least: Binding) -> Piece {
        let own = self.whole(formula);
        let is_closed = matches!(formula.bare(), Formula::Cases(_)) && least == Binding::Sum;
        let has_exponent =
            least == Binding::Atom && matches!(formula.bare(), Formula::Number(_)) && own.text.contains('^');
        if (formula.binding() >= least || is_closed) && !has_exponent { own } else { bracketed(own) }
    }

    fn product(&mut self, factors: &[Formula]) -> Piece {
        let least = if factors.len() == 1 { Binding::Sum } else { Binding::Product };
        side_by_side(factors.iter().map(|factor| self.within(factor, least)).collect())
    }

    fn arguments(&mut self, arguments: &[Formula]) -> Piece {
        let comma = Piece::new(", ", width_of(",") + THIN);
        arguments
            .iter()
            .map(|argument| self.whole(argument))
            .reduce(|all, next| all.then(&comma).then(&next))
            .unwrap_or_default()
    }

    fn curve(&mut self, name: &str, order: u8) -> Piece {
        self.names.of(Author::User, name).then(&Piece::new("'".repeat(order.into()), width_of(".") * f64::from(order)))
    }

    /// As one piece, however wide.
    pub fn whole(&mut self, formula: &Formula) -> Piece {
        match formula.bare() {
            Formula::Number(value) => number(*value),
            Formula::Name(name) => self.names.of(Author::User, name),
            Formula::Sum(terms) => terms.iter().enumerate().fold(Piece::default(), |all, (at, (minus, term))| {
                all.then(&sign(*minus, at == 0)).then(&self.within(term, Binding::Product))
            }),
            Formula::Quotient(above, below) => match &below[..] {
                [] => self.product(above),
                // A book has ½ m v², with the number alone on the line.
                [Formula::Number(_)] => {
                    let (top, rest) = above.split_at(usize::from(matches!(above.first(), Some(Formula::Number(_)))));
                    let number = fraction(self.product(top), self.product(below));
                    side_by_side(
                        [number]
                            .into_iter()
                            .chain(rest.iter().map(|factor| self.within(factor, Binding::Product)))
                            .collect(),
                    )
                }
                _ => fraction(self.product(above), self.product(below)),
            },
            Formula::Power(base, exponent) => {
                let exponent = self.exponent(exponent);
                match base.bare() {
                    Formula::Call(name, angle) if KNOWN_TO_TEX[..6].contains(name) => {
                        function(name).then(&exponent).then(&bracketed(self.arguments(angle)))
                    }
                    _ => self.within(base, Binding::Atom).then(&exponent),
                }
            }
            Formula::Call(name, arguments) => match (*name, self.arguments(arguments)) {
                ("sqrt", inner) => Piece { is_tall: true, ..inner.between("\\sqrt{", "}", ROOT) },
                ("abs", inner) => inner.between("\\left|", "\\right|", PLAIN_BRACKETS + THIN),
                ("floor", inner) => inner.between("\\left\\lfloor ", " \\right\\rfloor", TALL_BRACKETS),
                (_, inner) => function(name).then(&bracketed(inner)),
            },
            Formula::Curve(name, order, x) => self.curve(name, *order).then(&bracketed(self.whole(x))),
            Formula::Compare(mark, sides) => {
                self.within(&sides[0], Binding::Sum).then(&relation(mark)).then(&self.within(&sides[1], Binding::Sum))
            }
            Formula::Cases(parts) => {
                let [condition, then, otherwise] = parts.each_ref().map(|part| self.whole(part));
                let rows = format!(
                    "{} & \\text{{if }} {} \\\\ {} & \\text{{otherwise}}",
                    then.text, condition.text, otherwise.text
                );
                let width = then.width.max(otherwise.width) + condition.width + WORDS_OF_CASES;
                Piece { text: format!("\\begin{{cases}} {rows} \\end{{cases}}"), width, is_tall: true }
            }
        }
    }

    fn exponent(&mut self, exponent: &Formula) -> Piece {
        let own = match exponent.bare() {
            Formula::Quotient(above, below)
                if let ([Formula::Number(top)], [Formula::Number(bottom)]) = (&above[..], &below[..]) =>
            {
                number(*top).then(&Piece::new("/", width_of("/"))).then(&number(*bottom))
            }
            _ => self.whole(exponent),
        };
        own.as_script("^")
    }

    fn pieces_within(&mut self, formula: &Formula, least: Binding) -> Vec<Piece> {
        match self.within(formula, least) {
            whole if self.fits(&whole) => vec![whole],
            _ if formula.binding() >= least => self.broken(formula),
            _ => opened(self.broken(formula)),
        }
    }

    fn fits(&self, piece: &Piece) -> bool {
        piece.width + SLACK <= self.room
    }

    pub fn pieces(&mut self, formula: &Formula) -> Vec<Piece> {
        // A line may end after any term of the outermost sum, so that the next formula can follow on it.
        if matches!(formula.bare(), Formula::Sum(_)) {
            self.broken(formula)
        } else {
            self.pieces_within(formula, Binding::Choice)
        }
    }

    fn factors(&mut self, factors: &[Formula], mut pieces: Vec<Piece>) -> Vec<Piece> {
        for factor in factors {
            let own = self.pieces_within(factor, Binding::Product);
            let before = pieces.pop().map_or_else(Piece::default, |last| last.clone().then(&gap(&last, &own[0])));
            if before.width + own[0].width + SLACK <= self.room || before.text.is_empty() {
                pieces.extend(enclosed(before, own, Piece::default()));
            } else {
                pieces.push(Piece { text: before.text.trim_end_matches(" \\cdot ").into(), ..before });
                pieces.extend(enclosed(Piece::new(" \\cdot ", PLAIN_BRACKETS), own, Piece::default()));
            }
        }
        pieces
    }

    fn list(&mut self, head: Piece, arguments: &[Formula]) -> Vec<Piece> {
        let comma = |at: usize| {
            if at + 1 < arguments.len() { Piece::new(", ", width_of(",") + THIN) } else { Piece::default() }
        };
        let each = arguments
            .iter()
            .enumerate()
            .flat_map(|(at, own)| enclosed(Piece::default(), self.pieces_within(own, Binding::Choice), comma(at)));
        enclosed(head, opened(each.collect()), Piece::default())
    }

    /// In several pieces, which costs it its fraction bars and its root signs.
    fn broken(&mut self, formula: &Formula) -> Vec<Piece> {
        let none = Piece::default;
        let mut after =
            |before: Piece, part: &Formula, least| enclosed(before, self.pieces_within(part, least), none());
        match formula.bare() {
            Formula::Sum(terms) => terms
                .iter()
                .enumerate()
                .flat_map(|(at, (minus, term))| after(sign(*minus, at == 0), term, Binding::Product))
                .collect(),
            Formula::Compare(mark, sides) => {
                [after(none(), &sides[0], Binding::Sum), after(relation(mark), &sides[1], Binding::Sum)].concat()
            }
            Formula::Cases(parts) => {
                let heads = [(none(), 1), (words(" if "), 0), (words(", else "), 2)];
                heads.into_iter().flat_map(|(head, at)| after(head, &parts[at], Binding::Sum)).collect()
            }
            Formula::Quotient(above, below) if below.is_empty() => self.factors(above, Vec::new()),
            Formula::Quotient(above, below) => {
                let reciprocal = fraction(number(1.0), self.product(below));
                if self.fits(&reciprocal) {
                    return self.factors(above, vec![reciprocal]);
                }
                let divisor = opened(self.broken(&Formula::Quotient(below.clone(), Vec::new())));
                self.factors(above, enclosed(none(), divisor, Piece::new("^{-1}", SIGN)))
            }
            Formula::Power(base, exponent) => enclosed(none(), opened(self.pieces(base)), self.exponent(exponent)),
            Formula::Call("sqrt", inner) => {
                enclosed(none(), opened(self.pieces(&inner[0])), Piece::new("^{1/2}", SIGN))
            }
            Formula::Call(name, arguments) => self.list(function(name), arguments),
            Formula::Curve(name, order, x) => {
                let head = self.curve(name, *order);
                self.list(head, std::slice::from_ref(x))
            }
            Formula::Number(_) | Formula::Name(_) => vec![self.whole(formula)],
        }
    }
}
