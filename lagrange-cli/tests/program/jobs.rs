//! Runs the commands in `tests/jobs`, and checks what they print.

use std::path::{Path, PathBuf};
use std::process::Command;

use regex_lite::Regex;

struct Done {
    table: String,
    messages: String,
    has_failed: bool,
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
