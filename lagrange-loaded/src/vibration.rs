//! What a linear model says of vibrations: its stiffness, its rigid modes, and its response to a sine.

use std::f64::consts::TAU;

use lagrange_core::Error;
use lagrange_core::internal::{Kind, Role};
use lagrange_runtime::Model;
use lagrange_runtime::nalgebra::{Complex, DMatrix, RowDVector};

use crate::columns::{Columns, Panel};
use crate::mechanism::Vector;
use crate::names::{find, freedom_names};
use crate::operating::{NamedLinearModel, OperatingPoint};

/// A singular value below this share of the largest is zero.
const RIGID: f64 = 1e-13;

impl NamedLinearModel {
    /// The numbers of independent positions and velocities, of a model that has `n` of each.
    fn counts(&self, n: usize) -> [usize; 2] {
        [0, 1].map(|part| self.linear.states.iter().filter(|&at| at / n == part).count())
    }

    /// K of M δq̈ + … + K δq = 0. It includes the force with which a drive holds its accelerations.
    pub fn stiffness(&self, n: usize) -> DMatrix<f64> {
        let [positions, velocities] = self.counts(n);
        -&self.linear.mass * self.linear.a.view((positions, 0), (velocities, positions))
    }

    /// The displacements of all `n` coordinates that nothing resists, each with a 1 where the others have 0.
    pub fn rigid_modes(&self, n: usize) -> Vec<Vector> {
        let [positions, _] = self.counts(n);
        if positions == 0 {
            return Vec::new();
        }
        // Rows and columns count alike, so that a soft spring beside a stiff one is still a spring.
        let mut forces = self.linear.a.columns(0, positions).into_owned();
        let size = |largest: f64| if largest > 0.0 { largest } else { 1.0 };
        forces.row_iter_mut().for_each(|mut row| row /= size(row.amax()));
        let units = Vector::from_iterator(positions, forces.column_iter().map(|column| size(column.amax())));
        forces.column_iter_mut().zip(&units).for_each(|(mut column, unit)| column /= *unit);
        let decomposed = forces.svd(false, true);
        let directions = decomposed.v_t.expect("they were asked for");
        let is_free = |&at: &usize| decomposed.singular_values[at] <= RIGID * decomposed.singular_values.max();
        let whole = |at: usize| {
            self.linear.basis.view((0, 0), (n, positions)) * directions.row(at).transpose().component_div(&units)
        };
        let mut modes = Vec::from_iter((0..positions).filter(is_free).map(whole));
        for at in 0..modes.len() {
            let pivot = modes[at].iamax();
            let own = &modes[at] / modes[at][pivot];
            modes.iter_mut().for_each(|other| *other -= other[pivot] * &own);
            modes[at] = own;
        }
        modes.sort_by_key(Vector::iamax);
        modes
    }
}

/// From one input to one value: δy = C δx + D δu.
pub struct Transfer {
    a: DMatrix<f64>,
    b: Vector,
    c: RowDVector<f64>,
    d: f64,
    /// Whether the value is the rate of what C gives.
    is_rate: bool,
    /// Of the value and of the input; empty where it is not known.
    pub units: [String; 2],
}

fn one(names: &[String], name: &str, what: &str) -> Result<usize, Error> {
    match find(names, name, what)?[..] {
        [at] => Ok(at),
        ref all => Err(Error::advised(
            format!("`{name}` has several entries"),
            format!("name one, such as `{}`", names[all[0]]),
        )),
    }
}

impl OperatingPoint {
    /// `to` is a coordinate, a velocity, an acceleration, a state or an output.
    ///
    /// # Errors
    ///
    /// If a name is none of those.
    pub fn transfer(
        &self,
        NamedLinearModel { linear, .. }: &NamedLinearModel,
        from: &str,
        to: &str,
    ) -> Result<Transfer, Error> {
        let Self { model, state, u, .. } = self;
        let written = model.interface();
        let input = one(&model.inputs(), from, "input")?;
        let columns = Columns::new(written);
        let outputs =
            Vec::from_iter((0..columns.names.len()).filter(|&at| matches!(columns.panels[at], Panel::Output(_))));
        let accelerations = written.velocities.iter().flat_map(|group| group.rate().names());
        let mut names = [freedom_names(written), written.names(Kind::Velocity), written.names(Kind::State)].concat();
        names.extend(accelerations.chain(outputs.iter().map(|&at| columns.names[at].clone())));
        let at = one(&names, to, "coordinate, velocity, acceleration, state or output")?;

        let (n, size) = (model.layout().velocities, model.layout().tangent());
        let is_rate = (size..size + n).contains(&at);
        let (c, d) = match at.checked_sub(size + n).map(|entry| (outputs[entry], columns.panels[outputs[entry]])) {
            Some((column, panel @ Panel::Output(output))) => {
                if written.outputs[output].reads_reactions {
                    return Err(Error::plain(format!(
                        "`{to}` reads the forces of contacts, which a linear model lacks"
                    )));
                }
                let (height, width) = written.outputs[output].shape.dimensions();
                let entry = column - columns.of(panel)[0];
                let slopes = model.values(Role::OutputDerivatives(output), state, u);
                let slopes = DMatrix::from_column_slice(height * width, size + u.len(), slopes.as_slice());
                let row = slopes.row(entry % width * height + entry / width);
                (row.columns(0, size) * &linear.basis, row[size + input])
            }
            _ => (linear.basis.row(if is_rate { at - size + n } else { at }).into_owned(), 0.0),
        };
        model.failure()?;
        let unit_of = |name: &str| {
            columns.names.iter().position(|own| own == name).map_or(String::new(), |at| columns.units[at].clone())
        };
        Ok(Transfer {
            a: linear.a.clone(),
            b: linear.b.column(input).into_owned(),
            c,
            d,
            is_rate,
            units: [to, from].map(unit_of),
        })
    }
}

impl Transfer {
    /// The amplitude and phase for a sine of amplitude 1. It is infinite at a resonance without damping.
    pub fn at(&self, hz: f64) -> Complex<f64> {
        // (iω − A) x = B, in real and imaginary parts.
        let (size, omega) = (self.b.len(), TAU * hz);
        let turn = DMatrix::from_row_slice(2, 2, &[0.0, -omega, omega, 0.0]).kronecker(&DMatrix::identity(size, size));
        let system = turn - DMatrix::identity(2, 2).kronecker(&self.a);
        let Some(x) = system.lu().solve(&self.b.clone().resize_vertically(2 * size, 0.0)) else {
            return f64::INFINITY.into();
        };
        let [re, im] = [0, size].map(|first| (&self.c * x.rows(first, size))[0]);
        if self.is_rate { Complex::new(-omega * im, omega * re) } else { Complex::new(re + self.d, im) }
    }
}
