//! A URDF with other numbers, and every other byte as it was.

use std::ops::Range;

use super::reader::{self, INERTIA};
use crate::program::robot::{FileParam, Property};
use crate::robot::element::Element;
use crate::robot::xml;

struct Edits<'a> {
    text: &'a str,
    replacements: Vec<(Range<usize>, String)>,
}

impl Edits<'_> {
    /// Gives the child `tag` of `parent` these attributes, and adds what is not there. Equal numbers keep their spelling.
    fn set(&mut self, parent: Element, tag: &str, attributes: &[(&str, String)]) {
        let spelt = |(name, value): &(&str, String)| format!(" {name}=\"{value}\"");
        let Some(element) = parent.child(tag) else {
            let after_values = parent.end_of_attributes();
            let inside = after_values + self.text[after_values..].find('>').map_or(0, |at| at + 1);
            self.replacements
                .push((inside..inside, format!("<{tag}{}/>", attributes.iter().map(spelt).collect::<String>())));
            return;
        };
        for attribute @ (name, value) in attributes {
            let after_tag = element.span().end;
            self.replacements.push(match element.attribute(name) {
                Some(old) if numbers(&old.text).eq(numbers(value)) => continue,
                Some(old) => (old.span.start..old.span.end, value.clone()),
                None => (after_tag..after_tag, spelt(attribute)),
            });
        }
    }

    /// The params have the inertia in the link's own axes.
    fn set_inertial(&mut self, inertial: Element, values: &[f64]) {
        let mut origin = vec![("xyz", spelt(&values[1..4]))];
        for (name, unturned) in [("rpy", "0 0 0"), ("quat_xyzw", "0 0 0 1")] {
            let old = inertial.child("origin").and_then(|origin| origin.attribute(name));
            origin.extend(old.map(|_| (name, unturned.into())));
        }
        self.set(inertial, "origin", &origin);
        self.set(inertial, "mass", &[("value", spelt(&values[..1]))]);
        self.set(inertial, "inertia", &Vec::from_iter(INERTIA.into_iter().zip(values[4..].chunks(1).map(spelt))));
    }
}

fn numbers(text: &str) -> impl Iterator<Item = Option<f64>> {
    text.split_whitespace().map(|word| word.parse().ok())
}

fn spelt(numbers: &[f64]) -> String {
    Vec::from_iter(numbers.iter().map(|number| format!("{:?}", number + 0.0))).join(" ")
}

/// `bytes` with `values` for the params that are `changed`, if it is the URDF whose decoded text is `text`. It is `None` for
/// another kind of file, and for UTF-16. A rotor's inertia has no place in a URDF.
pub fn rewritten_urdf(bytes: &[u8], text: &str, changed: &[FileParam], values: &[f64]) -> Option<Vec<u8>> {
    // With one character for each byte, any encoding that extends ASCII comes back as it was.
    let raw: String = bytes.iter().map(|&byte| char::from(byte)).collect();
    let [raw_nodes, nodes] = [&raw, text].map(|text| xml::parse(0, text).ok());
    let raw_robot = Element::first_of(raw_nodes.as_ref()?).filter(|root| root.tag() == "robot")?;
    let mut edits = Edits { text: &raw, replacements: Vec::new() };
    for (element, decoded) in raw_robot.children().zip(Element::first_of(nodes.as_ref()?)?.children()) {
        let name = decoded.attribute("name").map(|name| name.text);
        let own = |property| {
            let param = changed.iter().find(|param| param.property == property && Some(&param.owner) == name.as_ref());
            param.map(|param| &values[param.places()])
        };
        if let ("link", Some(values)) = (element.tag(), own(Property::Inertial)) {
            edits.set_inertial(element.child("inertial")?, values);
        }
        let dynamics = [("damping", Property::Damping), ("friction", Property::Friction)];
        let dynamics =
            Vec::from_iter(dynamics.into_iter().filter_map(|(name, property)| Some((name, spelt(own(property)?)))));
        if element.tag() == "joint" && !dynamics.is_empty() {
            edits.set(element, "dynamics", &dynamics);
        }
    }
    edits.replacements.sort_by_key(|(range, _)| range.start);
    let mut result = raw.clone();
    edits.replacements.iter().rev().for_each(|(range, new)| result.replace_range(range.clone(), new));
    result.chars().map(|character| u8::try_from(character).ok()).collect()
}

/// Whether a real body or joint could have these values.
pub fn is_possible(param: &FileParam, values: &[f64]) -> bool {
    let own = &values[param.places()];
    own[0] >= 0.0 && own.last_chunk().is_none_or(|&inertia| reader::is_possible(inertia))
}
