//! Frames as a tree of elementary steps. Keeping the steps, and not only the poses, is what lets
//! bodies go through the rigid-body recursions.

use super::chart::{Chart, Twist};
use crate::algebra::space::{IDENTITY, Mat3, ORIGIN, Pose, Vec3, transpose};
use crate::algebra::{Expr, Graph, Map};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FrameId(usize);

impl FrameId {
    pub const WORLD: Self = Self(0);
}

/// How a frame stands in its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// Depends on params at most.
    Fixed(Pose),
    /// About a constant unit vector.
    Turn { axis: Vec3, angle: Expr },
    /// Any other motion, with its twist in the moving axes.
    Move { pose: Pose, twist: Twist },
}

impl Step {
    pub fn turn(graph: &mut Graph, axis: Vec3, angle: Expr) -> Self {
        if graph.varies(angle) {
            Self::Turn { axis, angle }
        } else {
            Self::Fixed(Pose::turn(graph.rotation_about(axis, angle)))
        }
    }

    pub fn shift(graph: &mut Graph, chart: &mut Chart, offset: Vec3) -> Self {
        match offset.iter().any(|&e| graph.varies(e)) {
            true => Self::Move {
                pose: Pose::shift(offset),
                twist: Twist { linear: chart.der3(graph, offset), ..Twist::REST },
            },
            false => Self::Fixed(Pose::shift(offset)),
        }
    }

    /// For a rotation whose make-up is unknown: ω = vee(Rᵀ Ṙ).
    pub fn rotation(graph: &mut Graph, chart: &mut Chart, rotation: Mat3) -> Self {
        if !rotation.as_flattened().iter().any(|&e| graph.varies(e)) {
            return Self::Fixed(Pose::turn(rotation));
        }
        let axes = transpose(rotation);
        let angular = [0, 1, 2].map(|i| {
            let rate = chart.der3(graph, axes[(i + 1) % 3]);
            graph.dot(&axes[(i + 2) % 3], &rate)
        });
        Self::Move { pose: Pose::turn(rotation), twist: Twist { angular, ..Twist::REST } }
    }

    pub fn pose(self, graph: &mut Graph) -> Pose {
        match self {
            Self::Fixed(pose) | Self::Move { pose, .. } => pose,
            Self::Turn { axis, angle } => Pose::turn(graph.rotation_about(axis, angle)),
        }
    }

    fn twist(self, graph: &mut Graph, chart: &mut Chart) -> Twist {
        match self {
            Self::Fixed(_) => Twist::REST,
            Self::Move { twist, .. } => twist,
            Self::Turn { axis, angle } => {
                let rate = chart.der1(graph, angle);
                Twist { angular: graph.scale3(rate, axis), ..Twist::REST }
            }
        }
    }

    fn without_translation(self) -> Self {
        match self {
            Self::Fixed(pose) => Self::Fixed(Pose::turn(pose.rotation)),
            Self::Move { pose, .. } if pose.rotation == IDENTITY => Self::Fixed(Pose::IDENTITY),
            Self::Move { pose, twist } => {
                Self::Move { pose: Pose::turn(pose.rotation), twist: Twist { linear: ORIGIN, ..twist } }
            }
            turn @ Self::Turn { .. } => turn,
        }
    }
}

#[derive(Clone)]
struct Frame {
    parent: FrameId,
    step: Step,
    pose: Pose,
    /// In the frame's own axes, and in the world's.
    twists: Option<[Twist; 2]>,
}

#[derive(Clone)]
pub struct Frames {
    frames: Vec<Frame>,
    interned: Map<(FrameId, Step), FrameId>,
    by_rotation: Map<Mat3, FrameId>,
}

impl Default for Frames {
    fn default() -> Self {
        let step = Step::Fixed(Pose::IDENTITY);
        let world = Frame { parent: FrameId::WORLD, step, pose: Pose::IDENTITY, twists: Some([Twist::REST; 2]) };
        Self {
            frames: vec![world],
            interned: Map::default(),
            by_rotation: Map::from_iter([(IDENTITY, FrameId::WORLD)]),
        }
    }
}

impl Frames {
    pub fn pose(&self, frame: FrameId) -> Pose {
        self.frames[frame.0].pose
    }

    /// The parent of any frame but the world, and the step from there. Two fixed steps never follow
    /// each other.
    pub fn origin_of(&self, frame: FrameId) -> Option<(FrameId, Step)> {
        (frame != FrameId::WORLD).then(|| (self.frames[frame.0].parent, self.frames[frame.0].step))
    }

    /// The last moving frame on the way to `frame`, or the world, and the pose of `frame` in it.
    pub fn mount(&self, frame: FrameId) -> (FrameId, Pose) {
        match self.origin_of(frame) {
            Some((parent, Step::Fixed(pose))) => (parent, pose),
            _ => (frame, Pose::IDENTITY),
        }
    }

    /// A frame that has this rotation.
    pub fn with_rotation(&self, rotation: Mat3) -> Option<FrameId> {
        self.by_rotation.get(&rotation).copied()
    }

    pub fn then(&mut self, graph: &mut Graph, frame: FrameId, step: Step) -> FrameId {
        let (parent, step) = match (step, self.mount(frame)) {
            (Step::Fixed(pose), (parent, before)) => (parent, Step::Fixed(graph.compose_poses(before, pose))),
            _ => (frame, step),
        };
        if step == Step::Fixed(Pose::IDENTITY) {
            return parent;
        }
        if let Some(&known) = self.interned.get(&(parent, step)) {
            return known;
        }
        let local = step.pose(graph);
        let id = FrameId(self.frames.len());
        let pose = graph.compose_poses(self.pose(parent), local);
        self.frames.push(Frame { parent, step, pose, twists: None });
        self.interned.insert((parent, step), id);
        self.by_rotation.entry(pose.rotation).or_insert(id);
        id
    }

    /// The steps from the world to `frame`.
    pub fn steps(&self, frame: FrameId) -> Vec<Step> {
        let way_back = std::iter::successors(self.origin_of(frame), |&(parent, _)| self.origin_of(parent));
        let mut steps: Vec<Step> = way_back.map(|(_, step)| step).collect();
        steps.reverse();
        steps
    }

    /// The steps that give the rotation of `frame`, and leave the origin.
    pub fn turns(&self, frame: FrameId) -> Vec<Step> {
        self.steps(frame).into_iter().map(Step::without_translation).collect()
    }

    pub fn follow(&mut self, graph: &mut Graph, frame: FrameId, steps: impl IntoIterator<Item = Step>) -> FrameId {
        steps.into_iter().fold(frame, |frame, step| self.then(graph, frame, step))
    }

    /// The twist of `frame` in its own axes, and in the world's.
    pub fn twists(&mut self, graph: &mut Graph, chart: &mut Chart, frame: FrameId) -> [Twist; 2] {
        let way_back = std::iter::successors(Some(frame), |id| Some(self.frames[id.0].parent));
        let unknown: Vec<FrameId> = way_back.take_while(|id| self.frames[id.0].twists.is_none()).collect();
        for id in unknown.into_iter().rev() {
            let Frame { parent, step, pose, .. } = self.frames[id.0];
            let [own, world] = self.frames[parent.0].twists.expect("parents come first");
            let local = step.pose(graph);
            let relative = step.twist(graph, chart);

            let carried = graph.cross_add(own.angular, local.origin, own.linear);
            let [angular, linear] =
                [(own.angular, relative.angular), (carried, relative.linear)].map(|(inherited, added)| {
                    let turned = graph.apply(transpose(local.rotation), inherited);
                    graph.add3(turned, added)
                });
            chart.note_body_rate(angular);

            let before = self.pose(parent).rotation;
            let arm = graph.apply(before, local.origin);
            // A turn leaves its axis where the parent has it, which is the shorter expression.
            let axes = if matches!(step, Step::Turn { .. }) { before } else { pose.rotation };
            let spin = graph.apply(axes, relative.angular);
            let slide = graph.apply(axes, relative.linear);
            let moved = graph.add3(world.linear, slide);
            let world =
                Twist { angular: graph.add3(world.angular, spin), linear: graph.cross_add(world.angular, arm, moved) };
            self.frames[id.0].twists = Some([Twist { angular, linear }, world]);
        }
        self.frames[frame.0].twists.expect("just computed")
    }
}
