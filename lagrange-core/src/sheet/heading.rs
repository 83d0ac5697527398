//! A column's name and unit. Nothing is converted, so a unit is either known to need no factor or refused.

const SECONDS: &str = "s sec secs second seconds";
/// SI units without a prefix. No other unit differs from one of these by letter case alone.
const IN_ANY_CASE: &str = "m kg n j w v a pa hz ω ohm ohms rad rads radian radians metre metres meter meters \
    kilogram kilograms newton newtons joule joules watt watts volt volts amp amps ampere amperes kelvin mol";
/// `Nm` is a moment but `nm` a nanometre, and `H` is a henry but `h` an hour.
const IN_THIS_CASE: &str = "Nm Ns Nms kgm Vs As Wb C F H K T";
const WITHOUT_DIMENSION: [&str; 3] = ["", "-", "1"];

pub struct Heading {
    pub name: String,
    /// Empty if none is given.
    pub unit: String,
}

fn is_among(word: &str, words: &str) -> bool {
    words.split_whitespace().any(|known| known == word)
}

/// Such as `m`, `s^-2` or `s²`.
fn is_si_power(factor: &str) -> bool {
    let symbol = factor.trim_end_matches(|c: char| c.is_numeric() || "^-−⁻".contains(c));
    let lower = symbol.to_lowercase();
    is_among(symbol, IN_THIS_CASE) || is_among(&lower, IN_ANY_CASE) || is_among(&lower, SECONDS)
}

/// `N-m` is a product, but `s-1` a power.
fn is_si_product(factors: &str) -> bool {
    WITHOUT_DIMENSION.contains(&factors) || is_si_power(factors) || factors.split('-').all(is_si_power)
}

impl Heading {
    /// From `name`, `name [unit]` or `name (unit)`. A number in brackets is an index.
    pub fn new(cell: &str) -> Self {
        let cell = cell.trim_start_matches(['#', '%', '\'']).trim().trim_matches('"');
        let bracketed = |[open, close]: [char; 2]| cell.strip_suffix(close)?.rsplit_once(open);
        match [['[', ']'], ['(', ')']].into_iter().find_map(bracketed) {
            Some((name, unit)) if unit.parse::<usize>().is_err() => {
                Self { name: name.trim().into(), unit: unit.trim().into() }
            }
            _ => Self { name: cell.into(), unit: String::new() },
        }
    }

    /// Whether it has this name in some letter case. The time has two.
    pub fn may_be(&self, name: &str) -> bool {
        self.name.to_lowercase() == name.to_lowercase() || name == "t" && self.is_time()
    }

    fn is_time(&self) -> bool {
        is_among(&self.name.to_lowercase(), "t time")
    }

    pub fn is_in_seconds(&self) -> bool {
        self.unit.is_empty() || is_among(&self.unit.to_lowercase(), SECONDS)
    }

    pub fn is_in_si(&self) -> bool {
        self.unit.replace("**", "^").split(['/', '*', '·', '⋅', '.', ' ', '(', ')']).all(is_si_product)
    }
}
