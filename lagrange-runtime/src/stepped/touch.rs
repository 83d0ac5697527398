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
const SLOP: f64 = 2e-2;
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

/// Which lines are looked at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lines {
    WithinReach,
    All,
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
    fn columns<const HEIGHT: usize>(
        &self,
        jacobian: &Jacobian,
    ) -> ([T; HEIGHT], impl Iterator<Item = (usize, [T; HEIGHT])>) {
        let columns = &self.values[jacobian.values..].as_chunks().0[..=jacobian.count];
        (columns[0], self.scene.list(jacobian.first, jacobian.count).iter().copied().zip(columns[1..].iter().copied()))
    }

    /// Calls `visit` with each velocity and the column of a line, along the normal and the slips. Gives its b.
    #[inline(always)]
    fn columns_of_line(&self, line: &Line, mut visit: impl FnMut(usize, [T; 3])) -> [T; 3] {
        let zero = T::lit(0.0);
        macro_rules! spread {
            ($pattern:pat => $entries:expr) => {{
                let (bias, columns) = self.columns(&line.rates);
                let spread = |$pattern: [T; _]| $entries;
                columns.for_each(|(at, column)| visit(at, spread(column)));
                spread(bias)
            }};
        }
        match (line.event(), line.slips) {
            (None, _) => spread!([slip] => [zero, slip, zero]),
            (_, 0) => spread!([normal] => [normal, zero, zero]),
            (_, 1) => spread!([normal, slip] => [normal, slip, zero]),
            _ => spread!([normal, first, second] => [normal, first, second]),
        }
    }

    /// The `N` values that end where those of a Jacobian start.
    #[inline(always)]
    fn head<const N: usize>(&self, jacobian: &Jacobian) -> [T; N] {
        self.values[jacobian.values - N..].as_chunks().0[0]
    }

    #[inline(always)]
    fn origin(&self, carrier: usize) -> Vec3<T> {
        self.head(&self.scene.carriers[carrier])
    }

    #[inline]
    fn carriers_of(&self, pair: usize) -> [usize; 2] {
        let [first, second] = self.scene.pairs[pair].solids;
        [self.scene.solids[first].carrier, self.scene.solids[second].carrier]
    }

    /// Half the least width of the solids of a touch.
    pub fn thinner(&self, touch: &Touch<T>) -> Option<T> {
        let Source::Pair(pair) = touch.source else { return None };
        let [first, second] = self.scene.pairs[pair].solids.map(|solid| self.placed(solid).thickness());
        Some(Float::min(first, second))
    }

    #[inline(always)]
    fn placed(&self, solid: usize) -> Placed<'a, T> {
        Placed::new(&self.scene.solids[solid], self.values)
    }

    /// The parts that a touch moves.
    #[inline(always)]
    pub fn parts_of(&self, touch: &Touch<T>) -> [Option<usize>; 2] {
        match touch.source {
            Source::Line(line) => [self.scene.lines[line].rates.part, None],
            Source::Pair(pair) => self.carriers_of(pair).map(|carrier| self.scene.carriers[carrier].part),
        }
    }

    /// Fills in the twist of each carrier.
    pub fn twists(&self, velocity: &[T], twists: &mut [[T; TWIST]]) {
        for (carrier, twist) in self.scene.carriers.iter().zip(twists) {
            let (bias, columns) = self.columns::<TWIST>(carrier);
            *twist = columns.fold(bias, |sum, (at, column)| from_fn(|i| velocity[at].mul_add(column[i], sum[i])));
        }
    }

    #[inline(always)]
    fn velocity_at(&self, carrier: usize, point: Vec3<T>, twists: &[[T; TWIST]]) -> Vec3<T> {
        let twist = &twists[carrier];
        plus(read(twist, 0), T::lit(1.0), cross(read(twist, 3), minus(point, self.origin(carrier))))
    }

    #[inline(always)]
    fn relative_velocity(&self, pair: usize, point: Vec3<T>, twists: &[[T; TWIST]]) -> Vec3<T> {
        let [first, second] = self.carriers_of(pair);
        minus(self.velocity_at(first, point, twists), self.velocity_at(second, point, twists))
    }

    /// `twists` are those of `velocity`.
    #[inline(always)]
    pub fn rates(&self, touch: &Touch<T>, velocity: &[T], twists: &[[T; TWIST]]) -> [T; 3] {
        match touch.source {
            Source::Pair(pair) => {
                let relative = self.relative_velocity(pair, touch.point, twists);
                touch.axes.map(|axis| dot(axis, relative))
            }
            Source::Line(line) => {
                let mut sum = [T::lit(0.0); 3];
                let bias =
                    self.columns_of_line(&self.scene.lines[line], |at, column| sum = plus(sum, velocity[at], column));
                plus(sum, T::lit(1.0), bias)
            }
        }
    }

    /// Calls `add` with the part, the velocity and the entries of each column of a touch's J.
    #[inline(always)]
    pub fn for_each_column(&self, touch: &Touch<T>, mut add: impl FnMut(usize, usize, [T; 3])) {
        match touch.source {
            Source::Pair(pair) => {
                for (carrier, sign) in self.carriers_of(pair).into_iter().zip([1.0, -1.0].map(T::lit)) {
                    let jacobian = &self.scene.carriers[carrier];
                    let Some(part) = jacobian.part else { continue };
                    let arm = minus(touch.point, self.origin(carrier));
                    let forces = touch.axes.map(|axis| axis.map(|entry| sign * entry));
                    let moments = forces.map(|force| cross(arm, force));
                    for (at, column) in self.columns::<TWIST>(jacobian).1 {
                        add(
                            part,
                            at,
                            from_fn(|i| dot(forces[i], read(&column, 0)) + dot(moments[i], read(&column, 3))),
                        );
                    }
                }
            }
            Source::Line(line) => {
                let line = &self.scene.lines[line];
                if let Some(part) = line.rates.part {
                    self.columns_of_line(line, |at, column| add(part, at, column));
                }
            }
        }
    }

    /// Whether a line that was out of reach would close at this velocity after all.
    pub fn passes_a_line(&self, velocity: &[T], touches: &[Touch<T>]) -> bool {
        let closes = |(at, line): (usize, &Line)| {
            self.of_line(at, line, velocity, |gap, rate, _| self.h.mul_add(rate, gap) < T::lit(0.0)).is_some()
                && touches.iter().all(|touch| touch.source != Source::Line(at))
        };
        self.scene.lines.iter().enumerate().any(closes)
    }

    /// Writes as many as fit of all that may touch at about this `velocity`, whose `twists` are given. Gives their number.
    pub fn collect(&self, velocity: &[T], twists: &[[T; TWIST]], lines: Lines, touches: &mut [Touch<T>]) -> usize {
        let mut count = 0;
        let mut add = |touch: Touch<T>| {
            if let Some(place) = touches.get_mut(count) {
                *place = touch;
                place.rates = self.rates(place, velocity, twists);
            }
            count += 1;
        };
        let fastest = velocity.iter().fold(T::lit(0.0), |most, speed| Float::max(most, speed.abs()));
        let is_near = |gap: T, rate: T, lever: T| {
            lines == Lines::All || gap <= T::lit(REACH) * self.h * lever.mul_add(fastest, rate.abs())
        };
        for (at, line) in self.scene.lines.iter().enumerate() {
            if let Some(touch) = self.of_line(at, line, velocity, is_near) {
                add(touch);
            }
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
            let solids = [self.placed(pair.solids[0]), self.placed(pair.solids[1])];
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

    /// `is_wanted` gets the gap, its rate, and the most that this is for velocities of 1.
    #[inline(always)]
    fn of_line(&self, at: usize, line: &Line, velocity: &[T], is_wanted: impl Fn(T, T, T) -> bool) -> Option<Touch<T>> {
        let [gap, friction, holding, restitution] = self.head(&line.rates);
        let [mut rate, mut speed, mut lever] = [T::lit(0.0); 3];
        let bias = self.columns_of_line(line, |at, column| {
            rate = velocity[at].mul_add(column[0], rate);
            speed = velocity[at].abs().mul_add(length(column), speed);
            lever = lever + column[0].abs();
        });
        if !is_wanted(gap, rate + bias[0], lever) {
            return None;
        }
        let speed = speed + length(bias);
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
