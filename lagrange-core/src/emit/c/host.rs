//! The names that the program around generated C may have taken already.

/// Headers that `math.h` and `string.h` include, in glibc, musl or newlib, and those two.
const NEEDED_HEADERS: &str = "math string strings stddef features alloca cdefs newlib reent _ansi stdc-predef";
const OTHER_HEADERS: &str = "assert complex ctype errno fenv float inttypes iso646 limits locale setjmp signal stdalign \
    stdarg stdatomic stdbit stdbool stdckdint stdint stdio stdlib stdnoreturn tgmath threads time uchar wchar wctype \
    endian fcntl malloc memory pthread sched unistd";
/// Macros of the C libraries and of compilers that do not look like macros.
const UNUSUAL_MACROS: &str = "I complex imaginary noreturn signgam stdin stdout stderr L_tmpnam L_ctermid L_cuserid P_tmpdir \
    basename fd_set physadr quad strtodf near far small pascal interface sun mips sparc vector pixel";

/// A header of the C library that a generated one of the same name would hide.
pub enum LibraryHeader {
    /// The generated source includes it.
    Needed,
    Other,
}

impl LibraryHeader {
    /// In any letter case, which many file systems ignore.
    pub fn named(stem: &str) -> Option<Self> {
        let lists = [(NEEDED_HEADERS, Self::Needed), (OTHER_HEADERS, Self::Other)];
        let has_stem = |list: &str| list.split_whitespace().any(|name| name.eq_ignore_ascii_case(stem));
        lists.into_iter().find_map(|(list, kind)| has_stem(list).then_some(kind))
    }
}

/// No list could hold the macros of every library and board, so this goes by their look: `M_SQRT3`, `M_PIf`, `B0`.
pub fn may_be_macro(name: &str) -> bool {
    let is_capitals = name.len() > 1 && !name.contains(|c: char| c.is_ascii_lowercase());
    let is_constant = name.strip_prefix("M_").is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_lowercase()));
    let is_listed = UNUSUAL_MACROS.split_whitespace().any(|known| known == name);
    !name.ends_with('_') && (is_capitals || is_constant || is_listed)
}
