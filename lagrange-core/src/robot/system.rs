//! What a robot's file can say beyond its tree: how it is driven, tied and surrounded. A URDF says none of it.

use super::parts::Origin;
use crate::source::Span;

/// The lowest and the highest value.
pub type Range = [f64; 2];

/// A force of k₀ x + k₁ x² + k₂ x³. For a damper the second term is odd.
pub type Polynomial = [f64; 3];

#[derive(Default)]
pub struct System {
    /// `None` if the file leaves it at its usual value.
    pub gravity: Option<[f64; 3]>,
    pub fluid: Fluid,
    pub step: f64,
    pub markers: Vec<Marker>,
    pub tendons: Vec<Tendon>,
    pub actuators: Vec<Actuator>,
    pub ties: Vec<Tie>,
    pub pairs: Vec<ShapePair>,
    pub keys: Vec<Key>,
    /// Links, with the share of their weight that is taken off.
    pub compensations: Vec<(usize, f64)>,
}

#[derive(Clone, Copy, Default)]
pub struct Fluid {
    pub density: f64,
    pub viscosity: f64,
    pub wind: [f64; 3],
}

/// What a joint or a tendon has besides a URDF's damping, friction and limits.
#[derive(Clone, Copy, Default)]
pub struct Passive {
    pub stiffness: Polynomial,
    pub damping: Polynomial,
    pub armature: f64,
    /// The stiffness and the damping instead, for each unit of the inertia that it moves.
    pub response: Option<[f64; 2]>,
    /// Of all actuators on it together.
    pub effort_range: Option<Range>,
}

/// A place on a link.
#[derive(Clone, Copy)]
pub struct Place {
    pub link: usize,
    pub origin: Origin,
}

pub struct Marker {
    pub name: String,
    pub place: Place,
}

pub struct Tendon {
    pub name: String,
    pub span: Span,
    pub path: Path,
    pub passive: Passive,
    /// The lengths between which its spring is slack. If not given, it is the length with the joints' springs at rest.
    pub slack: Option<Range>,
    pub friction: f64,
    pub limits: Option<Range>,
}

pub enum Path {
    /// A sum of joints' positions, each with its factor.
    Joints(Vec<(usize, f64)>),
    Through(Vec<Place>),
}

/// Its force is gain × (its input, or its state) + bias. Both are affine in its length and the rate of that.
pub struct Actuator {
    pub name: String,
    pub span: Span,
    pub transmission: Transmission,
    pub gear: [f64; 6],
    pub gain: [f64; 3],
    pub bias: [f64; 3],
    /// Gives the last term of the bias instead, from the mass that it moves.
    pub damping_ratio: Option<f64>,
    pub dynamics: Option<ActuatorDynamics>,
    pub input_range: Option<Range>,
    pub state_range: Option<Range>,
    pub force_range: Option<Range>,
    pub damping: Polynomial,
    pub armature: f64,
}

#[derive(Clone, Copy)]
pub enum ActuatorDynamics {
    Integrator,
    /// With this time constant.
    Filter(f64),
    /// Its state stands still, since the file has turned it off.
    Off,
}

pub enum Transmission {
    Joint {
        joint: usize,
        is_in_parent: bool,
    },
    Tendon(usize),
    /// A wrench at a place, or between it and another.
    Site {
        site: Place,
        reference: Option<Place>,
    },
    SliderCrank {
        crank: Place,
        slider: Place,
        rod: f64,
    },
    None,
}

pub struct Tie {
    pub name: String,
    pub span: Span,
    pub kind: TieKind,
}

pub enum TieKind {
    /// Two places stay together, and for a weld also turn together.
    Places { places: [Place; 2], is_weld: bool },
    /// The first's change from its start is a polynomial in that of the second.
    Lengths { first: Length, second: Option<Length>, coefficients: [f64; 5] },
}

#[derive(Clone, Copy)]
pub enum Length {
    Joint(usize),
    Tendon(usize),
}

/// Two shapes that collide, each as its link and its place among that link's shapes.
pub struct ShapePair {
    pub shapes: [(usize, usize); 2],
    pub friction: f64,
}

/// A start. A list that is not given is empty. Positions and velocities are in our own layout.
pub struct Key {
    pub name: String,
    pub span: Span,
    pub positions: Vec<f64>,
    pub velocities: Vec<f64>,
    pub states: Vec<f64>,
    pub inputs: Vec<f64>,
}
