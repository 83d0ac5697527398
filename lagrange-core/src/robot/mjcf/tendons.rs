//! Tendons, and the equalities that tie bodies, joints and tendons together.

use super::super::element::Element;
use super::super::parts::JointKind;
use super::super::system::{Length, Path, Place, Tendon, Tie, TieKind};
use super::bodies::{self, Body, PASSIVE, Tree};
use super::classes::{Layers, Names};
use super::placement::{Placement, Turn, unit};
use super::{File, Read};
use crate::source::Diagnostic;

const TENDON: &str = "range limited frictionloss springlength material rgba width";
const TIE: &str =
    "active solref solimp anchor relpose torquescale polycoef body1 body2 site1 site2 joint1 joint2 tendon1 tendon2";
/// A `springlength` that is left to the joints.
const UNSET: f64 = -1.0;

pub fn names(tendons: &[Tendon]) -> Names<usize> {
    let mut names = Names::new("tendon");
    for (at, tendon) in tendons.iter().enumerate() {
        names.insert(&tendon.name, at);
    }
    names
}

fn scalar_joint(tree: &Tree, element: Element, attribute: &str) -> Read<usize> {
    let joint = tree.joint_names.require(element, attribute)?;
    match tree.joints[joint].kind {
        JointKind::Revolute | JointKind::Prismatic => Ok(joint),
        _ => Err(Diagnostic::error(element.required(attribute)?.span, "this must be a hinge or a slide")),
    }
}

pub fn tendons(file: &File, tree: &Tree, diagnostics: &mut Vec<Diagnostic>) -> Read<Vec<Tendon>> {
    let mut names = Names::new("tendon");
    let read = |(number, element): (usize, Element)| {
        let layers = file.classes.layers(element, 0, &["tendon"])?;
        let path = path(element, tree)?;
        layers.warn_of_extras(&format!("{TENDON} {PASSIVE}"), &["joint", "site"], diagnostics);
        let lengths = layers.0.iter().rev().find(|layer| layer.attribute("springlength").is_some());
        let lengths = lengths.map(|layer| layer.list("springlength", 2)).transpose()?.unwrap_or_default();
        let slack = lengths.first().zip(lengths.last()).map(|(&first, &last)| [first, last]);
        Ok(Tendon {
            name: names.add(element, number, ())?,
            span: element.span(),
            path,
            passive: bodies::passive(&layers, file)?,
            slack: slack.filter(|&slack| slack != [UNSET; 2]),
            friction: bodies::friction(&layers, file)?,
            limits: layers.range("range", "limited")?.filter(|_| file.settings.has.limits),
        })
    };
    file.entries("tendon").enumerate().map(read).collect()
}

fn path(tendon: Element, tree: &Tree) -> Read<Path> {
    if tendon.tag() == "fixed" {
        let term = |joint: Element| {
            joint.required("coef")?;
            Ok((scalar_joint(tree, joint, "joint")?, Layers::of(joint).number("coef", 0.0)?))
        };
        return tendon.children().map(term).collect::<Read<_>>().map(Path::Joints);
    }
    let site = |part: Element| match part.tag() {
        "site" => tree.sites.require(part, "site"),
        _ => Err(Diagnostic::error(part.span(), "wrapping and pulleys are not supported (tendon)")
            .help("lead it through sites")),
    };
    tendon.children().map(site).collect::<Read<_>>().map(Path::Through)
}

pub fn ties(file: &File, tree: &Tree, tendons: &[Tendon], diagnostics: &mut Vec<Diagnostic>) -> Read<Vec<Tie>> {
    let tendons = names(tendons);
    let mut names = Names::new("equality");
    let mut ties = Vec::new();
    for (number, element) in file.entries("equality").enumerate() {
        let layers = file.classes.layers(element, 0, &["equality"])?;
        layers.warn_of_extras(TIE, &[], diagnostics);
        let lengths = |find: &dyn Fn(&str) -> Read<Length>, [first, second]: [&str; 2]| {
            let second = element.attribute(second).map(|_| find(second)).transpose()?;
            let coefficients = layers.numbers("polycoef", [0.0, 1.0, 0.0, 0.0, 0.0])?;
            Ok::<_, Diagnostic>(TieKind::Lengths { first: find(first)?, second, coefficients })
        };
        let kind = match element.tag() {
            "connect" | "weld" => TieKind::Places { places: places(element, tree)?, is_weld: element.tag() == "weld" },
            "joint" => lengths(&|name| scalar_joint(tree, element, name).map(Length::Joint), ["joint1", "joint2"])?,
            "tendon" => lengths(&|name| tendons.require(element, name).map(Length::Tendon), ["tendon1", "tendon2"])?,
            other => return Err(Diagnostic::error(element.span(), format!("the equality `{other}` is not supported"))),
        };
        let name = names.add(element, number, ())?;
        if file.settings.has.ties && layers.flag("active")?.unwrap_or(true) {
            ties.push(Tie { name, span: element.span(), kind });
        }
    }
    Ok(ties)
}

/// A `connect` has its anchor in the first body, and a `weld` in the second. The other place is where that is at the start.
fn places(tie: Element, tree: &Tree) -> Read<[Place; 2]> {
    if let Some(first) = tree.sites.find(tie, "site1")? {
        return Ok([first, tree.sites.require(tie, "site2")?]);
    }
    let first = tree.bodies.require(tie, "body1")?;
    let second = tree.bodies.find(tie, "body2")?.unwrap_or(Body::WORLD);
    let anchor = Placement::at(Layers::of(tie).numbers("anchor", [0.0; 3])?);
    let on = |body: Body, placement: Placement| Place { link: body.link, origin: placement.origin() };
    let seen = |from: Body, by: Body| by.start.inverse().then(from.start).then(anchor);
    if tie.tag() == "connect" {
        return Ok([on(first, anchor), on(second, seen(first, second))]);
    }
    let [x, y, z, quaternion @ ..] = Layers::of(tie).numbers("relpose", [0.0; 7])?;
    let given = unit(quaternion).map(|unit| Placement { shift: [x, y, z], turn: Turn(unit) });
    Ok([on(first, given.unwrap_or(seen(second, first))), on(second, anchor)])
}
