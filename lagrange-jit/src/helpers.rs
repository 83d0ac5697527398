//! What compiled code calls: the interpreter's own functions, with the calling convention of C.

use lagrange_core::internal::Code;
use lagrange_runtime::Real;

/// The angles of one call. They come in registers, since a vector load would wait for their stores.
pub const FEW_ANGLES: usize = 2;
pub const MOST_ANGLES: usize = 4;

pub extern "C" fn sin_cos_of_few(sines_and_cosines: &mut [[f64; FEW_ANGLES]; 2], a: f64, b: f64) {
    *sines_and_cosines = f64::sin_cos_all([a, b]).into();
}

pub extern "C" fn sin_cos_of_most(sines_and_cosines: &mut [[f64; MOST_ANGLES]; 2], a: f64, b: f64, c: f64, d: f64) {
    *sines_and_cosines = f64::sin_cos_all([a, b, c, d]).into();
}

/// A function of one number passes over the second.
pub extern "C" fn apply(code: &Code, a: f64, b: f64) -> f64 {
    match code {
        Code::Unary(function) => function.apply(a),
        Code::Binary(function) => function.apply(a, b),
        _ => f64::NAN,
    }
}
