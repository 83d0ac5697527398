//! What MJCF has that we leave out is named, and a file's solids, stops and keyframes take part in a run.

use super::{Shell, last_row};

const ROD: &str = "<mujoco><worldbody><site name='top' pos='0 0 2'/><geom name='floor' type='plane' size='1 1 1'/>
<body name='rod' pos='0 0 1'><joint name='lift' type='slide'/><geom name='tip' size='0.1'/><site name='end'/></body>
</worldbody></mujoco>";

fn shell_with(plain: &str, odd: &str) -> Shell {
    let shell = Shell::new();
    shell.write("r.xml", ROD.replacen(plain, odd, 1));
    shell
}

#[test]
fn what_is_left_out_is_named() {
    let section = |text: &str| ("</mujoco>", format!("{text}</mujoco>"));
    let oddities = [
        (("size='0.1'", "type='mesh' mesh='m'".into()), "mesh"),
        (
            (
                "size='0.1'/>",
                "size='0.1' fluidshape='ellipsoid'/></body></worldbody><option density='1'/><worldbody><body>".into(),
            ),
            "fluid",
        ),
        (
            section(
                "<tendon><spatial stiffness='1'><site site='top'/><geom geom='tip'/><site site='end'/></spatial></tendon>",
            ),
            "tendon",
        ),
        (section("<actuator><adhesion body='rod' ctrlrange='0 1'/></actuator>"), "adhesion"),
        (section("<actuator><muscle joint='lift'/></actuator>"), "muscle"),
        (section("<deformable><flex/></deformable>"), "flex"),
        (section("<extension><plugin plugin='mujoco.pid'/></extension>"), "plugin"),
    ];
    for ((plain, odd), word) in oddities {
        let said = shell_with(plain, &odd).run("eval r.xml").err;
        assert!(said.contains(&format!("({word})")), "{odd} gives {said}");
    }
}

#[test]
fn a_fault_is_an_error_at_its_place() {
    shell_with("size='0.1'", "size='0,1'").fails("eval r.xml", "r.xml:2:");
    shell_with("type='slide'", "class='slider'").fails("eval r.xml", "slider");
    shell_with("</mujoco>", "<actuator><motor joint='lfit'/></actuator></mujoco>")
        .fails("eval r.xml", "did you mean `lift`");
    shell_with("</mujoco>", "<include file='gone.xml'/></mujoco>").fails("eval r.xml", "gone.xml");
    shell_with("</mujoco>", "<include file='r.xml'/></mujoco>").fails("eval r.xml", "r.xml");
}

#[test]
fn a_body_comes_to_rest_on_the_floor_or_on_its_stop() {
    let rest = |shell: Shell| last_row(&shell.out("sim r.xml --duration 1 --columns lift"))[0];
    assert!((rest(shell_with("", "")) + 0.9).abs() < 1e-6);
    assert!((rest(shell_with("type='slide'", "type='slide' range='-0.4 1'")) + 0.4).abs() < 1e-6);
    let keyed = shell_with("</mujoco>", "<keyframe><key name='low' qpos='-0.5' qvel='1'/></keyframe></mujoco>");
    let height = last_row(&keyed.out("sim r.xml --scenario low --duration 0.1 --columns lift"))[0];
    assert!((height - (-0.5 + 0.1 - 9.81 * 0.005)).abs() < 1e-9, "{height}");
}
