//! Tables as arrays, and the calls that look them up.

use super::spelling::Scalar;
use crate::program::{Code, Curve, Function, Program};

const NUMBERS_IN_A_LINE: usize = 4;

fn names_of(table: usize) -> [String; 2] {
    [format!("knots{table}"), format!("coefficients{table}")]
}

/// The names that no local may have.
pub fn names(program: &Program) -> Vec<String> {
    program.tables().into_keys().flat_map(names_of).collect()
}

pub fn arrays(program: &Program, scalar: Scalar) -> String {
    let columns = program.tables().into_iter();
    let columns =
        columns.flat_map(|(number, table)| names_of(number).into_iter().zip([&table.knots, &table.coefficients]));
    let line = |numbers: &[f64]| {
        format!("   {}\n", numbers.iter().map(|&number| format!(" {},", scalar.literal(number))).collect::<String>())
    };
    let array = |(name, numbers): (String, &Vec<f64>)| {
        format!(
            "static const real {name}[] = {{\n{}}};\n",
            numbers.chunks(NUMBERS_IN_A_LINE).map(line).collect::<String>()
        )
    };
    columns.filter(|(_, numbers)| !numbers.is_empty()).map(array).collect()
}

pub fn look_up(code: Code, function: &Function, operands: &str) -> String {
    let number = code.table().expect("it is a look-up");
    let table = &function.tables[number];
    let [knots, own] = names_of(number);
    let count = table.knots.len();
    let Code::Curve(Curve { order, constants, .. }) = code else {
        return format!("place_in_table({knots}, {count}, {operands})");
    };
    let coefficients = constants.map_or(own, |first| format!("k + {first}"));
    format!("curve_of_table({knots}, {count}, {coefficients}, {}, {order}, {operands})", table.width)
}
