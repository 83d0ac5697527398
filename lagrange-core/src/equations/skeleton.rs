//! The frames of imported links as a table of numbers. A link whose pose needs more, such as a param or the time, is
//! left out: only an output gives that.

use std::array::from_fn;

use crate::algebra::space::{IDENTITY, Pose};
use crate::algebra::{Expr, Graph, Kind, Map, Op, Symbol};
use crate::model::{FrameId, Model, Step};
use crate::program::Group;
use crate::program::robot::{Drive, Motion, Node, Skeleton};

pub fn skeleton(model: &Model) -> Option<Skeleton> {
    if model.links.is_empty() {
        return None;
    }
    let mut builder = Builder { model, numbers: Graph::default(), nodes: Vec::new(), placed: Map::default() };
    builder.placed.insert(FrameId::WORLD, Some(Placed { node: 0, pose: Pose::IDENTITY }));
    let links = model.links.iter().filter_map(|(name, frame)| Some((name.clone(), builder.node_of(*frame)?))).collect();
    let limits = |kind, count, end: usize| {
        let unlimited = [f64::NEG_INFINITY, f64::INFINITY];
        (0..count).map(|index| model.limits.get(&Symbol { kind, index }).unwrap_or(&unlimited)[end]).collect()
    };
    Some(Skeleton {
        links,
        nodes: builder.nodes,
        lower: limits(Kind::Position, model.chart.nq, 0),
        upper: limits(Kind::Position, model.chart.nq, 1),
        speed: limits(Kind::Velocity, model.chart.nv, 1),
        effort: limits(Kind::Input, Group::total(&model.inputs), 1),
    })
}

/// A frame as a constant pose in a node.
#[derive(Clone, Copy)]
struct Placed {
    node: usize,
    pose: Pose,
}

/// offset + Σ slope × coordinate, for each entry of a vector.
struct Affine<const N: usize> {
    offset: [f64; N],
    slopes: Vec<(usize, [f64; N])>,
}

struct Builder<'a> {
    model: &'a Model,
    /// Holds constants alone, which fold.
    numbers: Graph,
    nodes: Vec<Node>,
    placed: Map<FrameId, Option<Placed>>,
}

impl Builder<'_> {
    fn node_of(&mut self, frame: FrameId) -> Option<usize> {
        let frames = &self.model.frames;
        let way_back = std::iter::successors(Some(frame), |&frame| Some(frames.origin_of(frame)?.0));
        let unknown: Vec<FrameId> = way_back.take_while(|frame| !self.placed.contains_key(frame)).collect();
        for frame in unknown.into_iter().rev() {
            let (parent, step) = frames.origin_of(frame)?;
            let placed = self.placed[&parent].and_then(|parent| self.follow(parent, step));
            self.placed.insert(frame, placed);
        }
        let placed = self.placed[&frame]?;
        Some(if placed.pose == Pose::IDENTITY { placed } else { self.add(placed, Motion::Fixed) }.node)
    }

    fn follow(&mut self, from: Placed, step: Step) -> Option<Placed> {
        let graph = &self.model.graph;
        match step {
            Step::Fixed(Pose { rotation, origin }) => {
                let rows = [graph.value3(rotation[0])?, graph.value3(rotation[1])?, graph.value3(rotation[2])?];
                let rotation = rows.map(|row| self.numbers.constant3(row));
                let origin = self.numbers.constant3(graph.value3(origin)?);
                Some(self.moved(from, Pose { rotation, origin }))
            }
            Step::Turn { axis, angle } => {
                let axis = graph.value3(axis)?;
                let Affine { offset: [offset], slopes } = self.affine([angle])?;
                let constant_axis = self.numbers.constant3(axis);
                let offset = self.numbers.constant(offset);
                let rotation = self.numbers.rotation_about(constant_axis, offset);
                let start = self.moved(from, Pose::turn(rotation));
                Some(slopes.into_iter().fold(start, |from, (position, [ratio])| {
                    self.add(from, Motion::Turn(Drive { places: self.places(position), axis, ratio }))
                }))
            }
            Step::Move { pose, .. } if pose.rotation == IDENTITY => {
                let Affine { offset, slopes } = self.affine(pose.origin)?;
                let offset = self.numbers.constant3(offset);
                let start = self.moved(from, Pose::shift(offset));
                Some(slopes.into_iter().fold(start, |from, (position, [x, y, z])| {
                    let ratio = x.hypot(y).hypot(z);
                    let axis = [x, y, z].map(|entry| entry / ratio);
                    self.add(from, Motion::Slide(Drive { places: self.places(position), axis, ratio }))
                }))
            }
            Step::Move { pose, .. } => {
                let place = &self.model.chart.free.iter().find(|body| body.pose == pose)?.place;
                let places = [place.position, place.velocity];
                Some(self.add(from, if place.is_ball { Motion::Ball(places) } else { Motion::Free(places) }))
            }
        }
    }

    fn moved(&mut self, from: Placed, by: Pose) -> Placed {
        Placed { pose: self.numbers.compose_poses(from.pose, by), ..from }
    }

    fn add(&mut self, place: Placed, motion: Motion) -> Placed {
        let quaternion = self.numbers.quaternion(place.pose.rotation);
        let value = |e| self.numbers.value(e).expect("constants fold");
        let origin = place.pose.origin.map(value);
        self.nodes.push(Node { parent: place.node, origin, quaternion: quaternion.map(value), motion });
        Placed { node: self.nodes.len(), pose: Pose::IDENTITY }
    }

    /// A coordinate's places in q and in q̇. Each quaternion before it has one entry more than its velocities.
    fn places(&self, position: usize) -> [usize; 2] {
        [position, position - self.model.chart.free.iter().filter(|body| body.place.position < position).count()]
    }

    fn affine<const N: usize>(&self, entries: [Expr; N]) -> Option<Affine<N>> {
        let graph = &self.model.graph;
        let is_of_body = |index| {
            self.model.chart.free.iter().any(|body| (body.place.position..body.place.quaternion().end).contains(&index))
        };
        let mut positions = Vec::new();
        for node in graph.reach(&entries, |node| graph.value(node).is_none()) {
            match graph.op(node) {
                Op::Var(Symbol { kind: Kind::Position, index }) if !is_of_body(index) => positions.push(index),
                Op::Add => {}
                Op::Mul if graph.operands(node).iter().any(|&factor| graph.value(factor).is_some()) => {}
                _ => return None,
            }
        }
        let offset = graph.evaluate(&entries, |_| 0.0);
        let slope = |position: usize| {
            let moved = graph.evaluate(&entries, |symbol| f64::from(symbol.index == position));
            (position, from_fn(|at| moved[at] - offset[at]))
        };
        let slopes = positions.into_iter().map(slope).filter(|slope| slope.1 != [0.0; N]).collect();
        Some(Affine { offset: from_fn(|at| offset[at]), slopes })
    }
}
