//! Numbers as a book writes them: fractions, and multiples of π and of roots.

use std::f64::consts::PI;

use super::poly::{Poly, coarse_bits};
use crate::algebra::Rounded;
use crate::show::formula::Formula;

/// A number is a fraction if it is this near to one, whose two parts have a product below the second.
const NEAR: f64 = 2e-14;
const LARGEST_PRODUCT: f64 = 1e6;
/// The same limit for the factor of π or of a root.
const LARGEST_FACTOR: f64 = 2e3;
/// Above this numerator, what has a decimal form is written in it.
const LARGEST_TOP: f64 = 20.0;
const HIGHEST_POWER: i32 = 4;
const ROOTS: [f64; 4] = [2.0, 3.0, 5.0, 6.0];

/// The numerator and the denominator of a positive number, by its continued fraction.
fn ratio(number: f64, largest: f64) -> Option<[f64; 2]> {
    let mut before = [0.0, 1.0];
    let mut last = [1.0, 0.0];
    let mut rest = number;
    loop {
        let whole = rest.floor();
        let [top, bottom] = [0, 1].map(|part| whole * last[part] + before[part]);
        if !(0.0..=largest).contains(&(top.max(1.0) * bottom)) {
            return None;
        }
        if (top / bottom - number).abs() <= NEAR * number {
            return Some([top, bottom]);
        }
        (before, last) = (last, [top, bottom]);
        rest = 1.0 / (rest - whole);
    }
}

/// What stands above and below the line for a positive number.
pub fn fraction(number: f64) -> [f64; 2] {
    let is_bookish = |&[top, bottom]: &[f64; 2]| {
        let is_decimal = LARGEST_PRODUCT % bottom == 0.0;
        !is_decimal || bottom == 1.0 || (top <= LARGEST_TOP && [2.0, 4.0, 5.0, 8.0, 10.0, 16.0].contains(&bottom))
    };
    ratio(number, LARGEST_PRODUCT).filter(is_bookish).unwrap_or([number, 1.0])
}

/// The factors of a positive number above the line, and those below. A model may have a `pi` of its own.
pub fn factors(number: f64, knows_pi: bool) -> [Vec<Formula>; 2] {
    let sides = |parts: [f64; 2]| parts.map(|part| Vec::from_iter((part != 1.0).then_some(Formula::Number(part))));
    if ratio(number, LARGEST_PRODUCT).is_some() {
        return sides(fraction(number));
    }
    let pi = || Formula::Name("pi".into());
    let of_pi = (1..=HIGHEST_POWER).filter(|_| knows_pi).flat_map(|power| {
        let formula = Formula::raised(pi(), f64::from(power));
        [(PI.powi(power), 0, formula.clone()), (PI.powi(-power), 1, formula)]
    });
    let roots = ROOTS.map(|square| (square.sqrt(), 0, Formula::Call("sqrt", vec![Formula::Number(square)])));
    for (value, side, formula) in of_pi.chain(roots) {
        if let Some(mut found) = ratio(number / value, LARGEST_FACTOR).map(sides) {
            found[side].push(formula);
            return found;
        }
    }
    sides([number, 1.0])
}

fn greatest_divisor(a: f64, b: f64) -> f64 {
    if b == 0.0 { a } else { greatest_divisor(b, a % b) }
}

impl Poly {
    /// The positive number that leaves small whole numbers without a common divisor, if there is one.
    pub fn measure(&self) -> Option<Rounded> {
        let first = self.lead()?.1.abs();
        let [mut top, mut bottom] = [0.0, 1.0];
        for number in self.0.values() {
            let [own_top, own_bottom] = ratio(number.value.abs() / first.value, LARGEST_FACTOR)?;
            top = greatest_divisor(top, own_top);
            bottom *= own_bottom / greatest_divisor(bottom, own_bottom);
        }
        (bottom < LARGEST_FACTOR).then(|| (first * Rounded::exact(top / bottom)).rounded())
    }

    /// The size that most of its numbers have, if two have one.
    pub fn usual_size(&self) -> Option<Rounded> {
        let bits = |number: &Rounded| coarse_bits(number.value.abs());
        let count = |own: &&Rounded| self.0.values().filter(|other| bits(other) == bits(own)).count();
        self.0.values().max_by_key(count).filter(|most| count(most) > 1).map(|most| most.abs())
    }
}
