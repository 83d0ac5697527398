//! Gives a normal form back its short trigonometry: cos² for 1 − sin², and sines of angle sums.

use std::collections::BTreeMap;

use crate::algebra::{Expr, Graph, Monomial, Op, Polynomial, Unary};

/// A product of more sines and cosines is left as it is.
const HIGHEST_DEGREE: i32 = 8;

fn is_trigonometric(graph: &Graph, (atom, power): (Expr, i32)) -> bool {
    power > 0 && matches!(graph.op(atom), Op::Unary(Unary::Sin | Unary::Cos))
}

/// For each factor that is no sine or cosine, whichever form of the rest has the fewest terms.
pub fn shortest(graph: &mut Graph, polynomial: &Polynomial) -> Polynomial {
    let mut groups = BTreeMap::<Monomial, Polynomial>::new();
    for (monomial, &number) in &polynomial.0 {
        let (waves, rest) = monomial.iter().partition(|&&factor| is_trigonometric(graph, factor));
        groups.entry(rest).or_default().add_term(waves, number);
    }
    let mut result = Polynomial::default();
    for (rest, waves) in groups {
        let forms = [Some(with_cosines(graph, &waves)), with_angle_sums(graph, &waves)];
        for (waves, number) in forms.into_iter().flatten().min_by_key(|form| form.0.len()).unwrap_or(waves).0 {
            result.add_term(Polynomial::product(&rest, &waves), number);
        }
    }
    result
}

/// Joins each m − m sin² to m cos².
fn with_cosines(graph: &mut Graph, waves: &Polynomial) -> Polynomial {
    let mut result = waves.clone();
    loop {
        let mut squares = result
            .0
            .iter()
            .flat_map(|(monomial, &number)| monomial.iter().map(move |&factor| (monomial, number, factor)));
        let pair = squares.find_map(|(monomial, number, (sin, power))| {
            let rest = (power >= 2 && graph.op(sin) == Op::Unary(Unary::Sin))
                .then(|| Polynomial::product(monomial, &[(sin, -2)]))?;
            result
                .0
                .get(&rest)
                .filter(|&other| (other + number).abs() < 1e-13 * number.abs())
                .map(|_| (monomial.clone(), rest, sin, number))
        });
        let Some((monomial, rest, sin, number)) = pair else { return result };
        result.0.retain(|other, _| *other != monomial && *other != rest);
        result.add_term(Polynomial::product(&rest, &[(graph.unary(Unary::Cos, graph.operands(sin)[0]), 2)]), -number);
    }
}

/// The Fourier series, through sin x = (eⁱˣ − e⁻ⁱˣ) / 2i and cos x = (eⁱˣ + e⁻ⁱˣ) / 2.
fn with_angle_sums(graph: &mut Graph, waves: &Polynomial) -> Option<Polynomial> {
    // The coefficients of the cosine and of the sine of each sum of angles.
    let mut series = [Polynomial::default(), Polynomial::default()];
    for (monomial, &number) in &waves.0 {
        (monomial.iter().map(|factor| factor.1).sum::<i32>() <= HIGHEST_DEGREE).then_some(())?;
        let mut terms = vec![(Monomial::new(), number, 0.0)];
        for atom in monomial.iter().flat_map(|&(atom, power)| std::iter::repeat_n(atom, power as usize)) {
            let angle = graph.operands(atom)[0];
            let is_sine = graph.op(atom) == Op::Unary(Unary::Sin);
            let turned = |(angles, re, im): &(Monomial, f64, f64), way: i32| {
                let (re, im) = if is_sine { (im * f64::from(way), -re * f64::from(way)) } else { (*re, *im) };
                (Polynomial::product(angles, &[(angle, way)]), re / 2.0, im / 2.0)
            };
            terms = terms.iter().flat_map(|term| [turned(term, 1), turned(term, -1)]).collect();
        }
        for (angles, re, im) in terms.into_iter().filter(|term| term.0.first().is_none_or(|first| first.1 > 0)) {
            let both = if angles.is_empty() { [re, 0.0] } else { [2.0 * re, -2.0 * im] };
            series.iter_mut().zip(both).for_each(|(series, number)| series.add_term(angles.clone(), number));
        }
    }
    let mut result = Polynomial::default();
    for (function, series) in [Unary::Cos, Unary::Sin].into_iter().zip(series) {
        for (angles, number) in series.0 {
            let parts: Vec<Expr> = angles.iter().map(|&(angle, times)| graph.scale(times.into(), angle)).collect();
            let angle = graph.sum(parts);
            let wave = graph.unary(function, angle);
            result.add_term(
                if angles.is_empty() { Vec::new() } else { vec![(wave.node(), 1)] },
                if wave.is_negated() { -number } else { number },
            );
        }
    }
    Some(result)
}
