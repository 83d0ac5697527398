//! `show` prints what a textbook prints, and what it prints is right.

use lagrange::prelude::*;
use lagrange_core::internal::{Format, Role, Showing};

use crate::support::{any_state, assert_close, files, interpret, load, load_file, mechanism, scatter};

#[test]
fn the_two_link_arm_reads_as_in_a_textbook() {
    let mut arm = load_file("models/arm_2r.lag");
    let text = arm.show(&Showing::default(), Format::Text).unwrap();
    assert!(text.contains("\nC[1][0] = m2*l1*lc2*q1_dot*sin(q2)\n"), "{text}");
    assert!(text.contains("\nG[1] = m2*g*lc2*cos(q1 + q2)\n"), "{text}");
    let latex = arm.show(&Showing::default(), Format::Latex).unwrap();
    assert!(latex.contains(r"m_{2} g \, \mathrm{lc}_{2} \, \cos(q_{1} + q_{2})"), "{latex}");
}

/// Pastes the printed W and RHS back into their model, as outputs.
#[test]
fn printed_equations_equal_the_derived_ones() {
    for path in files("tests/cases", "lag") {
        let source = std::fs::read_to_string(&path).unwrap();
        let stem = path.file_stem().unwrap().to_str().unwrap();
        // An imported joint and a free body have printed names that a model lacks, as have tables; the last is long.
        if ["payload", "quadrotor", "tables", "size_one_huge_function"].contains(&stem) {
            continue;
        }
        let mut loaded = load(&source);
        let text = loaded.show(&Showing::default(), Format::Text).unwrap();
        let first = loaded.interface().outputs.len();
        let lines: Vec<(&str, &str)> =
            text.split("\n\n").nth(1).unwrap().lines().skip(1).filter_map(|line| line.split_once(" = ")).collect();
        let (entries, parts): (Vec<_>, Vec<_>) = lines.into_iter().partition(|line| line.0.ends_with(']'));
        let lets: String = parts.iter().map(|(name, value)| format!("let {name} = {value};\n")).collect();
        let values: Vec<&str> = entries.iter().map(|entry| entry.1).collect();
        let pasted = interpret(&format!("{source};\noutput printed = {{ {lets} [{}] }};", values.join(", ")));

        let model = mechanism(&loaded);
        let mut state = any_state(&model, 2);
        let u = scatter(model.layout().inputs, 3);
        state.q = state.q.abs();
        let mass = model.get_W(&state);
        let rhs = model.get_RHS(&state, &u);
        let derived = entries.iter().map(|entry| {
            match entry.0.split(['[', ']']).filter_map(|index| index.parse().ok()).collect::<Vec<usize>>()[..] {
                [i, j] => mass[(i, j)],
                ref index => rhs[index[0]],
            }
        });
        assert_close(pasted.values(Role::Output(first), &state, &u).as_slice(), &derived.collect::<Vec<_>>(), 1e-11);
    }
}

#[test]
fn no_two_names_look_alike_in_latex() {
    let names = ["m1", "m_1", "theta", "θ", "W_0_0", "масса", "x_dot_dot", "T"];
    let mut model = load(&format!("coords x; params {}; kinetic {} * x_dot^2;", names.join(", "), names.join(" * ")));
    let latex = model.show(&Showing { energies: true, ..Showing::default() }, Format::Latex).unwrap();
    assert!(latex.is_ascii(), "{latex}");
    for look in ["m_{1}", r"\texttt{m\_1}", r"\theta", r"\texttt{(U+03B8)}", r"\mathsf{T} &="] {
        assert!(latex.contains(look), "{look} is not in {latex}");
    }
}
