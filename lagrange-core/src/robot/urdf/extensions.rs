//! What a file holds besides its links and joints. None of it is applied, so all that could bear on the motion is named.

use crate::robot::element::{Element, XACRO_HELP};
use crate::source::{Diagnostic, Severity, did_you_mean};

const HELP: &str = "import the file in a model, and add the `constraint`, `potential`, `force` or `body` there";

/// Looks, sensors, controllers, and contact with other bodies.
const INERT: &str = "visual collision contact material sensor transmission ros2_control self_collision_checking \
    frame drake:collision_filter_group";
/// The same for Gazebo, with the settings of its solver. A spring's reference does nothing without its stiffness.
const INERT_IN_GAZEBO: &str = "visual collision material sensor light projector frame laserRetro provideFeedback \
    mu mu1 mu2 kp kd fdir1 slip1 slip2 minDepth maxVel maxContacts selfCollide self_collide implicitSpringDamper \
    cfmDamping stopCfm stopErp fudgeFactor preserveFixedJoint disableFixedJointLumping springReference";
const INERT_IN_MUJOCO: &str = "compiler size visual asset statistic sensor contact";

fn is_among(tag: &str, words: &str) -> bool {
    words.split_whitespace().any(|word| word == tag)
}

/// Looks through a child of `robot` that is neither a link nor a joint.
pub fn of_robot(element: Element, diagnostics: &mut Vec<Diagnostic>) {
    let tag = element.tag();
    if tag.starts_with("xacro:") {
        let message = format!("`{tag}` is not expanded, so the links and joints that it may add are missing");
        diagnostics.push(Diagnostic::warning(element.span(), message).help(XACRO_HELP));
    } else if is_among(tag, INERT) || ["gazebo", "mujoco"].contains(&tag) {
        inside(element, "the robot", diagnostics);
    } else {
        let message = format!("`{tag}` is no element of `robot`");
        let warning = Diagnostic::unapplied(element.span(), message, "the robot").help(HELP);
        diagnostics.push(warning.maybe_help(did_you_mean(tag, ["link", "joint"])));
    }
}

/// Looks through an element that is allowed where it stands, but is not read.
pub fn inside(element: Element, owner: &str, diagnostics: &mut Vec<Diagnostic>) {
    let parts: Vec<Element> = match element.tag() {
        "gazebo" => element.children().filter(|&part| acts_in_gazebo(part)).collect(),
        "mujoco" => element.children().filter(|part| !is_among(part.tag(), INERT_IN_MUJOCO)).collect(),
        _ => element.descendants().find(|&part| is_inertia(part)).into_iter().collect(),
    };
    let owner = element.attribute("reference").map_or(owner.into(), |name| format!("`{}`", name.text));
    for part in parts {
        let message = format!("`{}` is inside `{}`", part.tag(), element.tag());
        // Nearly every plugin is a controller or a sensor.
        let severity = if part.tag() == "plugin" { Severity::Note } else { Severity::Warning };
        diagnostics.push(Diagnostic { severity, ..Diagnostic::unapplied(part.span(), message, &owner).help(HELP) });
    }
}

fn acts_in_gazebo(part: Element) -> bool {
    let tag = part.tag();
    let is_on = part.content().map(|value| value.text != "false" && value.text.parse() != Ok(0.0));
    let is_default = is_on == Some(tag == "gravity");
    let is_device = tag.starts_with("sensor:") || tag.starts_with("controller:");
    !(is_default || is_device || is_among(tag, INERT_IN_GAZEBO))
}

/// Such as a motor's in a `transmission`, or an `inertial` that has slipped into a `visual`.
fn is_inertia(part: Element) -> bool {
    part.tag() == "mass" || part.tag().to_lowercase().contains("inertia")
}
