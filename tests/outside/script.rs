fn main() -> Result<(), lagrange_core::Error> {
    lagrange_core::build("models/ball_on_beam.lag")?;
    lagrange_core::build("./models/ball_on_beam.lag")?;
    let namesake = lagrange_core::build("ball_on_beam.lag").unwrap_err();
    assert!(namesake.to_string().contains("would both be written"), "{namesake}");
    Ok(())
}
