//! Finds which sampled columns are combinations of others.

use std::collections::BTreeMap;

/// A column that keeps less than this of its length beside the others is a combination of them.
const DEPENDENT: f64 = 1e-9;

/// Gram–Schmidt, with each unit vector's make-up from the columns that were kept.
#[derive(Default)]
pub struct Orthogonal(Vec<(Vec<f64>, BTreeMap<usize, f64>)>);

impl Orthogonal {
    /// `column` as a combination of the kept ones. If it is none, it is kept under `label`.
    pub fn express(&mut self, mut column: Vec<f64>, label: usize) -> Option<BTreeMap<usize, f64>> {
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let length = dot(&column, &column).sqrt();
        let mut weights = BTreeMap::new();
        // A second pass restores the orthogonality that rounding costs the first.
        for (unit, make_up) in self.0.iter().chain(&self.0) {
            let along = dot(unit, &column);
            if along != 0.0 {
                column.iter_mut().zip(unit).for_each(|(entry, unit)| *entry -= along * unit);
                make_up.iter().for_each(|(&kept, weight)| *weights.entry(kept).or_default() += along * weight);
            }
        }
        let rest = dot(&column, &column).sqrt();
        if rest <= DEPENDENT * length + 1e-13 {
            weights.retain(|_, weight: &mut f64| weight.abs() > 1e-13);
            return Some(weights);
        }
        let make_up = weights.into_iter().map(|(kept, weight)| (kept, -weight / rest)).chain([(label, 1.0 / rest)]);
        self.0.push((column.into_iter().map(|entry| entry / rest).collect(), make_up.collect()));
        None
    }
}
