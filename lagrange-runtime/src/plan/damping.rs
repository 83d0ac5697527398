//! How much a search charges for a long step, after Levenberg and Marquardt.

use crate::Float;

const FIRST: f64 = 1e-2;
/// With more, it is better to leave the second derivatives out.
const HEAVY: f64 = 1.0;
/// With more, no step moves anything.
const MOST: f64 = 1e10;
/// After a whole step.
const EASING: f64 = 0.2;

struct Rise {
    factor: f64,
    at_least: f64,
}

const AFTER_SHORT_STEP: Rise = Rise { factor: 2.0, at_least: 1e-4 };
const AFTER_NO_STEP: Rise = Rise { factor: 100.0, at_least: 1e-4 };
/// Second derivatives may well leave no minimum. Without them, only rounding does.
const AFTER_SADDLE: Rise = Rise { factor: 4.0, at_least: 1e-3 };
const AFTER_ROUNDING: Rise = Rise { factor: 10.0, at_least: 1e-6 };

pub struct Damping<T> {
    /// Of the cost, for a move of any variable by its size.
    pub share: T,
}

impl<T: Float> Damping<T> {
    pub fn new() -> Self {
        Self { share: T::lit(FIRST) }
    }

    pub fn is_heavy(&self) -> bool {
        self.share >= T::lit(HEAVY)
    }

    pub fn is_spent(&self) -> bool {
        self.share >= T::lit(MOST)
    }

    pub fn stepped(&mut self, halvings: usize) {
        match halvings {
            0 => self.share = self.share * T::lit(EASING),
            1 => {}
            _ => self.rise(&AFTER_SHORT_STEP),
        }
    }

    pub fn found_no_step(&mut self) {
        self.rise(&AFTER_NO_STEP);
    }

    pub fn found_no_minimum(&mut self, is_curved: bool) {
        self.rise(if is_curved { &AFTER_SADDLE } else { &AFTER_ROUNDING });
    }

    fn rise(&mut self, rise: &Rise) {
        self.share = Float::max(self.share * T::lit(rise.factor), T::lit(rise.at_least));
    }
}
