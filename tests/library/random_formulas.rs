//! What each flag of `show` prints for random models, pasted back into the model and held against its own numbers.

use lagrange::prelude::*;
use lagrange_core::internal::{Format, Role, Showing};
use lagrange_loaded::Mechanism;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::random_lagrangians::smooth;
use crate::support::{AnyState, Matrix, Vector, any_state, assert_close, differences, interpret, load};

const TOLERANCE: f64 = 1e-9;

/// What a book's positions are made of.
fn position() -> impl Strategy<Value = String> {
    let factors = &["a", "b", "(a + b)", "(b - a)", "2", "x", "(a + x)", "pi / 3"][..];
    let parts = &[
        "sin(x)",
        "cos(x - y)",
        "cos(y)",
        "sin(2 * x + y)",
        "y",
        "x^2",
        "sqrt(4 + x^2)",
        "cosh(y / a)",
        "exp(-a * x)",
        "tan(y / 2)",
    ][..];
    let term = (prop::sample::select(factors), prop::sample::select(parts))
        .prop_map(|(factor, part)| format!("{factor} * {part}"));
    prop::collection::vec(term, 1..3).prop_map(|terms| terms.join(" - "))
}

/// In which `w` is cyclic.
fn model() -> impl Strategy<Value = String> {
    let coupling = prop::sample::select(&["0", "x_dot * cos(x)", "a * y", "y_dot / 2"][..]);
    (position(), position(), coupling, smooth(&["x", "y", "a", "b", "0.7"])).prop_map(|(p, q, coupling, potential)| {
        format!(
            "coords x, y, w; params a = 0.8, b = 1.3; inputs u;
            let kinetic = (x_dot^2 + b * y_dot^2 + a * der({p})^2 + (1 + x^2) * (w_dot + {coupling})^2) / 2;
            let potential = b * ({q})^2 / 2 + {potential};
            kinetic kinetic; potential potential; force x = u - a * y_dot;"
        )
    })
}

struct Printed<'a> {
    source: &'a str,
    state: &'a AnyState,
    u: &'a Vector,
}

impl Printed<'_> {
    /// The two sides of each line that is printed, with the momenta as the model has them. `None` if it is too long.
    fn lines(&self, showing: Showing) -> Option<Vec<(String, f64)>> {
        let text = load(self.source)
            .show(&showing, Format::Text)
            .inspect_err(|error| assert!(error.headline().contains("readable"), "{error}"))
            .ok()?;
        let lines = text.lines().filter(|line| !line.starts_with("//")).filter_map(|line| line.split_once(" = "));
        let is_part = |name: &str| name.strip_prefix('w').is_some_and(|number| number.parse::<usize>().is_ok());
        let (parts, lines): (Vec<_>, Vec<_>) = lines.partition(|line| is_part(line.0));
        let lets: String = parts.iter().map(|(name, value)| format!("let {name} = {value};")).collect();
        let momenta = ["x", "y", "w"].map(|name| format!("let p_{name} = diff(kinetic, {name}_dot);")).concat();
        let value = |(left, right): &(&str, &str)| {
            if showing.equations { format!("{left} - ({right})") } else { (*right).into() }
        };
        let values = Vec::from_iter(lines.iter().map(value)).join(", ");
        let values = self.values(&format!("{{ {momenta} {lets} [{values}] }}"));
        Some(lines.iter().map(|line| line.0.to_owned()).zip(values.iter().copied()).collect())
    }

    fn values(&self, formula: &str) -> Vector {
        interpret(&format!("{} output printed = {formula};", self.source)).values(Role::Output(0), self.state, self.u)
    }

    #[track_caller]
    fn has(&self, showing: Showing, want: &[&[f64]]) {
        let got = self.lines(showing).map(|lines| Vec::from_iter(lines.into_iter().map(|line| line.1)));
        got.inspect(|got| assert_close(got, &want.concat(), TOLERANCE));
    }
}

fn entries(lines: &[(String, f64)], name: &str) -> Matrix {
    Matrix::from_fn(3, 3, |i, j| {
        lines.iter().find(|line| line.0 == format!("{name}[{i}][{j}]")).map_or(0.0, |line| line.1)
    })
}

fn check_small_motions(model: &Mechanism, printed: &Printed) {
    let lines = printed.lines(Showing { about: Some("x=a/2,y=-0.3".into()), ..Showing::default() }).unwrap();
    let rest = model.displaced(&model.neutral(), &Vector::from(vec![0.4, -0.3, 0.0, 0.0, 0.0, 0.0]));
    let slopes = differences(6, 1e-3, |change| -model.get_RHS(&model.displaced(&rest, change), &model.zero_input()));
    assert_close(entries(&lines, "M").as_slice(), model.get_W(&rest).as_slice(), TOLERANCE);
    assert_close(entries(&lines, "K").as_slice(), slopes.columns(0, 3).into_owned().as_slice(), 1e-7);
    assert_close(
        (entries(&lines, "D") + entries(&lines, "G")).as_slice(),
        slopes.columns(3, 3).into_owned().as_slice(),
        1e-7,
    );
    assert_close(entries(&lines, "G").as_slice(), (-entries(&lines, "G").transpose()).as_slice(), TOLERANCE);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 10, max_shrink_iters: 0, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn each_flag_prints_the_numbers_of_the_model(source in model(), seed in 0..1000_usize) {
        let model = interpret(&source);
        let (state, u) = (any_state(&model, seed), Vector::from(vec![0.6]));
        let printed = Printed { source: &source, state: &state, u: &u };
        let [kinetic, potential] = ["kinetic", "potential"].map(|name| printed.values(name)[0]);
        let (momenta, energy) = (model.momentum(&state), model.energy(&state, &u));
        let none = Showing::default;

        printed.has(Showing { energies: true, ..none() }, &[&[kinetic, potential, kinetic - potential]]);
        printed.has(Showing { equations: true, ..none() }, &[&[0.0; 3]]);
        printed.has(Showing { solved: true, ..none() }, &[model.forward_dynamics(&state, &u).as_slice()]);
        let rates = model.momentum_rate(&state, &u);
        printed.has(Showing { hamiltonian: true, ..none() }, &[momenta.as_slice(), &[energy], state.qd.as_slice(), rates.as_slice()]);

        // With the same momentum of w, and the others at rest.
        let mut resting = AnyState { qd: Vector::zeros(3), ..state.clone() };
        resting.qd[2] = (momenta[2] - model.momentum(&resting)[2]) / model.get_W(&state)[(2, 2)];
        let routhian = kinetic - potential - momenta[2] * state.qd[2];
        printed.has(Showing { routhian: vec!["w".into()], ..none() }, &[&[momenta[2], routhian, model.energy(&resting, &u)]]);
        check_small_motions(&model, &printed);
    }
}
