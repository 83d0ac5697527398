//! Connects links and joints into one tree, or says why they make none.

use super::parts::{Joint, JointKind, Link, Mimic, Named, Robot};
use crate::collections::Map;
use crate::source::{Diagnostic, Span, did_you_mean};

type Checked<T> = Result<T, Vec<Diagnostic>>;

/// Finds things by name.
struct Index<'a> {
    what: &'static str,
    places: Map<&'a str, usize>,
}

impl<'a> Index<'a> {
    fn new(what: &'static str, names: impl Iterator<Item = (&'a str, Span)>, errors: &mut Vec<Diagnostic>) -> Self {
        let mut places = Map::default();
        for (at, (name, span)) in names.enumerate() {
            if places.insert(name, at).is_some() {
                errors.push(
                    Diagnostic::error(span, format!("{what} `{name}` is defined twice")).help("rename or remove one"),
                );
            }
        }
        Self { what, places }
    }

    fn find(&self, name: &Named, errors: &mut Vec<Diagnostic>) -> usize {
        self.places.get(name.text.as_str()).copied().unwrap_or_else(|| {
            if errors.len() < crate::limits::MESSAGES {
                let error = Diagnostic::error(name.span, format!("{} `{}` is not defined", self.what, name.text));
                let error = error.help(format!("add that {}, or correct the name", self.what));
                errors.push(error.maybe_help(did_you_mean(&name.text, self.places.keys().copied())));
            }
            0
        })
    }
}

pub fn connect(links: Vec<Link>, joints: Vec<Joint<Named>>, robot: Span) -> Checked<Robot> {
    if links.is_empty() {
        return Err(vec![Diagnostic::error(robot, "the robot has no link")]);
    }
    let mut joints = resolve(&links, &joints)?;
    follow_leaders(&mut joints).map_err(|error| vec![error])?;
    let (root, order) = depth_first(&links, &joints).map_err(|error| vec![error])?;
    for mimic in joints.iter_mut().filter_map(|joint| joint.mimic.as_mut()) {
        mimic.leader = order[mimic.leader];
    }
    let mut ranked: Vec<(usize, Joint)> = order.into_iter().zip(joints).collect();
    ranked.sort_by_key(|pair| pair.0);
    Ok(Robot { links, root, joints: ranked.into_iter().map(|pair| pair.1).collect(), system: None })
}

fn resolve(links: &[Link], joints: &[Joint<Named>]) -> Checked<Vec<Joint>> {
    let mut errors = Vec::new();
    let link_index = Index::new("link", links.iter().map(|link| (link.name.as_str(), link.span)), &mut errors);
    let joint_index = Index::new("joint", joints.iter().map(|joint| (joint.name.as_str(), joint.span)), &mut errors);
    let resolved = joints.iter().map(|joint| {
        let Joint { span, kind, origin, axis, damping, friction, limits, speed, effort, .. } = *joint;
        let parent = link_index.find(&joint.parent, &mut errors);
        let child = link_index.find(&joint.child, &mut errors);
        let mimic = joint.mimic.as_ref().map(|mimic| Mimic {
            leader: joint_index.find(&mimic.leader, &mut errors),
            multiplier: mimic.multiplier,
            offset: mimic.offset,
        });
        Joint {
            origin,
            axis,
            damping,
            friction,
            limits,
            mimic,
            speed,
            effort,
            ..Joint::new(joint.name.clone(), span, kind, parent, child)
        }
    });
    let resolved = resolved.collect();
    if errors.is_empty() { Ok(resolved) } else { Err(errors) }
}

/// Makes each follower follow the joint at the head of its chain of leaders.
fn follow_leaders(joints: &mut [Joint]) -> Result<(), Diagnostic> {
    for at in 0..joints.len() {
        let Some(mut mimic) = joints[at].mimic else { continue };
        let error =
            |message: &str| Diagnostic::error(joints[at].span, format!("joint `{}` {message}", joints[at].name));
        for hops in 0.. {
            let Some(next) = joints[mimic.leader].mimic else { break };
            if hops > joints.len() {
                return Err(error("is in a cycle of joints that mimic each other").help("one of them must lead"));
            }
            mimic = Mimic {
                leader: next.leader,
                multiplier: mimic.multiplier * next.multiplier,
                offset: mimic.multiplier * next.offset + mimic.offset,
            };
        }
        if [at, mimic.leader].iter().any(|&joint| matches!(joints[joint].kind, JointKind::Planar | JointKind::Floating))
        {
            return Err(error("mimics, but one of the two has several freedoms")
                .help("only revolute and prismatic joints can lead or follow"));
        }
        joints[at].mimic = Some(mimic);
    }
    Ok(())
}

/// The root, and each joint's rank in a walk from it.
fn depth_first(links: &[Link], joints: &[Joint]) -> Result<(usize, Vec<usize>), Diagnostic> {
    let loop_help = "a robot's file is a tree; import it in a model, and close the loop with a `constraint`";
    let mut above = vec![None; links.len()];
    let mut below = vec![Vec::new(); links.len()];
    for (at, joint) in joints.iter().enumerate().rev() {
        below[joint.parent].push(at);
        if let Some(other) = above[joint.child].replace(at) {
            let message = format!(
                "link `{}` is the child of both `{}` and `{}`",
                links[joint.child].name, joint.name, joints[other].name
            );
            return Err(Diagnostic::error(joints[other].span, message).help(loop_help));
        }
    }
    let roots: Vec<usize> = (0..links.len()).filter(|&link| above[link].is_none()).collect();
    if let [first, second, ..] = roots[..] {
        let message = format!("the robot has two roots, `{}` and `{}`", links[first].name, links[second].name);
        return Err(Diagnostic::error(links[second].span, message).help("join them with a fixed joint, or remove one"));
    }
    let mut ranks = vec![None; joints.len()];
    let mut pending = roots.first().map_or(Vec::new(), |&root| below[root].clone());
    for rank in 0.. {
        let Some(joint) = pending.pop() else { break };
        ranks[joint] = Some(rank);
        pending.extend(&below[joints[joint].child]);
    }
    if let Some(unreached) = ranks.iter().position(Option::is_none) {
        // Going up from what hangs on a cycle ends on the cycle.
        let on_cycle =
            &joints[(0..joints.len()).fold(unreached, |joint, _| above[joints[joint].parent].unwrap_or(joint))];
        let message = format!("joint `{}` and link `{}` are in a cycle", on_cycle.name, links[on_cycle.child].name);
        return Err(Diagnostic::error(on_cycle.span, message).help(loop_help));
    }
    Ok((roots[0], ranks.into_iter().flatten().collect()))
}
