//! The tables of the stepped way, as the runtime takes them.

use lagrange_core::internal::{Interface, scene as written};
use lagrange_runtime::internal::scene::{Form, Jacobian, Line, Pair, Part, Rule, Scene, Solid};

pub struct Scenery {
    parts: Vec<Part>,
    velocities: Vec<usize>,
    places: Vec<usize>,
    lines: Vec<Line>,
    carriers: Vec<Jacobian>,
    solids: Vec<Solid>,
    pairs: Vec<Pair>,
    reactions: usize,
    reads_reactions: bool,
    eases: bool,
}

impl Scenery {
    pub fn of(model: &Interface) -> Option<Self> {
        let scene = model.scene.as_ref()?;
        Some(Self {
            parts: scene
                .parts
                .iter()
                .map(|&written::Part { first, count, values }| Part { first, count, values })
                .collect(),
            velocities: scene.velocities.clone(),
            places: scene.places.clone(),
            lines: scene.lines.iter().map(line).collect(),
            carriers: scene.carriers.iter().map(jacobian).collect(),
            solids: scene.solids.iter().map(solid).collect(),
            pairs: scene.pairs.iter().map(|&written::Pair { solids, values, .. }| Pair { solids, values }).collect(),
            reactions: model.reactions.len(),
            reads_reactions: model.reads_reactions(),
            eases: model.step.is_some(),
        })
    }

    pub fn scene(&self) -> Scene<'_> {
        let &Self { reactions, reads_reactions, eases, .. } = self;
        let Self { parts, velocities, places, lines, carriers, solids, pairs, .. } = self;
        Scene { parts, velocities, places, lines, carriers, solids, pairs, reactions, reads_reactions, eases }
    }
}

fn jacobian(&written::Jacobian { part, first, count, values }: &written::Jacobian) -> Jacobian {
    Jacobian { part, first, count, values }
}

fn line(line: &written::Line) -> Line {
    let rule = match line.rule {
        written::Rule::Contact(event) => Rule::Contact(event),
        written::Rule::Dry => Rule::Dry,
        written::Rule::Joint => Rule::Joint,
    };
    Line { rule, rates: jacobian(&line.rates), slips: line.slips, reaction: line.reaction }
}

fn solid(&written::Solid { form, carrier, values, reaction }: &written::Solid) -> Solid {
    let form = match form {
        written::Form::Sphere => Form::Sphere,
        written::Form::Capsule => Form::Capsule,
        written::Form::Box => Form::Box,
        written::Form::Cylinder => Form::Cylinder,
        written::Form::Ellipsoid => Form::Ellipsoid,
        written::Form::Plane => Form::Plane,
    };
    Solid { form, carrier, values, reaction }
}
