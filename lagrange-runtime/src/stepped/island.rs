//! The impulses that give each touch at least its target.
//!
//! Only touches that would miss theirs enter a dense problem, and parts that no such touch joins get one each.

use core::ops::Range;

use super::chunks::{self, Chunk, axpy, dot, unrolled};
use super::cones::{self, Cone, Problem, Unknown};
use super::room::{take, with_room};
use super::scene::CHUNK;
use super::touch::{Stage, TWIST, Touch};
use crate::Float;

/// A solve may make other touches miss their targets, or break a static friction. Then it is repeated, at most so often.
const MOST_SOLVES: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Friction {
    With,
    Without,
}

/// A part's link towards the first of its island, and the place of its velocities in the island's rows.
#[derive(Clone, Copy)]
pub struct Member {
    link: usize,
    offset: usize,
}

impl Member {
    pub const ALONE: Self = Self { link: 0, offset: 0 };
}

/// The touches of a step, and room to work on them.
pub struct Contacts<'a, T> {
    pub stage: Stage<'a, T>,
    pub touches: &'a mut [Touch<T>],
    pub twists: &'a mut [[T; TWIST]],
    pub members: &'a mut [Member],
    /// Of the length of a velocity.
    pub start: &'a mut [T],
    /// Whether every solve so far has met its tolerance.
    pub is_solved: bool,
}

fn root(members: &[Member], mut part: usize) -> usize {
    while members[part].link != part {
        part = members[part].link;
    }
    part
}

impl<T: Float> Contacts<'_, T> {
    pub fn measure(&mut self, velocity: &[T]) {
        self.stage.twists(velocity, self.twists);
        self.touches.iter_mut().for_each(|touch| touch.rates = self.stage.rates(touch, velocity, self.twists));
    }

    /// Adds the impulses' effect to `velocity`. The touches' rates must be measured, and are so again at the end.
    pub fn resolve(&mut self, velocity: &mut [T], friction: Friction) {
        self.start.copy_from_slice(velocity);
        for touch in self.touches.iter_mut() {
            touch.impulse = [T::lit(0.0); 3];
            // One that touches is likely to be needed, even if the smooth forces do not press it.
            touch.is_active = touch.target.is_some() && touch.gap <= Float::max(touch.slop, T::EPSILON);
        }
        for solve in 0..MOST_SOLVES {
            if !self.activate(solve > 0) {
                return;
            }
            self.join();
            for first in 0..self.members.len() {
                if self.members[first].link == first && self.solve_island(first, velocity, friction).is_none() {
                    velocity.fill(T::lit(f64::NAN));
                }
            }
            self.measure(velocity);
        }
        self.is_solved &= !self.activate(true);
    }

    /// Says whether a solve is needed.
    fn activate(&mut self, has_solved: bool) -> bool {
        let mut is_needed = false;
        for touch in self.touches.iter_mut() {
            let Some(target) = touch.target else { continue };
            if !touch.has_normal {
                let breaks = has_solved && touch.holding != touch.friction && touch.slip_speed() > touch.noise();
                touch.holding = if breaks { touch.friction } else { touch.holding };
                is_needed |= breaks || !has_solved;
            } else if !(has_solved && touch.is_active) && touch.rates[0] < target - T::EPSILON * touch.speed {
                touch.is_active = true;
                is_needed = true;
            }
        }
        is_needed
    }

    fn join(&mut self) {
        self.members.iter_mut().enumerate().for_each(|(part, member)| member.link = part);
        for touch in self.touches.iter().filter(|touch| touch.is_active) {
            if let [Some(a), Some(b)] = self.stage.parts_of(touch) {
                let [a, b] = [a, b].map(|part| root(self.members, part));
                self.members[a.max(b)].link = a.min(b);
            }
        }
        for part in 0..self.members.len() {
            self.members[part].link = self.members[self.members[part].link].link;
        }
    }

    /// `None` if there is no room.
    fn solve_island(&mut self, first: usize, velocity: &mut [T], friction: Friction) -> Option<()> {
        let mut width = 0;
        for (member, part) in self.members.iter_mut().zip(self.stage.scene.parts).filter(|(own, _)| own.link == first) {
            member.offset = width;
            width += part.stride() / CHUNK;
        }
        let mut island = Island { stage: self.stage, members: self.members, first, width, friction };
        let own = self.touches.iter().filter(|touch| island.has(touch));
        let (cones, rows) = own.fold((0, 0), |(cones, rows), touch| (cones + 1, rows + island.rows_of(touch).len()));
        if rows == 0 {
            return Some(());
        }
        let length = (2 * rows + 1) * width + rows.div_ceil(CHUNK) * (rows + 3) + cones::room_for(rows);
        let (touches, start) = (&mut *self.touches, &*self.start);
        self.is_solved &= with_room(length, chunks::zero(), |room| {
            with_room(cones, Cone::new(0, false, 0, T::lit(0.0)), |cones| {
                with_room(rows, Unknown::idle(), |unknowns| {
                    let rooms = Rooms { numbers: room, cones, unknowns };
                    island.solve(touches, start, velocity, rooms)
                })
            })
        })???;
        Some(())
    }
}

struct Rooms<'a, T> {
    numbers: &'a mut [Chunk<T>],
    cones: &'a mut [Cone<T>],
    unknowns: &'a mut [Unknown<T>],
}

struct Island<'a, T> {
    stage: Stage<'a, T>,
    members: &'a [Member],
    first: usize,
    /// Of a row, in chunks: the velocities of its parts, each padded.
    width: usize,
    friction: Friction,
}

impl<T: Float> Island<'_, T> {
    fn has(&self, touch: &Touch<T>) -> bool {
        touch.is_active
            && self.stage.parts_of(touch).into_iter().flatten().any(|part| self.members[part].link == self.first)
    }

    /// Which of a touch's three directions get a row.
    fn rows_of(&self, touch: &Touch<T>) -> Range<usize> {
        usize::from(!touch.has_normal)..1 + if self.friction == Friction::With { touch.slips } else { 0 }
    }

    /// Each of its parts: its chunks in a row, its velocities, and its block of the inverse of W.
    #[inline(always)]
    fn parts(&self) -> impl Iterator<Item = (Range<usize>, &[usize], &[Chunk<T>])> {
        let Stage { scene, values, .. } = self.stage;
        let own = self.members.iter().zip(scene.parts).filter(|(member, _)| member.link == self.first);
        own.map(move |(member, part)| {
            let inverse = values[part.values..][..part.count * part.stride()].as_chunks().0;
            (member.offset..member.offset + part.stride() / CHUNK, scene.list(part.first, part.count), inverse)
        })
    }

    /// `velocity` has the effect of the touches' impulses so far on `start`, and gets that of the new ones.
    fn solve(&mut self, touches: &mut [Touch<T>], start: &[T], velocity: &mut [T], rooms: Rooms<T>) -> bool {
        let Rooms { numbers: mut room, cones, unknowns } = rooms;
        let zero = T::lit(0.0);
        let width = self.width;
        let most = unknowns.len();
        let jacobian = take(&mut room, most * width);
        let responses = take(&mut room, most * width);
        let change = take(&mut room, width);
        let [scales, bias, impulses] = [(); 3].map(|()| take(&mut room, most.div_ceil(CHUNK)));
        let [scales, impulses] = [scales, impulses].map(<[Chunk<T>]>::as_flattened_mut);
        for (own, velocities, _) in self.parts() {
            change[own]
                .as_flattened_mut()
                .iter_mut()
                .zip(velocities)
                .for_each(|(entry, &at)| *entry = velocity[at] - start[at]);
        }

        let mut rows = 0;
        let mut is_possible = true;
        for (touch, cone) in touches.iter_mut().filter(|touch| self.has(touch)).zip(cones.iter_mut()) {
            let directions = self.rows_of(touch);
            let own = rows..rows + directions.len();
            let entries = &mut jacobian[own.start * width..own.end * width];
            let effects = &mut responses[own.start * width..own.end * width];
            let weights = self.fill_rows(touch, entries, effects);

            // A slip that nothing can change gets no row, as across the plane of a planar robot.
            let slip_weight = weights[1] + weights[2];
            if directions.end == 3 && weights[2] <= T::EPSILON * weights[1] && touch.rates[2].abs() <= touch.noise() {
                touch.slips = 1;
            }
            if slip_weight == zero {
                touch.slips = 0;
            }
            let directions = self.rows_of(touch);
            entries[directions.len() * width..].iter_mut().for_each(|chunk| *chunk = chunks::zero());
            is_possible &= !touch.has_normal || weights[0] > zero || touch.rates[0] >= touch.target.unwrap_or(zero);

            let scale_of = |weight: T| if weight > zero { T::lit(1.0) / weight.sqrt() } else { zero };
            let [normal_scale, slip_scale] = [weights[0], slip_weight].map(scale_of);
            let friction = if touch.has_normal { touch.friction * normal_scale } else { touch.holding * self.stage.h };
            let slips = directions.end - 1;
            *cone = Cone::new(rows, touch.has_normal, slips, if slips > 0 { friction / slip_scale } else { zero });
            for (direction, entries) in directions.zip(entries.chunks_exact(width)) {
                let (scale, target) = if direction == 0 { (normal_scale, touch.target) } else { (slip_scale, None) };
                scales[rows] = scale;
                bias.as_flattened_mut()[rows] =
                    scale * (touch.rates[direction] - dot(entries, change) - target.unwrap_or(zero));
                impulses[rows] = scale.select(touch.impulse[direction] / scale, zero);
                rows += 1;
            }
        }
        if rows == 0 {
            return true;
        }

        let stride = rows.div_ceil(CHUNK);
        let matrix = take(&mut room, rows * stride);
        unrolled(
            width,
            #[inline(always)]
            |width| {
                let matrix = matrix.as_flattened_mut();
                for (i, (entries, &scale)) in jacobian.chunks_exact(width).zip(&scales[..rows]).enumerate() {
                    for (j, (effects, &other)) in responses.chunks_exact(width).zip(&scales[..=i]).enumerate() {
                        let entry = scale * other * dot(entries, effects);
                        matrix[i * stride * CHUNK + j] = entry;
                        matrix[j * stride * CHUNK + i] = entry;
                    }
                }
            },
        );
        let problem = Problem { matrix, bias: &bias[..stride], cones, impulses: &mut impulses[..rows] };
        let is_solved = cones::solve(problem, room, unknowns);

        change.fill(chunks::zero());
        let mut found = impulses.iter().zip(scales).zip(responses.chunks_exact(width));
        for touch in touches.iter_mut().filter(|touch| self.has(touch)) {
            for (direction, ((&impulse, scale), effects)) in self.rows_of(touch).zip(&mut found) {
                touch.impulse[direction] = impulse * *scale;
                axpy(change, touch.impulse[direction], effects);
            }
        }
        for (own, velocities, _) in self.parts() {
            change[own]
                .as_flattened()
                .iter()
                .zip(velocities)
                .for_each(|(&entry, &at)| velocity[at] = start[at] + entry);
        }
        is_solved && is_possible
    }

    /// Writes a touch's rows of J and of J W⁻¹, and gives J W⁻¹ Jᵀ for each direction.
    fn fill_rows(&self, touch: &Touch<T>, entries: &mut [Chunk<T>], effects: &mut [Chunk<T>]) -> [T; 3] {
        let directions = self.rows_of(touch);
        let flat = entries.as_flattened_mut();
        self.stage.for_each_column(touch, |part, velocity, column| {
            let place = self.members[part].offset * CHUNK + self.stage.scene.places[velocity];
            for (row, &entry) in column[directions.clone()].iter().enumerate() {
                flat[row * self.width * CHUNK + place] = flat[row * self.width * CHUNK + place] + entry;
            }
        });
        for (own, _, inverse) in self.parts() {
            for (entries, effects) in entries.chunks_exact(self.width).zip(effects.chunks_exact_mut(self.width)) {
                chunks::times_matrix(entries[own.clone()].as_flattened(), inverse, &mut effects[own.clone()]);
            }
        }
        let mut weights = [T::lit(0.0); 3];
        let rows = entries.chunks_exact(self.width).zip(effects.chunks_exact(self.width));
        directions.zip(rows).for_each(|(direction, (entries, effects))| weights[direction] = dot(entries, effects));
        weights
    }
}
