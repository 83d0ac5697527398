//! A function's instructions in, one block of Cranelift's out.
//!
//! Two things save instructions. A sign stays with its value until a sum can take it in. And what stands in memory is
//! loaded anew for each use, so that it needs no register, and the load becomes a part of the instruction.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::types::F64;
use cranelift_codegen::ir::{self, AbiParam, InstBuilder, MemFlagsData, StackSlotData, StackSlotKind, Value};
use cranelift_codegen::isa::TargetFrontendConfig;
use lagrange_core::internal::{
    Array, Binary, Code, Function, Instruction, Kind, Operand, Place, Routine, Table, Unary,
};
use lagrange_loaded::internal::Frame;

use crate::helpers::{self, FEW_ANGLES, MOST_ANGLES};

/// The arguments that a function can take.
pub const KINDS: [Kind; 9] = [
    Kind::Time,
    Kind::Position,
    Kind::Velocity,
    Kind::State,
    Kind::Input,
    Kind::Acceleration,
    Kind::Probe,
    Kind::Mode,
    Kind::Reaction,
];

/// Where the runtime's `f64` fuses a multiply-add.
const FUSES: bool = cfg!(any(target_feature = "fma", target_arch = "aarch64"));
/// Places on the stack suit a vector register of 2⁴ bytes.
const ALIGNMENT: u8 = 4;
/// More zeros than this are written by a call, and not one by one.
const FEW_ZEROS: usize = 32;

type Fill = unsafe extern "C" fn(*mut f64, usize);
type CallRoutine = unsafe extern "C" fn(&Routine, *mut f64, usize);
type LookUp = unsafe extern "C" fn(&Code, &Table, *const f64, usize, f64, f64) -> f64;

/// What the code holds the addresses of. The entries of a `Vec` stay where they are when it moves.
pub struct Tables {
    literals: Vec<f64>,
    codes: Vec<Code>,
    routines: Vec<Routine>,
    looked_up: Vec<Arc<Table>>,
    fill: Fill,
    call_routine: CallRoutine,
    look_up: LookUp,
}

/// The interpreter knows no literal −0.
fn plain(literal: f64) -> f64 {
    literal + 0.0
}

fn is_called(code: Code) -> bool {
    match code {
        Code::Unary(function) => !matches!(function, Unary::Sqrt | Unary::Abs),
        Code::Binary(function) => !function.is_comparison(),
        _ => code.table().is_some(),
    }
}

impl Tables {
    pub fn new(function: &Function, fill: Fill, call_routine: CallRoutine, look_up: LookUp) -> Self {
        let mut literals = Vec::new();
        let mut codes = Vec::new();
        for Instruction { code, operands, .. } in &function.instructions {
            if is_called(*code) && !codes.contains(code) {
                codes.push(*code);
            }
            for operand in operands {
                if let Operand::Literal(number) = *operand {
                    literals.push(plain(number));
                }
            }
        }
        literals.sort_by(f64::total_cmp);
        literals.dedup();
        Self {
            literals,
            codes,
            routines: function.calls.clone(),
            looked_up: function.tables.clone(),
            fill,
            call_routine,
            look_up,
        }
    }
}

/// An array in memory.
#[derive(Clone, Copy)]
struct Region {
    start: Start,
    length: usize,
}

#[derive(Clone, Copy)]
enum Start {
    Pointer(Value),
    Stack(ir::StackSlot),
}

#[derive(Clone, Copy)]
enum Home {
    Register(Value),
    Memory(Region, usize),
}

#[derive(Clone, Copy)]
struct Signed {
    home: Home,
    is_negated: bool,
}

impl From<Home> for Signed {
    fn from(home: Home) -> Self {
        Self { home, is_negated: false }
    }
}

struct Translation<'a> {
    cursor: FuncCursor<'a>,
    target: TargetFrontendConfig,
    frame: &'a Frame,
    tables: &'a Tables,
    literals: Region,
    fixed: Region,
    /// The address of the starts of the arguments.
    starts: Value,
    results: Region,
    /// The arguments and the buffers, from their first use.
    regions: BTreeMap<Array, Region>,
    /// By the instruction that makes each.
    values: Vec<Option<Signed>>,
    /// The sine and the cosine of each angle, likewise.
    angles: BTreeMap<usize, Vec<[Home; 2]>>,
}

/// Fills `code`.
///
/// # Panics
///
/// If an instruction names a place outside its array.
pub fn translate(
    function: &Function,
    frame: &Frame,
    tables: &Tables,
    target: TargetFrontendConfig,
    code: &mut ir::Function,
) {
    let pointer = target.pointer_type();
    let block = code.dfg.make_block();
    let [fixed, starts, results] = std::array::from_fn(|_| {
        code.signature.params.push(AbiParam::new(pointer));
        code.dfg.append_block_param(block, pointer)
    });
    let mut cursor = FuncCursor::new(code);
    cursor.insert_block(block);
    let literals = cursor.ins().iconst(pointer, tables.literals.as_ptr() as i64);
    let region = |start, length| Region { start: Start::Pointer(start), length };
    let mut translation = Translation {
        cursor,
        target,
        frame,
        tables,
        literals: region(literals, tables.literals.len()),
        fixed: region(fixed, frame.fixed.len()),
        starts,
        results: region(results, frame.all_results().len()),
        regions: BTreeMap::new(),
        values: Vec::new(),
        angles: BTreeMap::new(),
    };
    translation.clear_results(function);
    for instruction in &function.instructions {
        let value = translation.instruction(instruction);
        translation.values.push(value);
    }
    translation.cursor.ins().return_(&[]);
}

impl Translation<'_> {
    /// Writes the results that are zero, which no instruction stores.
    fn clear_results(&mut self, function: &Function) {
        let mut zeros = BTreeSet::from_iter(0..self.results.length);
        for instruction in &function.instructions {
            if let Code::Store(place @ Place { array: Array::Result(_), .. }) = instruction.code {
                zeros.remove(&self.place(place).1);
            }
        }
        if zeros.len() > FEW_ZEROS {
            return self.fill(self.results);
        }
        for index in zeros {
            let zero = self.cursor.ins().f64const(0.0);
            let (start, offset) = self.address(self.results, index);
            self.cursor.ins().store(MemFlagsData::trusted(), zero, start, offset);
        }
    }

    fn fill(&mut self, region: Region) {
        let arguments = [self.start(region), self.integer(region.length)];
        self.call(self.tables.fill as *const (), &arguments, &[]);
    }

    fn instruction(&mut self, Instruction { code, operands, .. }: &Instruction) -> Option<Signed> {
        let operand = |at: usize| self.operand(operands[at]);
        let value = match *code {
            Code::Load(place) => {
                let (region, index) = self.place(place);
                return Some(Home::Memory(region, index).into());
            }
            Code::Store(place) => {
                let value = operand(0);
                self.store(place, value);
                return None;
            }
            Code::Call(number) => {
                self.routine(number);
                return None;
            }
            Code::SinCos => {
                let angles = operands.chunks(MOST_ANGLES).flat_map(|some| self.sin_cos(some)).collect();
                self.angles.insert(self.values.len(), angles);
                return None;
            }
            Code::Sin(lane) | Code::Cos(lane) => {
                let Operand::Value { at, .. } = operands[0] else { unreachable!("a sine is picked from a batch") };
                let [sin, cos] = self.angles[&at][lane];
                return Some(if matches!(code, Code::Sin(_)) { sin } else { cos }.into());
            }
            Code::Add => self.sum(operand(0), operand(1)),
            Code::Mul | Code::Div => return Some(self.product(*code, operand(0), operand(1))),
            Code::MulAdd if !FUSES => {
                let addend = operand(2);
                let product = self.product(Code::Mul, operand(0), operand(1));
                self.sum(product, addend)
            }
            code => {
                let values: Vec<Value> = operands.iter().map(|&operand| self.signed(self.operand(operand))).collect();
                self.function(code, &values)
            }
        };
        Some(Home::Register(value).into())
    }

    fn operand(&self, operand: Operand) -> Signed {
        match operand {
            Operand::Literal(number) => {
                let at = self.tables.literals.partition_point(|other| other.total_cmp(&plain(number)).is_lt());
                Home::Memory(self.literals, at).into()
            }
            Operand::Value { at, negated } => {
                let value = self.values[at].expect("an operand has a value");
                Signed { is_negated: value.is_negated != negated, ..value }
            }
        }
    }

    /// Without its sign.
    fn bare(&mut self, value: Signed) -> Value {
        match value.home {
            Home::Register(value) => value,
            Home::Memory(region, index) => {
                let (start, offset) = self.address(region, index);
                self.cursor.ins().load(F64, MemFlagsData::trusted(), start, offset)
            }
        }
    }

    fn signed(&mut self, value: Signed) -> Value {
        let bare = self.bare(value);
        if value.is_negated { self.cursor.ins().fneg(bare) } else { bare }
    }

    /// −a − b is not −(a + b), whose zero has the other sign.
    fn sum(&mut self, a: Signed, b: Signed) -> Value {
        let (a, b) = if a.is_negated { (b, a) } else { (a, b) };
        let first = self.signed(a);
        let second = self.bare(b);
        if b.is_negated { self.cursor.ins().fsub(first, second) } else { self.cursor.ins().fadd(first, second) }
    }

    fn product(&mut self, code: Code, a: Signed, b: Signed) -> Signed {
        let first = self.bare(a);
        let second = self.bare(b);
        let builder = self.cursor.ins();
        let value = if code == Code::Div { builder.fdiv(first, second) } else { builder.fmul(first, second) };
        Signed { home: Home::Register(value), is_negated: a.is_negated != b.is_negated }
    }

    fn function(&mut self, code: Code, values: &[Value]) -> Value {
        match (code, values) {
            (Code::MulAdd, &[a, b, c]) => self.cursor.ins().fma(a, b, c),
            (Code::Unary(Unary::Sqrt), &[a]) => self.cursor.ins().sqrt(a),
            (Code::Unary(Unary::Abs), &[a]) => self.cursor.ins().fabs(a),
            (Code::Binary(Binary::Less), &[a, b]) => self.compare(FloatCC::LessThan, a, b),
            (Code::Binary(Binary::LessEq), &[a, b]) => self.compare(FloatCC::LessThanOrEqual, a, b),
            (Code::Binary(Binary::Equal), &[a, b]) => self.compare(FloatCC::Equal, a, b),
            (Code::Select, &[condition, then, otherwise]) => {
                let zero = self.cursor.ins().f64const(0.0);
                let holds = self.cursor.ins().fcmp(FloatCC::NotEqual, condition, zero);
                self.cursor.ins().select(holds, then, otherwise)
            }
            _ => {
                let kept = self.tables.codes.iter().find(|&&own| own == code).expect("any other function is called");
                let mut arguments = vec![self.integer(std::ptr::from_ref(kept) as usize)];
                let mut helper = helpers::apply as *const ();
                if let Some(table) = code.table() {
                    helper = self.tables.look_up as *const ();
                    arguments.push(self.integer(Arc::as_ptr(&self.tables.looked_up[table]) as usize));
                    arguments.extend(self.constants());
                }
                arguments.extend([values[0], values[values.len() - 1]]);
                let call = self.call(helper, &arguments, &[F64]);
                self.cursor.func.dfg.first_result(call)
            }
        }
    }

    /// Their start and their number.
    fn constants(&mut self) -> [Value; 2] {
        let (fixed, first) = self.place(Place { array: Array::Constants, index: 0 });
        let start = self.start(fixed);
        let offset = self.integer(first * size_of::<f64>());
        [self.cursor.ins().iadd(start, offset), self.integer(fixed.length - first)]
    }

    /// 1 or 0.
    fn compare(&mut self, comparison: FloatCC, a: Value, b: Value) -> Value {
        let [one, zero] = [1.0, 0.0].map(|number| self.cursor.ins().f64const(number));
        let holds = self.cursor.ins().fcmp(comparison, a, b);
        self.cursor.ins().select(holds, one, zero)
    }

    fn sin_cos(&mut self, angles: &[Operand]) -> Vec<[Home; 2]> {
        let (helper, lanes) = match angles.len() <= FEW_ANGLES {
            true => (helpers::sin_cos_of_few as *const (), FEW_ANGLES),
            false => (helpers::sin_cos_of_most as *const (), MOST_ANGLES),
        };
        let region = self.on_stack(2 * lanes);
        let mut arguments = vec![self.start(region)];
        arguments.extend(angles.iter().map(|&angle| self.signed(self.operand(angle))));
        arguments.resize(1 + lanes, arguments[1]);
        self.call(helper, &arguments, &[]);
        (0..angles.len()).map(|lane| [Home::Memory(region, lane), Home::Memory(region, lanes + lane)]).collect()
    }

    fn routine(&mut self, number: usize) {
        let buffer = self.region(Array::Buffer(number));
        let routine = std::ptr::from_ref(&self.tables.routines[number]) as usize;
        let arguments = [self.integer(routine), self.start(buffer), self.integer(buffer.length)];
        self.call(self.tables.call_routine as *const (), &arguments, &[]);
    }

    fn store(&mut self, place: Place, value: Signed) {
        let (region, index) = self.place(place);
        assert!(matches!(place.array, Array::Result(_) | Array::Buffer(_)), "arguments are only read");
        let value = self.signed(value);
        let (start, offset) = self.address(region, index);
        self.cursor.ins().store(MemFlagsData::trusted(), value, start, offset);
    }

    fn place(&mut self, Place { array, index }: Place) -> (Region, usize) {
        let in_frame = self.frame.start(array).unwrap_or_default() + index;
        match array {
            Array::Constants | Array::Variables(Kind::Param) => (self.fixed, in_frame - self.frame.fixed.start),
            Array::Result(_) => (self.results, in_frame - self.frame.all_results().start),
            _ => (self.region(array), index),
        }
    }

    /// Of arguments, or of a buffer, which starts at zero.
    fn region(&mut self, array: Array) -> Region {
        if let Some(&region) = self.regions.get(&array) {
            return region;
        }
        let region = match array {
            Array::Buffer(number) => {
                let buffer = self.on_stack(self.tables.routines[number].buffer_len());
                self.fill(buffer);
                buffer
            }
            _ => {
                let taken = self.frame.variables.iter().find(|(kind, _)| Array::Variables(*kind) == array);
                let number = KINDS.iter().position(|&kind| Array::Variables(kind) == array);
                let ((_, place), number) = taken.zip(number).expect("a function reads only what it takes");
                let pointer = self.target.pointer_type();
                let offset = number as i32 * i32::from(self.target.pointer_bytes());
                let start = self.cursor.ins().load(pointer, MemFlagsData::trusted(), self.starts, offset);
                Region { start: Start::Pointer(start), length: place.len() }
            }
        };
        self.regions.insert(array, region);
        region
    }

    fn on_stack(&mut self, length: usize) -> Region {
        let slot = StackSlotData::new(StackSlotKind::ExplicitSlot, (length * size_of::<f64>()) as u32, ALIGNMENT);
        Region { start: Start::Stack(self.cursor.func.create_sized_stack_slot(slot)), length }
    }

    fn start(&mut self, region: Region) -> Value {
        match region.start {
            Start::Pointer(start) => start,
            Start::Stack(slot) => self.cursor.ins().stack_addr(self.target.pointer_type(), slot, 0),
        }
    }

    /// Every load and store of a number goes through here.
    fn address(&mut self, region: Region, index: usize) -> (Value, i32) {
        assert!(index < region.length, "a place is inside its array");
        (self.start(region), i32::try_from(index * size_of::<f64>()).expect("the limits keep an array below 2 GiB"))
    }

    fn integer(&mut self, integer: usize) -> Value {
        self.cursor.ins().iconst(self.target.pointer_type(), integer as i64)
    }

    fn call(&mut self, helper: *const (), arguments: &[Value], returns: &[ir::Type]) -> ir::Inst {
        let mut signature = ir::Signature::new(self.target.default_call_conv);
        let dfg = &self.cursor.func.dfg;
        signature.params.extend(arguments.iter().map(|&argument| AbiParam::new(dfg.value_type(argument))));
        signature.returns.extend(returns.iter().copied().map(AbiParam::new));
        let signature = self.cursor.func.import_signature(signature);
        let helper = self.integer(helper as usize);
        self.cursor.ins().call_indirect(signature, helper, arguments)
    }
}
