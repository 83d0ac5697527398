//! An imported robot's names, limits and tree as constant tables, and the functions that walk those.

use super::spelling::{Scalar, comment};
use crate::operations::Kind;
use crate::program::Interface;
use crate::program::robot::{Motion, Node, Skeleton};

/// The names after the prefix that the templates take.
pub const NAMES: [&str; 12] = [
    "coord_names",
    "input_names",
    "link_names",
    "lower",
    "upper",
    "most_speed",
    "most_effort",
    "link",
    "link_pose",
    "body_jacobian",
    "world_jacobian",
    "space_jacobian",
];

/// A string literal. Octal escapes cannot run on into the next character, and `?` could start a trigraph.
fn text(name: &str) -> String {
    let is_plain = |byte: u8| (byte.is_ascii_graphic() || byte == b' ') && !b"\"\\?".contains(&byte);
    let spelt = name.bytes().map(|byte| if is_plain(byte) { char::from(byte).into() } else { format!("\\{byte:03o}") });
    format!("\"{}\"", spelt.collect::<String>())
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("{{{}}}", Vec::from_iter(items).join(", "))
}

fn numbers(values: &[f64], scalar: Scalar) -> String {
    list(values.iter().map(|&value| scalar.literal(value)))
}

fn row(node: &Node, scalar: Scalar) -> String {
    let (kind, [position, velocity], axis, ratio) = match node.motion {
        Motion::Fixed => ("JOINT_FIXED", [0; 2], [0.0; 3], 0.0),
        Motion::Turn(drive) => ("JOINT_TURN", drive.places, drive.axis, drive.ratio),
        Motion::Slide(drive) => ("JOINT_SLIDE", drive.places, drive.axis, drive.ratio),
        Motion::Free(places) => ("JOINT_FREE", places, [0.0; 3], 0.0),
        Motion::Ball(places) => ("JOINT_BALL", places, [0.0; 3], 0.0),
    };
    let place = numbers(&[&node.origin[..], &node.quaternion].concat(), scalar);
    let axis = numbers(&axis, scalar);
    format!("    {{{}, {kind}, {position}, {velocity}, {place}, {axis}, {}}},\n", node.parent, scalar.literal(ratio))
}

/// What the header and the source get.
pub fn parts(model: &Interface, prefix: &str, scalar: Scalar) -> Option<[String; 2]> {
    let Skeleton { nodes, links, lower, upper, speed, effort } = model.skeleton.as_ref()?;
    let mut header = comment("Each list of names ends with a null. A limit that the file does not give is infinite.");
    let mut tables = String::new();
    let link_names = Vec::from_iter(links.iter().map(|link| link.0.clone()));
    for (name, names) in
        [("coord", model.names(Kind::Position)), ("input", model.names(Kind::Input)), ("link", link_names)]
    {
        let declared = format!("const char *const {prefix}_{name}_names[{}]", names.len() + 1);
        header += &format!("extern {declared};\n");
        tables += &format!("{declared} = {};\n", list(names.iter().map(|name| text(name)).chain(["0".into()])));
    }
    let limits = [("lower", lower), ("upper", upper), ("most_speed", speed), ("most_effort", effort)];
    for (name, values) in limits.into_iter().filter(|limits| !limits.1.is_empty()) {
        let declared = format!("const {} {prefix}_{name}[{}]", scalar.name(), values.len());
        header += &format!("extern {declared};\n");
        tables += &format!("{declared} = {};\n", numbers(values, scalar));
    }
    let world = Node { parent: 0, origin: [0.0; 3], quaternion: [0.0, 0.0, 0.0, 1.0], motion: Motion::Fixed };
    let rows: String = [&world].into_iter().chain(nodes).map(|node| row(node, scalar)).collect();
    let link_nodes = list(links.iter().map(|link| link.1.to_string()).chain(["0".into()]));
    let fill = |template: &str| {
        template
            .replace("$NV", &model.count(Kind::Velocity).to_string())
            .replace("$LINKS", &links.len().to_string())
            .replace("$LINK_NODES", &link_nodes)
            .replace("$NODES", &rows)
            .replace("$real", scalar.name())
            .replace("$prefix", prefix)
            .replace("$f", scalar.suffix())
    };
    Some([header + &fill(include_str!("links.h")), tables + &fill(include_str!("links.c"))])
}
