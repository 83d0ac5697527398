//! The units that built-in functions take and give.

use super::{Measure, Unit, sum};
use crate::elaborate::value::{Operand, Value};
use crate::elaborate::{Elaborator, Outcome};
use crate::source::Span;

/// That of each entry of a twist (ω, v).
fn of_twist(at: usize) -> Measure {
    Measure::Implied(if at < 3 { Unit::ONE } else { Unit::METRE }).per_second()
}

impl Elaborator<'_> {
    /// For the `value` that a call gave. That of a function which is not named here fits anything.
    pub(in crate::elaborate) fn of_call(
        &self,
        value: Value,
        name: &str,
        arguments: &[Operand],
        span: Span,
    ) -> Outcome<Value> {
        if !self.has_units {
            return Ok(value);
        }
        let of = |argument: usize, at: usize| arguments[argument].value.measure(at);
        let all = || arguments.iter().flat_map(Operand::measures);
        let alike = |measures: &mut dyn Iterator<Item = Measure>| {
            let first = measures.next().unwrap_or(Measure::Unknown);
            let mut measures = measures;
            (&mut measures)
                .try_fold(first, Measure::alike)
                .map_err(|clash| clash.at(span, &format!("take `{name}` of")))
        };
        let require_pure =
            || arguments.iter().try_for_each(|angle| angle.require_unit(&format!("what `{name}` takes"), Unit::ONE));
        let length = |argument: usize| arguments[argument].measures().count();
        let each = |measure: &dyn Fn(usize) -> Measure| Ok(self.measured(value.clone(), measure));
        let measure = match name {
            "sin" | "cos" | "tan" | "asin" | "acos" | "atan" | "sinh" | "cosh" | "tanh" | "asinh" | "acosh"
            | "atanh" | "exp" => require_pure().map(|()| of(0, 0).pure())?,
            // The logarithm of a length differs from that of a ratio by a constant, which books leave out.
            "ln" | "log" | "sign" => of(0, 0).pure(),
            "rot2" | "rot_x" | "rot_y" | "rot_z" | "rpy" => require_pure().map(|()| Measure::NUMBER)?,
            "identity" => Measure::NUMBER,
            "sqrt" => of(0, 0).raised(0.5),
            "pow" => return self.of_power(value, &arguments[0], &arguments[1]),
            "atan2" => alike(&mut all())?.pure(),
            "floor" | "min" | "max" | "clamp" | "hypot" | "norm" | "skew" => alike(&mut all())?,
            "norm_squared" => alike(&mut all())?.raised(2.0),
            "dot" => sum((0..length(0)).map(|at| of(0, at) * of(1, at)), span)?,
            "cross" if length(0) == 2 => sum([of(0, 0) * of(1, 1), of(0, 1) * of(1, 0)], span)?,
            "cross" => {
                let term = |i: usize, j: usize| of(0, i % 3) * of(1, j % 3);
                return self.checked(value, |at| sum([term(at + 1, at + 2), term(at + 2, at + 1)], span));
            }
            "trace" => sum(all().step_by(length(0).isqrt() + 1), span)?,
            "transpose" | "columns" | "solve" => return Ok(value),
            "det" | "inverse" => {
                let power = if name == "det" { length(0).isqrt() as f64 } else { -1.0 };
                let is_uniform = all().all(|own| own == of(0, 0));
                if is_uniform { of(0, 0).raised(power) } else { Measure::Unknown }
            }
            "diag" => {
                return each(&|at| if at % (length(0) + 1) == 0 { of(0, at / length(0)) } else { Measure::Unknown });
            }
            "concat" => {
                let measures = Vec::from_iter(all());
                return each(&|at| measures[at]);
            }
            "der" | "drift" => return each(&|at| of(0, at).per_second()),
            "diff" => {
                let order = arguments.get(2).map_or(Ok(1), |order| self.integer(order))?;
                return each(&|at| of(0, at) / of(1, 0).raised(order as f64));
            }
            "gradient" | "jacobian" if arguments.len() == 2 => {
                return each(&|at| of(0, at / length(1)) / of(1, at % length(1)));
            }
            "hessian" if arguments.len() == 2 => {
                return each(&|at| of(0, 0) / of(1, at / length(1)) / of(1, at % length(1)));
            }
            "spline" | "periodic_spline" | "interpolate" => {
                let of_knots = alike(&mut arguments[0].measures())?;
                arguments[2].require("the first column", |_| of_knots)?;
                // Bare numbers may be heights in any unit.
                Some(alike(&mut arguments[1].measures())?)
                    .filter(|own| *own != Measure::NUMBER)
                    .unwrap_or(Measure::Unknown)
            }
            "shift" | "frame" => {
                let origin = arguments.get(usize::from(name == "frame"));
                return origin.map_or(Ok(()), |origin| origin.require_unit("a shift", Unit::METRE)).map(|()| value);
            }
            "dh" | "dh_modified" => {
                let parts = [("a length", Unit::METRE), ("an angle", Unit::ONE)].into_iter().cycle();
                return arguments
                    .iter()
                    .zip(parts)
                    .try_for_each(|(own, (what, unit))| own.require_unit(what, unit))
                    .map(|()| value);
            }
            "angular_velocity" | "body_angular_velocity" | "world_twist" | "space_twist" | "body_twist" => {
                return each(&of_twist);
            }
            "total_mass" => Measure::Implied(Unit::KILOGRAM),
            "centre_of_mass" | "center_of_mass" => Measure::Implied(Unit::METRE),
            "linear_momentum" => Measure::Implied(Unit::NEWTON * Unit::SECOND),
            "angular_momentum" => Measure::Implied(Unit::JOULE * Unit::SECOND),
            _ => Measure::Unknown,
        };
        each(&|_| measure)
    }
}
