//! The coordinates in which a robot's params enter its inverse dynamics linearly, and in which those that are
//! physically possible form a convex set.
//!
//! A link has its mass m, its first moment h = m c, and its inertia I about its origin. It is possible if the
//! pseudo-inertia [[½ tr I − I, h], [hᵀ, m]] is positive semidefinite (Wensing, Kim and Slotine, 2018).

use alloc::vec::Vec;
use core::ops::Range;

use nalgebra::{Matrix3, Vector3};

use crate::Real;
use crate::analysis::algebra::{Matrix, Vector};

/// The rows and columns of xx, xy, xz, yy, yz and zz.
const UPPER: [(usize, usize); 6] = [(0, 0), (0, 1), (0, 2), (1, 1), (1, 2), (2, 2)];
/// No link counts as smaller than this share of the mean, in mass or in length.
const SMALLEST: f64 = 0.3;
/// A param that would change by less than this share of its size keeps its digits.
const NO_CHANGE: f64 = 1e-8;

/// Params that enter the inverse dynamics linearly, by the place of the first.
#[derive(Clone, Copy, Debug)]
pub enum Linear {
    /// Ten: a mass, its centre, and the inertia about that as xx, xy, xz, yy, yz, zz.
    Link(usize),
    /// One that cannot be negative.
    Coefficient(usize),
}

impl Linear {
    pub(super) fn places(self) -> Range<usize> {
        match self {
            Self::Link(first) => first..first + 4 + UPPER.len(),
            Self::Coefficient(place) => place..place + 1,
        }
    }
}

/// Such params with their sizes. Its *coordinates* are the linear ones, each in units of its size.
pub struct Group {
    pub params: Linear,
    /// A coefficient has only the first.
    pub size: f64,
    length: f64,
}

fn symmetric(entries: &[f64]) -> Matrix3<f64> {
    let mut matrix = Matrix3::zeros();
    for ((i, j), &entry) in UPPER.into_iter().zip(entries) {
        matrix[(i, j)] = entry;
        matrix[(j, i)] = entry;
    }
    matrix
}

fn joined(mass: f64, vector: Vector3<f64>, matrix: Matrix3<f64>) -> Vector {
    Vector::from_vec([&[mass], vector.as_slice(), &UPPER.map(|place| matrix[place])].concat())
}

/// The inertia of a point mass about the origin.
fn of_point(mass: f64, centre: Vector3<f64>) -> Matrix3<f64> {
    (Matrix3::identity() * centre.norm_squared() - centre * centre.transpose()) * mass
}

impl Group {
    /// Each with the sizes that `params` give it. A coefficient of zero gets 1.
    pub fn all(unknowns: &[Linear], params: &[f64]) -> Vec<Self> {
        let own = |&unknown: &Linear| {
            let unit = Self { params: unknown, size: 1.0, length: 1.0 };
            let x = unit.coordinates(params);
            let length =
                if unit.is_link() { Real::sqrt((symmetric(&x.as_slice()[4..]).trace() / x[0]).abs()) } else { 1.0 };
            Self { size: x[0].abs(), length, ..unit }
        };
        let mut groups = Vec::from_iter(unknowns.iter().map(own));
        let links = || groups.iter().filter(|group| group.is_link());
        let least = |of: fn(&Self) -> f64| SMALLEST * links().map(of).sum::<f64>() / links().count() as f64;
        let [mass, length] = [least(|link| link.size), least(|link| link.length)];
        for group in &mut groups {
            if group.is_link() {
                group.size = group.size.max(mass);
                group.length = group.length.max(length);
            }
            for size in [&mut group.size, &mut group.length] {
                *size = if size.is_normal() { *size } else { 1.0 };
            }
        }
        groups
    }

    pub fn is_link(&self) -> bool {
        matches!(self.params, Linear::Link(_))
    }

    /// The size of each of its params.
    pub fn param_sizes(&self) -> Vector {
        let inertia = self.size * self.length * self.length;
        let sizes = joined(self.size, Vector3::repeat(self.length), Matrix3::repeat(inertia));
        sizes.rows(0, self.params.places().len()).into()
    }

    /// From the whole param vector.
    pub fn coordinates(&self, params: &[f64]) -> Vector {
        let own = Vector::from_column_slice(&params[self.params.places()]).component_div(&self.param_sizes());
        if !self.is_link() {
            return own;
        }
        let centre = own.fixed_rows::<3>(1).into_owned();
        joined(own[0], centre * own[0], symmetric(&own.as_slice()[4..]) + of_point(own[0], centre))
    }

    /// The inverse of [`coordinates`](Self::coordinates).
    pub fn store(&self, x: &Vector, params: &mut [f64]) {
        let mut own = x.clone();
        if self.is_link() {
            let centre = x.fixed_rows::<3>(1) / x[0];
            own = joined(x[0], centre, symmetric(&x.as_slice()[4..]) - of_point(x[0], centre));
        }
        for ((param, new), size) in params[self.params.places()].iter_mut().zip(&own).zip(&self.param_sizes()) {
            if (new * size - *param).abs() > NO_CHANGE * size {
                *param = new * size;
            }
        }
    }

    /// The matrix that is positive semidefinite for coordinates that are possible. It is linear in them.
    pub fn cone(&self, x: &Vector) -> Matrix {
        let mut cone = Matrix::from_element(1, 1, x[0]);
        if self.is_link() {
            let inertia = symmetric(&x.as_slice()[4..]);
            cone = cone.resize(4, 4, 0.0);
            cone.view_mut((1, 1), (3, 3)).copy_from(&(Matrix3::identity() * (inertia.trace() / 2.0) - inertia));
            cone.view_mut((1, 0), (3, 1)).copy_from(&x.rows(1, 3));
            cone.view_mut((0, 1), (1, 3)).copy_from(&x.rows(1, 3).transpose());
        }
        cone
    }

    /// The nearest coordinates whose cone has no eigenvalue below `least`.
    pub fn possible(&self, x: &Vector, least: f64) -> Vector {
        let mut eigen = self.cone(x).symmetric_eigen();
        if eigen.eigenvalues.min() >= least {
            return x.clone();
        }
        eigen.eigenvalues.apply(|value| *value = value.max(least));
        let cone = eigen.recompose();
        if !self.is_link() {
            return cone.column(0).into();
        }
        let second = cone.fixed_view::<3, 3>(1, 1);
        joined(cone[0], cone.fixed_view::<3, 1>(1, 0).into(), Matrix3::identity() * second.trace() - second)
    }
}
