//! Each reference case as C: it compiles without a warning as C99 and as C++, and gives the case's answers
//! in `double` and in `float`.

mod suite;

use std::path::Path;
use std::process::Command;

use lagrange::Kinematics;
use lagrange::prelude::*;
use lagrange_core::internal::{Interface, Kind, Loaded, Scalar, ascii};
use lagrange_loaded::Mechanism;
use serde_json::Value;
use suite::{Answers, Case};

const STRICT: [&str; 6] = ["-pedantic", "-Wall", "-Wextra", "-Werror", "-Wdouble-promotion", "-Wfloat-conversion"];
/// A thousand roundings of a `float`.
const FLOAT_TOLERANCE: f64 = 1024.0 * f32::EPSILON as f64;

fn run(folder: &Path, command: &mut Command) -> String {
    let output = command.current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{command:?}: {:.2000}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Leaves the model as `m.o` and `m.h`.
fn compile(loaded: &mut Loaded, scalar: Scalar, folder: &Path) {
    let [source, header] = loaded.c("m", scalar).unwrap();
    std::fs::write(folder.join("m.c"), source).unwrap();
    std::fs::write(folder.join("m.h"), header).unwrap();
    run(folder, Command::new("gcc").args(["-std=c99", "-c", "m.c"]).args(STRICT));
    run(folder, Command::new("g++").args(["-x", "c++", "-std=c++17", "-fsyntax-only", "m.c"]).args(STRICT));
}

/// A program that reads the params, t, q, q̇, z and u, and prints a line for each answer.
fn driver(model: &Interface, scalar: Scalar) -> String {
    let real = if scalar == Scalar::Float { "float" } else { "double" };
    let [np, n, nz, nu, m] =
        [Kind::Param, Kind::Velocity, Kind::State, Kind::Input, Kind::Multiplier].map(|kind| model.count(kind));
    let mut calls = vec![
        ("get_W".to_owned(), false, vec![("W".to_owned(), n * n)]),
        ("get_RHS".into(), true, vec![("RHS".into(), n)]),
        ("forward_dynamics".into(), true, vec![("qdd".into(), n)]),
        ("energy".into(), true, vec![("energy".into(), 1)]),
        ("dqdd_dp".into(), true, vec![("dqdd_dp".into(), n * np)]),
    ];
    let linear = [
        ("linearized_qdd", n),
        ("dqdd_dq", n * n),
        ("dqdd_dqd", n * n),
        ("_", n * nz),
        ("dqdd_du", n * nu),
        ("_", nz * (2 * n + nz)),
        ("_", nz * nu),
        ("_", m * n),
    ];
    calls.push((
        "linearize".into(),
        true,
        linear
            .into_iter()
            .filter(|result| result.0 != "_" || result.1 > 0)
            .map(|(key, size)| (key.into(), size))
            .collect(),
    ));
    calls.extend((nz > 0).then(|| ("z_dot".into(), true, vec![("z_dot".into(), nz)])));
    calls.extend((m > 0).then(|| ("multipliers".into(), true, vec![("lambda".into(), m)])));
    calls.extend(
        (m > 0).then(|| {
            ("constraints".into(), false, vec![("residuals".into(), m), ("_".into(), m), ("_".into(), m * n)])
        }),
    );
    for output in &model.outputs {
        let name = format!("get_{}", output.name);
        calls.push((ascii(&name), output.takes_inputs, vec![(name, output.shape.size())]));
    }
    let call = |(function, takes_inputs, results): (String, bool, Vec<(String, usize)>)| {
        let (arguments, prints): (String, String) = results
            .iter()
            .enumerate()
            .map(|(at, (key, size))| (format!(", y[{at}]"), format!("print(\"{key}\", y[{at}], {size});")))
            .unzip();
        format!(
            "m_{function}(&model, *t, q, qd{}{}{arguments}); {prints}\n",
            if nz > 0 { ", z" } else { "" },
            if takes_inputs { ", u" } else { "" }
        )
    };
    format!(
        "#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n#include \"m.h\"
        static {real} x[2000], y[8][20000];
        static void print(const char *key, {real} *y, int n) {{ printf(\"%s\", key); while (n--) {{ printf(\" %.17g\", *y); *y++ = 7; }} puts(\"\"); }}
        int main(int count, char **words) {{
            for (int i = 1; i < count; i++) x[i - 1] = atof(words[i]);
            {real} *t = x + {np}, *q = t + 1, *qd = q + M_NQ, *z = qd + M_NV, *u = M_NU ? z + M_NZ : NULL;
            m_params params; m_model model;
            m_default_params(&params); memcpy(&params, x, {np} * sizeof({real})); m_init(&model, &params);
            {} }}",
        calls.into_iter().map(call).collect::<String>()
    )
}

fn check(path: &str, scalar: Scalar) {
    let mut case = Case::new(path);
    if scalar == Scalar::Float {
        case.json["points"].as_array_mut().unwrap().retain(|point| point.get("beyond_f32").is_none());
    }
    let folder = tempfile::tempdir().unwrap();
    compile(&mut case.loaded, scalar, folder.path());
    std::fs::write(folder.path().join("main.c"), driver(&case.loaded.interface(), scalar)).unwrap();
    run(folder.path(), Command::new("gcc").args(["main.c", "m.o", "-lm", "-o", "main"]));
    let reader = Mechanism::new(case.loaded.clone()).unwrap();
    let answers = |point: &Value| -> Answers {
        let (model, state, u) = case.point(&reader, point);
        let numbers =
            [model.param_vector().as_slice(), &[state.t], model.state_to_vector(&state).as_slice(), u.as_slice()]
                .concat();
        let printed =
            run(folder.path(), Command::new(folder.path().join("main")).args(numbers.iter().map(f64::to_string)));
        let answer = |line: &str| {
            (
                line.split(' ').next().unwrap().into(),
                line.split(' ').skip(1).map(|word| word.parse().unwrap()).collect(),
            )
        };
        printed.lines().map(answer).collect()
    };
    match scalar {
        Scalar::Double => case.check(answers),
        Scalar::Float => case.check_within(FLOAT_TOLERANCE, 1.0, answers),
    }
}

macro_rules! case {
    ($name:ident, $model:ident, $path:literal, $($rest:tt)*) => {
        mod $name {
            #[test]
            fn double() {
                super::check($path, super::Scalar::Double);
            }

            #[test]
            fn float() {
                super::check($path, super::Scalar::Float);
            }
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/cases.rs"));

#[test]
fn names_and_comments_cannot_break_the_source() {
    let text = "/// */ ??/ /* \\\n/// #error\nmodel M; derive jvp, vjp, hessian, regressor, manipulator, inverse_derivatives, output_derivatives;
        coords real, class, sinf; /// ***/\nparams NAN = 1e-60, M_NQ = 1e60, θ, theta, model = 2, buffer0 = 1; inputs int;
        kinetic real_dot^2 + class_dot^2 + sinf_dot^2; potential NAN * M_NQ * sin(sinf) + θ * theta * model * buffer0 * int * real;
        output init = real; event e when real falls to 0 { impact real; } scenario params { init real = 1; }";
    let mut loaded = Loaded::from_text(text, Path::new(""), None).unwrap();
    for scalar in [Scalar::Float, Scalar::Double] {
        compile(&mut loaded, scalar, tempfile::tempdir().unwrap().path());
    }
}

#[test]
fn sines_in_float_are_within_two_ulp() {
    let text = "model M; coords x, y; output both = [sin(x), cos(x), cos(y)];";
    let folder = tempfile::tempdir().unwrap();
    let [source, header] = Loaded::from_text(text, Path::new(""), None).unwrap().c("m", Scalar::Float).unwrap();
    let main = r#"
        #include <stdio.h>
        int main(void) {
            double worst = 0;
            for (int i = -300000; i <= 300000; i++) {
                const float x = i % 3 ? i * 7e-4f : i % 2 ? i / 3 * 1.5707964f : i * 1e-9f, q[] = {x, x};
                const double exact[] = {sin(x), cos(x), cos(x)};
                float got[3];
                m_get_both(&(m_model){{0}, {0}}, 0, q, q, got);
                for (int at = 0; at < 3; at++) {
                    const double ulp = nextafterf(fabs(exact[at]), 2) - (float)fabs(exact[at]);
                    const double error = fabs(got[at] - exact[at]) / ulp;
                    if (isnan(error) || error > worst) worst = error;
                }
            }
            printf("%g", worst);
        }"#;
    std::fs::write(folder.path().join("m.h"), header).unwrap();
    std::fs::write(folder.path().join("m.c"), source + main).unwrap();
    run(folder.path(), Command::new("gcc").args(["m.c", "-lm", "-o", "main"]));
    let worst: f64 = run(folder.path(), &mut Command::new(folder.path().join("main"))).parse().unwrap();
    assert!(worst <= 2.0, "{worst} ulp");
}

#[test]
fn links_have_the_poses_and_jacobians_that_rust_has() {
    for file in ["urdf_mimic.urdf", "urdf_names.urdf", "mjcf_joints.xml"] {
        let mut loaded = Loaded::from_file(&Path::new("../cases").join(file), &Default::default()).unwrap();
        let model = Mechanism::new(loaded.clone()).unwrap();
        let q = model.neutral().q.map_with_location(|at, _, _| (at as f64 + 1.0).sin());
        let folder = tempfile::tempdir().unwrap();
        compile(&mut loaded, Scalar::Double, folder.path());
        let main = format!(
            r#"#include <stdio.h>
            #include "m.h"
            int main(void) {{
                const double q[] = {{{}}};
                double y[7 + 18 * M_NV];
                for (const char *const *name = m_link_names; *name; name++) {{
                    m_link_pose(m_link(*name), q, y);
                    m_body_jacobian(m_link(*name), q, y + 7);
                    m_world_jacobian(m_link(*name), q, y + 7 + 6 * M_NV);
                    m_space_jacobian(m_link(*name), q, y + 7 + 12 * M_NV);
                    for (int at = 0; at < 7 + 18 * M_NV; at++) printf("%.17g ", y[at]);
                    printf("|%s\n", *name);
                }}
                m_link_pose(m_link("no such"), q, y);
                return y[0] == y[0] || m_coord_names[M_NQ] || m_lower[0] >= m_upper[0];
            }}"#,
            Vec::from_iter(q.iter().map(f64::to_string)).join(",")
        );
        std::fs::write(folder.path().join("main.c"), main).unwrap();
        run(folder.path(), Command::new("gcc").args(["main.c", "m.o", "-lm", "-o", "main"]));
        let printed = run(folder.path(), &mut Command::new(folder.path().join("main")));
        assert_eq!(printed.lines().count(), model.link_names().count());
        for (numbers, name) in printed.lines().map(|line| line.split_once('|').unwrap()) {
            let link = model.link(name).unwrap();
            let pose = model.pose(link, &q);
            let jacobians =
                [model.body_jacobian(link, &q), model.world_jacobian(link, &q), model.space_jacobian(link, &q)];
            let want = pose.translation.vector.iter().chain(&pose.rotation.coords).chain(jacobians.iter().flatten());
            let got = numbers.split_whitespace().map(|word| word.parse::<f64>().unwrap());
            assert!(got.zip(want).all(|(got, want)| (got - want).abs() < 1e-13), "{name} of {file}");
        }
    }
}
