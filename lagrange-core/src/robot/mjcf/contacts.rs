//! Which geoms collide, and with what friction.

use super::super::system::ShapePair;
use super::bodies::{Collider, Tree};
use super::geoms::Surface;
use super::{File, Read};
use crate::collections::{Map, Set};
use crate::source::Diagnostic;

const PAIR: &str = "geom1 geom2 condim friction margin gap solref solimp solreffriction";

pub fn pairs(file: &File, tree: &Tree, diagnostics: &mut Vec<Diagnostic>) -> Read<Vec<ShapePair>> {
    let ordered = |a: usize, b: usize| [a.min(b), a.max(b)];
    let mut excluded = Set::default();
    let mut stated = Map::default();
    for element in file.entries("contact") {
        if element.tag() == "exclude" {
            excluded.insert(ordered(
                tree.bodies.require(element, "body1")?.link,
                tree.bodies.require(element, "body2")?.link,
            ));
            continue;
        }
        let layers = file.classes.layers(element, 0, &["pair"])?;
        layers.warn_of_extras(PAIR, &[], diagnostics);
        let geoms = ordered(tree.geoms.require(element, "geom1")?, tree.geoms.require(element, "geom2")?);
        stated.insert(geoms, Surface::of_pair(&layers)?);
    }
    if !file.settings.has.contacts {
        return Ok(Vec::new());
    }
    let meets = |a: &Collider, b: &Collider| {
        let is_child =
            |child: &Collider, parent: &Collider| parent.body.weld != 0 && child.body.parent_weld == parent.body.weld;
        (a.surface.kinds & b.surface.affinities) | (b.surface.kinds & a.surface.affinities) != 0
            && !(file.settings.has.parent_filter && (is_child(a, b) || is_child(b, a)))
            && !excluded.contains(&ordered(a.body.link, b.body.link))
    };
    let mut pairs = Vec::new();
    let mut resists_turning = false;
    for (at, second) in tree.colliders.iter().enumerate() {
        for (earlier, first) in
            tree.colliders[..at].iter().enumerate().filter(|(_, first)| first.body.weld != second.body.weld)
        {
            let usual = meets(first, second).then(|| first.surface.against(second.surface));
            if let Some(surface) = stated.get(&[earlier, at]).copied().or(usual) {
                resists_turning |= surface.resists_turning();
                pairs.push(ShapePair {
                    shapes: [first, second].map(|own| (own.body.link, own.shape)),
                    friction: surface.friction(),
                });
            }
        }
    }
    if resists_turning {
        let mut dimensions = file.root.descendants().filter_map(|element| element.attribute("condim"));
        let span = dimensions
            .find(|given| ["4", "6"].contains(&given.text.trim()))
            .map_or(file.root.span(), |given| given.span);
        diagnostics.push(Diagnostic::warning(span, "friction against spinning and rolling is left out"));
    }
    Ok(pairs)
}
