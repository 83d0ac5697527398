//! Plots, read back from their SVG.

use regex_lite::Regex;

use crate::Shell;

const STROBED: &str = "coords x; params w: rad/s = 1; kinetic x_dot^2 / 2; potential x^2 / 2; dissipation x_dot^2 / 2;
    force x = cos(w * t); event strobe when sin(w * t) rises to 0 if t > 40 { record; } scenario s { duration 60; }";

fn texts(svg: &str) -> Vec<String> {
    Regex::new(r">\s*([^<>]*?)\s*</text>").unwrap().captures_iter(svg).map(|found| found[1].to_owned()).collect()
}

/// The points of the longest line.
fn line(svg: &str) -> Vec<[f64; 2]> {
    let lines = Regex::new(r#"points="([^"]*)""#).unwrap();
    let longest = lines.captures_iter(svg).map(|found| found[1].to_owned()).max_by_key(String::len).unwrap();
    longest
        .split_whitespace()
        .map(|point| <[&str; 2]>::from(point.split_once(',').unwrap()).map(|part| part.parse().unwrap()))
        .collect()
}

#[test]
fn each_unit_has_a_labelled_plot() {
    let shell = Shell::new();
    shell.out("sim @cart_pole.lag --plot p.svg");
    let texts = texts(&shell.read("p.svg"));
    for label in ["t (s)", "x (m)", "theta (rad)", "x_dot (m/s)", "theta_dot (rad/s)", "push (N)"] {
        assert!(texts.iter().any(|text| text == label), "{label} is not among {texts:?}");
    }
}

#[test]
fn a_fast_oscillation_shows_no_beats() {
    let shell = Shell::new();
    shell.write("m.lag", "coords x; kinetic x_dot^2 / 2; potential (3.1 * x)^2 / 2;");
    shell.out("sim m.lag --q 1 --duration 400 --columns x --plot p.svg");
    let points = line(&shell.read("p.svg"));
    let span = |points: &[[f64; 2]]| {
        let heights = || points.iter().map(|point| point[1]);
        heights().fold(f64::MIN, f64::max) - heights().fold(f64::MAX, f64::min)
    };
    assert!(points.chunks_exact(points.len() / 100).all(|part| span(part) > 0.97 * span(&points)));
}

#[test]
fn a_portrait_closes_and_a_section_is_points() {
    let shell = Shell::new();
    shell.write("m.lag", "coords x; kinetic x_dot^2 / 2; potential x^2 / 2;");
    shell.out("sim m.lag --q 1 --duration 2*pi --x x --columns x_dot --plot p.svg");
    let points = line(&shell.read("p.svg"));
    assert!((0..2).all(|axis| (points[0][axis] - points[points.len() - 1][axis]).abs() <= 1.0));
    shell.fails("sim m.lag --recorded --plot p.svg", "has `record`");

    shell.write("m.lag", STROBED);
    shell.out("sim m.lag --recorded --x t --columns x_dot --plot p.svg");
    assert_eq!(shell.read("p.svg").matches("<circle").count(), 3);
}

#[test]
fn a_sweep_gives_its_recorded_events() {
    let shell = Shell::new();
    shell.write("m.lag", STROBED);
    let table = shell.out("sweep m.lag --vary w=1,2 --recorded --columns x --csv - --plot p.svg");
    assert_eq!((table.lines().next(), table.lines().count()), (Some("w,x,event,failure"), 1 + 3 + 7));
    for row in table.lines().skip(1) {
        // The real part of 1 / (1 − w² + i w).
        let [w, x] = [0, 1].map(|at| row.split(',').nth(at).unwrap().parse::<f64>().unwrap());
        assert!((x - (1.0 - w * w) / ((1.0 - w * w).powi(2) + w * w)).abs() < 1e-7, "{row}");
    }
    assert!(texts(&shell.read("p.svg")).contains(&"w (rad/s)".into()));
}

#[test]
fn a_bode_plot_has_gain_and_phase() {
    let shell = Shell::new();
    assert_eq!(shell.out("response @quarter_car.lag --from road --to shaking --hz 0.1:30 --plot p.svg"), "");
    let texts = texts(&shell.read("p.svg"));
    assert!(
        ["frequency (Hz)", "gain (m/s^2 per m)", "phase (deg)", "10"]
            .iter()
            .all(|label| texts.contains(&(*label).into())),
        "{texts:?}"
    );
}
