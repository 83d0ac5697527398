//! All samples of a run, and their table.

use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};
use core::fmt;

use super::outcome::{Sample, Summary};
use crate::model::List;
use crate::{Dense, Model};

/// All samples of a run.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(
    feature = "serde",
    serde(bound(
        serialize = "Sample<M>: serde::Serialize, Summary<M>: serde::Serialize",
        deserialize = "Sample<M>: serde::Deserialize<'de>, Summary<M>: serde::Deserialize<'de>"
    ))
)]
pub struct Trajectory<M: Model> {
    /// From the start to the end, both included.
    pub samples: Vec<Sample<M>>,
    /// How it went.
    pub summary: Summary<M>,
}

impl<M: Model> Trajectory<M> {
    /// The run as CSV: `t`, q, q̇, z and u under the model's names, which `lagrange animate` and `lagrange fit` read.
    pub fn csv(&self, model: &M) -> impl fmt::Display {
        let layout = model.layout();
        let lists = [
            (List::Positions, "q", layout.positions),
            (List::Velocities, "qd", layout.velocities),
            (List::States, "z", layout.states),
            (List::Inputs, "u", layout.inputs),
        ];
        let mut header = vec![String::from("t")];
        for (list, letter, count) in lists {
            header.extend((0..count).map(|at| model.name_in(list, at).map_or_else(|| format!("{letter}[{at}]"), cell)));
        }
        fmt::from_fn(move |f| {
            writeln!(f, "{}", header.join(","))?;
            for Sample { state, u, .. } in &self.samples {
                write!(f, "{:?}", state.t)?;
                for value in [state.q.flat(), state.qd.flat(), state.z.flat(), u.flat()].into_iter().flatten() {
                    write!(f, ",{value:?}")?;
                }
                writeln!(f)?;
            }
            Ok(())
        })
    }
}

/// A name as one cell, which no spreadsheet runs as a formula.
fn cell(name: &str) -> String {
    let guard = if name.starts_with(['=', '+', '-', '@', '\t', '\r']) { "'" } else { "" };
    match name.contains([',', '"', '\n', '\r']) {
        true => format!("\"{guard}{}\"", name.replace('"', "\"\"")),
        false => format!("{guard}{name}"),
    }
}
