//! Text in, tokens out.

use std::rc::Rc;

use unicode_ident::{is_xid_continue, is_xid_start};

use crate::limits;
use crate::source::{Diagnostic, Span};

#[derive(Clone, Debug, PartialEq)]
pub enum Lexeme {
    Word(Rc<str>),
    /// The digits as written: a macro hands over `.05` as `.` and `05`.
    Number(Rc<str>),
    Text(Rc<str>),
    Mark(&'static str),
    /// `²` or `³`.
    Superscript(f64),
    End,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub lexeme: Lexeme,
    pub span: Span,
    /// The `///` lines before the token.
    pub doc: String,
}

/// Longer marks come before those that they start with.
const MARKS: [&str; 32] = [
    "..=", "..", "**", "<=", ">=", "==", "!=", "&&", "||", "+=", "-=", "*=", "/=", "+", "-", "*", "/", "^", "(", ")",
    "[", "]", "{", "}", ",", ";", ":", ".", "=", "<", ">", "!",
];

pub fn tokenize(file: usize, text: &str) -> (Vec<Token>, Vec<Diagnostic>) {
    let mut lexer = Lexer { file, text, at: 0, doc: Vec::new() };
    let mut tokens = Vec::new();
    let mut errors = Vec::<Diagnostic>::new();
    while lexer.at < text.len() && errors.len() < limits::MESSAGES {
        let start = lexer.at;
        match lexer.next() {
            Ok(Some(lexeme)) => {
                let doc = std::mem::take(&mut lexer.doc).join("\n");
                tokens.push(Token { lexeme, span: lexer.since(start), doc });
            }
            Ok(None) => {}
            Err(error) if errors.last().is_some_and(|last| last.message == error.message) => {}
            Err(error) => errors.push(error),
        }
    }
    let end = tokens.last().map_or(Span { file, start: 0, end: 0 }, |last| last.span);
    tokens.push(Token { lexeme: Lexeme::End, span: end, doc: String::new() });
    (tokens, errors)
}

struct Lexer<'a> {
    file: usize,
    text: &'a str,
    at: usize,
    doc: Vec<&'a str>,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn since(&self, start: usize) -> Span {
        Span { file: self.file, start, end: self.at }
    }

    fn take_while(&mut self, accept: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|c| !accept(c)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    /// The next token, or nothing after white space or a comment.
    fn next(&mut self) -> Result<Option<Lexeme>, Diagnostic> {
        let start = self.at;
        let rest = self.rest();
        let first = rest.chars().next().expect("there is text left");
        if first.is_whitespace() || matches!(first, '\u{feff}' | '\u{200b}') {
            self.at += first.len_utf8();
        } else if rest.starts_with("//") {
            let line = self.take_while(|c| c != '\n');
            if let Some(doc) = line.strip_prefix("///").filter(|doc| !doc.starts_with('/')) {
                self.doc.push(doc.strip_prefix(' ').unwrap_or(doc).trim_end());
            }
        } else if rest.starts_with("/*") {
            self.block_comment()?;
        } else if first.is_ascii_digit() {
            return Ok(Some(self.number()));
        } else if is_xid_start(first) || first == '_' {
            self.at += if rest.strip_prefix("r#").is_some_and(|name| name.starts_with(is_xid_start)) { 2 } else { 0 };
            return Ok(Some(Lexeme::Word(self.take_while(|c| is_xid_continue(c) && c != '·').into())));
        } else if first == '"' {
            return self.string().map(Some);
        } else if let Some(mark) = MARKS.into_iter().find(|mark| rest.starts_with(mark)) {
            self.at += mark.len();
            return Ok(Some(Lexeme::Mark(mark)));
        } else {
            self.at += first.len_utf8();
            return pasted(first).map(Some).ok_or_else(|| stray(first, self.since(start)));
        }
        Ok(None)
    }

    fn block_comment(&mut self) -> Result<(), Diagnostic> {
        let start = self.at;
        let bytes = self.text.as_bytes();
        let mut depth = 0_usize;
        loop {
            let (step, length) = match bytes[self.at..] {
                [b'/', b'*', ..] => (1, 2),
                [b'*', b'/', ..] => (-1, 2),
                [_, ..] => (0, 1),
                [] => {
                    let opening = Span { end: start + 2, ..self.since(start) };
                    return Err(Diagnostic::error(opening, "this comment never ends").help("close it with `*/`"));
                }
            };
            (depth, self.at) = (depth.wrapping_add_signed(step), self.at + length);
            if depth == 0 {
                return Ok(());
            }
        }
    }

    fn number(&mut self) -> Lexeme {
        let start = self.at;
        let is_digit = |c: char| c.is_ascii_digit() || c == '_';
        self.take_while(is_digit);
        if self.rest().starts_with('.') && !self.rest().starts_with("..") {
            self.at += 1;
            self.take_while(is_digit);
        }
        if let Some(exponent) = self.rest().strip_prefix(['e', 'E']) {
            let digits = exponent.strip_prefix(['+', '-', '−']).unwrap_or(exponent);
            if digits.starts_with(|c: char| c.is_ascii_digit()) {
                self.at = self.text.len() - digits.len();
                self.take_while(is_digit);
            }
        }
        Lexeme::Number(self.text[start..self.at].replace('_', "").replace('−', "-").into())
    }

    fn string(&mut self) -> Result<Lexeme, Diagnostic> {
        let start = self.at;
        let mut content = String::new();
        let mut characters = self.rest()[1..].char_indices().take_while(|&(_, c)| c != '\n').peekable();
        while let Some((offset, c)) = characters.next() {
            match c {
                '"' => {
                    self.at += offset + 2;
                    return Ok(Lexeme::Text(content.into()));
                }
                '\\' => content.push(characters.next_if(|next| matches!(next.1, '"' | '\\')).map_or(c, |next| next.1)),
                _ => content.push(c),
            }
        }
        self.take_while(|c| c != '\n');
        Err(Diagnostic::error(self.since(start), "this text never ends").help("close it with `\"` on the same line"))
    }
}

/// The meaning of a character that comes along when a formula is copied from a page.
fn pasted(c: char) -> Option<Lexeme> {
    Some(match c {
        '−' => Lexeme::Mark("-"),
        '·' | '⋅' => Lexeme::Mark("*"),
        '≤' => Lexeme::Mark("<="),
        '≥' => Lexeme::Mark(">="),
        '²' => Lexeme::Superscript(2.0),
        '³' => Lexeme::Superscript(3.0),
        _ => return None,
    })
}

fn stray(c: char, span: Span) -> Diagnostic {
    let help = match c {
        '\'' | '′' | '’' => "the velocity of `x` is `x_dot`, and the rate of any expression is `der(e)`",
        '#' | '%' => "a comment starts with `//`",
        '&' => "write `&&` for \"and\"",
        '|' => "write `||` for \"or\", `abs(x)` for |x|, or `norm(v)` for a length",
        '×' => "write `*` for a product, or `cross(a, b)`",
        '–' | '—' => "write `-`",
        '“' | '”' => "write `\"`",
        '°' => "angles are in radians: write `* pi / 180`",
        '\u{fffd}' | '\0' => {
            let message = "these bytes are not UTF-8 text";
            return Diagnostic::error(span, message).help("save the file as UTF-8");
        }
        _ => "remove it, or put it in a comment",
    };
    let shown = if c.is_control() { c.escape_default().to_string() } else { c.to_string() };
    Diagnostic::error(span, format!("`{shown}` has no meaning in a model")).help(help)
}
