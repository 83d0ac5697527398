//! The reader of MJCF. MuJoCo's XML reference is its specification.
//!
//! ```text
//! keys, contacts, actuators, tendons    the sections that refer to bodies
//! bodies                                the tree
//! geoms, inertia                        shapes, and the mass that they give
//! settings, classes, include            what holds for the whole file
//! placement                             poses as numbers
//! ```

mod actuators;
mod bodies;
mod classes;
mod contacts;
mod geoms;
mod include;
mod inertia;
mod keys;
mod placement;
mod settings;
mod tendons;

use self::bodies::Tree;
use self::classes::Classes;
pub use self::include::with_includes;
use self::settings::Settings;
use super::element::Element;
use super::parts::Robot;
use super::system::System;
use crate::source::Diagnostic;

type Read<T> = Result<T, Diagnostic>;

const SECTIONS: [&str; 17] = [
    "compiler",
    "option",
    "size",
    "statistic",
    "visual",
    "default",
    "extension",
    "custom",
    "asset",
    "worldbody",
    "deformable",
    "contact",
    "equality",
    "tendon",
    "actuator",
    "sensor",
    "keyframe",
];

/// What all parts of the reader share.
struct File<'a> {
    root: Element<'a>,
    settings: Settings,
    classes: Classes<'a>,
}

impl<'a> File<'a> {
    fn entries(&self, section: &'static str) -> impl Iterator<Item = Element<'a>> + use<'a> {
        entries(self.root, section)
    }
}

/// The elements in all sections of one kind.
fn entries<'a>(root: Element<'a>, section: &'static str) -> impl Iterator<Item = Element<'a>> + use<'a> {
    root.children().filter(move |child| child.tag() == section).flat_map(Element::children)
}

pub fn read(root: Element, diagnostics: &mut Vec<Diagnostic>) -> Read<Robot> {
    root.warn_of_extras(&["model"], &SECTIONS, "the model", diagnostics);
    let file = File { root, settings: Settings::read(root, diagnostics)?, classes: Classes::read(root)? };
    note_what_is_left_out(&file, diagnostics)?;
    let tree = Tree::read(&file, diagnostics)?;
    let tendons = tendons::tendons(&file, &tree, diagnostics)?;
    let actuators = actuators::read(&file, &tree, &tendons, diagnostics)?;
    let Settings { gravity, fluid, step, .. } = file.settings;
    let system = System {
        gravity,
        fluid,
        step,
        ties: tendons::ties(&file, &tree, &tendons, diagnostics)?,
        pairs: contacts::pairs(&file, &tree, diagnostics)?,
        keys: keys::read(&file, &tree, &actuators, diagnostics)?,
        compensations: tree.compensations,
        markers: tree.markers,
        tendons,
        actuators,
    };
    Ok(Robot { links: tree.links, root: 0, joints: tree.joints, system: Some(system) })
}

fn note_what_is_left_out(file: &File, diagnostics: &mut Vec<Diagnostic>) -> Read<()> {
    if let Some(flex) = file.entries("deformable").find(|element| element.tag() == "flex") {
        return Err(Diagnostic::error(flex.span(), "bodies that deform are not supported (flex)"));
    }
    if let Some(plugin) = file.entries("extension").next() {
        diagnostics.push(Diagnostic::warning(plugin.span(), "extensions are not applied (plugin)"));
    }
    let is_soft = |element: &Element| {
        ["solref", "solimp", "solreflimit", "solimplimit"].iter().any(|name| element.attribute(name).is_some())
    };
    if let Some(soft) = file.root.descendants().find(is_soft) {
        let message = "contacts, stops and equalities are rigid here, so `solref` and `solimp` have no effect";
        diagnostics.push(Diagnostic::note(soft.span(), message));
    }
    Ok(())
}
