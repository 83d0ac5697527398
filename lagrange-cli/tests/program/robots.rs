//! Nothing in a URDF that bears on the motion is passed over in silence, and what ROS reads is read.

use super::{Shell, assert_near, last_row};

const PAIR: &str = "<robot name='pair'><link name='base'/>
<link name='a'><inertial><origin xyz='0.5 0 0'/><mass value='2'/>
<inertia ixx='1' iyy='1' izz='1' ixy='0' ixz='0' iyz='0'/></inertial></link><link name='b'/>
<joint name='lead' type='revolute'><parent link='base'/><child link='a'/><axis xyz='0 1 0'/>
<limit lower='-1' upper='1'/></joint>
<joint name='follow' type='revolute'><parent link='base'/><child link='b'/><mimic joint='lead' multiplier='-2' offset='0.1'/>
<limit lower='-0.3' upper='5'/></joint></robot>";

fn shell_with(plain: &str, odd: &str) -> Shell {
    let shell = Shell::new();
    shell.write("r.urdf", PAIR.replacen(plain, odd, 1));
    shell
}

#[test]
fn a_followers_limit_stops_its_leader() {
    let rest = last_row(&shell_with("", "").out("sim r.urdf --limits --duration 2 --columns lead"))[0];
    assert!((rest - 0.2).abs() < 1e-8, "{rest}");
}

#[test]
fn what_is_not_applied_is_named() {
    let oddities = [
        ("lower='-1' upper='1'", "lower='1' upper='-1'", "`lower` is 1"),
        ("upper='1'", "uper='1'", "did you mean `upper`"),
        ("lower='-0.3' upper='5'", "lower='4' upper='5'", "no room"),
        ("value='2'", "value='2' unit='g'", "`unit`"),
        ("<axis xyz='0 1 0'/>", "<axis>0 1 0</axis>", "this text"),
        ("<link name='b'/>", "<link name='b'><visual><inertial/></visual></link>", "`inertial` is inside `visual`"),
        ("</robot>", "<gazebo><springStiffness>9</springStiffness></gazebo></robot>", "`springStiffness`"),
        ("</robot>", "<gazebo><joint name='loop'/></gazebo></robot>", "`joint` is inside `gazebo`"),
        ("</robot>", "<drake:joint name='ball'/></robot>", "`drake:joint`"),
        ("</joint>", "<origin quat_xyzw='0 0 0 0'/></joint>", "`quat_xyzw`"),
    ];
    for (plain, odd, words) in oddities {
        let outcome = shell_with(plain, odd).run("eval r.urdf --limits");
        assert!(outcome.code == Some(0) && outcome.err.contains(words), "{odd} gives {}", outcome.err);
    }
    shell_with("</robot>", "</robot><link name='c'/>").fails("eval r.urdf", "after the end of `robot`");
    shell_with("</robot>", "").fails("eval r.urdf", "ends inside `robot`");
}

#[test]
fn a_bare_ampersand_and_harmless_extensions_are_read_without_a_word() {
    let extras = "<material name='black & white'/><gazebo>R&D<mu1>1</mu1><static>false</static></gazebo></robot>";
    let shell = shell_with("</robot>", extras);
    assert_near(&shell.json("eval r.urdf")["qdd"][0], 9.81 / 1.5, 1e-14);
    assert_eq!(shell.run("eval r.urdf").err, "");
}

#[test]
fn a_declared_name_that_an_import_has_too_is_named() {
    let shell = shell_with("", "");
    let import = "import r = \"r.urdf\" { inertial_params; }";
    for (declaration, name) in [("params a_mass = 3;", "a_mass"), ("inputs lead_effort;", "lead_effort")] {
        for model in [[import, declaration], [declaration, import]] {
            shell.write("m.lag", model.concat());
            assert!(shell.run("eval m.lag").err.contains(&format!("has its own `{name}`")), "{model:?}");
        }
    }
}

fn massless() -> Shell {
    let shell = Shell::new();
    let inertial = &PAIR[PAIR.find("<inertial>").unwrap()..PAIR.find("</link><link name='b'").unwrap()];
    let tip = "<link name='tip'/><joint name='end' type='fixed'><parent link='a'/><child link='tip'/><origin xyz='2 0 0'/></joint></robot>";
    shell.write("r.urdf", PAIR.replace(inertial, "").replace("</robot>", tip));
    shell
}

#[test]
fn a_file_without_masses_gives_its_kinematics_alone() {
    let shell = massless();
    let report = shell.json("eval r.urdf --frame tip --q 0.1");
    assert_near(&report["outputs"]["tip_pose"][2][3], -2.0 * 0.1_f64.sin(), 1e-15);
    assert!(report.get("W").is_none() && shell.run("eval r.urdf --frame tip").err.contains("only its kinematics"));
    for command in
        ["eval", "sim", "check", "show", "sim --frame tip", "eval --frame tip --derivatives", "gen --derive linearize"]
    {
        shell.fails(&format!("{command} r.urdf"), "`lead` moves no mass");
    }
}

#[test]
fn ik_keeps_to_the_limits_of_a_follower_too() {
    let shell = massless();
    let pose = |angle: f64| format!("ik r.urdf --frame tip --pose {},0,{}", 2.0 * angle.cos(), -2.0 * angle.sin());
    assert_near(&shell.json(&pose(-0.7))["q"]["lead"], -0.7, 1e-9);
    assert_near(
        &shell.json(&format!("{},0,{},0,{}", pose(0.1), 0.05_f64.sin(), 0.05_f64.cos()))["q"]["lead"],
        0.1,
        1e-9,
    );
    shell.fails(&pose(0.4), &format!("miss by {:.3e} m", 4.0 * 0.1_f64.sin()));
    shell.fails("ik r.urdf --frame tpi --pose 1,0,0", "did you mean `tip`");
    shell.fails("ik r.urdf --frame tip --pose 1,0,0,0", "3 or 7 numbers");
    shell.fails("ik r.urdf --frame tip --pose 1,0,0,0,0,0,0", "length 0");
}

#[test]
fn an_effort_beyond_its_limit_gets_a_note() {
    let shell = shell_with("upper='1'", "upper='1' effort='3'");
    assert!(shell.run("sim r.urdf --u -4 --duration 0.1").err.contains("note: `lead_effort` goes beyond"));
    assert!(!shell.run("sim r.urdf --u -3 --duration 0.1").err.contains("beyond"));
}

#[test]
fn fitted_params_are_read_back_by_every_command() {
    let shell = Shell::new();
    shell.write("m.lag", "coords x; params k[2] = 1, unset; kinetic x_dot^2 / 2; potential k[1] * x^2 / 2;");
    let rows = (0..60).map(|at| {
        if at == 7 { "0.7,NaN\n".into() } else { format!("{},{}\n", 0.1 * f64::from(at), (0.12 * f64::from(at)).cos()) }
    });
    shell.write("log.csv", format!("t,x\n{}", rows.collect::<String>()));
    let fit = "fit m.lag log.csv --params k[1] --set unset=7";
    assert!(shell.run(&format!("{fit} --write-params p.json")).err.contains("`x` has 1 missing"));
    assert_near(&shell.json("eval m.lag --q 1 --read-params p.json")["qdd"][0], -1.44, 1e-5);
    assert!(shell.out("gen m.lag --read-params p.json").contains("unset: T::lit(7.0)"));
    shell.fails(&format!("{fit} --write-params log.csv"), "is read by this command");
    shell.fails(&format!("{fit} --write-urdf out.urdf"), "params for the numbers");
    shell.write("p.json", "{\"k\": [1, 2, 3]}");
    shell.fails("eval m.lag --read-params p.json", "takes 2 value(s)");
    shell.write("p.json", "{\"unste\": 1}");
    shell.fails("check m.lag --read-params p.json", "did you mean `unset`");
}
