//! XML elements in, links and joints out, not yet connected.

use super::extensions;
use crate::robot::element::Element;
use crate::robot::parts::{Geometry, Inertial, Joint, JointKind, Link, Mimic, Named, Origin, Shape};
use crate::source::{Diagnostic, did_you_mean};

type Read<T> = Result<T, Diagnostic>;

const JOINT_TYPES: [(&str, JointKind); 6] = [
    ("fixed", JointKind::Fixed),
    ("revolute", JointKind::Revolute),
    ("continuous", JointKind::Revolute),
    ("prismatic", JointKind::Prismatic),
    ("planar", JointKind::Planar),
    ("floating", JointKind::Floating),
];
pub const INERTIA: [&str; 6] = ["ixx", "ixy", "ixz", "iyy", "iyz", "izz"];
/// All but the first two are for a controller to keep.
const LIMIT: [&str; 11] = [
    "lower",
    "upper",
    "effort",
    "velocity",
    "acceleration",
    "deceleration",
    "jerk",
    "drake:acceleration",
    "command_effort",
    "current",
    "gear_velocity",
];

pub fn robot(robot: Element, diagnostics: &mut Vec<Diagnostic>) -> (Vec<Link>, Vec<Joint<Named>>) {
    let mut links = Vec::new();
    let mut joints = Vec::new();
    if robot.tag() != "robot" {
        let message =
            format!("a URDF starts with `robot` and MJCF with `mujoco`, but this file with `{}`", robot.tag());
        diagnostics.push(Diagnostic::error(robot.span(), message).help("convert it to one of those first"));
        return (links, joints);
    }
    robot.warn_of_content("the robot", diagnostics);
    for element in robot.children() {
        let read = match element.tag() {
            "link" => link(element, diagnostics).map(|link| links.push(link)),
            "joint" => joint(element, diagnostics).map(|joint| joints.push(joint)),
            _ => {
                extensions::of_robot(element, diagnostics);
                continue;
            }
        };
        diagnostics.extend(read.err());
    }
    (links, joints)
}

fn link(element: Element, diagnostics: &mut Vec<Diagnostic>) -> Read<Link> {
    let Named { text: name, span } = element.required("name")?;
    let owner = format!("link `{name}`");
    let children =
        ["inertial", "visual", "collision", "contact", "material", "self_collision_checking", "sensor", "gazebo"];
    element.warn_of_extras(&["name", "type"], &children, &owner, diagnostics);
    for unread in element.children().filter(|child| child.tag() != "inertial" && children.contains(&child.tag())) {
        extensions::inside(unread, &owner, diagnostics);
    }
    let inertial = element.child("inertial").map(|element| inertial(element, &owner, diagnostics)).transpose()?;
    let shapes = element.children().filter(|child| child.tag() == "collision").map(|child| shape(child, &owner));
    Ok(Link { name, span, inertial, shapes: shapes.collect() })
}

fn shape(collision: Element, owner: &str) -> Read<Shape> {
    let Some(element) = collision.child("geometry").and_then(|geometry| geometry.children().next()) else {
        return Err(Diagnostic::error(collision.span(), format!("this collision of {owner} has no geometry")));
    };
    let geometry = match element.tag() {
        "sphere" => Geometry::Sphere { radius: length(element, "radius")? },
        "capsule" => Geometry::Capsule { radius: length(element, "radius")?, length: length(element, "length")? },
        "cylinder" => Geometry::Cylinder { radius: length(element, "radius")?, length: length(element, "length")? },
        "box" => Geometry::Box { size: lengths(element, "size")? },
        _ => Geometry::Other,
    };
    // A slip of the pen would move the solid, so here it is an error.
    let mut slips = Vec::new();
    let origin = origin(collision, owner, &mut slips)?;
    match slips.pop() {
        Some(slip) => Err(Diagnostic::error(slip.span, slip.message)),
        None => Ok(Shape { name: None, colour: None, is_solid: true, origin, geometry, span: element.span() }),
    }
}

fn length(element: Element, name: &str) -> Read<f64> {
    lengths(element, name).map(|[length]| length)
}

fn lengths<const N: usize>(element: Element, name: &str) -> Read<[f64; N]> {
    let span = element.required(name)?.span;
    let lengths = element.numbers(name)?.filter(|lengths: &[f64; N]| lengths.iter().all(|&length| length >= 0.0));
    lengths.ok_or_else(|| Diagnostic::error(span, format!("this `{name}` is negative")))
}

fn inertial(element: Element, owner: &str, diagnostics: &mut Vec<Diagnostic>) -> Read<Inertial> {
    element.warn_of_extras(&[], &["origin", "mass", "inertia"], owner, diagnostics);
    for (tag, attributes) in [("mass", &["value"][..]), ("inertia", &INERTIA)] {
        element.child(tag).inspect(|part| part.warn_of_extras(attributes, &[], owner, diagnostics));
    }
    let mut missing = Vec::new();
    let mut entry = |tag: &str, attribute: &str, name: &'static str| -> Read<f64> {
        let number = element.child(tag).map(|child| child.number(attribute)).transpose()?.flatten();
        missing.extend(number.is_none().then_some(name));
        Ok(number.unwrap_or(0.0))
    };
    let mass = entry("mass", "value", "mass")?;
    let mut inertia = [0.0; 6];
    for (value, name) in inertia.iter_mut().zip(INERTIA) {
        *value = entry("inertia", name, name)?;
    }
    if !missing.is_empty() {
        diagnostics.push(Diagnostic::warning(
            element.span(),
            format!("{owner} gives no {}; zero is taken", missing.join(", ")),
        ));
    }
    if mass < 0.0 || !is_possible(inertia) {
        let warning = Diagnostic::warning(
            element.span(),
            format!("no real body has the mass and inertia of {owner}; they are used as given"),
        );
        diagnostics
            .push(warning.help("none may be negative, and no principal moment may exceed the sum of the other two"));
    }
    Ok(Inertial { origin: origin(element, owner, diagnostics)?, mass, inertia })
}

/// An inertia is that of a body if the second moment ½ tr(I) − I has no negative eigenvalue.
pub fn is_possible([xx, xy, xz, yy, yz, zz]: [f64; 6]) -> bool {
    let half = (xx + yy + zz) * (0.5 + 1e-6);
    let a = half - xx;
    let b = half - yy;
    let c = half - zz;
    let minors = a * b - xy * xy + a * c - xz * xz + b * c - yz * yz;
    let determinant = a * b * c - 2.0 * xy * yz * xz - a * yz * yz - b * xz * xz - c * xy * xy;
    half >= 0.0 && minors >= 0.0 && determinant >= 0.0
}

fn origin(parent: Element, owner: &str, diagnostics: &mut Vec<Diagnostic>) -> Read<Origin> {
    let Some(element) = parent.child("origin") else {
        return Ok(Origin::default());
    };
    element.warn_of_extras(&["xyz", "rpy", "quat_xyzw"], &[], owner, diagnostics);
    let rpy = match (element.numbers("rpy")?, element.numbers("quat_xyzw")?) {
        (Some(_), Some(_)) => {
            return Err(
                Diagnostic::error(element.span(), "this origin has two rotations").help("keep `rpy` or `quat_xyzw`")
            );
        }
        // As ROS reads it.
        (_, Some([0.0, 0.0, 0.0, 0.0])) => {
            let what = "a `quat_xyzw` of zeros is no rotation".into();
            diagnostics.push(Diagnostic::unapplied(element.span(), what, owner).help("write quat_xyzw=\"0 0 0 1\""));
            [0.0; 3]
        }
        (_, Some(quaternion)) => Origin::new([0.0; 3], quaternion).rpy,
        (rpy, None) => rpy.unwrap_or_default(),
    };
    Ok(Origin { xyz: element.numbers("xyz")?.unwrap_or_default(), rpy })
}

fn joint(element: Element, diagnostics: &mut Vec<Diagnostic>) -> Read<Joint<Named>> {
    let Named { text: name, span } = element.required("name")?;
    let type_name = element.required("type")?;
    let owner = format!("joint `{name}`");
    let Some((_, kind)) = JOINT_TYPES.into_iter().find(|known| known.0 == type_name.text.trim()) else {
        let types = JOINT_TYPES.map(|known| known.0);
        let help = did_you_mean(&type_name.text, types).unwrap_or(format!("the types are {}", types.join(", ")));
        return Err(Diagnostic::error(
            type_name.span,
            format!("{owner} has the type `{}`, which is not supported", type_name.text),
        )
        .help(help));
    };
    let children =
        ["parent", "child", "origin", "axis", "limit", "dynamics", "mimic", "safety_controller", "calibration"];
    element.warn_of_extras(&["name", "type", "dont_collapse"], &children, &owner, diagnostics);
    let mut link = |tag: &str| match element.child(tag) {
        Some(end) => end.required("link").inspect(|_| end.warn_of_extras(&["link"], &[], &owner, diagnostics)),
        None => Err(Diagnostic::error(span, format!("{owner} has no {tag}")).help(format!("add <{tag} link=\"…\"/>"))),
    };
    let parent = link("parent")?;
    let child = link("child")?;
    let origin = origin(element, &owner, diagnostics)?;
    let mut joint = Joint { origin, ..Joint::new(name, span, kind, parent, child) };
    if kind != JointKind::Fixed {
        motion(element, &mut joint, &owner, diagnostics)?;
        joint.limits = joint.limits.filter(|_| type_name.text.trim() != "continuous");
    }
    Ok(joint)
}

/// What only a movable joint has.
fn motion(element: Element, joint: &mut Joint<Named>, owner: &str, diagnostics: &mut Vec<Diagnostic>) -> Read<()> {
    let mut part = |tag: &str, attributes: &[&str]| {
        element.child(tag).inspect(|part| part.warn_of_extras(attributes, &[], owner, diagnostics))
    };
    if let Some(axis) = part("axis", &["xyz"]).filter(|_| joint.kind != JointKind::Floating) {
        joint.axis = axis.numbers("xyz")?.unwrap_or(joint.axis);
        if joint.axis == [0.0; 3] {
            return Err(Diagnostic::error(axis.span(), format!("the axis of {owner} has no direction"))
                .help("give one, such as xyz=\"0 0 1\""));
        }
    }
    if let Some(dynamics) = part("dynamics", &["damping", "friction"]) {
        joint.damping = dynamics.number("damping")?.unwrap_or(0.0);
        joint.friction = dynamics.number("friction")?.unwrap_or(0.0);
    }
    if let Some(mimic) = part("mimic", &["joint", "multiplier", "offset"]) {
        let multiplier = mimic.number("multiplier")?.unwrap_or(1.0);
        let offset = mimic.number("offset")?.unwrap_or(0.0);
        joint.mimic = Some(Mimic { leader: mimic.required("joint")?, multiplier, offset });
    }
    if let Some(limit) = part("limit", &LIMIT) {
        // Limits are applied only on request, so an unreadable one need not stop the import.
        let mut bound = |name: &str| {
            limit.number(name).map_err(|error| diagnostics.push(Diagnostic::warning(error.span, error.message))).ok()
        };
        let bounds = bound("lower").zip(bound("upper")).filter(|&bounds| bounds != (None, None));
        [joint.speed, joint.effort] =
            ["velocity", "effort"].map(|name| limit.number(name).ok().flatten().filter(|&most| most > 0.0));
        joint.limits = bounds.map(|(lower, upper)| [lower.unwrap_or(0.0), upper.unwrap_or(0.0)]);
    }
    if joint.kind == JointKind::Floating && (joint.damping != 0.0 || joint.friction != 0.0) {
        let what = "`dynamics` is for one freedom".into();
        let warning = Diagnostic::unapplied(joint.span, what, &format!("{owner}, which floats"));
        diagnostics.push(warning.help("import the file in a model, and add a `wrench`"));
    }
    Ok(())
}
