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
