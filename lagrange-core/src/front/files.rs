//! Reads models as text.

use std::fs;
use std::io::Read;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};
use quick_xml::Reader;
use quick_xml::events::Event;

use crate::limits;
use crate::robot::XACRO_HELP;

/// A file's text, or a message and the likely fix.
pub fn read(path: &Path) -> Result<String, (String, String)> {
    let shown = path.display();
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xacro")) {
        return Err((format!("`{shown}` is a xacro template, not a URDF"), XACRO_HELP.into()));
    }
    let mut bytes = Vec::new();
    fs::File::open(path).and_then(|file| file.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes)).map_err(
        |error| {
            (
                format!("cannot read `{shown}`: {error}"),
                "a path in a model is from the model file, and a macro's from the crate's root".into(),
            )
        },
    )?;
    if bytes.len() as u64 > limits::FILE_BYTES {
        return Err((
            format!("`{shown}` is past the limit of {} MiB", limits::FILE_BYTES >> 20),
            "loops and functions make a model shorter".into(),
        ));
    }
    // A byte order mark overrides the encoding.
    Ok(declared_encoding(&bytes).unwrap_or(UTF_8).decode(&bytes).0.into_owned())
}

/// The encoding that an XML declaration names. One that can be read as ASCII is not in UTF-16.
fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    match Reader::from_reader(bytes.trim_ascii_start()).read_event() {
        Ok(Event::Decl(declaration)) => declaration.encoder().map(Encoding::output_encoding),
        _ => None,
    }
}
