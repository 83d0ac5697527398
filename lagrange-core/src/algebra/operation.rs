//! What a node of the graph can be.

use std::ops::BitOr;

use crate::operations::{Binary, Kind, Routine, Unary};

/// A variable: the `index`-th of its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol {
    pub kind: Kind,
    pub index: usize,
}

/// The kinds of variable that an expression holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Deps(u16);

impl Deps {
    pub const NONE: Self = Self(0);
    pub const PARAM: Self = Self::of(Kind::Param);
    pub const TIME: Self = Self::of(Kind::Time);
    pub const POSITION: Self = Self(Self::of(Kind::Position).0 | Self::of(Kind::Attitude).0);
    pub const VELOCITY: Self = Self::of(Kind::Velocity);
    pub const ACCELERATION: Self = Self::of(Kind::Acceleration);
    pub const STATE: Self = Self::of(Kind::State);
    pub const INPUT: Self = Self::of(Kind::Input);
    pub const MULTIPLIER: Self = Self::of(Kind::Multiplier);
    pub const REACTION: Self = Self::of(Kind::Reaction);
    pub const LOCAL: Self = Self::of(Kind::Local);
    /// What is known only once the equations of motion are solved.
    pub const SOLVED: Self = Self(Self::ACCELERATION.0 | Self::MULTIPLIER.0);
    /// Everything that changes from call to call.
    pub const VARYING: Self = Self(!Self::PARAM.0);
    pub const ALL: Self = Self(!0);

    pub const fn of(kind: Kind) -> Self {
        Self(1 << kind as u16)
    }

    pub const fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub const fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl BitOr for Deps {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.with(other)
    }
}

/// A node's operation. A condition is a number too: 1 or 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// The bits of a number that is not negative.
    Const(u64),
    Var(Symbol),
    Add,
    Mul,
    Div,
    Unary(Unary),
    Binary(Binary),
    /// The second operand where the first is not zero, else the third.
    Select,
    /// A routine on a buffer that starts with the operands.
    Call(Routine),
    /// One entry of a call's buffer, after the call.
    Pick(usize),
    /// Where its operand stands among the knots of the table with this number. Only a `floor` reads it.
    Place(u32),
    /// A derivative of one piece of a table. The operands are x, the piece, and the coefficients that the table lacks.
    Curve {
        table: u32,
        order: u8,
    },
}

impl Op {
    /// Whether its value or its slope jumps.
    pub fn branches(self) -> bool {
        match self {
            Self::Unary(function) => matches!(function, Unary::Abs | Unary::Sign | Unary::Floor),
            Self::Binary(function) => function.is_comparison(),
            _ => false,
        }
    }
}
