//! Generated code beside the headers and tools of its host. These need `cc`, `rustfmt` and `rustdoc`.
#![cfg(unix)]

use super::Shell;

#[test]
fn c_lives_with_its_hosts_macros_and_keeps_a_nan() {
    let shell = Shell::new();
    shell.write(
        "m.lag",
        "coords x; params I = 2, M_SQRT3 = 3, B0[2] = [4, 5]; output y = I * M_SQRT3 * B0[1] * sign(x);",
    );
    shell.out("gen m.lag --lang c -o arm.c");
    let main = "#include <math.h>\n#include <stdio.h>\n#include \"arm.h\"
        int main(void) {
            arm_params params; arm_model model; double q[] = {-0.5, 0, NAN}, y[3];
            arm_default_params(&params); params.FIELD += 5; arm_init(&model, &params);
            for (int i = 0; i < 3; i++) arm_get_y(&model, 0, q + i, q, y + i);
            printf(\"%g %g %d\", y[0], y[1], y[2] != y[2]);
        }";
    shell.write("main.c", main);
    for host in ["-DFIELD=I", "-DFIELD=I_ -include complex.h -DM_SQRT3=1.73 -DB0=0"] {
        let build = format!("cc -std=c99 -pedantic -Wall -Wextra -Werror {host} arm.c main.c -lm; ./a.out");
        assert_eq!(shell.script(&build), "-105 0 1");
    }
    shell.fails("gen m.lag --lang c -o math.c", "hides the C library's header");
    assert!(shell.run("gen m.lag --lang c -o time.c").err.starts_with("warning"));
}

#[test]
fn rust_survives_rustfmt_and_has_no_doctest() {
    let shell = Shell::new();
    let comment =
        "A.\n\n    x = 1 +\n\n```\ny?\n```\n> ```\n> z?\n\n-     w?\n\n# H\n    v?\n\n<pre>\n~~~rust\n</pre>\n\n    u?";
    let comment: String = comment.lines().map(|line| format!("/// {line}\n")).collect();
    shell.write("m.lag", format!("{comment}model M; coords x;\n{comment}params k = 1; kinetic k * x_dot^2;"));
    shell.out("gen m.lag -o m.rs");
    shell.script("rustfmt --config max_width=40 m.rs; lagrange gen m.lag -o m.rs --check");
    let docs = shell.script("grep '^ *///' m.rs | sed 's|^ */// \\{0,1\\}||' >m.md; rustdoc --test m.md");
    assert!(docs.contains("running 0 tests") && shell.read("m.rs").contains("x = 1 +"), "{docs}");
}
