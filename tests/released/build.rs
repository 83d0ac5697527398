fn main() -> Result<(), lagrange_core::Error> {
    let _: std::path::PathBuf = lagrange_core::build("models/linkage.lag")?;
    Ok(())
}
