//! Curves through points, and the files that the points may come from.

use std::path::Path;
use std::rc::Rc;

use super::scope::Binding;
use super::value::{Operand, Value};
use super::{Elaborator, Outcome, fail};
use crate::algebra::{Deps, Expr, Joined, Joining, Map, Rounded, Sampler, Tape};
use crate::limits;
use crate::sheet::{Flaw, Sheet};
use crate::source::Diagnostic;
use crate::syntax::ast::Name;

/// The ends of a periodic table may differ by this share of its largest height, as sin(0) and sin(2π) do.
const SAME_ENDS: f64 = 1e-12;

/// The knots and the heights.
type Points = [Rc<[Expr]>; 2];

/// What is made once, however often a loop or a function asks for it.
#[derive(Default)]
pub struct Tables {
    curves: Map<(Joining, Points), Rc<Joined>>,
    columns: Map<(usize, String), Value>,
}

impl Elaborator<'_> {
    pub(super) fn data(&mut self, name: &Name, path: &Name) -> Outcome<()> {
        match (self.context.open)(self.context.sources, Path::new(&*path.text)) {
            Ok(file) => self.scope.declare(name, Binding::Fixed(Value::Data(file))),
            Err((message, help)) => fail(path.span, message, help),
        }
    }

    pub(super) fn data_method(&mut self, file: usize, method: &Name, heading: &Operand) -> Outcome<Value> {
        if &*method.text != "column" {
            return fail(method.span, format!("data has no `.{}`", method.text), "it has `.column(\"name\")`");
        }
        let key = (file, heading.text()?.to_owned());
        if let Some(known) = self.tables.columns.get(&key) {
            return Ok(known.clone());
        }
        let source = &self.context.sources.0[file];
        let mut doubts = Vec::new();
        let numbers =
            Sheet::column(source.path.display().to_string(), &source.text, &key.1, &mut |doubt| doubts.push(doubt));
        for Flaw { message, help } in doubts {
            self.warn(Diagnostic::warning(heading.span, message).help(help));
        }
        let numbers = numbers.or_else(|Flaw { message, help }| fail(heading.span, message, help))?;
        self.reserve(numbers.len(), heading.span)?;
        let column = Value::vector(numbers.into_iter().map(|number| self.model.graph.constant(number)));
        Ok(self.tables.columns.entry(key).or_insert(column).clone())
    }

    /// The arguments are the knots, the heights, and where to look.
    pub(super) fn curve(&mut self, joining: Joining, arguments: &[Operand]) -> Outcome<Value> {
        let [xs, ys] = [&arguments[0], &arguments[1]];
        let points = |column: &Operand| column.vector().and_then(|_| Ok(column.array()?.entries.clone()));
        let key = (joining, [points(xs)?, points(ys)?]);
        let joined = match self.tables.curves.get(&key) {
            Some(known) => known.clone(),
            None => {
                let knots = self.knots(xs)?;
                let heights = self.heights(ys, knots.len(), joining)?;
                let joined = Rc::new(self.model.graph.join(joining, &knots, &heights));
                if !self
                    .model
                    .graph
                    .tables
                    .last()
                    .is_none_or(|table| table.coefficients.iter().all(|own| own.is_finite()))
                {
                    return fail(
                        xs.span,
                        "the curve through these points is too steep for a number",
                        "part the nearest two",
                    );
                }
                self.tables.curves.entry(key).or_insert(joined).clone()
            }
        };
        Ok(Value::scalar(self.model.graph.look_up(&joined, arguments[2].scalar()?)))
    }

    fn knots(&mut self, xs: &Operand) -> Outcome<Vec<f64>> {
        let entries = xs.vector()?;
        self.within(entries.len(), limits::POINTS, "points in one table", xs.span)?;
        self.work(entries.len(), xs.span)?;
        let help = "scale the argument instead, as in `spline(xs, ys, x / L)`";
        self.settled(entries, Deps::ALL, xs.span, "the first column of a table", help)?;
        let Some(knots): Option<Vec<f64>> = entries.iter().map(|&e| self.model.graph.value(e)).collect() else {
            return fail(xs.span, "the first column of a table must be known at build time", help);
        };
        if knots.len() < 2 {
            return fail(xs.span, format!("a table needs two points, but this has {}", knots.len()), "add another");
        }
        if let Some(at) = knots.windows(2).position(|pair| pair[1] <= pair[0]) {
            let message = format!("these must rise, but entry {at} is {} and the next is {}", knots[at], knots[at + 1]);
            return fail(xs.span, message, "sort the points, and give each place once");
        }
        Ok(knots)
    }

    fn heights(&mut self, ys: &Operand, count: usize, joining: Joining) -> Outcome<Vec<Expr>> {
        let mut heights = ys.vector()?.to_vec();
        if heights.len() != count {
            let message = format!("this column has {} entries, but the first has {count}", heights.len());
            return fail(ys.span, message, "give one height for each place");
        }
        self.settled(&heights, Deps::VARYING, ys.span, "the second column of a table", "it may depend on params")?;
        if self.deps_of(&heights).meets(Deps::LOCAL) {
            return fail(
                ys.span,
                "a table cannot depend on what is integrated or differentiated by",
                "multiply its result",
            );
        }
        if joining == Joining::Periodic {
            // Params may change, so the ends must agree at other values than the defaults too.
            let tape = Tape::new(&self.model.graph, &heights);
            let values = tape.run(|symbol| Rounded::exact(0.5 + Sampler(0).unit(symbol)), |_, argument| argument);
            let [first, last] = [values[0].value, values[count - 1].value];
            let largest = values.iter().map(|height| height.value.abs()).fold(0.0, f64::max);
            if (first - last).abs() > SAME_ENDS * largest {
                let are_numbers = self.deps_of(&[heights[0], heights[count - 1]]) == Deps::NONE;
                let ends =
                    if are_numbers { format!(": the first is {first}, and the last {last}") } else { String::new() };
                let help = "end it with the first height once more, one period after the first place";
                return fail(ys.span, format!("the ends of this periodic table differ{ends}"), help);
            }
            heights[count - 1] = heights[0];
        }
        Ok(heights)
    }
}
