//! A geom: its shape, its mass, its colour, and what decides its contacts.

use std::f64::consts::PI;

use super::super::parts::Geometry;
use super::classes::Layers;
use super::inertia::Mass;
use super::placement::{Placement, SPELLINGS, Vector};
use super::{File, Read};
use crate::source::{Diagnostic, Span};

const WATER: f64 = 1000.0;
const GREY: [f64; 4] = [0.5, 0.5, 0.5, 1.0];
/// The dimensions of a contact that has no friction, and of one that has it only against sliding.
const SMOOTH: f64 = 1.0;
const SLIDING: f64 = 3.0;
const ATTRIBUTES: &str =
    "type size fromto mass density shellinertia contype conaffinity condim priority friction rgba material
    mesh hfield fitscale fluidshape fluidcoef castshadow margin gap solref solimp solmix";

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Plane,
    Sphere,
    Capsule,
    Ellipsoid,
    Cylinder,
    Box,
    Mesh,
    Terrain,
}

const KINDS: [(&str, Kind); 9] = [
    ("plane", Kind::Plane),
    ("sphere", Kind::Sphere),
    ("capsule", Kind::Capsule),
    ("ellipsoid", Kind::Ellipsoid),
    ("cylinder", Kind::Cylinder),
    ("box", Kind::Box),
    ("mesh", Kind::Mesh),
    ("sdf", Kind::Mesh),
    ("hfield", Kind::Terrain),
];

/// What a geom brings to a contact.
#[derive(Clone, Copy)]
pub struct Surface {
    pub kinds: u32,
    pub affinities: u32,
    priority: f64,
    dimensions: f64,
    friction: f64,
}

impl Surface {
    pub fn of_pair(layers: &Layers) -> Read<Self> {
        let [friction, ..] = layers.numbers("friction", [1.0; 5])?;
        if friction < 0.0 {
            return Err(Diagnostic::error(
                layers.text("friction").map_or(layers.own().span(), |own| own.span),
                "this friction is negative",
            ));
        }
        Ok(Self { kinds: 0, affinities: 0, priority: 0.0, dimensions: layers.number("condim", SLIDING)?, friction })
    }

    fn read(layers: &Layers) -> Read<Self> {
        let bits = |name| layers.number(name, 1.0).map(|number| number as i64 as u32);
        let priority = layers.number("priority", 0.0)?;
        Ok(Self { kinds: bits("contype")?, affinities: bits("conaffinity")?, priority, ..Self::of_pair(layers)? })
    }

    /// That of the higher priority, or else the more of each.
    pub fn against(self, other: Self) -> Self {
        match self.priority.total_cmp(&other.priority) {
            std::cmp::Ordering::Greater => self,
            std::cmp::Ordering::Less => other,
            std::cmp::Ordering::Equal => Self {
                dimensions: self.dimensions.max(other.dimensions),
                friction: self.friction.max(other.friction),
                ..self
            },
        }
    }

    pub fn friction(self) -> f64 {
        if self.dimensions > SMOOTH { self.friction } else { 0.0 }
    }

    pub fn resists_turning(self) -> bool {
        self.dimensions > SLIDING
    }
}

pub struct Geom {
    pub span: Span,
    pub placement: Placement,
    pub geometry: Geometry,
    /// Why its mass is not known, if it is not.
    pub mass: Read<Mass>,
    pub surface: Surface,
    pub colour: Option<String>,
}

impl Geom {
    /// `frame` is the one that it stands in, within its body.
    pub fn read(layers: &Layers, frame: Placement, file: &File, diagnostics: &mut Vec<Diagnostic>) -> Read<Self> {
        layers.warn_of_extras(&format!("{SPELLINGS} {ATTRIBUTES}"), &["plugin"], diagnostics);
        let span = layers.own().span();
        let mut kind = layers.word("type", &KINDS)?.unwrap_or(Kind::Sphere);
        if layers.text("mesh").is_some_and(|mesh| !mesh.text.is_empty()) {
            kind = Kind::Mesh;
        }
        if let Some(shape) = layers.text("fluidshape").filter(|shape| shape.text != "none") {
            let message = "the ellipsoid model of a fluid is left out, and that of a box is taken (fluid)";
            diagnostics.push(Diagnostic::warning(shape.span, message));
        }
        let (placement, half_length) = Placement::of_shape(layers, &file.settings)?;
        let placement = frame.then(placement);
        let [x, y, z] = layers.numbers("size", [0.0; 3])?;
        let half = match kind {
            Kind::Sphere => [x; 3],
            Kind::Capsule | Kind::Cylinder => [x, x, half_length.unwrap_or(y)],
            _ => half_length.map_or([x, y, z], |half_length| [x, x, half_length]),
        };
        let geometry = match kind {
            Kind::Plane => Geometry::Plane,
            Kind::Mesh | Kind::Terrain => Geometry::Other,
            _ if half.iter().any(|&size| size <= 0.0) => {
                return Err(Diagnostic::error(span, "this geom needs a `size` whose numbers are positive"));
            }
            Kind::Sphere => Geometry::Sphere { radius: x },
            Kind::Capsule => Geometry::Capsule { radius: x, length: 2.0 * half[2] },
            Kind::Cylinder => Geometry::Cylinder { radius: x, length: 2.0 * half[2] },
            Kind::Ellipsoid => Geometry::Ellipsoid { radii: half },
            Kind::Box => Geometry::Box { size: half.map(|half| 2.0 * half) },
        };
        let mass = mass(layers, kind, half, file)?.map(|mass| Mass { placement, ..mass });
        Ok(Self { span, placement, geometry, mass, surface: Surface::read(layers)?, colour: colour(layers, file)? })
    }
}

/// The outer error is a fault of the text, and the inner one counts only if the mass is needed.
fn mass(layers: &Layers, kind: Kind, half: Vector, file: &File) -> Read<Read<Mass>> {
    let span = layers.own().span();
    let given = layers.whole::<1>("mass")?.map(|[mass]| mass);
    let density = layers.number("density", WATER)?;
    let [lowest, highest] = file.settings.mass_groups;
    if given.unwrap_or(density) < 0.0 {
        return Err(Diagnostic::error(span, "the mass or the density of this geom is negative"));
    }
    if given.unwrap_or(density) == 0.0 || !(lowest..=highest).contains(&layers.number("group", 0.0)?) {
        return Ok(Ok(Mass::NONE));
    }
    let unknown = |message| Ok(Err(Diagnostic::error(span, message).help("give its body an `inertial`")));
    let (amount, spread) = match (kind, layers.flag("shellinertia")?.unwrap_or(false)) {
        (Kind::Plane | Kind::Terrain, _) => return Ok(Ok(Mass::NONE)),
        (Kind::Mesh, _) => return unknown("this geom's mass would have to come from its file (mesh)"),
        (Kind::Ellipsoid, true) => return unknown("the inertia of a hollow ellipsoid is not supported"),
        (_, is_hollow) => {
            let pieces = if is_hollow { faces(kind, half) } else { volumes(kind, half) };
            let amount: f64 = pieces.iter().map(|piece| piece.amount).sum();
            let mean = |axis: usize| pieces.iter().map(|piece| piece.amount * piece.spread[axis]).sum::<f64>() / amount;
            (amount, [0, 1, 2].map(mean))
        }
    };
    let mass = given.unwrap_or(density * amount);
    let moments = [0, 1, 2].map(|axis| mass * (spread[(axis + 1) % 3] + spread[(axis + 2) % 3]));
    Ok(Ok(Mass { mass, moments, ..Mass::NONE }))
}

/// A volume or an area, with its mean x², y² and z².
struct Piece {
    amount: f64,
    spread: Vector,
}

fn volumes(kind: Kind, half @ [r, _, h]: Vector) -> Vec<Piece> {
    let product: f64 = half.iter().product();
    let barrel = Piece { amount: 2.0 * PI * product, spread: [r * r / 4.0, r * r / 4.0, h * h / 3.0] };
    match kind {
        Kind::Box => vec![Piece { amount: 8.0 * product, spread: half.map(|half| half * half / 3.0) }],
        Kind::Cylinder => vec![barrel],
        // The centre of half a ball is 3 r / 8 from its flat side.
        Kind::Capsule => {
            let across = r * r / 5.0;
            vec![
                barrel,
                Piece { amount: 4.0 / 3.0 * PI * r.powi(3), spread: [across, across, across + h * h + 0.75 * r * h] },
            ]
        }
        _ => vec![Piece { amount: 4.0 / 3.0 * PI * product, spread: half.map(|half| half * half / 5.0) }],
    }
}

fn faces(kind: Kind, half @ [r, _, h]: Vector) -> Vec<Piece> {
    let tube = Piece { amount: 4.0 * PI * r * h, spread: [r * r / 2.0, r * r / 2.0, h * h / 3.0] };
    // The centre of half a sphere is r / 2 from its flat side.
    let caps =
        |h: f64| Piece { amount: 4.0 * PI * r * r, spread: [r * r / 3.0, r * r / 3.0, r * r / 3.0 + h * h + r * h] };
    let opposite = |normal: usize| Piece {
        amount: 8.0 * half[(normal + 1) % 3] * half[(normal + 2) % 3],
        spread: [0, 1, 2].map(|axis| half[axis].powi(2) / if axis == normal { 1.0 } else { 3.0 }),
    };
    match kind {
        Kind::Box => (0..3).map(opposite).collect(),
        Kind::Cylinder => vec![tube, Piece { amount: 2.0 * PI * r * r, spread: [r * r / 4.0, r * r / 4.0, h * h] }],
        Kind::Capsule => vec![tube, caps(h)],
        _ => vec![caps(0.0)],
    }
}

/// As CSS. Its own comes before its material's. A material that is white only shows a texture.
fn colour(layers: &Layers, file: &File) -> Read<Option<String>> {
    let mut rgba = layers.numbers("rgba", GREY)?;
    if let Some(name) = layers.text("material").filter(|_| rgba == GREY)
        && let Some(material) = file
            .entries("asset")
            .find(|asset| asset.tag() == "material" && asset.attribute("name").is_some_and(|own| own.text == name.text))
    {
        rgba = Some(Layers::of(material).numbers("rgba", GREY)?).filter(|&rgba| rgba != [1.0; 4]).unwrap_or(GREY);
    }
    let [red, green, blue, alpha] = rgba.map(|share| (100.0 * share).round());
    Ok((rgba != GREY).then(|| format!("rgb({red}% {green}% {blue}% / {alpha}%)")))
}
