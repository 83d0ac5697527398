//! Numbers with a decimal point or a decimal comma, either of which may be a mark for thousands elsewhere.

/// Digits between two marks for thousands.
const GROUP: usize = 3;

/// The cell's number, if its mark is a decimal one.
pub fn number(cell: &str) -> Option<f64> {
    cell.replace(',', ".").replace('−', "-").parse().ok().filter(|number: &f64| number.is_finite())
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Point,
    Comma,
}

impl Mark {
    pub fn sign(self) -> char {
        if self == Self::Point { '.' } else { ',' }
    }

    pub fn other(self) -> Self {
        if self == Self::Point { Self::Comma } else { Self::Point }
    }

    /// True of `1,200`, but not of `0,200`, `1,20` or `1200,000`.
    pub fn may_group(self, cell: &str) -> bool {
        cell.trim_start_matches(['+', '-', '−']).split_once(self.sign()).is_some_and(|(head, tail)| {
            let are_digits = head.bytes().chain(tail.bytes()).all(|byte| byte.is_ascii_digit());
            are_digits && (1..=GROUP).contains(&head.len()) && !head.starts_with('0') && tail.len() == GROUP
        })
    }

    /// Whether the cell is a number in which this can only be the decimal mark.
    pub fn is_decimal_in(self, cell: &str) -> bool {
        cell.contains(self.sign()) && !self.may_group(cell) && number(cell).is_some()
    }
}
