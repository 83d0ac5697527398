//! The commands, flags and keys that are released, as `tests/released` pins them.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

fn files(folder: &str) -> impl Iterator<Item = PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/released").join(folder);
    std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

fn pins(file: PathBuf) -> Vec<Value> {
    serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap()
}

fn run(line: &str, folder: &Path) -> String {
    let output =
        Command::new(env!("CARGO_BIN_EXE_lagrange")).args(line.split(' ')).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "`{line}` says {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn keeps(got: &Value, pin: &Value) -> bool {
    match (got, pin) {
        (_, Value::Null) => true,
        (Value::Object(got), Value::Object(pin)) => {
            pin.iter().all(|(key, pin)| got.get(key).is_some_and(|got| keeps(got, pin)))
        }
        (Value::Array(got), Value::Array(pin)) => {
            got.len() == pin.len() && got.iter().zip(pin).all(|(got, pin)| keeps(got, pin))
        }
        _ => got
            .as_f64()
            .zip(pin.as_f64())
            .map_or(got == pin, |(got, pin)| (got - pin).abs() <= 1e-7 * pin.abs().max(1.0)),
    }
}

#[test]
fn released_commands_keep_working() {
    for file in files("commands") {
        let folder = tempfile::tempdir().unwrap();
        for model in files("models") {
            std::fs::copy(&model, folder.path().join(model.file_name().unwrap())).unwrap();
        }
        for pin in pins(file) {
            let line = pin["run"].as_str().unwrap();
            let printed = run(line, folder.path());
            assert!(printed.starts_with(pin["starts"].as_str().unwrap_or("")), "`{line}` prints {printed}");
            assert!(
                keeps(&serde_json::from_str(&printed).unwrap_or_default(), &pin["json"]),
                "`{line}` prints {printed}"
            );
        }
    }
}

#[test]
fn every_command_and_flag_is_pinned() {
    let lines: Vec<Value> = files("commands").flat_map(pins).collect();
    let pinned: Vec<&str> = lines.iter().flat_map(|pin| pin["run"].as_str().unwrap().split([' ', '='])).collect();
    let overview = run("--help", Path::new("."));
    let commands = overview
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .map_while(|line| line.split_whitespace().next());
    let commands: Vec<&str> = commands.filter(|&command| command != "help").collect();
    assert!(commands.contains(&"sim"));
    for command in commands {
        let help = run(&format!("{command} --help"), Path::new("."));
        let flags = help.split([' ', '[', '\n']).filter(|word| word.starts_with("--") && *word != "--help");
        for word in flags.chain([command]) {
            assert!(pinned.contains(&word), "`{word}` of `{command}` has no pin");
        }
    }
}
