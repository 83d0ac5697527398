//! Finds a model's things by the names that users give.

use lagrange_core::Error;
pub use lagrange_core::internal::listed;
use lagrange_core::internal::{Interface, Kind, did_you_mean};

/// `NAME=VALUE`, or several values for an array.
#[derive(Clone, Debug)]
pub struct Setting {
    /// Of a scalar, an array or a free body.
    pub name: String,
    /// One for each entry, or one for all.
    pub values: Vec<f64>,
}

impl Setting {
    /// Writes the values to their places among `names`, and gives those.
    ///
    /// # Errors
    ///
    /// If the name is none of them, or the number of values does not fit.
    pub fn apply(&self, names: &[String], what: &str, values: &mut [f64]) -> Result<Vec<usize>, Error> {
        let places = find(names, &self.name, what)?;
        if self.values.len() != 1 && self.values.len() != places.len() {
            let message =
                format!("`{}` takes {} value(s), but {} are given", self.name, places.len(), self.values.len());
            return Err(Error::advised(message, "write a decimal point, not a comma"));
        }
        places.iter().zip(self.values.iter().cycle()).for_each(|(&at, &value)| values[at] = value);
        Ok(places)
    }
}

/// The places of `name` among `names`: one, or all entries of an array or a free body.
///
/// # Errors
///
/// If there is none. `what` says what was sought.
pub fn find(names: &[String], name: &str, what: &str) -> Result<Vec<usize>, Error> {
    let is_entry = |other: &str| other.strip_prefix(name).is_some_and(|rest| rest.starts_with(['[', '.']));
    let exact = names.iter().position(|other| other == name);
    let places = exact.map_or_else(|| (0..names.len()).filter(|&at| is_entry(&names[at])).collect(), |at| vec![at]);
    if places.is_empty() {
        let all = if names.is_empty() { "it has none".into() } else { format!("it has {}", listed(names)) };
        let help = did_you_mean(name, names.iter().map(String::as_str)).unwrap_or(all);
        return Err(Error::advised(format!("the model has no {what} `{name}`"), help));
    }
    Ok(places)
}

/// The names of the entries of a change of q. A free body has a shift and a turn.
pub fn freedom_names(model: &Interface) -> Vec<String> {
    let mut names = model.names(Kind::Position);
    for body in model.free.iter().rev() {
        names.splice(body.quaternion(), ["rx", "ry", "rz"].map(|axis| format!("{}.{axis}", body.name)));
    }
    names
}

/// The names of (q, q̇, z).
pub fn state_names(model: &Interface) -> Vec<String> {
    [Kind::Position, Kind::Velocity, Kind::State].map(|kind| model.names(kind)).concat()
}

impl std::fmt::Display for Setting {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        // The debug form has an exponent where that is shorter.
        let values = self.values.iter().map(|value| format!("{value:?}").trim_end_matches(".0").to_owned());
        match &Vec::from_iter(values)[..] {
            [value] => write!(f, "{} = {value}", self.name),
            values => write!(f, "{} = [{}]", self.name, values.join(", ")),
        }
    }
}
