//! The statements `solid` and `collide`.

use super::value::{Operand, Value};
use super::{Elaborator, Outcome, fail};
use crate::algebra::space::{ORIGIN, Vec3};
use crate::algebra::{Deps, Expr};
use crate::limits;
use crate::model::{Collision, FrameId, Solid};
use crate::program::scene::Form;
use crate::source::{Diagnostic, Span, did_you_mean};
use crate::syntax::ast::{self, Argument, Expression, Name};

/// Each form, the number of its arguments, and how it is written.
const FORMS: [(Form, usize, &str); 5] = [
    (Form::Plane, 0, "plane()"),
    (Form::Sphere, 1, "sphere(radius)"),
    (Form::Capsule, 2, "capsule(radius, length)"),
    (Form::Box, 1, "box([x, y, z])"),
    (Form::Cylinder, 2, "cylinder(radius, length)"),
];
const PAIRS: &str = "a plane meets any shape, spheres and capsules meet each other, and a sphere meets a box";

/// A solid as `collide` names it: by its own name, or as a part of a robot.
#[derive(Clone, Copy)]
struct Member {
    solid: usize,
    robot: Option<usize>,
    span: Span,
}

impl Elaborator<'_> {
    pub(super) fn solid(&mut self, written: &ast::Solid) -> Outcome<()> {
        let (form, half_sizes) = self.form(&written.shape)?;
        let frame = self.evaluate(&written.at).and_then(|at| self.frame_of_solid(&at))?;
        let [color, colour] = self.options(&written.options, ["color", "colour"])?;
        let colour = color.or(colour).map(|value| value.text().map(String::from)).transpose()?;
        let reaction = self.name_reaction(&written.name, None)?;
        self.add_solid(Solid { form, half_sizes, frame, colour, reaction }, written.name.span).map(drop)
    }

    pub(super) fn add_solid(&mut self, solid: Solid, span: Span) -> Outcome<usize> {
        self.within(self.model.solids.len() + 1, limits::SOLIDS, "solids", span)?;
        self.model.solids.push(solid);
        Ok(self.model.solids.len() - 1)
    }

    fn form(&mut self, shape: &Expression) -> Outcome<(Form, Vec3)> {
        let all = format!("the shapes are {}", FORMS.map(|(.., usage)| format!("`{usage}`")).join(", "));
        let ast::Form::Call(name, arguments) = &shape.form else { return fail(shape.span, "expected a shape", all) };
        let Some((form, count, _)) = FORMS.into_iter().find(|(form, ..)| *form.word() == *name.text) else {
            let help = did_you_mean(&name.text, FORMS.map(|(form, ..)| form.word())).unwrap_or(all);
            return fail(name.span, format!("a solid has no shape `{}`", name.text), help);
        };
        let arguments = self.positional(name, arguments, count..=count)?;
        for (at, argument) in arguments.iter().enumerate() {
            let sizes = argument.flat()?;
            self.settled(sizes, Deps::VARYING, argument.span, "the size of a solid", "it may depend on params")?;
            // A flat box or a disc still has corners or a rim.
            let may_be_zero = form == Form::Box || at > 0;
            let mut defaults = sizes.iter().filter_map(|&size| self.default_value(size));
            if defaults.any(|size| size < 0.0 || (size == 0.0 && !may_be_zero)) {
                return fail(argument.span, "this size is not positive", "give a length");
            }
        }
        let mut half = |size: Expr| self.model.graph.scale(0.5, size);
        let half_sizes = match form {
            Form::Plane => ORIGIN,
            Form::Sphere => [arguments[0].scalar()?, Expr::ZERO, Expr::ZERO],
            Form::Capsule | Form::Cylinder => [arguments[0].scalar()?, Expr::ZERO, half(arguments[1].scalar()?)],
            Form::Box | Form::Ellipsoid => arguments[0].vec3()?.map(half),
        };
        Ok((form, half_sizes))
    }

    /// At a point, a solid keeps the world's axes.
    fn frame_of_solid(&mut self, at: &Operand) -> Outcome<FrameId> {
        let frame = match at.vector() {
            Ok(&[x, y]) => self.frame_at([x, y, Expr::ZERO]),
            Ok(&[x, y, z]) => self.frame_at([x, y, z]),
            _ => self.frame(at)?,
        };
        let pose = self.model.frames.pose(frame);
        let entries = [&pose.origin, pose.rotation.as_flattened()].concat();
        let forbidden = Deps::VARYING.without(Deps::POSITION | Deps::TIME);
        self.settled(
            &entries,
            forbidden,
            at.span,
            "the place of a solid",
            "give a function of the coordinates and the time",
        )?;
        Ok(frame)
    }

    fn frame_at(&mut self, point: Vec3) -> FrameId {
        let step = self.shift_step(point);
        self.follow(FrameId::WORLD, [step])
    }

    pub(super) fn collide(&mut self, arguments: &[Argument], span: Span) -> Outcome<()> {
        let count = arguments.iter().take_while(|argument| argument.name.is_none()).count();
        let mut members = Vec::new();
        for argument in &arguments[..count] {
            members.extend(self.members(&argument.value)?);
        }
        let [friction, restitution] = self.options(&arguments[count..], ["friction", "restitution"])?;
        let friction = friction.map_or(Ok(Expr::ZERO), |value| self.friction_size(&value))?;
        let restitution = self.restitution_option(restitution)?;
        self.work(members.len().pow(2), span)?;

        let mut left_out = Vec::new();
        let mut has_pair = false;
        for (at, &second) in members.iter().enumerate() {
            for &first in &members[..at] {
                let solids = self.in_order_of_forms([first.solid, second.solid]);
                let robot = first.robot.filter(|_| first.robot == second.robot);
                if !self.can_approach(solids) || robot.is_some_and(|robot| self.are_neighbours(robot, solids)) {
                    continue;
                }
                if self.add_collision(Collision { solids, friction, restitution, span })? {
                    has_pair = true;
                } else if first.robot.or(second.robot).is_some() {
                    left_out.push(solids);
                } else {
                    return fail(second.span, format!("{} cannot collide", self.describe_pair(solids)), PAIRS);
                }
            }
        }
        if let Some(&example) = left_out.first() {
            self.warn_of_pairs(left_out.len(), example, span);
        } else if !has_pair {
            return fail(
                span,
                "no two of these solids can move against each other",
                "name two or more, on different bodies",
            );
        }
        self.needs_dynamics.get_or_insert(span);
        Ok(())
    }

    pub(super) fn warn_of_pairs(&mut self, count: usize, example: [usize; 2], span: Span) {
        let message = format!("{count} pair(s) of shapes are left out, such as {}", self.describe_pair(example));
        self.context.diagnostics.push(Diagnostic::warning(span, message).help(PAIRS));
    }

    pub(super) fn in_order_of_forms(&self, mut solids: [usize; 2]) -> [usize; 2] {
        solids.sort_by_key(|&solid| (self.model.solids[solid].form, solid));
        solids
    }

    /// Says whether their forms can collide. A later statement about the same pair replaces an earlier one.
    pub(super) fn add_collision(&mut self, collision: Collision) -> Outcome<bool> {
        let [first, second] = collision.solids.map(|solid| self.model.solids[solid].form);
        if !first.meets(second) {
            return Ok(false);
        }
        let count = self.model.collisions.len();
        match *self.collision_places.entry(collision.solids).or_insert(count) {
            place if place < count => self.model.collisions[place] = collision,
            _ => self.model.collisions.push(collision),
        }
        self.within(count + 1, limits::PAIRS, "pairs of solids", collision.span).map(|()| true)
    }

    fn members(&mut self, written: &Expression) -> Outcome<Vec<Member>> {
        let span = written.span;
        let help = "declare it first, as in `solid ball: sphere(0.1) at frame;`";
        if let ast::Form::Name(name) = &written.form {
            if let Some(reactions) = self.reactions_named(name).transpose()? {
                let solids =
                    self.model.solids.iter().enumerate().filter(|(_, solid)| reactions.contains(&solid.reaction));
                let members = Vec::from_iter(solids.map(|(solid, _)| Member { solid, robot: None, span }));
                return if members.is_empty() {
                    fail(span, format!("`{name}` is a contact, and no solid"), help)
                } else {
                    Ok(members)
                };
            }
            if self.scope.get(name).is_none() {
                return self.unknown_solid(&Name { text: name.clone(), span }, help);
            }
        }
        let operand = self.evaluate(written)?;
        let Value::Robot(robot) = operand.value else {
            return fail(span, format!("expected a solid or a robot, found {}", operand.value.describe()), help);
        };
        let solids = &self.robots[robot].solids;
        if solids.is_empty() {
            let help = "add `collide;` in the braces of its import; it needs boxes, spheres, capsules or cylinders";
            return fail(span, "this robot has no solids", help);
        }
        Ok(solids.iter().map(|&(_, solid)| Member { solid, robot: Some(robot), span }).collect())
    }

    fn unknown_solid<T>(&self, name: &Name, help: &str) -> Outcome<T> {
        let names = self.model.solids.iter().map(|solid| self.model.reactions[solid.reaction].name.as_str());
        fail(
            name.span,
            format!("there is no solid `{}`", name.text),
            did_you_mean(&name.text, names).unwrap_or(help.into()),
        )
    }

    /// Whether a force between them could move anything.
    pub(super) fn can_approach(&self, solids: [usize; 2]) -> bool {
        let frames = &self.model.frames;
        let [first, second] = solids.map(|solid| frames.mount(self.model.solids[solid].frame).0);
        let is_free = |frame| {
            let pose = frames.pose(frame);
            self.deps_of(&[&pose.origin, pose.rotation.as_flattened()].concat()).meets(Deps::POSITION)
        };
        first != second && (is_free(first) || is_free(second))
    }

    fn describe_pair(&self, solids: [usize; 2]) -> String {
        let [first, second] = solids.map(|solid| {
            let solid = &self.model.solids[solid];
            format!("the {} `{}`", solid.form.word(), self.model.reactions[solid.reaction].name)
        });
        format!("{first} and {second}")
    }
}
