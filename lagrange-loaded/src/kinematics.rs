//! The links of a loaded robot.

use lagrange_core::Error;
use lagrange_core::internal::{did_you_mean, robot};
use lagrange_runtime::internal::{Drive, Motion, Node};
use lagrange_runtime::nalgebra::{DMatrix, Isometry3, Quaternion, UnitQuaternion, Vector3};
use lagrange_runtime::{Dynamics, Kinematics, Limits, Link, Model, Real};

use crate::explain::Warning;
use crate::mechanism::{Mechanism, State, Vector};
use crate::names::listed;

/// How far the length of a typed quaternion may be from 1.
const TYPED_LENGTH: f64 = 1e-2;
/// How far a solution may move the constraints' rows.
const MISS: f64 = 1e-8;

impl<T: Real<Scalar = f64>> Kinematics for Mechanism<T> {
    type J = DMatrix<T>;

    fn tree_node(&self, at: usize) -> Node<T> {
        let nodes = self.shared.interface.skeleton.as_ref().map_or(&[][..], |skeleton| &skeleton.nodes);
        let Some(node) = nodes.get(at.wrapping_sub(1)) else { return Node::unknown() };
        let drive = |drive: robot::Drive| Drive::new(drive.places, drive.axis, drive.ratio);
        let motion = match node.motion {
            robot::Motion::Fixed => Motion::Fixed,
            robot::Motion::Turn(own) => Motion::Turn(drive(own)),
            robot::Motion::Slide(own) => Motion::Slide(drive(own)),
            robot::Motion::Free(places) => Motion::Free(places),
            robot::Motion::Ball(places) => Motion::Ball(places),
        };
        Node::new(node.parent, node.origin, node.quaternion, motion)
    }

    fn tree_links(&self) -> impl Iterator<Item = (&str, usize)> {
        self.shared
            .interface
            .skeleton
            .iter()
            .flat_map(|skeleton| &skeleton.links)
            .map(|(name, node)| (name.as_str(), *node))
    }

    fn limits(&self) -> Limits<Self> {
        if let Some(own) = &self.shared.interface.skeleton {
            return Limits::new(&own.lower, &own.upper, &own.speed, &own.effort);
        }
        let layout = self.layout();
        let [upper, speed, effort] =
            [layout.positions, layout.velocities, layout.inputs].map(|count| vec![f64::INFINITY; count]);
        Limits::new(&vec![f64::NEG_INFINITY; layout.positions], &upper, &speed, &effort)
    }
}

/// Where a link should be.
#[derive(Clone, Copy)]
pub enum Goal {
    /// Its origin.
    Point([f64; 3]),
    /// Its whole pose.
    Pose(Isometry3<f64>),
}

impl Goal {
    /// From x, y and z, and maybe a quaternion (x, y, z, w).
    ///
    /// # Errors
    ///
    /// If the numbers are neither.
    pub fn new(numbers: &[f64]) -> Result<Self, Error> {
        const HELP: &str = "write x,y,z for a position, or x,y,z,qx,qy,qz,qw";
        match *numbers {
            [x, y, z] => Ok(Self::Point([x, y, z])),
            [x, y, z, i, j, k, w] => match UnitQuaternion::new_and_get(Quaternion::new(w, i, j, k)) {
                (rotation, length) if (length - 1.0).abs() < TYPED_LENGTH => {
                    Ok(Self::Pose(Isometry3::from_parts(Vector3::new(x, y, z).into(), rotation)))
                }
                (_, length) => {
                    Err(Error::advised(format!("the pose's quaternion has the length {length}, not 1"), HELP))
                }
            },
            _ => Err(Error::advised(format!("a pose has 3 or 7 numbers, but this has {}", numbers.len()), HELP)),
        }
    }
}

impl Mechanism {
    /// [`Kinematics::link`], or why there is none.
    #[doc(hidden)]
    pub fn link_named(&self, name: &str) -> Result<Link, Error> {
        self.link(name).ok_or_else(|| {
            let names = Vec::from_iter(self.link_names().map(String::from));
            let help = match self.interface().skeleton {
                None => "only an imported robot has links".into(),
                Some(_) => did_you_mean(name, self.link_names()).unwrap_or(format!(
                    "it has {}; one whose pose depends on a param or the time is not among them",
                    listed(&names)
                )),
            };
            Error::advised(format!("the model has no link `{name}`"), help)
        })
    }

    /// Positions that bring a link to its goal, and what is doubtful about them.
    #[doc(hidden)]
    pub fn reach(&self, link: &str, goal: Goal, guess: &State) -> Result<(Vector, Option<Warning>), Error> {
        let found = match goal {
            Goal::Point(point) => self.reach_point(self.link_named(link)?, point, &guess.q),
            Goal::Pose(pose) => self.reach_pose(self.link_named(link)?, &pose, &guess.q),
        };
        let q = found.map_err(|unreached| {
            let nearest = Vec::from_iter(unreached.q.iter().map(|position| format!("{position:.6}"))).join(",");
            Error::advised(
                format!("`{link}` does not reach that: {unreached}"),
                format!("the nearest positions are {nearest}"),
            )
        })?;
        let constraints = &self.interface().constraints;
        let moved =
            self.constraints(&State { q: q.clone(), ..guess.clone() }).residuals - self.constraints(guess).residuals;
        let broken = constraints.iter().zip(&moved).find(|(row, moved)| row.holonomic && moved.abs() > MISS);
        let warning = broken.map(|(row, _)| {
            Warning::new(
                Some(row.span),
                "these positions do not keep this constraint",
                "the search knows only the tree and its limits",
            )
        });
        Ok((q, warning))
    }
}
