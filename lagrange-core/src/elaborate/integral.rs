//! `integral`, as a sum over the points of a rule that is chosen at build time.

use super::scope::Binding;
use super::units::Measure;
use super::value::Value;
use super::{Elaborator, Outcome};
use crate::algebra::quadrature::{Point, crowded, gauss};
use crate::algebra::{Deps, Expr, Kind, Rounded, Sampler, Symbol, Tape};
use crate::source::{Diagnostic, Span};
use crate::syntax::ast::{Expression, Name, Range};

/// The numbers of points that are tried, and that of the rule which judges them.
const COUNTS: [usize; 10] = [4, 6, 8, 12, 16, 20, 24, 32, 48, 64];
const JUDGE: usize = 96;
/// A rule serves if its error is this share of the integral of the magnitude. Derivatives lose a digit.
const ERROR: f64 = 1e-13;
/// The states at which a rule must serve, and the sizes at which such are sought.
const SAMPLES: usize = 3;
const SCALES: [f64; 3] = [1.0, 0.1, 1e-3];

/// The integral of each entry, and that of its magnitude.
type Sums = Vec<[f64; 2]>;

impl Elaborator<'_> {
    pub(super) fn integral(
        &mut self,
        name: &Name,
        bounds: &Range,
        integrand: &Expression,
        span: Span,
    ) -> Outcome<Value> {
        let start = self.evaluate(&bounds.start)?;
        let end = self.evaluate(&bounds.end)?;
        end.require("the other bound", |_| start.value.measure(0))?;
        // Bare numbers may be bounds in any unit.
        let measure = [&start, &end].map(|bound| bound.value.measure(0));
        let measure = measure.into_iter().find(|own| !matches!(own, Measure::Unknown | Measure::Loose(_)));
        let measure = measure.unwrap_or(Measure::Unknown);
        let [start, end] = [start.scalar()?, end.scalar()?];

        let variable = self.add_local([start, end]);
        let mark = self.scope.enter_block();
        self.scope.push(&name.text, Binding::Fixed(self.measured(Value::scalar(variable), |_| measure)));
        let array = self.evaluate(integrand).and_then(|integrand| integrand.array().cloned());
        self.scope.leave(mark);
        let ruled = array.and_then(|array| Ok((self.rule(&array.entries, variable, span)?, array)));
        self.locals.pop();
        let (rule, array) = ruled?;

        let graph = &mut self.model.graph;
        let width = graph.sub(end, start);
        let mut sums = vec![Expr::ZERO; array.entries.len()];
        for Point { place, weight } in rule {
            let [place, weight] = [place, weight].map(|number| graph.constant(number));
            let x = graph.mul_add(place, width, start);
            for (sum, height) in sums.iter_mut().zip(graph.with_value(&array.entries, variable, x)) {
                *sum = graph.mul_add(weight, height, *sum);
            }
        }
        let value = Value::Array(array.with(sums.into_iter().map(|sum| graph.mul(width, sum))));
        Ok(self.measured(value, |at| array.measure(at) * measure))
    }

    /// The rule with the fewest points that serves.
    fn rule(&mut self, entries: &[Expr], variable: Expr, span: Span) -> Outcome<Vec<Point>> {
        let size = self.model.graph.reach(entries, |_| true).len();
        if let Some(count) =
            self.model.graph.degree(entries, variable).map(|degree| degree / 2 + 1).filter(|&count| count <= JUDGE)
        {
            return self.work(count * size, span).map(|()| gauss(count));
        }
        self.work(JUDGE * size, span)?;
        let mut best = (f64::INFINITY, gauss(JUDGE));
        for family in [gauss, crowded] {
            let judged = self.judged(entries, &family(JUDGE));
            for rule in COUNTS.into_iter().map(family).filter(|_| !judged.is_empty()) {
                let miss = |(sample, right): &((Sampler, f64), Sums)| {
                    let sums = self.sums(entries, &rule, *sample).into_iter().zip(right);
                    let shares =
                        sums.map(|([own, _], [right, size])| (own - right).abs() / size.max(f64::MIN_POSITIVE));
                    shares.fold(0.0, |worst, share| if share <= worst { worst } else { share })
                };
                let error = judged.iter().map(miss).fold(0.0, |worst, miss| if miss <= worst { worst } else { miss });
                if error <= ERROR {
                    return Ok(rule);
                }
                if rule.len() == COUNTS[COUNTS.len() - 1] && error < best.0 {
                    best = (error, family(JUDGE));
                }
            }
        }
        let (error, rule) = best;
        let warning = match error.is_finite() {
            true => Diagnostic::warning(span, format!("this integral may be off by {error:.0e} of its size"))
                .help("split it where the integrand has a kink, a pole or a narrow peak"),
            false => {
                Diagnostic::warning(span, "the error of this integral is not known: it is no number at the defaults")
                    .help("look for a division by zero, or a root or logarithm of a negative number")
            }
        };
        self.warn(warning);
        Ok(rule)
    }

    /// Some states at which the integral is a number, each with its value by the `judge`.
    fn judged(&self, entries: &[Expr], judge: &[Point]) -> Vec<((Sampler, f64), Sums)> {
        let bounds = Vec::from_iter(self.locals.iter().flat_map(|local| local.bounds));
        let varies = self.locals.len() > 1
            || (self.deps_of(entries) | self.deps_of(&bounds)).meets(Deps::VARYING.without(Deps::LOCAL));
        let samples = SCALES.into_iter().flat_map(|scale| (0..2 * SAMPLES).map(move |seed| (Sampler(seed), scale)));
        let judged = samples.map(|sample| (sample, self.sums(entries, judge, sample)));
        judged
            .filter(|(_, sums)| sums.iter().all(|[_, size]| size.is_finite()))
            .take(if varies { SAMPLES } else { 1 })
            .collect()
    }

    /// Over the last of the locals, and for a width of 1. The others are somewhere between their bounds.
    fn sums(&self, entries: &[Expr], rule: &[Point], (sampler, scale): (Sampler, f64)) -> Sums {
        let graph = &self.model.graph;
        let value = |locals: &[f64], symbol: Symbol| match symbol.kind {
            Kind::Local => locals[symbol.index],
            Kind::Param | Kind::Attitude => self.model.sample(sampler, symbol),
            _ => scale * self.model.sample(sampler, symbol),
        };
        let mut locals = Vec::new();
        let mut bounds = Vec::new();
        for (index, local) in self.locals.iter().enumerate() {
            bounds = graph.evaluate(&local.bounds, |symbol| value(&locals, symbol));
            locals.push(bounds[0] + (bounds[1] - bounds[0]) * sampler.unit(Symbol { kind: Kind::Local, index }));
        }
        let tape = Tape::new(graph, entries);
        let mut sums = vec![[0.0; 2]; entries.len()];
        for Point { place, weight } in rule {
            locals[self.locals.len() - 1] = bounds[0] + (bounds[1] - bounds[0]) * place;
            let heights = tape.run(|symbol| Rounded::exact(value(&locals, symbol)), |_, argument| argument);
            for ([sum, size], Rounded { value, error }) in sums.iter_mut().zip(heights) {
                *sum += weight * value;
                // No rule can be better than the integrand's own rounding.
                *size += weight * (value.abs() + error / ERROR);
            }
        }
        sums
    }
}
