//! Runs the commands in `tests/jobs`, and checks what they print.

use std::path::{Path, PathBuf};
use std::process::Command;

use lagrange_loaded::{Arguments, Mechanism};
use regex_lite::Regex;
use serde_json::Value;

struct Done {
    table: String,
    messages: String,
    has_failed: bool,
}

fn is_close(got: &Value, want: &Value, tolerance: f64) -> bool {
    match (got, want) {
        (Value::Array(got), Value::Array(want)) => {
            got.len() == want.len() && got.iter().zip(want).all(|(got, want)| is_close(got, want, tolerance))
        }
        _ => got.as_f64().zip(want.as_f64()).is_some_and(|(got, want)| (got - want).abs() <= tolerance),
    }
}

/// The names and numbers of a formula.
fn words(formula: &str) -> Vec<String> {
    Regex::new(r"[\w.]+(\[\d+\])*").unwrap().find_iter(formula).map(|word| word.as_str().into()).collect()
}

/// With a number for each name. Lengths and the speed of light are large, which keeps roots real.
fn are_equal(a: &str, b: &str) -> bool {
    let number = |found: &regex_lite::Captures| {
        let seed: f64 = found[1].bytes().zip(1..).map(|(letter, place)| f64::from(letter) * f64::from(place)).sum();
        let large = if ["l", "c", "L", "R"].contains(&&found[1]) { 2.0 } else { 0.0 };
        if &found[2] == "(" || &found[1] == "pi" {
            found[0].to_owned()
        } else {
            (0.35 + 0.15 * seed.sin() + large).to_string()
        }
    };
    let both = format!("[{a}, {b}]");
    let both = Regex::new(r"\b([A-Za-z_]\w*(?:\[\d+\])*)(\(?)").unwrap().replace_all(&both, number);
    let mut values = [0.0; 2];
    let model = Mechanism::from_text(&format!("coords x; output both = {both};")).unwrap();
    model.function("get_both").unwrap().call(&Arguments::new(&[0.0], &[0.0]), &mut values).unwrap();
    (values[0] - values[1]).abs() <= 1e-9 * values[1].abs()
}

impl Done {
    fn column(&self, name: &str) -> Vec<f64> {
        let mut rows = self.table.lines().map(|line| line.split(','));
        let at = rows.next().and_then(|mut header| header.position(|column| column == name)).expect(name);
        rows.map(|mut row| row.nth(at).unwrap().parse().unwrap()).collect()
    }

    fn holds(&self, kind: &str, claim: &str) -> bool {
        let number = |text: &str| text.parse::<f64>().unwrap();
        let is_said = || Regex::new(claim).unwrap().is_match(&self.messages);
        match kind {
            "last" => {
                let (values, tolerance) = claim.split_once(" within ").unwrap();
                let mut values = values.split(", ").map(|value| value.split_once(" = ").unwrap());
                values.all(|(name, want)| (self.column(name).last().unwrap() - number(want)).abs() <= number(tolerance))
            }
            "every" => match claim.split(' ').collect::<Vec<_>>()[..] {
                [name, ">=", bound] => self.column(name).iter().all(|&value| value >= number(bound)),
                [name, "<=", bound] => self.column(name).iter().all(|&value| value <= number(bound)),
                _ => panic!("`{claim}` is no bound"),
            },
            "rows" => {
                let (least, most) = claim.split_once(" to ").unwrap();
                (number(least)..=number(most)).contains(&(self.table.lines().skip(1).count() as f64))
            }
            "json" => {
                let (path, rest) = claim.split_once(" = ").unwrap();
                let (want, tolerance) = rest.split_once(" within ").unwrap();
                let all: Value = serde_json::from_str(&self.table).unwrap();
                let got = all.pointer(&format!("/{}", path.replace('.', "/")));
                got.is_some_and(|got| is_close(got, &serde_json::from_str(want).unwrap(), number(tolerance)))
            }
            "formula" => {
                let (name, want) = claim.split_once(" = ").unwrap();
                let got = self.table.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(" = "));
                got.is_some_and(|got| are_equal(got, want) && words(got).len() <= words(want).len() + 1)
            }
            "prints" | "lacks" => Regex::new(claim).unwrap().is_match(&self.table) == (kind == "prints"),
            "says" => is_said(),
            "quiet" => !is_said(),
            "fails" => self.has_failed && is_said(),
            _ => panic!("`{kind}` is no check"),
        }
    }
}

fn faults_of(path: &Path) -> Vec<String> {
    let text = std::fs::read_to_string(path).unwrap();
    let name = path.file_name().unwrap().to_str().unwrap();
    let check_line = Regex::new(r"(?m)^// ([a-z]+): (.*)$").unwrap();
    let mut faults = Vec::new();
    for job in text.split("// run: ").skip(1) {
        let command = job.lines().next().unwrap().replace("{}", name);
        let mut program = Command::new(env!("CARGO_BIN_EXE_lagrange"));
        let output = program.args(command.split(' ')).current_dir(path.parent().unwrap()).output().unwrap();
        let done = Done {
            table: String::from_utf8(output.stdout).unwrap(),
            messages: String::from_utf8(output.stderr).unwrap(),
            has_failed: !output.status.success(),
        };
        let checks: Vec<[&str; 2]> = check_line.captures_iter(job).map(|line| line.extract().1).collect();
        assert!(!checks.is_empty(), "`{command}` has no check");
        let may_fail = checks.iter().any(|[kind, _]| *kind == "fails");
        if (done.has_failed && !may_fail) || !checks.iter().all(|[kind, claim]| done.holds(kind, claim)) {
            let ends = [done.table.lines().next(), done.table.lines().last()].map(Option::unwrap_or_default).join("\n");
            faults.push(format!("`{command}` should have {checks:?}, but gave\n{ends}\n{}", done.messages));
        }
    }
    faults
}

fn run_folder(name: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/jobs").join(name);
    let mut paths: Vec<PathBuf> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "lag" || extension == "job"));
    assert!(!paths.is_empty());
    let faults: Vec<String> = paths.iter().flat_map(|path| faults_of(path)).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn runs_are_right_or_say_so() {
    run_folder("runs");
}

#[test]
fn friction_and_contact_have_their_closed_forms() {
    run_folder("contact");
}

#[test]
fn problems_come_out_as_in_the_books() {
    run_folder("textbook");
}

#[test]
fn plans_have_the_costs_of_an_independent_solver() {
    run_folder("plans");
}
