//! The tree of bodies. A body with several joints becomes a chain of links, of which only the last has its name and its mass.

use super::super::element::Element;
use super::super::parts::{Joint, JointKind, Link, Shape};
use super::super::system::{Marker, Passive, Place};
use super::classes::{Layers, Names};
use super::geoms::{Geom, Surface};
use super::inertia::Mass;
use super::placement::{Placement, SPELLINGS, unit};
use super::{File, Read};
use crate::source::{Diagnostic, Span};

const JOINT_KINDS: [(&str, JointKind); 4] = [
    ("hinge", JointKind::Revolute),
    ("slide", JointKind::Prismatic),
    ("ball", JointKind::Ball),
    ("free", JointKind::Floating),
];
const JOINT: &str = "type pos axis ref range limited springref springdamper frictionloss actuatorgravcomp align";
pub const PASSIVE: &str =
    "stiffness damping armature actuatorfrcrange actuatorfrclimited margin solreflimit solimplimit
    solreffriction solimpfriction";
const CHILDREN: [&str; 10] =
    ["body", "frame", "inertial", "joint", "freejoint", "geom", "site", "camera", "light", "plugin"];

/// A body, as a link.
#[derive(Clone, Copy)]
pub struct Body {
    pub link: usize,
    /// In the world, with all joints at their start.
    pub start: Placement,
    /// The first link of all that is welded to it, and likewise for what that hangs on.
    pub weld: usize,
    pub parent_weld: usize,
}

impl Body {
    pub const WORLD: Self = Self { link: 0, start: Placement::NONE, weld: 0, parent_weld: 0 };
}

#[derive(Clone, Copy)]
pub struct Collider {
    pub body: Body,
    /// Among the shapes of its link.
    pub shape: usize,
    pub surface: Surface,
}

pub struct Tree {
    pub links: Vec<Link>,
    pub joints: Vec<Joint>,
    pub markers: Vec<Marker>,
    pub compensations: Vec<(usize, f64)>,
    pub colliders: Vec<Collider>,
    pub bodies: Names<Body>,
    pub joint_names: Names<usize>,
    pub sites: Names<Place>,
    pub geoms: Names<usize>,
}

/// An element of a body, with the frame and the class that it stands in.
#[derive(Clone, Copy)]
struct Child<'a> {
    element: Element<'a>,
    frame: Placement,
    class: usize,
}

/// The elements in a body, with those of its frames in their places.
fn flattened<'a>(
    body: Element<'a>,
    class: usize,
    file: &File,
    diagnostics: &mut Vec<Diagnostic>,
) -> Read<Vec<Child<'a>>> {
    let inside = |parent: Element<'a>, frame, class| {
        Vec::from_iter(parent.children().map(|element| Child { element, frame, class }))
    };
    let mut pending = inside(body, Placement::NONE, class);
    let mut children = Vec::new();
    pending.reverse();
    while let Some(child @ Child { element, frame, class }) = pending.pop() {
        let refusal = match element.tag() {
            "flexcomp" | "composite" => "bodies that deform are not supported (flex)",
            "attach" | "replicate" => "this element is not supported",
            "frame" => {
                let layers = Layers::of(element);
                layers.warn_of_extras(&format!("{SPELLINGS} childclass"), &CHILDREN, diagnostics);
                let frame = frame.then(Placement::read(&layers, &file.settings)?);
                pending.extend(
                    inside(element, frame, file.classes.chosen(element, "childclass", class)?).into_iter().rev(),
                );
                continue;
            }
            _ => {
                children.push(child);
                continue;
            }
        };
        let help = "MuJoCo writes it out when it saves a model as XML";
        return Err(
            Diagnostic::error(element.span(), refusal).maybe_help((!refusal.contains("flex")).then(|| help.into()))
        );
    }
    Ok(children)
}

pub fn passive(layers: &Layers, file: &File) -> Read<Passive> {
    let has = &file.settings.has;
    let read = |name, is_on: bool| Ok::<_, Diagnostic>(if is_on { layers.numbers(name, [0.0; 3])? } else { [0.0; 3] });
    Ok(Passive {
        stiffness: read("stiffness", has.springs)?,
        damping: read("damping", has.dampers)?,
        armature: layers.number("armature", 0.0)?,
        response: layers.whole("springdamper")?.filter(|both| both.iter().all(|&number| number > 0.0)).map(
            |[time, ratio]| [f64::from(has.springs) / (time * ratio).powi(2), f64::from(has.dampers) * 2.0 / time],
        ),
        effort_range: layers.range("actuatorfrcrange", "actuatorfrclimited")?,
    })
}

pub fn friction(layers: &Layers, file: &File) -> Read<f64> {
    match (layers.number("frictionloss", 0.0)?, layers.text("frictionloss")) {
        (friction, Some(given)) if friction < 0.0 => Err(Diagnostic::error(given.span, "this friction is negative")),
        (friction, _) => Ok(if file.settings.has.friction { friction } else { 0.0 }),
    }
}

impl Tree {
    pub fn read(file: &File, diagnostics: &mut Vec<Diagnostic>) -> Read<Self> {
        let mut tree = Self {
            links: vec![Link::new("world".into(), file.root.span())],
            joints: Vec::new(),
            markers: Vec::new(),
            compensations: Vec::new(),
            colliders: Vec::new(),
            bodies: Names::new("body"),
            joint_names: Names::new("joint"),
            sites: Names::new("site"),
            geoms: Names::new("geom"),
        };
        let world = Body::WORLD;
        tree.bodies.insert("world", world);
        let mut children = Vec::new();
        for section in file.root.children().filter(|section| section.tag() == "worldbody") {
            section.warn_of_extras(
                &[],
                &[&CHILDREN[..], &["flexcomp", "composite", "attach", "replicate"]].concat(),
                "the world",
                diagnostics,
            );
            children.extend(flattened(section, 0, file, diagnostics)?);
        }
        let geoms = read_geoms(&children, file, diagnostics)?;
        tree.furnish(world, &children, geoms, file)?;

        let mut pending = Vec::new();
        let mut parent = world;
        loop {
            pending.extend(
                children.iter().rev().filter(|child| child.element.tag() == "body").map(|&child| (child, parent)),
            );
            let Some((child, above)) = pending.pop() else { break };
            let class = file.classes.chosen(child.element, "childclass", child.class)?;
            children = flattened(child.element, class, file, diagnostics)?;
            parent = tree.add_body(child, above, &children, file, diagnostics)?;
        }
        if let Some(wanted) = file.settings.total_mass {
            let total: f64 = tree.links.iter().filter_map(|link| Some(link.inertial.as_ref()?.mass)).sum();
            for inertial in tree.links.iter_mut().filter_map(|link| link.inertial.as_mut()) {
                inertial.mass *= wanted / total;
                inertial.inertia = inertial.inertia.map(|moment| moment * wanted / total);
            }
        }
        Ok(tree)
    }

    fn add_body(
        &mut self,
        own: Child,
        parent: Body,
        children: &[Child],
        file: &File,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Read<Body> {
        let layers = Layers::of(own.element);
        let span = own.element.span();
        layers.warn_of_extras(
            &format!("{SPELLINGS} childclass gravcomp mocap fuse simple sleep"),
            &CHILDREN,
            diagnostics,
        );
        let placement = own.frame.then(Placement::read(&layers, &file.settings)?);
        let joints =
            Vec::from_iter(children.iter().filter(|child| ["joint", "freejoint"].contains(&child.element.tag())));
        let geoms = read_geoms(children, file, diagnostics)?;
        let mass = mass_of(children, &geoms, parent.weld != 0 || !joints.is_empty(), file, diagnostics)?;

        // `rest` leads from the last link to the body's own frame.
        let mut last = parent.link;
        let mut rest = placement;
        for child in &joints {
            let tags: &[&str] = if child.element.tag() == "joint" { &["joint"] } else { &[] };
            let layers = file.classes.layers(child.element, child.class, tags)?;
            let mut joint = self.joint(&layers, child.frame, file, diagnostics)?;
            let mut anchor = Placement::at(child.frame.then(Placement::at(layers.numbers("pos", [0.0; 3])?)).shift);
            if joint.kind == JointKind::Floating {
                if parent.link != 0 || joints.len() > 1 {
                    return Err(Diagnostic::error(
                        joint.span,
                        "a free joint must be the only joint of a body in the world",
                    ));
                }
                let is_alone = children.iter().all(|child| child.element.tag() != "body");
                let aligns = is_alone && layers.flag("align")?.unwrap_or(file.settings.aligns_free);
                anchor = if aligns { mass.placement } else { Placement::NONE };
                joint.start = rest.then(anchor).origin();
            } else {
                joint.origin = rest.then(anchor).origin();
            }
            last = self.hang(Joint { parent: last, ..joint }, String::new(), span);
            rest = anchor.inverse();
        }
        let weld =
            Joint { parent: last, origin: rest.origin(), ..Joint::new(String::new(), span, JointKind::Fixed, 0, 0) };
        let link = self.hang(weld, String::new(), span);
        let mut body = Body { link, start: parent.start.then(placement), ..parent };
        if !joints.is_empty() {
            (body.weld, body.parent_weld) = (link, parent.weld);
        }
        self.links[link].name = self.bodies.add(own.element, link, body)?;
        self.links[link].inertial = mass.inertial();
        let share = layers.number("gravcomp", 0.0)?;
        self.compensations.extend((share != 0.0 && file.settings.has.passive_forces()).then_some((link, share)));
        self.furnish(body, children, geoms, file)?;
        Ok(body)
    }

    /// Adds a joint with a new link below it, and gives that.
    fn hang(&mut self, joint: Joint, name: String, span: Span) -> usize {
        self.joints.push(Joint { child: self.links.len(), ..joint });
        self.links.push(Link::new(name, span));
        self.links.len() - 1
    }

    /// It has no place in the tree yet.
    fn joint(
        &mut self,
        layers: &Layers,
        frame: Placement,
        file: &File,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Read<Joint> {
        layers.warn_of_extras(&format!("{JOINT} {PASSIVE}"), &[], diagnostics);
        let element = layers.own();
        let usual = if element.tag() == "joint" { JointKind::Revolute } else { JointKind::Floating };
        let kind = layers.word("type", &JOINT_KINDS)?.unwrap_or(usual);
        let number = self.joints.iter().filter(|joint| joint.kind != JointKind::Fixed).count();
        let name = self.joint_names.add(element, number, self.joints.len())?;
        let scale = if kind == JointKind::Prismatic { 1.0 } else { file.settings.angle };
        let Some(axis) = unit(frame.turn.apply(layers.numbers("axis", [0.0, 0.0, 1.0])?)) else {
            return Err(Diagnostic::error(element.span(), format!("the axis of joint `{name}` has no direction")));
        };
        let passive = passive(layers, file)?;
        if let Some(given) =
            layers.text("actuatorgravcomp").filter(|given| given.text == "true" && passive.effort_range.is_some())
        {
            diagnostics.push(Diagnostic::warning(
                given.span,
                "the compensation of gravity does not count towards the joint's range of force",
            ));
        }
        let limits = if kind == JointKind::Floating { None } else { layers.range("range", "limited")? };
        Ok(Joint {
            axis,
            passive,
            friction: friction(layers, file)?,
            limits: limits.filter(|_| file.settings.has.limits).map(|range| range.map(|end| scale * end)),
            reference: scale * layers.number("ref", 0.0)?,
            spring_rest: scale * layers.number("springref", 0.0)?,
            ..Joint::new(name, element.span(), kind, 0, 0)
        })
    }

    /// Adds a body's sites and its geoms.
    fn furnish(&mut self, body: Body, children: &[Child], geoms: Vec<Geom>, file: &File) -> Read<()> {
        let of_tag = |tag: &'static str| children.iter().filter(move |child| child.element.tag() == tag);
        for child in of_tag("site") {
            let layers = file.classes.layers(child.element, child.class, &["site"])?;
            let place = Place {
                link: body.link,
                origin: child.frame.then(Placement::of_shape(&layers, &file.settings)?.0).origin(),
            };
            let name = self.sites.add(child.element, self.markers.len(), place)?;
            self.markers.push(Marker { name, place });
        }
        for (child, Geom { span, placement, geometry, surface, colour, .. }) in of_tag("geom").zip(geoms) {
            let name = self.geoms.add(child.element, self.colliders.len(), self.colliders.len())?;
            let origin = placement.origin();
            let shapes = &mut self.links[body.link].shapes;
            self.colliders.push(Collider { body, shape: shapes.len(), surface });
            self.markers.push(Marker { name: name.clone(), place: Place { link: body.link, origin } });
            let is_solid = surface.kinds | surface.affinities != 0;
            shapes.push(Ok(Shape { name: Some(name), origin, geometry, colour, is_solid, span }));
        }
        Ok(())
    }
}

fn read_geoms(children: &[Child], file: &File, diagnostics: &mut Vec<Diagnostic>) -> Read<Vec<Geom>> {
    let read = |child: &Child| {
        Geom::read(&file.classes.layers(child.element, child.class, &["geom"])?, child.frame, file, diagnostics)
    };
    children.iter().filter(|child| child.element.tag() == "geom").map(read).collect()
}

/// A mass that cannot be known is an error only for a body that moves, or if all masses are scaled to a total.
fn mass_of(
    children: &[Child],
    geoms: &[Geom],
    moves: bool,
    file: &File,
    diagnostics: &mut Vec<Diagnostic>,
) -> Read<Mass> {
    let settings = &file.settings;
    let inertial = children.iter().find(|child| child.element.tag() == "inertial");
    let read = |child: &Child| {
        Mass::read(child.element, settings, diagnostics)
            .map(|mass| Mass { placement: child.frame.then(mass.placement), ..mass })
    };
    let mut mass = inertial.map(read).transpose()?;
    if settings.mass_from_geoms.unwrap_or(mass.is_none()) && (moves || settings.total_mass.is_some()) {
        let mut parts = geoms.iter().map(|geom| geom.mass.clone()).collect::<Read<Vec<Mass>>>()?;
        parts.retain(|part| part.mass > 0.0);
        mass = (!parts.is_empty()).then(|| Mass::total(&parts)).or(mass);
    }
    Ok(mass.unwrap_or(Mass::NONE).bounded(settings))
}
