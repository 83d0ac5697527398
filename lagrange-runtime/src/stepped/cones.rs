//! Impulses p and rates v = A p + b that obey the laws of contact and of Coulomb, with the round cone.
//!
//! Sweeps of Gauss–Seidel find which contacts push and which stick, but alone they crawl where a heavy body lies on a
//! light one. So Newton's method follows, with those grips held. It goes only as far as the first impulse reaches
//! its bound, changes that grip, and goes on. Redundant contacts then share a load, or the one that is too many lets go.
//!
//! With much friction those steps can go round in a circle. Then the contacts are made soft towards the present
//! impulses, which leaves the solution as it is, and are hardened again, more slowly each time.

use super::chunks::{self, Chunk, axpy, unrolled};
use super::room::take;
use super::scene::CHUNK;
use crate::Float;

/// The error that is aimed at, as a share of the largest rate, or else as roundings of the largest term.
/// One below the square root of the rounding is met too.
const TOLERANCE: f64 = 1e-8;
const ROUNDINGS: f64 = 16.0;
/// Newton's matrix gets at least this much on its diagonal, since redundant rows make it singular.
const LEAST_SOFTNESS: f64 = 1e-12;
const SOFTNESS_IN_ROUNDINGS: f64 = 64.0;
/// The bound on the work, as series of rounds: their number, and the factor on the softness from one to the next.
const SERIES: [(usize, f64); 5] = [(6, 0.0), (12, 0.17), (24, 0.41), (48, 0.64), (96, 0.8)];
/// The last rounds of a series, one in so many, have the least softness.
const HARD_SHARE: usize = 4;
/// In one round: the sweeps, and Newton's steps for each cone.
const MOST_SWEEPS: usize = 9;
const STEPS_FOR_EACH: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Grip {
    Off,
    Stuck,
    Slipping,
}

/// The rows of a contact or a dry friction: a normal if it has one, and then its slips.
#[derive(Clone, Copy)]
pub struct Cone<T> {
    first: usize,
    has_normal: bool,
    slips: usize,
    /// The most friction: for a unit of the normal impulse, or else in all.
    friction: T,
    grip: Grip,
}

/// One of Newton's unknowns, by its weights on the rows of its cone.
#[derive(Clone, Copy)]
pub struct Unknown<T> {
    first: usize,
    rows: usize,
    /// What it adds to the impulses.
    pushes: [T; 3],
    /// The rate that it must cancel: that of its first row and of `second`, with these weights.
    second: usize,
    cancels: [T; 2],
    /// The rate that it leaves for each unit of itself.
    softness: T,
}

impl<T: Float> Unknown<T> {
    pub fn idle() -> Self {
        Self {
            first: 0,
            rows: 0,
            pushes: [T::lit(0.0); 3],
            second: 0,
            cancels: [T::lit(0.0); 2],
            softness: T::lit(0.0),
        }
    }

    #[inline]
    fn read(&self, rates: &[T]) -> T {
        self.cancels[0].mul_add(rates[self.first], self.cancels[1] * rates[self.second])
    }
}

#[inline]
fn norm<T: Float>([x, y]: [T; 2]) -> T {
    x.mul_add(x, y * y).sqrt()
}

impl<T: Float> Cone<T> {
    pub fn new(first: usize, has_normal: bool, slips: usize, friction: T) -> Self {
        Self { first, has_normal, slips, friction, grip: Grip::Off }
    }

    #[inline]
    fn first_slip(&self) -> usize {
        self.first + usize::from(self.has_normal)
    }

    #[inline]
    fn along_slips(&self, values: &[T]) -> [T; 2] {
        core::array::from_fn(|at| if at < self.slips { values[self.first_slip() + at] } else { T::lit(0.0) })
    }

    #[inline]
    fn set_slips(&self, values: &mut [T], new: [T; 2]) {
        values[self.first_slip()..][..self.slips].iter_mut().zip(new).for_each(|(value, new)| *value = new);
    }

    #[inline]
    fn radius(&self, impulses: &[T]) -> T {
        if self.has_normal { self.friction * impulses[self.first] } else { self.friction }
    }

    /// The friction that the rates ask for, kept within the cone, and whether it is within by itself.
    #[inline]
    fn wanted_friction(&self, impulses: &[T], rates: &[T]) -> ([T; 2], bool) {
        let [x, y] = self.along_slips(impulses);
        let [slip_x, slip_y] = self.along_slips(rates);
        let trial = [x - slip_x, y - slip_y];
        let radius = self.radius(impulses);
        let size = norm(trial);
        if size <= radius { (trial, true) } else { (trial.map(|entry| entry * (radius / size)), false) }
    }

    /// The share of `change` after which a friction that sticks reaches the cone, if it does.
    fn share_to_bound(&self, impulses: &[T], change: &[T]) -> Option<T> {
        let zero = T::lit(0.0);
        let [x, y] = self.along_slips(impulses);
        let [dx, dy] = self.along_slips(change);
        let radius = self.radius(impulses);
        let growth = if self.has_normal { self.friction * change[self.first] } else { zero };
        if norm([x + dx, y + dy]) <= radius + growth {
            return None;
        }
        // |f + s Δf|² − (r + s Δr)² = a s² + 2 b s + c, with c ≤ 0.
        let a = dx * dx + dy * dy - growth * growth;
        let b = x * dx + y * dy - radius * growth;
        let c = Float::min(x * x + y * y - radius * radius, zero);
        let root = Float::max(b * b - a * c, zero).sqrt();
        let share = if b > zero { -c / (b + root) } else { (root - b) / a };
        Some(if share >= zero { Float::min(share, T::lit(1.0)) } else { zero })
    }
}

/// A has ones on its diagonal, or less along a slip, so impulses and rates have one unit.
pub struct Problem<'a, T> {
    /// Each column is as long as the bias.
    pub matrix: &'a [Chunk<T>],
    pub bias: &'a [Chunk<T>],
    pub cones: &'a mut [Cone<T>],
    /// A guess, and then the solution.
    pub impulses: &'a mut [T],
}

/// How many chunks of `room` a problem with so many rows needs.
pub fn room_for(rows: usize) -> usize {
    rows.div_ceil(CHUNK) * (rows + 4)
}

struct Solver<'a, T> {
    problem: Problem<'a, T>,
    rates: &'a mut [Chunk<T>],
    change: &'a mut [Chunk<T>],
    system: &'a mut [Chunk<T>],
    unknowns: &'a mut [Unknown<T>],
}

/// Says whether the tolerance was met. If not, the impulses are the best that were seen.
pub fn solve<'a, T: Float>(
    problem: Problem<'a, T>,
    mut room: &'a mut [Chunk<T>],
    unknowns: &'a mut [Unknown<T>],
) -> bool {
    let stride = problem.bias.len();
    let best = &mut take(&mut room, stride).as_flattened_mut()[..problem.impulses.len()];
    let mut least = T::lit(f64::INFINITY);
    let rate = largest(problem.bias.as_flattened());
    let mut solver =
        Solver { rates: take(&mut room, stride), change: take(&mut room, stride), system: room, problem, unknowns };
    solver.measure();
    for (round, softness) in softnesses().enumerate() {
        solver.sweep((1 + round / 2).min(MOST_SWEEPS));
        if solver.problem.impulses.len() == 1 {
            return true;
        }
        solver.newton(softness);
        let error = solver.error();
        if error <= solver.tolerance(rate) {
            return true;
        }
        if error < least {
            least = error;
            best.copy_from_slice(solver.problem.impulses);
        }
    }
    if least.is_finite() {
        solver.problem.impulses.copy_from_slice(best);
    }
    least <= T::EPSILON.sqrt() * rate
}

fn softnesses<T: Float>() -> impl Iterator<Item = T> {
    let least = Float::max(T::lit(LEAST_SOFTNESS), T::lit(SOFTNESS_IN_ROUNDINGS) * T::EPSILON);
    SERIES.into_iter().flat_map(move |(rounds, factor)| {
        let falling = core::iter::successors(Some(T::lit(factor)), move |&last| Some(last * T::lit(factor)));
        let hard = rounds / HARD_SHARE;
        falling
            .take(rounds - hard)
            .map(move |softness| Float::max(softness, least))
            .chain(core::iter::repeat_n(least, hard))
    })
}

fn largest<T: Float>(values: &[T]) -> T {
    values.iter().fold(T::lit(0.0), |most, value| Float::max(most, value.abs()))
}

impl<T: Float> Solver<'_, T> {
    fn measure(&mut self) {
        let Problem { matrix, bias, impulses, .. } = &self.problem;
        let stride = bias.len();
        for (at, (rates, &bias)) in self.rates.iter_mut().zip(*bias).enumerate() {
            let terms = impulses.iter().zip(matrix.chunks_exact(stride));
            *rates = terms.fold(bias, |sum, (&impulse, column)| chunks::mul_add(impulse, column[at], sum));
        }
    }

    fn sweep(&mut self, count: usize) {
        let Problem { matrix, cones, impulses, .. } = &mut self.problem;
        unrolled(
            self.rates.len(),
            #[inline(always)]
            |stride| {
                let rates = &mut self.rates[..stride];
                let set = |impulses: &mut [T], rates: &mut [Chunk<T>], row: usize, impulse: T| {
                    axpy(
                        rates,
                        impulse - core::mem::replace(&mut impulses[row], impulse),
                        &matrix[row * stride..][..stride],
                    );
                };
                for _ in 0..count {
                    for cone in cones.iter_mut() {
                        cone.grip = Grip::Stuck;
                        if cone.has_normal {
                            let normal =
                                Float::max(impulses[cone.first] - rates.as_flattened()[cone.first], T::lit(0.0));
                            set(impulses, rates, cone.first, normal);
                        }
                        if cone.slips > 0 {
                            let (friction, is_within) = cone.wanted_friction(impulses, rates.as_flattened());
                            (0..cone.slips)
                                .zip(friction)
                                .for_each(|(slip, own)| set(impulses, rates, cone.first_slip() + slip, own));
                            cone.grip = if is_within { Grip::Stuck } else { Grip::Slipping };
                        }
                        if cone.has_normal && impulses[cone.first] == T::lit(0.0) {
                            cone.grip = Grip::Off;
                        }
                    }
                }
            },
        );
    }

    /// The most that a sweep would change one impulse by. NaN stays NaN.
    fn error(&self) -> T {
        let impulses = &*self.problem.impulses;
        let rates = self.rates.as_flattened();
        let mut error = T::lit(0.0);
        for cone in self.problem.cones.iter() {
            let mut own =
                if cone.has_normal { Float::min(rates[cone.first], impulses[cone.first]).abs() } else { T::lit(0.0) };
            if cone.slips > 0 {
                let [x, y] = cone.along_slips(impulses);
                let ([new_x, new_y], _) = cone.wanted_friction(impulses, rates);
                own = own + (new_x - x).abs() + (new_y - y).abs();
            }
            error = if own.is_finite() { Float::max(error, own) } else { own };
        }
        error
    }

    /// `rate` is the largest of the bias.
    fn tolerance(&self, rate: T) -> T {
        let rounding = T::lit(ROUNDINGS) * T::EPSILON * (rate + largest(self.problem.impulses));
        // Where no impulses serve, they grow without bound, and their rounding must not pass for a solution.
        Float::max(T::lit(TOLERANCE) * rate, Float::min(rounding, T::EPSILON.sqrt() * rate))
    }

    fn newton(&mut self, softness: T) {
        for _ in 0..=STEPS_FOR_EACH * self.problem.cones.len() {
            if !self.find_change(softness) {
                return;
            }
            let is_whole = self.advance();
            self.measure();
            if is_whole {
                return;
            }
        }
    }

    /// What sticks has each of its impulses as an unknown. What slips has its normal impulse, which takes the friction
    /// along, and a turn of that friction, which the slip resists.
    fn list_unknowns(&mut self, softness: T) -> usize {
        let zero = T::lit(0.0);
        let one = T::lit(1.0);
        let mut count = 0;
        let mut add = |unknown| {
            self.unknowns[count] = unknown;
            count += 1;
        };
        for cone in self.problem.cones.iter().filter(|cone| cone.grip != Grip::Off) {
            let plain = |first| Unknown {
                first,
                rows: 1,
                pushes: [one, zero, zero],
                second: first,
                cancels: [one, zero],
                softness,
            };
            if cone.grip == Grip::Stuck {
                (cone.first..cone.first_slip() + cone.slips).for_each(|row| add(plain(row)));
                continue;
            }
            let radius = cone.radius(self.problem.impulses);
            let [x, y] = cone.along_slips(self.problem.impulses).map(|entry| entry / radius);
            if cone.has_normal {
                let pushes = [one, cone.friction * x, cone.friction * y];
                add(Unknown { rows: 1 + cone.slips, pushes, ..plain(cone.first) });
            }
            if cone.slips == 2 {
                let [slip_x, slip_y] = cone.along_slips(self.rates.as_flattened());
                let softness = softness + Float::max(-(slip_x * x + slip_y * y), zero) / radius;
                let first = cone.first_slip();
                add(Unknown { first, rows: 2, pushes: [-y, x, zero], second: first + 1, cancels: [-y, x], softness });
            }
        }
        count
    }

    /// Newton's step for the present grips. Says whether there is one.
    fn find_change(&mut self, softness: T) -> bool {
        let rows = self.rates.len();
        let count = self.list_unknowns(softness);
        if count == 0 {
            return false;
        }
        let unknowns = &self.unknowns[..count];
        let stride = count.div_ceil(CHUNK);
        let system = &mut self.system[..stride * (count + 1)];
        let read = |column: &mut [Chunk<T>], rates: &[Chunk<T>]| {
            let column = column.as_flattened_mut();
            column.iter_mut().zip(unknowns).for_each(|(entry, unknown)| *entry = unknown.read(rates.as_flattened()));
        };
        for (at, (unknown, column)) in unknowns.iter().zip(system.chunks_exact_mut(stride)).enumerate() {
            let mut effect = &self.problem.matrix[unknown.first * rows..][..unknown.rows * rows];
            if unknown.rows > 1 {
                for (chunk, sum) in self.change.iter_mut().enumerate() {
                    let terms = effect.chunks_exact(rows).zip(unknown.pushes);
                    *sum = terms.fold(chunks::zero(), |sum, (own, push)| chunks::mul_add(push, own[chunk], sum));
                }
                effect = self.change;
            }
            read(column, effect);
            column.as_flattened_mut()[at] = column.as_flattened()[at] + unknown.softness;
        }
        read(&mut system[stride * count..], self.rates);
        unrolled(
            stride,
            #[inline(always)]
            |stride| chunks::eliminate(system, stride),
        );

        self.change.fill(chunks::zero());
        let mut sum = T::lit(0.0);
        for (unknown, &amount) in unknowns.iter().zip(system[stride * count..].as_flattened()) {
            let own = self.change.as_flattened_mut()[unknown.first..][..unknown.rows].iter_mut();
            own.zip(unknown.pushes).for_each(|(change, push)| *change = (-amount).mul_add(push, *change));
            sum = sum + amount;
        }
        sum.is_finite()
    }

    /// Goes along the step up to the first bound, and says whether it met none.
    fn advance(&mut self) -> bool {
        let zero = T::lit(0.0);
        let Problem { cones, impulses, .. } = &mut self.problem;
        let change = self.change.as_flattened();
        let mut share = T::lit(1.0);
        let mut blocker = None;
        for (at, cone) in cones.iter().enumerate().filter(|(_, cone)| cone.grip != Grip::Off) {
            let mut limit = |own: T, grip: Grip| {
                if own < share {
                    (share, blocker) = (own, Some((at, grip)));
                }
            };
            if cone.has_normal && change[cone.first] < zero {
                limit(-impulses[cone.first] / change[cone.first], Grip::Off);
            }
            if cone.grip == Grip::Stuck && cone.slips > 0 {
                cone.share_to_bound(impulses, change).into_iter().for_each(|own| limit(own, Grip::Slipping));
            } else if cone.slips == 2 {
                // A friction turns by an eighth of a circle at most.
                let [x, y] = cone.along_slips(impulses);
                let [dx, dy] = cone.along_slips(change);
                limit((x * x + y * y) / (x * dy - y * dx).abs(), Grip::Slipping);
            }
        }
        for (at, cone) in cones.iter_mut().enumerate().filter(|(_, cone)| cone.grip != Grip::Off) {
            if cone.slips == 0 {
                let normal = share.mul_add(change[cone.first], impulses[cone.first]);
                let lets_go = normal <= zero || blocker == Some((at, Grip::Off));
                (impulses[cone.first], cone.grip) = if lets_go { (zero, Grip::Off) } else { (normal, Grip::Stuck) };
                continue;
            }
            let mut friction = cone.along_slips(impulses);
            let [dx, dy] = cone.along_slips(change);
            if cone.grip == Grip::Slipping {
                let [x, y] = friction;
                let turn = share * (x * dy - y * dx) / (x * x + y * y);
                friction = [x - turn * y, y + turn * x];
            } else {
                friction = [share.mul_add(dx, friction[0]), share.mul_add(dy, friction[1])];
            }
            if let Some((_, grip)) = blocker.filter(|&(other, _)| other == at) {
                cone.grip = grip;
            }
            if cone.has_normal {
                let normal = share.mul_add(change[cone.first], impulses[cone.first]);
                impulses[cone.first] = if cone.grip == Grip::Off { zero } else { Float::max(normal, zero) };
            }
            let radius = cone.radius(impulses);
            let size = norm(friction);
            let has_direction = size > zero;
            if cone.has_normal && (impulses[cone.first] == zero || (cone.grip == Grip::Slipping && !has_direction)) {
                cone.grip = Grip::Off;
                impulses[cone.first] = zero;
                friction = [zero; 2];
            } else if cone.grip == Grip::Slipping || size > radius {
                friction = friction.map(|entry| entry * (radius / size));
            }
            cone.set_slips(impulses, friction);
        }
        blocker.is_none()
    }
}
