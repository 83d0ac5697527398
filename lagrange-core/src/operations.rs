//! The kinds of variable and the operations, which the graph and a program share.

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
    /// An entry of what a run reports of a contact or a solid.
    Reaction,
    /// The variable of an integral, or a change of a function's argument. None outlives its expression.
    Local,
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
    Asinh,
    Acosh,
    Atanh,
    Exp,
    Ln,
    Sqrt,
    Abs,
    Sign,
    Floor,
}

type Evaluate = fn(f64) -> f64;

impl Unary {
    const TABLE: [(Self, &'static str, Evaluate); 18] = [
        (Self::Sin, "sin", f64::sin),
        (Self::Cos, "cos", f64::cos),
        (Self::Tan, "tan", f64::tan),
        (Self::Asin, "asin", f64::asin),
        (Self::Acos, "acos", f64::acos),
        (Self::Atan, "atan", f64::atan),
        (Self::Sinh, "sinh", f64::sinh),
        (Self::Cosh, "cosh", f64::cosh),
        (Self::Tanh, "tanh", f64::tanh),
        (Self::Asinh, "asinh", f64::asinh),
        (Self::Acosh, "acosh", f64::acosh),
        (Self::Atanh, "atanh", f64::atanh),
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
        let (_, name, _) = Self::TABLE[self as usize];
        name
    }

    pub fn apply(self, x: f64) -> f64 {
        let (_, _, evaluate) = Self::TABLE[self as usize];
        evaluate(x)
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

/// The loops that generated code calls. Each is the runtime's function of the same name, and works in one buffer.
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

    /// The parts of the buffer in their order, with matrices by columns.
    pub fn blocks(self) -> Vec<BufferBlock> {
        let block = |label, rows, columns, is_result| BufferBlock { label, rows, columns, is_result };
        match self {
            Self::SolvePivoted { n, columns } => {
                vec![block("W", n, n, false), block("b, which becomes W⁻¹ b", n, columns, true)]
            }
            Self::SolveConstrained { n, m, columns } => vec![
                block("W", n, n, false),
                block("Aᵀ", n, m, false),
                block("(b, c), which becomes (x, y) of W x − Aᵀ y = b and A x = c", n + m, columns, true),
                block("scratch", n + m * (m + 2), 1, false),
            ],
            Self::Matmul { n, columns } => {
                vec![block("A", n, n, false), block("B", n, columns, false), block("A B", n, columns, true)]
            }
        }
    }

    /// The places of the results in the buffer.
    pub fn results(self) -> std::ops::Range<usize> {
        let blocks = self.blocks();
        let start = blocks.iter().take_while(|block| !block.is_result).map(BufferBlock::size).sum();
        start..start + blocks.iter().filter(|block| block.is_result).map(BufferBlock::size).sum::<usize>()
    }

    pub fn buffer_len(self) -> usize {
        self.blocks().iter().map(BufferBlock::size).sum()
    }
}

pub struct BufferBlock {
    pub label: &'static str,
    pub rows: usize,
    pub columns: usize,
    is_result: bool,
}

impl BufferBlock {
    pub fn size(&self) -> usize {
        self.rows * self.columns
    }
}
