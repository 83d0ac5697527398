//! Long runs of `lagrange sim`, against the same runs in compiled Rust: `cargo bench --bench program`, with a release
//! build of `lagrange` on the PATH. The program's time is that of its whole process.

use std::process::Command;
use std::time::Instant;

use lagrange::Dense;
use lagrange::prelude::*;

include_model!("../../models/double_pendulum.lag");
include_model!("../../models/four_bar.lag");
include_model!("../../models/puma_560.lag");
include_model!("../../models/quadrotor.lag");
include_model!("../../models/whipple_bicycle.lag");

const ROUNDS: usize = 7;
/// So few that the run counts, and not the writing of its table.
const ROWS: f64 = 1000.0;
/// The step of `rk4`, and the longest of `dop853`.
const METHODS: [(&str, Method, f64); 2] = [("rk4", Method::Rk4, 0.001), ("dop853", Method::Dop853, 0.01)];

fn seconds<R>(work: impl Fn() -> R) -> (f64, R) {
    let start = Instant::now();
    let result = work();
    (start.elapsed().as_secs_f64(), result)
}

/// The last velocities, and the number of evaluations.
fn by_program(model: &str, scenario: &str, method: &str, step: f64, duration: f64) -> (Vec<f64>, u64) {
    let path = format!("{}/../../models/{model}.lag", env!("CARGO_MANIFEST_DIR"));
    let numbers = [("step", step), ("duration", duration), ("interval", duration / ROWS)];
    let mut command = Command::new("lagrange");
    command.args(["sim", &path, "--scenario", scenario, "--method", method, "--columns", "qd"]);
    let output = command.args(numbers.map(|(flag, value)| format!("--{flag}={value}"))).output().expect("it starts");
    let [table, summary] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).expect("it is text"));
    assert!(output.status.success(), "{summary}");
    let last = table.lines().last().into_iter().flat_map(|row| row.split(',')).flat_map(str::parse).collect();
    let evaluations = summary.split(" evaluations").next().and_then(|text| text.rsplit(' ').next()?.parse().ok());
    (last, evaluations.expect("the summary counts them"))
}

fn compare<M: Dynamics<T = f64>>(model: &str, scenario: &str, run: Simulation<M>, duration: f64) {
    for (word, method, step) in METHODS {
        let run = run.clone().method(method).step(step).duration(duration).interval(duration / ROWS);
        let [mut compiled, mut program] = [f64::INFINITY; 2];
        for _ in 0..ROUNDS {
            let (time, summary) = seconds(|| run.clone().stream(|_| ()).expect("it runs"));
            compiled = compiled.min(time);
            let (time, (last, evaluations)) = seconds(|| by_program(model, scenario, word, step, duration));
            program = program.min(time);
            let ends = last.iter().zip(summary.end.state.qd.flat());
            assert!(
                ends.map(|(a, b)| (a - b).abs()).reduce(f64::max).is_some_and(|gap| gap < 1e-5),
                "{model} ends apart"
            );
            assert!(evaluations.abs_diff(summary.evaluations) < evaluations / 100, "{model} takes other steps");
        }
        println!(
            "{model} by {word}: Rust {compiled:.3} s, the program {program:.3} s, ratio {:.2}",
            program / compiled
        );
    }
}

fn main() {
    // None of these decays to subnormal numbers, whose slow arithmetic would hide the difference.
    compare("double_pendulum", "gentle", DoublePendulum::default().scenario_gentle(), 2000.0);
    compare("puma_560", "reach", Puma560::default().scenario_reach(), 400.0);
    compare("quadrotor", "hover", Quadrotor::default().scenario_hover(), 500.0);
    compare("four_bar", "driven", FourBar::default().scenario_driven(), 100.0);
    compare("whipple_bicycle", "push", WhippleBicycle::default().scenario_push(), 20.0);
}
