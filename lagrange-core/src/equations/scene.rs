//! The tables of the stepped way, and the formulas that they point to.

use super::symmetric::Symmetric;
use crate::algebra::space::transpose;
use crate::algebra::{Deps, Expr, Kind, Map, SparseRow};
use crate::model::{FrameId, Jump, Model};
use crate::program::scene::{CHUNK, Form, Jacobian, Line, Pair, Part, Rule, Scene, Solid};

/// The gap of a contact whose guard is false. Divided by a step, it is still a number in `f32`.
const VAST: f64 = 1e20;

#[derive(Clone)]
pub struct Staging {
    pub scene: Scene,
    /// The stage's values that follow the inverses.
    pub formulas: Vec<Expr>,
}

/// Rates with their Jacobian, and the values that stand before them.
struct Rates {
    head: Vec<Expr>,
    rates: Vec<Expr>,
    rows: Vec<SparseRow>,
    velocities: Vec<usize>,
}

impl Rates {
    fn new(head: Vec<Expr>, rates: Vec<Expr>) -> Self {
        Self { head, rates, rows: Vec::new(), velocities: Vec::new() }
    }
}

/// The head and the rates of each contact and each friction, with a line that has no place yet.
fn lines(model: &mut Model, contacts: &[bool]) -> Vec<(Line, Rates)> {
    let nowhere = Jacobian { part: None, first: 0, count: 0, values: 0 };
    let Model { graph, chart, events, frictions, .. } = model;
    let mut lines = Vec::new();
    for (at, event) in events.iter().enumerate().filter(|&(at, _)| contacts[at]) {
        let restitution = event.jumps.iter().find_map(|jump| match jump {
            Jump::Impact { restitution, .. } => Some(*restitution),
            Jump::Reset(_) => None,
        });
        let vast = graph.constant(VAST);
        let gap = graph.select(event.guard, event.gap, vast);
        let head = vec![gap, event.friction, event.friction, restitution.unwrap_or(Expr::ZERO)];
        let rates = [&[chart.der1(graph, event.gap)], &event.slips[..]].concat();
        let line = Line { rule: Rule::Contact(at), rates: nowhere, slips: event.slips.len(), reaction: event.reaction };
        lines.push((line, Rates::new(head, rates)));
    }
    for friction in &*frictions {
        let rule = if friction.is_in_smooth_part { Rule::Joint } else { Rule::Dry };
        let head = vec![Expr::ZERO, friction.sliding, friction.holding, Expr::ZERO];
        let rates = vec![friction.rate];
        lines.push((Line { rule, rates: nowhere, slips: 1, reaction: None }, Rates::new(head, rates)));
    }
    lines
}

/// `values` without repeats, and the place of each among those.
fn distinct<T: Copy + Eq + std::hash::Hash>(values: impl Iterator<Item = T>) -> (Vec<T>, Map<T, usize>) {
    let mut list = Vec::new();
    let mut places = Map::default();
    for value in values {
        places.entry(value).or_insert_with(|| {
            list.push(value);
            list.len() - 1
        });
    }
    (list, places)
}

impl Staging {
    /// `contacts` says which events are contacts. `coupled` has an entry for each pair of velocities that W, a
    /// damper or a constraint ties together.
    pub fn new(model: &mut Model, contacts: &[bool], mut coupled: Symmetric) -> Self {
        let n = model.chart.nv;
        let (lines, mut all): (Vec<Line>, Vec<Rates>) = lines(model, contacts).into_iter().unzip();
        let (solids, solid_places) = distinct(model.collisions.iter().flat_map(|collision| collision.solids));
        let mount = |model: &Model, solid: usize| model.frames.mount(model.solids[solid].frame).0;
        let (carriers, carrier_places) = distinct(solids.iter().map(|&solid| mount(model, solid)));
        all.extend(carriers.iter().map(|&frame| twist_of(model, frame)));

        let velocities = model.graph.vars(Kind::Velocity, n);
        let rates: Vec<Expr> = all.iter().flat_map(|own| own.rates.clone()).collect();
        let mut rows = model.graph.jacobian(&rates, &velocities).into_iter();
        for own in &mut all {
            own.rows = rows.by_ref().take(own.rates.len()).collect();
            own.velocities = own.rows.iter().flatten().map(|&(velocity, _)| velocity).collect();
            own.velocities.sort_unstable();
            own.velocities.dedup();
            coupled.link(&own.velocities);
        }

        let mut staging =
            Self { scene: Scene { places: vec![0; n], size: n + 1, ..Scene::default() }, formulas: Vec::new() };
        let parts = staging.add_parts(&coupled, &all);
        let mut jacobians = Vec::from_iter(all.iter().map(|own| staging.add_rates(model, own, &parts)));
        staging.scene.carriers = jacobians.split_off(lines.len());
        staging.scene.lines = lines.into_iter().zip(jacobians).map(|(line, rates)| Line { rates, ..line }).collect();
        for solid in solids {
            staging.add_solid(model, solid, carrier_places[&mount(model, solid)]);
        }
        let mut surfaces = Map::default();
        for collision in &model.collisions {
            let surface = [collision.friction, collision.restitution];
            let values = *surfaces.entry(surface).or_insert_with(|| staging.add_values(&surface));
            let solids = collision.solids.map(|solid| solid_places[&solid]);
            staging.scene.pairs.push(Pair { solids, values, span: collision.span });
        }
        staging
    }

    fn add_values(&mut self, values: &[Expr]) -> usize {
        self.formulas.extend(values);
        self.scene.size += values.len();
        self.scene.size - values.len()
    }

    /// Only parts that something touches are kept. Gives the part of each velocity that has one.
    fn add_parts(&mut self, coupled: &Symmetric, all: &[Rates]) -> Map<usize, usize> {
        let touched: crate::algebra::Set<usize> =
            all.iter().filter_map(|own| own.velocities.first().copied()).collect();
        let scene = &mut self.scene;
        let mut parts = Map::default();
        for members in coupled.components().iter().filter(|members| members.iter().any(|at| touched.contains(at))) {
            for (place, &velocity) in members.iter().enumerate() {
                scene.places[velocity] = place;
                parts.insert(velocity, scene.parts.len());
            }
            scene.parts.push(Part { first: scene.velocities.len(), count: members.len(), values: scene.size });
            scene.velocities.extend(members);
            scene.size += members.len() * members.len().next_multiple_of(CHUNK);
        }
        parts
    }

    fn add_rates(&mut self, model: &mut Model, own: &Rates, parts: &Map<usize, usize>) -> Jacobian {
        self.add_values(&own.head);
        let values = self.add_values(&model.graph.at_zero(&own.rates, Deps::VELOCITY));
        let rows: Vec<Map<usize, Expr>> = own.rows.iter().map(|row| row.iter().copied().collect()).collect();
        for velocity in &own.velocities {
            self.add_values(&Vec::from_iter(rows.iter().map(|row| row.get(velocity).copied().unwrap_or(Expr::ZERO))));
        }
        let first = self.scene.velocities.len();
        self.scene.velocities.extend(&own.velocities);
        Jacobian {
            part: own.velocities.first().map(|velocity| parts[velocity]),
            first,
            count: own.velocities.len(),
            values,
        }
    }

    fn add_solid(&mut self, model: &Model, solid: usize, carrier: usize) {
        let solid = &model.solids[solid];
        let pose = model.frames.pose(solid.frame);
        let [x, y, z] = transpose(pose.rotation);
        let axes: &[_] = match solid.form {
            Form::Sphere => &[],
            Form::Capsule | Form::Cylinder | Form::Plane => &[z],
            Form::Box | Form::Ellipsoid => &[z, x, y],
        };
        let values = self.add_values(&[&pose.origin, &solid.half_sizes, axes.as_flattened()].concat());
        self.scene.solids.push(Solid { form: solid.form, carrier, values, reaction: solid.reaction });
    }
}

fn twist_of(model: &mut Model, frame: FrameId) -> Rates {
    let [_, world] = model.frames.twists(&mut model.graph, &mut model.chart, frame);
    Rates::new(model.frames.pose(frame).origin.into(), [world.linear, world.angular].concat())
}
