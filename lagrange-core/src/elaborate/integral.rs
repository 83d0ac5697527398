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
/// If a rule can, it also serves to the looser error with params and states that are so many times off.
const MARGIN: f64 = 10.0;
const FAR_ERROR: f64 = 1e-7;
const WIDE_SAMPLES: usize = 8;
/// How far a bound that moves is followed.
const REACHES: [f64; 2] = [100.0, 1000.0];

/// The integral of each entry, and that of its magnitude.
type Sums = Vec<[f64; 2]>;
type Family = fn(usize) -> Vec<Point>;

#[derive(Clone, Copy)]
struct Sample {
    sampler: Sampler,
    /// The size of the state.
    scale: f64,
    /// Each param is so many times larger or smaller than its default.
    spread: f64,
}

fn is_finite(sums: &Sums) -> bool {
    sums.iter().all(|[_, size]| size.is_finite())
}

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
            let judged = self.judged(entries, &family(JUDGE), self.usual_samples(entries));
            for count in COUNTS.into_iter().filter(|_| !judged.is_empty()) {
                let error = self.error_of(entries, &family(count), &judged);
                if error <= ERROR {
                    return Ok(self.with_margin(entries, family, count, span));
                }
                if count == COUNTS[COUNTS.len() - 1] && error < best.0 {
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

    /// A rule of at least `count` points that also serves away from the defaults. A bound that moves may go anywhere, so
    /// there is a warning if no rule can follow it far.
    fn with_margin(&mut self, entries: &[Expr], family: Family, count: usize, span: Span) -> Vec<Point> {
        // The points of an integral within another would multiply.
        let [local] = &self.locals[..] else { return family(count) };
        let reaches = if self.deps_of(&local.bounds).meets(Deps::VARYING) { &REACHES[..] } else { &[] };
        let judge = family(2 * JUDGE);
        let sampled = |scale, spread| {
            let samples = (0..WIDE_SAMPLES).map(|seed| Sample { sampler: Sampler(seed), scale, spread });
            self.judged(entries, &judge, samples.collect())
        };
        let mut wide = sampled(MARGIN, MARGIN);
        let mut lost = None;
        for &reach in reaches {
            let far = sampled(reach, 1.0);
            lost = lost.or((self.error_of(entries, &family(JUDGE), &far) > FAR_ERROR).then_some(reach));
            wide.extend(far);
        }
        let serves = |&more: &usize| more >= count && self.error_of(entries, &family(more), &wide) <= FAR_ERROR;
        let count = COUNTS.into_iter().find(serves).unwrap_or(JUDGE);
        if let Some(reach) = lost {
            let message = format!("this integral is wrong by the time that the variables of its bounds reach {reach}");
            self.warn(
                Diagnostic::warning(span, message).help("write it in closed form, or over time as a state's `rate`"),
            );
        }
        family(count)
    }

    /// The largest share of an entry's size by which a rule misses. It is NaN if the rule gives that.
    fn error_of(&self, entries: &[Expr], rule: &[Point], judged: &[(Sample, Sums)]) -> f64 {
        let pairs = judged.iter().flat_map(|(sample, right)| self.sums(entries, rule, *sample).into_iter().zip(right));
        let shares = pairs.map(|([own, _], [right, size])| (own - right).abs() / size.max(f64::MIN_POSITIVE));
        shares.max_by(f64::total_cmp).unwrap_or(0.0)
    }

    /// Some states near the origin at which the integrand is a number, with the params at their defaults.
    fn usual_samples(&self, entries: &[Expr]) -> Vec<Sample> {
        let bounds = Vec::from_iter(self.locals.iter().flat_map(|local| local.bounds));
        let varies = self.locals.len() > 1
            || (self.deps_of(entries) | self.deps_of(&bounds)).meets(Deps::VARYING.without(Deps::LOCAL));
        let at_scale = |scale| (0..2 * SAMPLES).map(move |seed| Sample { sampler: Sampler(seed), scale, spread: 1.0 });
        let probe = gauss(JUDGE);
        let samples = SCALES.into_iter().flat_map(at_scale);
        samples
            .filter(|&sample| is_finite(&self.sums(entries, &probe, sample)))
            .take(if varies { SAMPLES } else { 1 })
            .collect()
    }

    /// Those of the `samples` at which the integral is a number, each with its value by the `judge`.
    fn judged(&self, entries: &[Expr], judge: &[Point], samples: Vec<Sample>) -> Vec<(Sample, Sums)> {
        let judged = samples.into_iter().map(|sample| (sample, self.sums(entries, judge, sample)));
        judged.filter(|(_, sums)| is_finite(sums)).collect()
    }

    /// Over the last of the locals, and for a width of 1. The others are somewhere between their bounds.
    fn sums(&self, entries: &[Expr], rule: &[Point], Sample { sampler, scale, spread }: Sample) -> Sums {
        let graph = &self.model.graph;
        let value = |locals: &[f64], symbol: Symbol| match symbol.kind {
            Kind::Local => locals[symbol.index],
            Kind::Param => {
                self.model.sample(sampler, symbol) * spread.powi(if sampler.unit(symbol) < 0.5 { -1 } else { 1 })
            }
            Kind::Attitude => self.model.sample(sampler, symbol),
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
