//! The C back end: C99 that is also C++, from the same program as the Rust. The `.c` files here are
//! the runtime's routines, which a model's source takes in if it calls them.

mod function;

use std::collections::BTreeSet;

use self::function::Printer;
use super::listing::{Listing, Variables};
use super::names::{Namer, ascii, comment_lines};
use crate::algebra::{Kind, Unary};
use crate::equations::Equations;
use crate::program::{Code, Function, Program};

/// The keywords of C and C++, the macros of the headers that are included, and our own names.
const RESERVED: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class \
    co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype default delete do double \
    dynamic_cast else enum explicit export extern false float for friend goto if inline int long mutable namespace new noexcept not \
    not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires restrict return short signed sizeof \
    static static_assert static_cast struct switch template this thread_local throw true try typedef typeid typename typeof \
    typeof_unqual union unsigned using virtual void volatile wchar_t while xor xor_eq linux unix i386 errno math_errhandling NULL NAN \
    INFINITY HUGE HUGE_VAL HUGE_VALF HUGE_VALL MAXFLOAT DOMAIN SING OVERFLOW UNDERFLOW M_E M_PI M_PI_2 M_PI_4 M_1_PI M_2_PI M_LN2 \
    M_LN10 M_SQRT2 M_SQRT1_2 M_LOG2E M_LOG10E M_2_SQRTPI FP_NAN FP_ZERO FP_NORMAL FP_INFINITE FP_SUBNORMAL RESTRICT NOINLINE";
/// What a function's body uses, and a local must not hide.
const IN_BODIES: &str = "real model params p k t q qd z u qdd probe memset memcpy fabs fabsf log logf pow powf atan2 atan2f \
    matmul sine_and_cosine solve_pivoted solve_constrained";

const PREAMBLE: &str = "#include <math.h>
#include <string.h>

#ifdef __GNUC__
#define RESTRICT __restrict
#define NOINLINE __attribute__((noinline))
#else
#define RESTRICT
#define NOINLINE
#endif
";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Double,
    Float,
}

impl Scalar {
    fn name(self) -> &'static str {
        if self == Self::Float { "float" } else { "double" }
    }

    fn suffix(self) -> &'static str {
        if self == Self::Float { "f" } else { "" }
    }

    fn literal(self, number: f64) -> String {
        let sign = if number < 0.0 { "-" } else { "" };
        match (self, number as f32) {
            _ if number.is_nan() => "(real)NAN".into(),
            (Self::Double, _) if number.is_finite() => format!("{number:?}"),
            (Self::Float, single) if single.is_finite() => format!("{single:?}f"),
            _ => format!("{sign}(real)INFINITY"),
        }
    }
}

/// No text can end the comment, open another, or form a trigraph.
fn comment(text: &str) -> String {
    let lines: Vec<String> = comment_lines(text)
        .map(|line| line.replace("*/", "* /").replace("/*", "/ *").replace("??", "? ?").replace("??", "? ?"))
        .collect();
    format!("/* {} */\n", lines.join("\n * ")).replace(" * \n", " *\n")
}

/// The source and the header, for files called `stem.c` and `stem.h`.
pub fn text<'a>(equations: &Equations, program: &'a Program, stem: &str, scalar: Scalar) -> [String; 2] {
    let (model, prefix) = (&equations.model, ascii(stem));
    let sizes = [
        ("NQ", Kind::Position),
        ("NV", Kind::Velocity),
        ("NZ", Kind::State),
        ("NU", Kind::Input),
        ("NC", Kind::Multiplier),
    ];
    let macros: Vec<String> =
        sizes.iter().map(|size| size.0).chain(["H"]).map(|name| format!("{}_{name}", prefix.to_uppercase())).collect();
    let reserved = || RESERVED.split_whitespace().chain(macros.iter().map(String::as_str));
    let functions: Vec<String> =
        Unary::all().flat_map(|function| [function.name().to_owned(), format!("{}f", function.name())]).collect();
    let (variables, locals) = (
        Variables::new(model),
        Namer::avoiding(reserved().chain(IN_BODIES.split_whitespace()).chain(functions.iter().map(String::as_str))),
    );
    let mut public = Namer::avoiding(["init", "default_params", "params", "model"]);
    let mut printer = |function: &'a Function| Printer {
        function,
        name: format!("{prefix}_{}", public.unique(&ascii(&function.name))),
        listing: Listing::new(function, &variables, &locals),
        prefix: &prefix,
        scalar,
        has_states: !model.rates.is_empty(),
    };
    let (printers, setup): (Vec<Printer>, _) =
        (program.functions.iter().map(|function| printer(&function.1)).collect(), printer(&program.setup));

    let (mut field_names, mut fields, mut entries) = (Namer::avoiding(reserved()), String::new(), Vec::new());
    for group in model.params.iter().filter(|group| group.size() > 0) {
        let field = crate::model::Group { name: field_names.unique(&ascii(&group.name)), ..group.clone() };
        let doc = if group.doc.is_empty() { String::new() } else { format!("    {}", comment(&group.doc)) };
        fields += &format!(
            "{doc}    {} {}{};\n",
            scalar.name(),
            field.name,
            field.length.map_or(String::new(), |length| format!("[{length}]"))
        );
        entries.extend(field.names());
    }
    let real = scalar.name();
    let defines = sizes.iter().zip(&macros).map(|(&(_, kind), name)| {
        format!(
            "{}#define {name} {}\n",
            comment(&model.names(kind).join(", ")).replace("/*  */\n", ""),
            equations.count(kind)
        )
    });
    let header = format!(
        "/* Generated by lagrange. Edit the model, not this file.\n * Matrices go by columns. A result must not overlap an argument, and an array without entries may be null. */\n\
         #ifndef {guard}\n#define {guard}\n\n#ifdef __cplusplus\nextern \"C\" {{\n#endif\n\n{defines}\n\
         typedef struct {{\n{fields}}} {prefix}_params;\n\n{doc}typedef struct {{\n    {real} p[{p}], k[{k}];\n}} {prefix}_model;\n\n\
         /* A param without a default becomes NaN. */\nvoid {prefix}_default_params({prefix}_params *params);\n\n\
         /* Computes all that depends on the params alone. */\nvoid {prefix}_init({prefix}_model *model, const {prefix}_params *params);\n\n\
         {prototypes}\n#ifdef __cplusplus\n}}\n#endif\n\n#endif\n",
        guard = macros[sizes.len()],
        defines = defines.collect::<String>(),
        fields = if fields.is_empty() { "    char none;\n" } else { &fields },
        doc = comment(if model.doc.is_empty() { &model.name } else { &model.doc }),
        p = entries.len().max(1),
        k = program.constants.nodes.len().max(1),
        prototypes = printers.iter().map(Printer::prototype).collect::<Vec<_>>().join("\n"),
    );

    let defaults = entries
        .iter()
        .zip(&model.defaults)
        .map(|(entry, default)| format!("    params->{entry} = {};\n", scalar.literal(default.unwrap_or(f64::NAN))));
    let mut start =
        vec!["real *const p = model->p, *const k = model->k;".to_owned(), "(void)params, (void)p, (void)k;".to_owned()];
    start.extend(entries.iter().enumerate().map(|(at, entry)| format!("p[{at}] = params->{entry};")));
    let items = [
        format!(
            "/* Generated by lagrange. Edit the model, not this file. */\n#include \"{stem}.h\"\n\n{PREAMBLE}\ntypedef {real} real;\n"
        ),
        routines(program, scalar),
        format!(
            "void {prefix}_default_params({prefix}_params *params) {{\n    memset(params, 0, sizeof *params);\n{}}}\n",
            defaults.collect::<String>()
        ),
        setup.body(&format!("void {prefix}_init({prefix}_model *model, const {prefix}_params *params)"), start),
    ];
    [
        items
            .into_iter()
            .filter(|item| !item.is_empty())
            .chain(printers.iter().map(Printer::definition))
            .collect::<Vec<_>>()
            .join("\n"),
        header,
    ]
}

/// The routines that the program calls.
fn routines(program: &Program, scalar: Scalar) -> String {
    let functions = program.functions.iter().map(|function| &function.1).chain([&program.setup]);
    let has_angles =
        functions.clone().flat_map(|function| &function.instructions).any(|step| step.code == Code::SinCos);
    let called: BTreeSet<&str> = functions.flat_map(|function| &function.calls).map(|call| call.name()).collect();
    let sources = [
        (has_angles && scalar == Scalar::Float, include_str!("sine_and_cosine.c")),
        (called.iter().any(|name| name.starts_with("solve")), include_str!("eliminate.c")),
        (called.contains("solve_pivoted"), include_str!("solve_pivoted.c")),
        (called.contains("solve_constrained"), include_str!("solve_constrained.c")),
        (called.contains("matmul"), include_str!("matmul.c")),
    ];
    sources.into_iter().filter_map(|(is_called, source)| is_called.then_some(source)).collect::<Vec<_>>().join("\n")
}
