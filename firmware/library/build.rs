fn main() -> Result<(), lagrange_core::Error> {
    lagrange_core::build("../../models/bouncing_ball.lag").map(drop)
}
