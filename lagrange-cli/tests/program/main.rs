//! The program, as a user runs it.

mod book;
mod doubts;
mod hosts;
mod jobs;
mod mjcf;
mod outputs;
mod plots;
mod robots;
mod tables;

use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

/// A scratch folder to run in. `@name` in a command line is a model, and `%name` a reference case.
struct Shell(TempDir);

struct Outcome {
    code: Option<i32>,
    out: String,
    err: String,
}

impl Shell {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn command(&self, line: &str) -> Command {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
        let word = |word: &str| match word.split_at(1) {
            ("@", name) => root.join("models").join(name),
            ("%", name) => root.join("tests/cases").join(name),
            _ => word.into(),
        };
        let mut command = Command::new(env!("CARGO_BIN_EXE_lagrange"));
        command.args(line.split_whitespace().map(word)).current_dir(&self.0);
        command
    }

    fn run(&self, line: &str) -> Outcome {
        let output = self.command(line).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Outcome { code: output.status.code(), out, err }
    }

    #[track_caller]
    fn out(&self, line: &str) -> String {
        let outcome = self.run(line);
        assert_eq!(outcome.code, Some(0), "`{line}` says {}", outcome.err);
        outcome.out
    }

    #[track_caller]
    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.out(&format!("{line} --json"))).unwrap()
    }

    #[track_caller]
    fn fails(&self, line: &str, words: &str) {
        let Outcome { code, err, .. } = self.run(line);
        assert!(matches!(code, Some(1 | 2)) && err.contains(words) && !err.contains('\x1b'), "`{line}` says {err}");
    }

    /// The output of a script in which `lagrange` is the program.
    #[cfg(unix)]
    #[track_caller]
    fn script(&self, script: &str) -> String {
        let script = format!("lagrange() {{ \"$0\" \"$@\"; }}; set -e; {script}");
        let mut command = Command::new("sh");
        let output =
            command.args(["-c", &script, env!("CARGO_BIN_EXE_lagrange")]).current_dir(&self.0).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(name), content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&std::fs::read(self.0.path().join(name)).unwrap()).into()
    }
}

fn last_row(csv: &str) -> Vec<f64> {
    csv.lines().last().unwrap().split(',').filter_map(|cell| cell.parse().ok()).collect()
}

#[track_caller]
fn assert_near(got: &Value, want: f64, tolerance: f64) {
    assert!((got.as_f64().unwrap() - want).abs() <= tolerance, "{got} is not {want}");
}

#[test]
fn eval_prints_the_stated_keys() {
    let report = Shell::new().json("eval @ball_on_beam.lag --q -1,0 --u 3 --set M=5 --derivatives");
    let keys: Vec<&str> = report.as_object().unwrap().keys().map(String::as_str).collect();
    assert_eq!(keys.join(" "), "coords inputs params W RHS qdd energy outputs dqdd_dq dqdd_dqd dqdd_du dqdd_dp");
    assert_eq!(report["outputs"], json!({"ball_position": [-1.0, 0.25], "ball_jacobian": [[1.0, -0.25], [0.0, -1.0]]}));
    assert_near(&report["RHS"][1], 3.0 + 5.0 * 9.81, 1e-12);
    assert_eq!(Shell::new().json("eval @tracking_2r.lag")["outputs"]["tip"], json!([1.8, 0.0]));
}

#[test]
fn wrong_flags_get_a_message() {
    let shell = Shell::new();
    shell.write("bare.lag", "coords x; params k; kinetic x_dot^2; potential k * x;");
    shell.fails("eval bare.lag", "bare.lag:1:18");
    shell.fails("eval bare.lag --set K=1", "did you mean `k`");
    shell.fails("eval bare.lag --set k=1 --q 1,2", "the model takes 1");
    shell.fails("eval absent.lag", "cannot read");
    shell.fails("sim @ball_on_beam.lag --scenario dp", "did you mean `pd`");
    shell.fails("sim @ball_on_beam.lag --interval 1e-10", "past the limit");
    shell.fails("sim @four_bar.lag --q 1,2,3", "four_bar.lag:18");
    shell.fails("sim @tracking_2r.lag", "only outputs");
    shell.fails("gen bare.lag -o bare.lag", "cannot be its output");
    shell.fails("lqr @arm_2r.lag --R -1", "R must be");
}

#[test]
fn a_new_model_generates_and_goes_stale() {
    let shell = Shell::new();
    shell.out("new my_pendulum");
    shell.fails("new my_pendulum.lag", "exists");
    shell.out("gen my_pendulum.lag -o p.rs");
    shell.out("gen my_pendulum.lag -o p.rs --check");
    assert!(shell.read("p.rs").contains("pub struct MyPendulum<"));
    shell.fails("gen my_pendulum.lag -o p.rs --derive linearize --check", "stale");
}

#[test]
fn c_comes_with_its_header_and_check_warns_where_f32_is_too_coarse() {
    let shell = Shell::new();
    shell.out("gen @desk_arm.urdf --lang c --scalar f32 -o arm.c");
    assert!(
        shell.read("arm.h").contains("void arm_get_W(const arm_model *model, float t,")
            && !shell.read("arm.c").contains("double")
    );
    shell.fails("gen @desk_arm.urdf --lang c", "--output");
    assert!(shell.json("check @desk_arm.urdf")["f32_error"].as_f64().unwrap() < 1e-4);
    shell.write("m.lag", "coords x, y; kinetic x_dot^2 + y_dot^2 + 2 * x_dot * y_dot * tanh(7 + y / 10); potential x;");
    assert!(shell.run("check m.lag --firmware").err.contains("ill-conditioned"));
    assert!(!shell.run("check m.lag").err.contains("ill-conditioned"));
}

#[test]
fn check_tells_of_freedoms_redundancy_and_what_is_left_out() {
    let shell = Shell::new();
    let report = shell.json("check %redundant.lag");
    assert_eq!((&report["freedoms"], &report["redundant"][0]["row"]), (&json!(1), &json!(2)));
    assert_eq!(shell.json("check @whipple_bicycle.lag")["freedoms"], 3);
    assert_eq!(
        shell.json("check %emit_hidden_double.lag")["operations"]["forward_dynamics"],
        json!({"mul": 1, "add": 0, "div": 0, "trig": 2, "other": 0})
    );
    assert!(shell.run("check %urdf_damping_ignored.urdf").err.contains("friction is not applied"));
    assert_near(&shell.json("eval %urdf_damping_ignored.urdf --qd 2 --friction")["RHS"][0], -1.2, 1e-15);

    let arm = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../models/desk_arm.urdf")).unwrap();
    shell.write("rounded.urdf", arm.replace("xyz=\"0.3 0 0\"", "xyz=\"0.3 0 0\" rpy=\"1.5708 0 0\""));
    let looser = &shell.json("check rounded.urdf")["looser_geometry"][0];
    assert!(
        looser["operations_saved"].as_u64().unwrap() > 0 && looser["relative_error"].as_f64().unwrap() < 1e-4,
        "{looser}"
    );
}

#[test]
fn a_urdf_takes_its_options_as_flags() {
    let report = Shell::new().json("eval @desk_arm.urdf --lock waist --lock wrist=0 --rotor-inertia elbow=1 --frame tool --wrench tool --centre-of-mass");
    assert_eq!((&report["coords"], report["inputs"].as_array().unwrap().len()), (&json!(["shoulder", "elbow"]), 8));
    assert_near(&report["W"][1][1], 1.0 + 0.003 + 0.5 * 0.11 * 0.11 + 0.0002 + 0.2 * 0.29 * 0.29, 1e-14);
    assert_near(&report["outputs"]["tool_pose"][0][3], 0.65, 1e-15);
    assert_near(&report["outputs"]["tool_world_jacobian"][5][1], -0.35, 1e-15);
}

#[test]
fn every_model_with_dynamics_runs_and_is_drawn() {
    let shell = Shell::new();
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../models")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        if name.ends_with(".lag") && name != "tracking_2r.lag" {
            let outcome = shell.run(&format!("sim @{name} --duration 0.05 --html run.html"));
            assert!(
                outcome.err.starts_with("scenario") && !shell.read("run.html").contains("\"drawings\":[]"),
                "{name}: {}",
                outcome.err
            );
        }
    }
}

#[test]
fn sim_writes_its_columns_and_ends_at_the_duration() {
    let shell = Shell::new();
    let csv = shell.out("sim %geared_motor.lag --scenario lift");
    assert!(csv.starts_with("t,theta,theta_dot,i,V,heat,energy\n") && last_row(&csv)[0] == 0.45);
    let bare = shell.out("sim @arm_2r.lag --init q2=1 --method euler --step 0.1 --steps 1 --columns q --no-header");
    assert_eq!(bare, "0.0,1.0\n0.0,1.0\n");
    shell.out("sim @arm_2r.lag --duration 0.1 --plot run.svg");
    shell.out("sim @arm_2r.lag --duration 0.1 --plot run.png");
    assert!(shell.read("run.svg").contains("q2_dot") && shell.read("run.png").contains("PNG"));
}

#[test]
fn a_failed_run_keeps_its_rows_and_one_that_never_starts_keeps_the_old_file() {
    let shell = Shell::new();
    shell.write("m.lag", "coords x; params m = 1; kinetic m * x_dot^2; force x = sqrt(1 - t);");
    shell.write("run.csv", "old");
    shell.fails("sim m.lag --set m=0 --csv run.csv", "singular");
    assert_eq!(shell.read("run.csv"), "old");
    shell.fails("sim m.lag --csv run.csv", "failed at t = 1");
    assert!(last_row(&shell.read("run.csv"))[0] >= 0.99);
    assert_eq!(std::fs::read_dir(&shell.0).unwrap().count(), 2);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let shell = Shell::new();
    let mut child =
        shell.command("sim @arm_2r.lag --interval 1e-5").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty());
}

#[test]
fn inputs_play_back_from_a_table_as_people_save_it() {
    let shell = Shell::new();
    shell.write("m.lag", "coords x; inputs push; kinetic x_dot^2 / 2; force x = push;");
    let utf16: Vec<u8> = "\u{feff}t\tpush\r\n0\t0\r\n2\t1.5\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let tables: [&[u8]; 5] = [
        b"t,push\n0,0\n2,1.5",
        b"Run 7\n\nPush [N];Time (s)\n0;0\n;\n1,5;2\n",
        &utf16,
        b"# t  push\r0  0\r2 1.5",
        b"note,t,push\na,0,0\nb,2,\"1,5\"",
    ];
    for table in tables {
        shell.write("u.csv", table);
        let end = last_row(&shell.out("sim m.lag --inputs u.csv"));
        assert!(end[0] == 2.0 && (end[1] - 1.0).abs() < 1e-12, "{end:?}");
    }
    let faults = [
        ("t,push\n0,0\n2,1,5", "u.csv:3: this row has more cells"),
        ("t;push\n0;0.5\n\n2;1,500", "u.csv:4"),
        ("t,psuh\n0,0", "no column `push`"),
        ("t [ms],push\n0,0", "in ms"),
        ("0,0\n2,1", "no header"),
        ("t,push\n2,0\n1,0", "goes back"),
        ("t,push\n0,\n1,0", "needs a number"),
    ];
    for (table, words) in faults {
        shell.write("u.csv", table);
        shell.fails("sim m.lag --inputs u.csv", words);
    }
}

#[test]
fn names_stay_text_in_a_table_and_in_latex() {
    let shell = Shell::new();
    let urdf =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/cases/urdf_damping_ignored.urdf"))
            .unwrap();
    shell.write("r.urdf", urdf.replace("hinge", "=a,\\input{b}"));
    shell.out("sim r.urdf --duration 0.1 --csv run.csv");
    assert!(shell.read("run.csv").starts_with("t,\"'=a,\\input{b}\","));
    shell.out("animate r.urdf run.csv");
    assert!(!shell.out("show r.urdf --format latex").contains("\\input"));
}

#[test]
fn a_sweep_has_one_row_for_each_run() {
    let shell = Shell::new();
    shell.write("m.lag", "coords x; params a = 1; kinetic x_dot^2 / 2; force x = a;");
    let csv = shell.out("sweep m.lag --vary a=1:3:3 --vary x=0,10 --duration 2 --columns x");
    assert!(csv.starts_with("a,x_start,x,steps,failure\n") && csv.lines().count() == 7);
    assert!((last_row(&csv)[2] - 16.0).abs() < 1e-12);
}

#[test]
fn the_analyses_give_their_results_as_json() {
    let shell = Shell::new();
    assert_near(&shell.json("trim @arm_2r.lag --hold q1,q2")["u"]["tau2"], 0.5 * 0.1 * 9.81, 1e-12);
    assert_near(
        &shell.json("linearize @pendulum_oscillator.lag --equilibrium")["modes"][1]["frequency"],
        19.62_f64.sqrt(),
        1e-12,
    );
    assert_near(&shell.json("lqr @cart_pole.lag --Q 4,1,1,1")["K"][0][0], -2.0, 1e-10);
    let held =
        shell.json("eval @four_bar.lag --init a=1 --guess b=0.5 --guess c=1.5 --accelerate a=0")["required_inputs"][0]
            .clone();
    assert_near(&shell.json("trim @four_bar.lag --q 1,0.5,1.5 --hold a")["u"]["torque"], held.as_f64().unwrap(), 1e-10);

    shell.out("sim @cart_pole.lag --set m=0.4 --duration 1 --interval 0.01 --csv log.csv");
    assert_near(&shell.json("fit @cart_pole.lag log.csv --params m")["params"]["m"]["value"], 0.4, 2e-3);
}
