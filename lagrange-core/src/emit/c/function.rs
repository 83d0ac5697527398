//! A function's listing as C.

use std::collections::BTreeSet;

use super::spelling::{Scalar, comment};
use crate::emit::listing::{Listing, Part, Statement, array_name, explanation};
use crate::emit::tree::{Binding, Tree};
use crate::operations::{Binary, Kind, Unary};
use crate::program::{Array, Block, Code, Function, Place};

pub struct Printer<'a> {
    pub function: &'a Function,
    pub name: String,
    pub listing: Listing,
    pub prefix: &'a str,
    pub scalar: Scalar,
    pub has_states: bool,
}

impl Printer<'_> {
    fn array(&self, array: Array) -> String {
        array_name(array, self.function)
    }

    /// The arrays that the caller passes. A result without entries is left out, unless every model has it.
    fn parameters(&self) -> Vec<Array> {
        let signature = &self.function.signature;
        let kinds = signature.arguments.iter().flat_map(|argument| argument.kinds());
        let variables = kinds.filter(|&&kind| kind != Kind::State || self.has_states).copied().map(Array::Variables);
        let results = signature.results.iter().enumerate();
        let passed = results.filter(|(_, result)| result.is_always_passed || result.shape.size() > 0);
        variables.chain(passed.map(|(at, _)| Array::Result(at))).collect()
    }

    fn declarations(&self, arrays: impl IntoIterator<Item = Array>, qualifier: &str) -> Vec<String> {
        let declare = |array| match array {
            Array::Variables(Kind::Time) => format!("{} t", self.scalar.name()),
            Array::Variables(_) | Array::Constants => format!("const {} *{}", self.scalar.name(), self.array(array)),
            _ => format!("{} *{qualifier}{}", self.scalar.name(), self.array(array)),
        };
        arrays.into_iter().map(declare).collect()
    }

    fn signature(&self, qualifier: &str) -> String {
        format!(
            "void {}(const {}_model *model, {})",
            self.name,
            self.prefix,
            self.declarations(self.parameters(), qualifier).join(", ")
        )
    }

    pub fn prototype(&self) -> String {
        let results = self.function.signature.results.iter().filter(|result| result.shape.size() > 0);
        let sizes: Vec<String> = results
            .map(|Block { name, shape, .. }| format!("{name} is {} by {}", shape.dimensions().0, shape.dimensions().1))
            .collect();
        format!(
            "{}{};\n",
            comment(&format!("{}\n{}.\n{}", self.function.signature.doc, sizes.join("; "), self.function.counts())),
            self.signature("")
        )
    }

    pub fn definition(&self) -> String {
        let used: BTreeSet<Array> = self.listing.parts.iter().flat_map(Part::arrays).collect();
        let mut start: Vec<String> = [Array::Variables(Kind::Param), Array::Constants]
            .into_iter()
            .filter(|array| used.contains(array))
            .map(|array| format!("const real *const {0} = model->{0};", self.array(array)))
            .collect();
        if start.is_empty() {
            start.push("(void)model;".into());
        }
        start.extend(
            self.parameters()
                .into_iter()
                .filter(|array| !used.contains(array))
                .map(|array| format!("(void){};", self.array(array))),
        );
        self.body(&self.signature("RESTRICT "), start)
    }

    /// The function with `signature`, after its parts if it is split.
    pub fn body(&self, signature: &str, mut lines: Vec<String>) -> String {
        for (at, Block { name, shape, .. }) in self.function.signature.results.iter().enumerate() {
            let is_store = |code| matches!(code, Code::Store(place) if place.array == Array::Result(at));
            if self.function.instructions.iter().filter(|instruction| is_store(instruction.code)).count() < shape.size()
            {
                lines.push(format!("memset({name}, 0, {} * sizeof(real));", shape.size()));
            }
        }
        lines.extend(
            self.function
                .calls
                .iter()
                .enumerate()
                .map(|(number, call)| format!("real buffer{number}[{}] = {{0}};", call.buffer_len())),
        );
        lines.extend((self.listing.carry > 0).then(|| format!("real carry[{}];", self.listing.carry)));
        let block = |head: &str, lines: Vec<String>| {
            format!("{head} {{\n{}}}\n", lines.iter().map(|line| format!("    {line}\n")).collect::<String>())
        };
        let (last, parts) = self.listing.parts.split_last().expect("a listing has a part");
        let mut text = String::new();
        for (number, part) in parts.iter().enumerate() {
            let name = format!("part{number}_{}", self.name);
            let arguments: Vec<String> = part.arrays().into_iter().map(|array| self.array(array)).collect();
            text += &block(
                &format!("static NOINLINE void {name}({})", self.declarations(part.arrays(), "RESTRICT ").join(", ")),
                self.statements(part),
            );
            text.push('\n');
            lines.push(format!("{name}({});", arguments.join(", ")));
        }
        let explanation = explanation(self.function);
        if !explanation.is_empty() {
            text += &comment(&explanation.join("\n"));
        }
        text + &block(signature, [lines, self.statements(last)].concat())
    }

    fn statements(&self, part: &Part) -> Vec<String> {
        let lines = |statement: &Statement| match statement {
            Statement::Let(name, tree) => vec![format!("const real {name} = {};", self.expression(tree, Binding::Sum))],
            Statement::Set(place, tree) => {
                vec![format!("{} = {};", self.place(*place), self.expression(tree, Binding::Sum))]
            }
            Statement::Copy { to, from, count } => {
                vec![format!("memcpy(&{}, &{}, {count} * sizeof(real));", self.place(*to), self.place(*from))]
            }
            // A C library takes about twice as long, for a sine and a cosine apart.
            Statement::SinCos { angles, sines, cosines } => {
                let pair = |(angle, (sin, cos)): (&Tree, (&Option<String>, &Option<String>))| {
                    let names: Vec<&str> = [sin, cos].into_iter().flatten().map(String::as_str).collect();
                    let [sin, cos] = [sin, cos].map(|name| name.as_ref().map_or("0".into(), |name| format!("&{name}")));
                    let angle = self.expression(angle, Binding::Sum);
                    [format!("real {};", names.join(", ")), format!("sine_and_cosine({angle}, {sin}, {cos});")]
                };
                angles.iter().zip(sines.iter().zip(cosines)).flat_map(pair).collect()
            }
            Statement::Call(number) => {
                let routine = self.function.calls[*number];
                vec![format!(
                    "{}({}buffer{number});",
                    routine.name(),
                    routine.sizes().iter().map(|size| format!("{size}, ")).collect::<String>()
                )]
            }
        };
        part.statements.iter().flat_map(lines).collect()
    }

    fn place(&self, Place { array, index }: Place) -> String {
        if array == Array::Variables(Kind::Time) { "t".into() } else { format!("{}[{index}]", self.array(array)) }
    }

    fn call(&self, function: &str, operands: &[&Tree]) -> String {
        let operands: Vec<String> = operands.iter().map(|operand| self.expression(operand, Binding::Sum)).collect();
        format!("{function}{}({})", self.scalar.suffix(), operands.join(", "))
    }

    fn expression(&self, tree: &Tree, least: Binding) -> String {
        let (binding, text) = match tree {
            Tree::Name(name) => (Binding::Atom, name.clone()),
            Tree::Literal(number) => (Binding::Atom, self.scalar.literal(*number)),
            Tree::Entry(place) => (Binding::Atom, self.place(*place)),
            Tree::Negated(inner) => (Binding::Sign, format!("-{}", self.expression(inner, Binding::Atom))),
            Tree::Apply(code, operands) => self.operation(*code, operands),
        };
        if binding < least { format!("({text})") } else { text }
    }

    fn operation(&self, code: Code, operands: &[Tree]) -> (Binding, String) {
        use Binding::*;
        let at = |slot: usize, least| self.expression(&operands[slot], least);
        let plus = |tree: &Tree| match tree {
            Tree::Negated(inner) => format!("- {}", self.expression(inner, Product)),
            _ => format!("+ {}", self.expression(tree, Product)),
        };
        let test = |mark: &str| (Atom, format!("(real)({} {mark} {})", at(0, Sum), at(1, Sum)));
        match code {
            Code::Add => (Sum, format!("{} {}", at(0, Sum), plus(&operands[1]))),
            // The compiler fuses this where the hardware can.
            Code::MulAdd => (Sum, format!("{} * {} {}", at(0, Product), at(1, Sign), plus(&operands[2]))),
            Code::Mul => (Product, format!("{} * {}", at(0, Product), at(1, Sign))),
            Code::Div => (Product, format!("{} / {}", at(0, Product), at(1, Sign))),
            Code::Select => (Atom, format!("({} != 0 ? {} : {})", at(0, Sum), at(1, Sum), at(2, Sum))),
            Code::Binary(Binary::Less) => test("<"),
            Code::Binary(Binary::LessEq) => test("<="),
            Code::Binary(Binary::Equal) => test("=="),
            Code::Binary(function) => (Atom, self.call(function.name(), &[&operands[0], &operands[1]])),
            Code::Unary(Unary::Sign) => (Atom, format!("sign({})", at(0, Sum))),
            Code::Unary(Unary::Abs) => (Atom, self.call("fabs", &[&operands[0]])),
            Code::Unary(Unary::Ln) => (Atom, self.call("log", &[&operands[0]])),
            Code::Unary(function) => (Atom, self.call(function.name(), &[&operands[0]])),
            Code::Place(_) | Code::Curve(_) => {
                let operands = Vec::from_iter((0..operands.len()).map(|slot| at(slot, Sum)));
                (Atom, super::tables::look_up(code, self.function, &operands.join(", ")))
            }
            _ => unreachable!("{code:?} is a statement"),
        }
    }
}
