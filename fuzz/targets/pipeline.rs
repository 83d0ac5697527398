//! What must never panic: reading a file, rendering its messages, and generating code that parses as Rust.

use lagrange_core::internal::{Kind, Loaded, Options, Scalar, Severity};

/// Generating more would spend the fuzzer's time on size, and not on new paths.
const MOST_VELOCITIES: usize = 6;

pub fn read_and_generate(bytes: &[u8], extension: &str) {
    let file = tempfile::NamedTempFile::with_suffix(extension).expect("there is a folder for temporary files");
    std::fs::write(&file, bytes).expect("the file can be written");
    match Loaded::from_file(file.path(), &Options::default()) {
        Err(error) => assert!(error.to_string().starts_with("error")),
        Ok(mut loaded) => {
            loaded.messages(Severity::Note, true);
            if loaded.interface().count(Kind::Velocity) <= MOST_VELOCITIES {
                match bytes.len() % 2 {
                    0 => drop(loaded.rust()),
                    _ => drop(loaded.c("model", Scalar::Float)),
                }
            }
        }
    }
}
