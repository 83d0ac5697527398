//! What may touch within a step, with its rates and its rows.

use core::array::from_fn;

use super::scene::{Jacobian, Line, Scene};
use super::shapes::{self, Near, Placed, dot, minus, plus};
use crate::Float;
use crate::model::free::{Vec3, cross, read};
use crate::model::switches::Event;

/// The entries of a carrier's twist (v, ω).
pub const TWIST: usize = 6;
/// Two solids come nearer in a step by at most this multiple of the way of the fastest.
const REACH: f64 = 2.0;
/// What has sunk by less than this share of its way in a step is left there.
const SLOP: f64 = 5e-3;
/// A gap is right to this many roundings of the lengths that make it.
const ROUNDINGS: f64 = 4.0;

/// Where a [`Touch`] comes from, as a place in the scene's table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Line(usize),
    Pair(usize),
}

/// A contact or a dry friction in one step. Its rates and its impulses are along the normal, and then along its slips.
#[derive(Clone, Copy)]
pub struct Touch<T> {
    pub source: Source,
    /// A dry friction has none.
    pub has_normal: bool,
    pub slips: usize,
    pub gap: T,
    /// Of a pair: the place, and the directions.
    pub point: Vec3<T>,
    pub axes: [Vec3<T>; 3],
    /// μ, or the size of a dry friction while it slides.
    pub friction: T,
    /// The most that a dry friction holds in this step.
    pub holding: T,
    pub restitution: T,
    /// The size of the speeds that make up its rates, and the depth that is left alone.
    pub speed: T,
    pub slop: T,

    /// The rate along the normal at the start, and how much the smooth forces change that.
    pub before: T,
    pub kick: T,
    /// The least rate that the next solve may leave it with, if it takes part.
    pub target: Option<T>,
    /// Whether it is in the dense problem of that solve.
    pub is_active: bool,
    /// Whether it takes part in each round of an impact.
    pub is_shut: bool,
    /// The rates when they were last measured.
    pub rates: [T; 3],
    /// Of the last solve, and of the whole step.
    pub impulse: [T; 3],
    pub total: [T; 3],
    pub has_bounced: bool,
    /// Known only to a step that reports its touches.
    pub sticks: bool,
    pub work: T,
}

impl<T: Float> Touch<T> {
    pub fn idle() -> Self {
        let zero = T::lit(0.0);
        Self {
            source: Source::Line(0),
            has_normal: true,
            slips: 0,
            gap: zero,
            point: [zero; 3],
            axes: [[zero; 3]; 3],
            friction: zero,
            holding: zero,
            restitution: zero,
            speed: zero,
            slop: zero,
            before: zero,
            kick: zero,
            target: None,
            is_active: false,
            is_shut: false,
            rates: [zero; 3],
            impulse: [zero; 3],
            total: [zero; 3],
            has_bounced: false,
            sticks: false,
            work: zero,
        }
    }

    /// A rate below this is rounding.
    pub fn noise(&self) -> T {
        T::EPSILON.sqrt() * self.speed
    }

    pub fn slip_speed(&self) -> T {
        self.rates[1].abs() + self.rates[2].abs()
    }

    /// The impulse of a pair on its first solid, in the world's axes.
    #[cfg(feature = "alloc")]
    pub fn world_impulse(&self) -> Vec3<T> {
        self.total.into_iter().zip(self.axes).fold(read(&[], 0), |sum, (part, axis)| plus(sum, part, axis))
    }
}

/// A model's tables with the values of its stage, for a step of length `h`.
#[derive(Clone, Copy)]
pub struct Stage<'a, T> {
    pub scene: &'a Scene<'a>,
    pub events: &'a [Event],
    pub values: &'a [T],
    pub h: T,
}

fn length<T: Float>(v: Vec3<T>) -> T {
    v[0].abs() + v[1].abs() + v[2].abs()
}

impl<'a, T: Float> Stage<'a, T> {
    /// b, and each velocity with its column.
    #[inline(always)]
    fn columns(&self, jacobian: &Jacobian, height: usize) -> (&'a [T], impl Iterator<Item = (usize, &'a [T])>) {
        let (bias, columns) = self.values[jacobian.values..].split_at(height);
        (bias, self.scene.list(jacobian.first, jacobian.count).iter().copied().zip(columns.chunks_exact(height)))
    }

    #[inline]
    fn origin(&self, carrier: usize) -> Vec3<T> {
        read(self.values, self.scene.carriers[carrier].values - 3)
    }

    #[inline]
    fn carriers_of(&self, pair: usize) -> [usize; 2] {
        self.scene.pairs[pair].solids.map(|solid| self.scene.solids[solid].carrier)
    }

    /// Half the least width of the solids of a touch.
    pub fn thinner(&self, touch: &Touch<T>) -> Option<T> {
        let Source::Pair(pair) = touch.source else { return None };
        let [first, second] = self.scene.pairs[pair].solids.map(|solid| self.placed(solid).thickness());
        Some(Float::min(first, second))
    }

    fn placed(&self, solid: usize) -> Placed<'a, T> {
        Placed::new(&self.scene.solids[solid], self.values)
    }

    /// The parts that a touch moves.
    pub fn parts_of(&self, touch: &Touch<T>) -> [Option<usize>; 2] {
        match touch.source {
            Source::Line(line) => [self.scene.lines[line].rates.part, None],
            Source::Pair(pair) => self.carriers_of(pair).map(|carrier| self.scene.carriers[carrier].part),
        }
    }

    /// Fills in the twist of each carrier.
    pub fn twists(&self, velocity: &[T], twists: &mut [[T; TWIST]]) {
        for (carrier, twist) in self.scene.carriers.iter().zip(twists) {
            let (bias, columns) = self.columns(carrier, TWIST);
            *twist =
                columns.fold(read(bias, 0), |sum, (at, column)| from_fn(|i| velocity[at].mul_add(column[i], sum[i])));
        }
    }

    #[inline]
    fn velocity_at(&self, carrier: usize, point: Vec3<T>, twists: &[[T; TWIST]]) -> Vec3<T> {
        let twist = &twists[carrier];
        plus(read(twist, 0), T::lit(1.0), cross(read(twist, 3), minus(point, self.origin(carrier))))
    }

    #[inline]
    fn relative_velocity(&self, pair: usize, point: Vec3<T>, twists: &[[T; TWIST]]) -> Vec3<T> {
        let [first, second] = self.carriers_of(pair);
        minus(self.velocity_at(first, point, twists), self.velocity_at(second, point, twists))
    }

    /// `twists` are those of `velocity`.
    #[inline]
    pub fn rates(&self, touch: &Touch<T>, velocity: &[T], twists: &[[T; TWIST]]) -> [T; 3] {
        match touch.source {
            Source::Pair(pair) => {
                let relative = self.relative_velocity(pair, touch.point, twists);
                touch.axes.map(|axis| dot(axis, relative))
            }
            Source::Line(line) => {
                let line = &self.scene.lines[line];
                let (bias, columns) = self.columns(&line.rates, line.height());
                let sum: [T; 3] =
                    columns.fold(read(bias, 0), |sum, (at, column)| plus(sum, velocity[at], read(column, 0)));
                if touch.has_normal { sum } else { [T::lit(0.0), sum[0], T::lit(0.0)] }
            }
        }
    }

    /// Calls `add` with the part, the velocity and the entries of each column of a touch's J.
    #[inline]
    pub fn for_each_column(&self, touch: &Touch<T>, mut add: impl FnMut(usize, usize, [T; 3])) {
        match touch.source {
            Source::Pair(pair) => {
                for (carrier, sign) in self.carriers_of(pair).into_iter().zip([1.0, -1.0].map(T::lit)) {
                    let jacobian = &self.scene.carriers[carrier];
                    let Some(part) = jacobian.part else { continue };
                    let arm = minus(touch.point, self.origin(carrier));
                    for (at, column) in self.columns(jacobian, TWIST).1 {
                        let motion = plus(read(column, 0), T::lit(1.0), cross(read(column, 3), arm));
                        add(part, at, touch.axes.map(|axis| sign * dot(axis, motion)));
                    }
                }
            }
            Source::Line(line) => {
                let line = &self.scene.lines[line];
                let Some(part) = line.rates.part else { return };
                for (at, column) in self.columns(&line.rates, line.height()).1 {
                    add(
                        part,
                        at,
                        if touch.has_normal { read(column, 0) } else { [T::lit(0.0), column[0], T::lit(0.0)] },
                    );
                }
            }
        }
    }

    /// Writes as many as fit of all that may touch at about this `velocity`, whose `twists` are given. Gives their number.
    pub fn collect(&self, velocity: &[T], twists: &[[T; TWIST]], touches: &mut [Touch<T>]) -> usize {
        let mut count = 0;
        let mut add = |touch: Touch<T>| {
            touches.get_mut(count).into_iter().for_each(|place| *place = touch);
            count += 1;
        };
        for (at, line) in self.scene.lines.iter().enumerate() {
            self.of_line(at, line, velocity).into_iter().for_each(&mut add);
        }

        let mut speed = T::lit(0.0);
        let mut size = T::lit(0.0);
        for solid in self.scene.solids {
            let placed = Placed::new(solid, self.values);
            let twist = &twists[solid.carrier];
            let arm = length(minus(placed.centre(), self.origin(solid.carrier))) + placed.extent();
            speed = Float::max(speed, length(read(twist, 3)).mul_add(arm, length(read(twist, 0))));
            size = Float::max(size, length(placed.centre()) + placed.extent());
        }
        let rounding = T::lit(ROUNDINGS) * T::EPSILON * size;
        let reach = (T::lit(REACH) * self.h).mul_add(speed, rounding);
        let slop = (T::lit(SLOP) * self.h).mul_add(speed, rounding);
        for (at, pair) in self.scene.pairs.iter().enumerate() {
            let solids = pair.solids.map(|solid| self.placed(solid));
            let heading = || self.relative_velocity(at, solids[0].centre(), twists);
            shapes::find(solids, reach, heading, &mut |Near { gap, point, normal }| {
                let [friction, restitution] = read(self.values, pair.values);
                let [first, second] = shapes::tangents(normal);
                add(Touch {
                    source: Source::Pair(at),
                    slips: if friction == T::lit(0.0) { 0 } else { 2 },
                    gap,
                    point,
                    axes: [normal, first, second],
                    friction,
                    restitution,
                    speed,
                    slop,
                    ..Touch::idle()
                });
            });
        }
        count
    }

    #[inline]
    fn of_line(&self, at: usize, line: &Line, velocity: &[T]) -> Option<Touch<T>> {
        let [gap, friction, holding, restitution] = read(self.values, line.rates.values - 4);
        let (bias, columns) = self.columns(&line.rates, line.height());
        let speed = columns.fold(bias[0].abs(), |sum, (at, column)| sum + (velocity[at] * column[0]).abs());
        // One with a guard may be on its far side. While the guard is false, its gap is vast.
        let is_guarded = line.event().is_some_and(|event| self.events[event].is_guarded);
        let is_out = is_guarded && (!gap.is_finite() || gap < -T::lit(REACH) * self.h * speed);
        (!is_out).then(|| Touch {
            source: Source::Line(at),
            has_normal: line.event().is_some(),
            slips: if holding == T::lit(0.0) { 0 } else { line.slips },
            gap,
            friction,
            holding,
            restitution,
            speed,
            slop: T::lit(SLOP) * self.h * speed,
            ..Touch::idle()
        })
    }
}
