//! Tables as statics, and the calls that look them up.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use super::spelling::index;
use crate::program::{Code, Curve, Function, Program};

fn knots(table: usize) -> Ident {
    format_ident!("KNOTS{table}")
}

fn coefficients(table: usize) -> Ident {
    format_ident!("COEFFICIENTS{table}")
}

/// The names that no local may have.
pub fn names(program: &Program) -> Vec<String> {
    program
        .tables()
        .into_keys()
        .flat_map(|table| [knots(table), coefficients(table)])
        .map(|name| name.to_string())
        .collect()
}

pub fn statics(program: &Program) -> TokenStream {
    let columns = program
        .tables()
        .into_iter()
        .flat_map(|(number, table)| [(knots(number), &table.knots), (coefficients(number), &table.coefficients)]);
    let item = |(name, numbers): (Ident, &Vec<f64>)| {
        let length = index(numbers.len());
        let numbers = numbers.iter().copied().map(Literal::f64_unsuffixed);
        quote!(internal::column!(#name, #length, [#(#numbers),*]);)
    };
    columns.filter(|(_, numbers)| !numbers.is_empty()).map(item).collect()
}

/// The call, up to its operands.
pub fn look_up(code: Code, function: &Function) -> String {
    let number = code.table().expect("it is a look-up");
    let knots = knots(number);
    let Code::Curve(Curve { order, constants, .. }) = code else {
        return format!("internal::place({knots}.of::<T>(), ");
    };
    let table = &function.tables[number];
    let coefficients = match constants {
        Some(first) => format!("&k[{first}..{}]", first + table.size()),
        None => format!("{}.of::<T>()", coefficients(number)),
    };
    format!("internal::curve::<{order}, {}, T>({knots}.of::<T>(), {coefficients}, ", table.width)
}
