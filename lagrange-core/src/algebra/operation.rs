//! What a node of the graph can be, and its value on plain numbers.

use std::ops::BitOr;

/// The families of variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
    Param,
    Time,
    Position,
    /// An entry of a free body's rotation matrix: nine to a body, by rows.
    Attitude,
    Velocity,
    Acceleration,
    /// A first-order state.
    State,
    Input,
    Multiplier,
    /// An entry of the vector that a derivative is multiplied with.
    Probe,
    /// The side that a branch is held on, by its slot.
    Mode,
}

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

    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl BitOr for Deps {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    Exp,
    Ln,
    Sqrt,
    Abs,
    Sign,
    Floor,
}

type Evaluate = fn(f64) -> f64;

impl Unary {
    const TABLE: [(Self, &'static str, Evaluate); 15] = [
        (Self::Sin, "sin", f64::sin),
        (Self::Cos, "cos", f64::cos),
        (Self::Tan, "tan", f64::tan),
        (Self::Asin, "asin", f64::asin),
        (Self::Acos, "acos", f64::acos),
        (Self::Atan, "atan", f64::atan),
        (Self::Sinh, "sinh", f64::sinh),
        (Self::Cosh, "cosh", f64::cosh),
        (Self::Tanh, "tanh", f64::tanh),
        (Self::Exp, "exp", f64::exp),
        (Self::Ln, "ln", f64::ln),
        (Self::Sqrt, "sqrt", f64::sqrt),
        (Self::Abs, "abs", f64::abs),
        (Self::Sign, "sign", |x| if x == 0.0 { 0.0 } else { x.signum() }),
        (Self::Floor, "floor", f64::floor),
    ];

    pub fn all() -> impl Iterator<Item = Self> {
        Self::TABLE.iter().map(|row| row.0)
    }

    /// The name in a model, which is also that of the runtime's method.
    pub fn name(self) -> &'static str {
        Self::TABLE[self as usize].1
    }

    pub fn apply(self, x: f64) -> f64 {
        Self::TABLE[self as usize].2(x)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Atan2,
    Pow,
    Less,
    LessEq,
    Equal,
}

impl Binary {
    /// The name of the runtime's method.
    pub fn name(self) -> &'static str {
        match self {
            Self::Atan2 => "atan2",
            Self::Pow => "pow",
            Self::Less => "less",
            Self::LessEq => "less_eq",
            Self::Equal => "equal",
        }
    }

    pub fn is_comparison(self) -> bool {
        !matches!(self, Self::Atan2 | Self::Pow)
    }

    pub fn apply(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Atan2 => a.atan2(b),
            Self::Pow => a.powf(b),
            Self::Less => f64::from(a < b),
            Self::LessEq => f64::from(a <= b),
            Self::Equal => f64::from(a == b),
        }
    }
}

/// The loops that generated code calls. Each works in one buffer, with matrices by columns; the
/// runtime's function of the same name gives the layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Routine {
    SolvePivoted { n: usize, columns: usize },
    SolveConstrained { n: usize, m: usize, columns: usize },
    Matmul { n: usize, columns: usize },
}

impl Routine {
    pub fn name(self) -> &'static str {
        match self {
            Self::SolvePivoted { .. } => "solve_pivoted",
            Self::SolveConstrained { .. } => "solve_constrained",
            Self::Matmul { .. } => "matmul",
        }
    }

    /// The arguments that go before the buffer.
    pub fn sizes(self) -> Vec<usize> {
        match self {
            Self::SolvePivoted { n, columns } | Self::Matmul { n, columns } => vec![n, columns],
            Self::SolveConstrained { n, m, columns } => vec![n, m, columns],
        }
    }

    /// Where the results start in the buffer, and how many there are.
    pub fn results(self) -> std::ops::Range<usize> {
        let (start, count) = match self {
            Self::SolvePivoted { n, columns } => (n * n, n * columns),
            Self::SolveConstrained { n, m, columns } => (n * n + n * m, (n + m) * columns),
            Self::Matmul { n, columns } => (n * n + n * columns, n * columns),
        };
        start..start + count
    }

    pub fn buffer_len(self) -> usize {
        match self {
            Self::SolveConstrained { n, m, .. } => self.results().end + n + m * (m + 2),
            _ => self.results().end,
        }
    }
}
