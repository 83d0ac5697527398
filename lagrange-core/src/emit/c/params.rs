//! The params struct. Only the header names its fields, so no macro in the source's way can touch them.

use super::host::may_be_macro;
use super::spelling::{Scalar, comment};
use crate::emit::names::{Namer, ascii};
use crate::program::{Group, Interface};

fn groups(model: &Interface) -> impl Iterator<Item = &Group> {
    model.params.iter().filter(|group| group.size() > 0)
}

/// The struct's body. A field keeps its name, except in a file where that is a macro.
pub fn fields(model: &Interface, mut namer: Namer, scalar: Scalar) -> String {
    let names: Vec<String> = groups(model).map(|group| namer.unique(&ascii(&group.name))).collect();
    let field = |(group, name): (&Group, String)| {
        let doc = group.described("");
        let doc = if doc.is_empty() { doc } else { format!("    {}", comment(&doc)) };
        let length = group.length.map_or(String::new(), |length| format!("[{length}]"));
        let declare = |name: &str| format!("    {} {name}{length};\n", scalar.name());
        if !may_be_macro(&name) {
            return doc + &declare(&name);
        }
        format!("{doc}#ifdef {name}\n{}#else\n{}#endif\n", declare(&namer.unique(&name)), declare(&name))
    };
    let fields: String = groups(model).zip(names).map(field).collect();
    if fields.is_empty() { "    char none;\n".into() } else { fields }
}

/// The function that fills the struct with the defaults.
pub fn defaults(model: &Interface, prefix: &str, scalar: Scalar) -> String {
    let mut values = model.defaults.iter().map(|default| scalar.literal(default.unwrap_or(f64::NAN)));
    let entry = |group: &Group| {
        let list = values.by_ref().take(group.size()).collect::<Vec<_>>().join(", ");
        let value = if group.length.is_some() { format!("{{{list}}}") } else { list };
        format!("        {value}, {}", comment(&group.name))
    };
    let entries: String = groups(model).map(entry).collect();
    format!(
        "void {prefix}_default_params({prefix}_params *params) {{\n    \
         const {prefix}_params defaults = {{\n{}    }};\n    *params = defaults;\n}}\n",
        if entries.is_empty() { "        0,\n" } else { &entries }
    )
}

/// The statements that copy the struct to the array `p`. They do not compile if it has padding.
pub fn copy(model: &Interface) -> Vec<String> {
    if model.defaults.is_empty() {
        return Vec::new();
    }
    vec![
        "(void)sizeof(char[sizeof *params == sizeof model->p ? 1 : -1]);".into(),
        "memcpy(p, params, sizeof *params);".into(),
    ]
}
