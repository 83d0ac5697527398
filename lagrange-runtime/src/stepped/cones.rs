//! Impulses p and rates v = A p + b that obey the laws of contact and of Coulomb, with the round cone.
//!
//! Sweeps of Gauss–Seidel find which contacts push and which stick, but alone they crawl where a heavy body lies on a
//! light one. So Newton's method follows, with those grips held. It goes only as far as the first impulse reaches
//! its bound, changes that grip, and goes on. Redundant contacts then share a load, or the one that is too many lets go.
//!
//! With much friction those steps can go round in a circle. Then the contacts are made soft towards the present
//! impulses, which leaves the solution as it is, and are hardened again, more slowly each time.

use super::room::take;
use crate::Float;
use crate::model::dense::axpy;
use crate::solve::solve_pivoted;

/// The error that is aimed at, as a share of the largest rate, or else as roundings of the largest term.
/// One below the square root of the rounding is met too.
const TOLERANCE: f64 = 1e-10;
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
    /// What it adds to the impulses, and the rate that it must cancel.
    pushes: [T; 3],
    cancels: [T; 3],
    /// The rate that it leaves for each unit of itself.
    softness: T,
}

impl<T: Float> Unknown<T> {
    pub fn idle() -> Self {
        Self { first: 0, rows: 0, pushes: [T::lit(0.0); 3], cancels: [T::lit(0.0); 3], softness: T::lit(0.0) }
    }

    #[inline]
    fn read(&self, rates: &[T]) -> T {
        let rates = &rates[self.first..][..self.rows];
        rates.iter().zip(self.cancels).fold(T::lit(0.0), |sum, (&rate, weight)| weight.mul_add(rate, sum))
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
    pub matrix: &'a [T],
    pub bias: &'a [T],
    pub cones: &'a mut [Cone<T>],
    /// A guess, and then the solution.
    pub impulses: &'a mut [T],
}

/// How much `room` a problem with so many rows needs.
pub fn room_for(rows: usize) -> usize {
    rows * (rows + 4)
}

struct Solver<'a, T> {
    problem: Problem<'a, T>,
    rates: &'a mut [T],
    change: &'a mut [T],
    system: &'a mut [T],
    unknowns: &'a mut [Unknown<T>],
}

/// Says whether the tolerance was met. If not, the impulses are the best that were seen.
pub fn solve<'a, T: Float>(problem: Problem<'a, T>, mut room: &'a mut [T], unknowns: &'a mut [Unknown<T>]) -> bool {
    let rows = problem.bias.len();
    let best = take(&mut room, rows);
    let mut least = T::lit(f64::INFINITY);
    let mut solver =
        Solver { rates: take(&mut room, rows), change: take(&mut room, rows), system: room, problem, unknowns };
    solver.measure();
    for (round, softness) in softnesses().enumerate() {
        for _ in 0..(1 + round / 2).min(MOST_SWEEPS) {
            solver.sweep();
        }
        for has_stepped in [false, true] {
            if has_stepped {
                solver.newton(softness);
            }
            let error = solver.error();
            if error <= solver.tolerance() {
                return true;
            }
            if error < least {
                least = error;
                best.copy_from_slice(solver.problem.impulses);
            }
        }
    }
    if least.is_finite() {
        solver.problem.impulses.copy_from_slice(best);
    }
    least <= T::EPSILON.sqrt() * largest(solver.problem.bias)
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
        self.rates.copy_from_slice(bias);
        for (column, &impulse) in matrix.chunks_exact(bias.len()).zip(impulses.iter()) {
            if impulse != T::lit(0.0) {
                axpy(self.rates, impulse, column);
            }
        }
    }

    #[inline]
    fn set(&mut self, row: usize, impulse: T) {
        let rows = self.rates.len();
        let change = impulse - core::mem::replace(&mut self.problem.impulses[row], impulse);
        if change != T::lit(0.0) {
            axpy(self.rates, change, &self.problem.matrix[row * rows..][..rows]);
        }
    }

    fn sweep(&mut self) {
        for at in 0..self.problem.cones.len() {
            let cone = self.problem.cones[at];
            if cone.has_normal {
                self.set(
                    cone.first,
                    Float::max(self.problem.impulses[cone.first] - self.rates[cone.first], T::lit(0.0)),
                );
            }
            let (friction, is_within) = cone.wanted_friction(self.problem.impulses, self.rates);
            (0..cone.slips).for_each(|slip| self.set(cone.first_slip() + slip, friction[slip]));
            self.problem.cones[at].grip = match () {
                () if cone.has_normal && self.problem.impulses[cone.first] == T::lit(0.0) => Grip::Off,
                () if is_within => Grip::Stuck,
                () => Grip::Slipping,
            };
        }
    }

    /// The most that a sweep would change one impulse by. NaN stays NaN.
    fn error(&self) -> T {
        let impulses = &*self.problem.impulses;
        let mut error = T::lit(0.0);
        for cone in self.problem.cones.iter() {
            let [x, y] = cone.along_slips(impulses);
            let ([new_x, new_y], _) = cone.wanted_friction(impulses, self.rates);
            let mut own = (new_x - x).abs() + (new_y - y).abs();
            if cone.has_normal {
                own = own + Float::min(self.rates[cone.first], impulses[cone.first]).abs();
            }
            error = if own.is_finite() { Float::max(error, own) } else { own };
        }
        error
    }

    fn tolerance(&self) -> T {
        let rate = largest(self.problem.bias);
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
            let plain =
                |first| Unknown { first, rows: 1, pushes: [one, zero, zero], cancels: [one, zero, zero], softness };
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
                let [slip_x, slip_y] = cone.along_slips(self.rates);
                let softness = softness + Float::max(-(slip_x * x + slip_y * y), zero) / radius;
                let across = [-y, x, zero];
                add(Unknown { first: cone.first_slip(), rows: 2, pushes: across, cancels: across, softness });
            }
        }
        count
    }

    /// Newton's step for the present grips. Says whether there is one.
    fn find_change(&mut self, softness: T) -> bool {
        let rows = self.rates.len();
        let count = self.list_unknowns(softness);
        let unknowns = &self.unknowns[..count];
        let system = &mut self.system[..count * (count + 1)];
        if count == 0 {
            return false;
        }
        for (at, (unknown, column)) in unknowns.iter().zip(system.chunks_exact_mut(count)).enumerate() {
            let mut effect = &self.problem.matrix[unknown.first * rows..][..unknown.rows * rows];
            if unknown.rows > 1 {
                self.change.fill(T::lit(0.0));
                effect.chunks_exact(rows).zip(unknown.pushes).for_each(|(own, push)| axpy(self.change, push, own));
                effect = self.change;
            }
            column.iter_mut().zip(unknowns).for_each(|(entry, other)| *entry = other.read(effect));
            column[at] = column[at] + unknown.softness;
        }
        system[count * count..]
            .iter_mut()
            .zip(unknowns)
            .for_each(|(entry, unknown)| *entry = -unknown.read(self.rates));
        solve_pivoted(count, 1, system);

        self.change.fill(T::lit(0.0));
        for (unknown, &amount) in unknowns.iter().zip(&system[count * count..]) {
            axpy(&mut self.change[unknown.first..][..unknown.rows], amount, &unknown.pushes);
        }
        self.change.iter().all(|entry| entry.is_finite())
    }

    /// Goes along the step up to the first bound, and says whether it met none.
    fn advance(&mut self) -> bool {
        let zero = T::lit(0.0);
        let Problem { cones, impulses, .. } = &mut self.problem;
        let change = &mut *self.change;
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
            if cone.has_normal && (impulses[cone.first] == zero || (cone.grip == Grip::Slipping && !(size > zero))) {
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
