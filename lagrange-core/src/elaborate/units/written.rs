//! The unit of a declaration. One that would need a factor is refused, with the way to write its value.

use std::f64::consts::{PI, TAU};

use super::Unit;
use crate::elaborate::{Elaborator, Outcome, fail};
use crate::source::Span;
use crate::syntax::ast::{Declaration, Expression, Form, Operator};

const PREFIXES: [(&str, f64); 11] = [
    ("G", 1e9),
    ("M", 1e6),
    ("k", 1e3),
    ("d", 1e-1),
    ("c", 1e-2),
    ("m", 1e-3),
    ("u", 1e-6),
    ("µ", 1e-6),
    ("μ", 1e-6),
    ("n", 1e-9),
    ("p", 1e-12),
];

/// Other units in use, each as a factor and a coherent unit, which may be one to the second.
const OTHERS: [(&str, f64, &str); 16] = [
    ("deg", PI / 180.0, "rad"),
    ("rev", TAU, "rad"),
    ("rpm", TAU / 60.0, "rad/s"),
    ("min", 60.0, "s"),
    ("h", 3600.0, "s"),
    ("day", 86_400.0, "s"),
    ("g", 1e-3, "kg"),
    ("mg", 1e-6, "kg"),
    ("t", 1e3, "kg"),
    ("lb", 0.453_592_37, "kg"),
    ("lbf", 4.448_221_615_260_5, "N"),
    ("inch", 0.0254, "m"),
    ("ft", 0.3048, "m"),
    ("bar", 1e5, "Pa"),
    ("psi", 6_894.757_293_168, "Pa"),
    ("eV", 1.602_176_634e-19, "J"),
];

/// A unit that is `factor` times the coherent one, which is spelt `text`.
struct Written {
    unit: Unit,
    factor: f64,
    text: String,
    /// The first word that needs a factor.
    scaled: Option<Span>,
}

const FORM: &str = "a unit is a product of powers, such as `kg*m^2`, `N*s/m` or `1/s`";

fn word(name: &str, span: Span) -> Outcome<Written> {
    if let Some(unit) = Unit::named(name) {
        return Ok(Written { unit, factor: 1.0, text: name.into(), scaled: None });
    }
    let other = OTHERS.iter().find(|(own, ..)| *own == name).map(|&(_, factor, text)| (factor, text));
    let prefixed = PREFIXES.iter().filter_map(|&(prefix, factor)| Some((factor, name.strip_prefix(prefix)?)));
    let coherent = |(factor, text): (f64, &str)| {
        let per_second = text.strip_suffix("/s").and_then(Unit::named).map(|unit| unit / Unit::SECOND);
        Some(Written { unit: Unit::named(text).or(per_second)?, factor, text: text.into(), scaled: Some(span) })
    };
    if let Some(written) = other.into_iter().chain(prefixed).find_map(coherent) {
        return Ok(written);
    }
    let mut halves = name.char_indices().map(|(at, _)| name.split_at(at));
    let help = match halves.find(|(a, b)| Unit::named(a).and(Unit::named(b)).is_some()) {
        Some((a, b)) => format!("a product needs its `*`: write `{a}*{b}`"),
        None => "the units are kg, m, s, A, K, mol, cd, rad, sr, N, J, W, Pa, Hz, C, V, ohm, S, F, H, Wb and T".into(),
    };
    fail(span, format!("`{name}` is no unit"), help)
}

fn exponent(written: &Expression) -> Outcome<f64> {
    match &written.form {
        Form::Number(number) => Ok(*number),
        Form::Negate(inner) => Ok(-exponent(inner)?),
        Form::Chain(above, rest) if matches!(rest[..], [(Operator::Div, ..)]) => {
            Ok(exponent(above)? / exponent(&rest[0].2)?)
        }
        _ => fail(written.span, "the power of a unit must be a number", FORM),
    }
}

fn read(written: &Expression) -> Outcome<Written> {
    let (first, rest) = match &written.form {
        Form::Name(name) => return word(name, written.span),
        Form::Number(1.0) => return Ok(Written { unit: Unit::ONE, factor: 1.0, text: "1".into(), scaled: None }),
        Form::Chain(first, rest) => (first, rest),
        _ => return fail(written.span, "this is no unit", FORM),
    };
    let whole = |text: &str| if text.contains(['*', '/']) { format!("({text})") } else { text.into() };
    rest.iter().try_fold(read(first)?, |left, (operator, at, right)| {
        if *operator == Operator::Pow {
            let power = exponent(right)?;
            let Some(unit) = left.unit.raised(power) else { return fail(right.span, "no unit has this power", FORM) };
            let text = format!("{}^{}", whole(&left.text), power as f32);
            return Ok(Written { unit, factor: left.factor.powf(power), text, scaled: left.scaled });
        }
        let right = read(right)?;
        let (unit, factor, text) = match operator {
            Operator::Mul => {
                (left.unit * right.unit, left.factor * right.factor, format!("{}*{}", left.text, right.text))
            }
            Operator::Div => {
                (left.unit / right.unit, left.factor / right.factor, format!("{}/{}", left.text, whole(&right.text)))
            }
            _ => return fail(*at, "this cannot stand in a unit", FORM),
        };
        Ok(Written { unit, factor, text, scaled: left.scaled.or(right.scaled) })
    })
}

impl Elaborator<'_> {
    /// With its spelling.
    pub(in crate::elaborate) fn declared_unit(&self, declaration: &Declaration) -> Outcome<Option<(Unit, String)>> {
        let Some(Written { unit, factor, text, scaled }) = declaration.unit.as_ref().map(read).transpose()? else {
            return Ok(None);
        };
        let Some(span) = scaled else { return Ok(Some((unit, text))) };
        let quoted = |span: Span| &self.context.sources.0[span.file].text[span.start..span.end];
        let short = |number: f64| format!("{number:.11e}").parse().unwrap_or(number);
        let times =
            if factor == PI / 180.0 { "deg".into() } else { format!("{:?}", short(factor)).replace(".0e", "e") };
        let times = times.trim_end_matches(".0");
        let name = &declaration.name.text;
        let help = match declaration.value.as_ref().map(|value| (&value.form, quoted(value.span))) {
            Some((Form::Number(number), _)) if times != "deg" => {
                format!("write `{name}: {text} = {}`", short(number * factor))
            }
            Some((Form::Number(_), value)) => format!("write `{name}: {text} = {value} * {times}`"),
            Some((_, value)) => format!("write `{name}: {text} = ({value}) * {times}`"),
            None => format!("write `{name}: {text}`, and each of its values as in `20 * {times}`"),
        };
        fail(span, format!("`{}` is no coherent SI unit, and a unit never converts", quoted(span)), help)
    }
}
