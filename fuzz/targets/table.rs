//! Any text as a log or as a table of inputs, and as the data of a spline.

#![no_main]

use lagrange_core::internal::{Flaw, Loaded, Sheet};

const NAMES: [&str; 3] = ["x", "z", "push"];

fn read_log(text: &str, has_holes: bool) -> Result<(), Flaw> {
    let mut sheet = Sheet::over_time("log.csv".into(), text, &mut drop)?;
    if has_holes {
        sheet.allow_holes();
    }
    let times = sheet.times(&mut drop)?;
    assert!(times.is_sorted() && times.iter().all(|time| time.is_finite()));
    for name in NAMES {
        let Some(column) = sheet.find(name, &NAMES.map(String::from))? else { continue };
        let numbers = sheet.numbers(column, &mut drop)?;
        assert!(numbers.len() == times.len() && (has_holes || numbers.iter().all(|number| number.is_finite())));
    }
    Ok(())
}

fn read_curve(bytes: &[u8], curve: &str) {
    let folder = tempfile::tempdir().expect("there is a folder for temporary files");
    std::fs::write(folder.path().join("d.csv"), bytes).expect("the file can be written");
    let model = format!(r#"data d = "d.csv"; coords q; output y = {curve}(d.column("t"), d.column("x"), q);"#);
    if let Err(error) = Loaded::from_text(&model, folder.path(), Some("Curve".into())) {
        assert!(error.to_string().starts_with("error"));
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The program makes all line ends alike.
    _ = read_log(&String::from_utf8_lossy(bytes).replace('\r', "\n"), bytes.len().is_multiple_of(2));
    read_curve(bytes, ["spline", "periodic_spline", "interpolate"][bytes.len() % 3]);
});
