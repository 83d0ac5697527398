//! URDF files: their faults, what is tolerated, and the options of an import.

use lagrange::prelude::*;
use lagrange_core::internal::{Kind, Loaded, Options, Severity};

use crate::support::{any_state, assert_close, interpret, load, load_file, mechanism};

const ARM: &str = "<robot name='arm'>
<link name='base'/>
<link name='rod'><inertial><origin xyz='0.5 0 0'/><mass value='2'/><inertia ixx='1' iyy='1' izz='1' ixy='0' ixz='0' iyz='0'/></inertial></link>
<joint name='hinge' type='revolute'><parent link='base'/><child link='rod'/><axis xyz='0 1 0'/></joint>
</robot>";

fn import_bytes(urdf: &[u8]) -> Result<Loaded, String> {
    let file = tempfile::Builder::new().suffix(".urdf").tempfile().unwrap();
    std::fs::write(&file, urdf).unwrap();
    with_masses(file.path())
}

fn with_masses(path: &std::path::Path) -> Result<Loaded, String> {
    let loaded = Loaded::from_file(path, &Options::default());
    loaded.and_then(|loaded| loaded.require_masses().map(|()| loaded)).map_err(|error| error.to_string())
}

pub fn import(urdf: &str) -> Result<Loaded, String> {
    import_bytes(urdf.as_bytes())
}

#[test]
fn a_fault_is_named_at_its_line() {
    let joint = |parent, child| {
        format!("<joint name='more' type='fixed'><parent link='{parent}'/><child link='{child}'/></joint></robot>")
    };
    let faults = [
        ("value='2'", "value='2,5'".into(), 3, "decimal point"),
        ("xyz='0.5 0 0'", "xyz='${l} 0 0'".into(), 3, "xacro"),
        ("xyz='0.5 0 0'", "xyz='0.5 0'".into(), 3, "3 numbers"),
        ("<child link='rod'/>", "<child link='rdo'/>".into(), 4, "link `rdo` is not defined"),
        ("</robot>", "<link name='rod'/></robot>".into(), 5, "link `rod` is defined twice"),
        ("</robot>", "<link name='spare'/></robot>".into(), 5, "two roots, `base` and `spare`"),
        ("</robot>", joint("rod", "base"), 4, "cycle"),
        ("</robot>", joint("base", "rod"), 5, "child of both"),
        ("revolute", "spherical".into(), 4, "not supported"),
        ("<axis xyz='0 1 0'/>", "<mimic joint='hinge'/>".into(), 4, "mimic each other"),
        ("xyz='0 1 0'", "xyz='0 0 0'".into(), 4, "no direction"),
        (
            "<mass value='2'/><inertia ixx='1' iyy='1' izz='1'",
            "<mass value='0'/><inertia ixx='0' iyy='0' izz='0'".into(),
            4,
            "`hinge` moves no mass",
        ),
        ("</joint>", "</link>".into(), 4, "not well-formed"),
        ("<robot", "<!DOCTYPE r [<!ENTITY a 'aa'><!ENTITY b '&a;&a;'>]><robot".into(), 1, "entities"),
    ];
    for (good, bad, line, words) in faults {
        let message = import(&ARM.replace(good, &bad)).err().unwrap_or_else(|| panic!("{bad} is accepted"));
        assert!(message.contains(&format!(".urdf:{line}:")) && message.contains(words), "{message}");
    }
    let refused = |path: &str| with_masses(path.as_ref()).err().unwrap();
    assert!(refused("tests/cases/urdf_mimic_massless.urdf").contains("`leader` moves no mass"));
    assert!(refused("arm.urdf.xacro").contains("xacro robot.urdf.xacro > robot.urdf"));
}

#[test]
fn nothing_that_bears_on_the_dynamics_is_skipped_in_silence() {
    let oddities = [
        ("<link name='base'/>", "<xacro:sensors rate='1'/><link name='base'/>", "`xacro:sensors` is not expanded"),
        ("<link name='base'/>", "<link name='base'><intertial/></link>", "did you mean `inertial`"),
        ("</joint>", "<dynamics stiffness='3'/></joint>", "`stiffness` is no attribute"),
        ("</joint>", "<axis xyz='1 0 0'/></joint>", "second `axis`"),
        ("izz='1'", "izz='3'", "no real body"),
        ("ixy='0'", "", "gives no ixy"),
    ];
    for (plain, odd, words) in oddities {
        let warnings = import(&ARM.replace(plain, odd)).unwrap().messages(Severity::Warning, false);
        assert!(warnings.contains(words), "{odd} gives\n{warnings}");
    }
    assert!(
        load_file("tests/cases/urdf_damping_misplaced.urdf")
            .messages(Severity::Warning, false)
            .contains("joint `hinge`")
    );
    assert!(
        load_file("tests/cases/urdf_damping_ignored.urdf")
            .messages(Severity::Note, false)
            .contains("friction is not applied")
    );
}

#[test]
fn a_file_as_people_save_it_gives_the_clean_result() {
    let named = ARM.replace("hinge", "drehglück");
    let latin = format!("<?xml version='1.0' encoding='ISO-8859-1'?>{named}").chars().map(|c| c as u8).collect();
    let variants: [Vec<u8>; 6] = [
        format!("\u{feff}{}", named.replace('\n', "\r\n").replace('\'', "\"")).into(),
        format!("\u{feff}{named}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        latin,
        format!("\n<!-- licence ---- -->\n<?xml version='1.0'?>{named}").into(),
        named.replace("</robot>", "<gazebo><sensor:camera a:b='1'></sensor:camera></gazebo></robot>").into(),
        named.replace("<inertial>", "<visual><xacro:grey/><origin xyz='$(x)'/></visual><inertial>").into(),
    ];
    for variant in variants {
        let loaded = import_bytes(&variant).unwrap();
        let model = mechanism(&loaded);
        assert_eq!(loaded.interface().names(Kind::Position), ["drehglück"]);
        assert_eq!(loaded.messages(Severity::Warning, false), "");
        assert_close(model.forward_dynamics(&model.neutral(), &model.zero_input()).as_slice(), &[9.81 / 1.5], 1e-15);
    }
}

#[test]
fn a_quaternion_means_the_same_as_its_angles() {
    let roll = 0.35_f64;
    let yaw = -0.6_f64;
    let quaternion = [roll.sin() * yaw.cos(), roll.sin() * yaw.sin(), roll.cos() * yaw.sin(), roll.cos() * yaw.cos()]
        .map(|entry| entry.to_string());
    let [a, b] =
        ["rpy='0.7 0 -1.2'".into(), format!("quat_xyzw='{}'", quaternion.join(" "))].map(|rotation: String| {
            let model = mechanism(&import(&ARM.replace("</joint>", &format!("<origin {rotation}/></joint>"))).unwrap());
            model.get_RHS(&any_state(&model, 1), &model.zero_input())
        });
    assert_close(a.as_slice(), b.as_slice(), 1e-14);
}

#[test]
fn friction_and_rotors_are_applied_on_request() {
    let model = interpret(
        "params J = 0.25; import r = \"urdf_damping_ignored.urdf\" { friction; rotor_inertia \"hinge\" = J; }",
    );
    let mut state = model.neutral();
    state.qd[0] = 2.0;
    assert_close(&[model.get_RHS(&state, &model.zero_input())[0], model.get_W(&state)[0]], &[-1.2, 1.25], 1e-15);
}

#[test]
fn a_locked_joint_is_held_where_it_is_told() {
    let [whole, locked] = ["", "lock \"wrist\" = 0.4;"]
        .map(|options| interpret(&format!("import r = \"urdf_fixed_masses.urdf\" {{ {options} }}")));
    let mut state = whole.neutral();
    let fewer = any_state(&locked, 2);
    (state.q[0], state.q[1], state.qd[0]) = (fewer.q[0], 0.4, fewer.qd[0]);
    assert_close(
        &[locked.get_W(&fewer)[0], locked.energy(&fewer, &locked.zero_input())],
        &[whole.get_W(&state)[0], whole.energy(&state, &whole.zero_input())],
        1e-14,
    );
}

#[test]
fn inertias_become_params_that_default_to_the_file() {
    let plain = interpret("import r = \"urdf_branching.urdf\";");
    let loaded = load("import r = \"urdf_branching.urdf\" { inertial_params; }");
    let model = mechanism(&loaded);
    let state = any_state(&plain, 3);
    assert_close(
        model.forward_dynamics(&state, &model.zero_input()).as_slice(),
        plain.forward_dynamics(&state, &model.zero_input()).as_slice(),
        1e-12,
    );
    let mut params = model.param_vector();
    loaded
        .interface()
        .names(Kind::Param)
        .iter()
        .zip(&mut params)
        .filter(|param| !param.0.contains("_com"))
        .for_each(|param| *param.1 *= 2.0);
    assert_close(
        model.with_param_vector(&params).get_W(&state).as_slice(),
        (plain.get_W(&state) * 2.0).as_slice(),
        1e-13,
    );
}

#[test]
fn planar_and_floating_joints_have_their_freedoms() {
    for (kind, positions, falling) in
        [("planar", 3, [-9.81, 0.0, 0.0].as_slice()), ("floating", 7, &[0.0, 0.0, -9.81, 0.0, 0.0, 0.0])]
    {
        let model = mechanism(&import(&ARM.replace("revolute", kind)).unwrap());
        assert_eq!(model.layout().positions, positions);
        assert_close(model.forward_dynamics(&model.neutral(), &model.zero_input()).as_slice(), falling, 1e-14);
    }
}
