//! The messages of the macros: `cargo test --test ui`. It compiles every dependency once more, so it is left to CI.

#[test]
fn mistakes_in_a_macro_point_at_their_token() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
