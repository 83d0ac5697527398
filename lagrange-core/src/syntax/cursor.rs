//! The parser's place in the tokens, and the small steps that every rule takes.

use std::rc::Rc;

use super::ast::Name;
use super::lexer::{Lexeme, Token};
use crate::limits;
use crate::source::{Diagnostic, Span};

pub type Parsed<T> = Result<T, Diagnostic>;

/// The only words that cannot be names.
const RESERVED: [&str; 6] = ["t", "if", "else", "for", "in", "mut"];

pub struct Parser {
    tokens: Vec<Token>,
    pub at: usize,
    pub depth: usize,
    pub errors: Vec<Diagnostic>,
    /// The names that `diff` has taken as its variable since the last `fn`.
    pub varied: Vec<Rc<str>>,
}

impl Parser {
    pub fn new(tokens: Vec<Token>) -> Self {
        Self { tokens, at: 0, depth: 0, errors: Vec::new(), varied: Vec::new() }
    }

    pub fn ahead(&self, count: usize) -> &Token {
        &self.tokens[(self.at + count).min(self.tokens.len() - 1)]
    }

    pub fn previous(&self) -> &Token {
        &self.tokens[self.at.saturating_sub(1)]
    }

    pub fn at_end(&self) -> bool {
        self.ahead(0).lexeme == Lexeme::End
    }

    pub fn advance(&mut self) -> Span {
        let span = self.ahead(0).span;
        self.at += usize::from(!self.at_end());
        span
    }

    /// Whether the token `count` ahead is this mark or word.
    pub fn sees_at(&self, count: usize, text: &str) -> bool {
        match &self.ahead(count).lexeme {
            Lexeme::Mark(mark) => *mark == text,
            Lexeme::Word(word) => **word == *text,
            _ => false,
        }
    }

    pub fn sees(&self, text: &str) -> bool {
        self.sees_at(0, text)
    }

    /// Whether a word comes next, and `follower` after it.
    pub fn sees_word_then(&self, follower: &str) -> bool {
        matches!(self.ahead(0).lexeme, Lexeme::Word(_)) && self.sees_at(1, follower)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let seen = self.sees(text);
        self.at += usize::from(seen);
        seen
    }

    pub fn expect(&mut self, text: &str) -> Parsed<Span> {
        if self.sees(text) { Ok(self.advance()) } else { Err(self.unexpected(&format!("`{text}`"))) }
    }

    pub fn unexpected(&self, wanted: &str) -> Diagnostic {
        let token = self.ahead(0);
        let found = match &token.lexeme {
            Lexeme::Word(text) | Lexeme::Number(text) => format!("`{text}`"),
            Lexeme::Mark(mark) => format!("`{mark}`"),
            Lexeme::Text(_) => "a quoted text".into(),
            Lexeme::Superscript(_) => "a power".into(),
            Lexeme::End => "the end of the model".into(),
        };
        Diagnostic::error(token.span, format!("expected {wanted}, found {found}"))
    }

    /// Any word.
    pub fn word(&mut self) -> Parsed<Name> {
        match self.ahead(0).lexeme.clone() {
            Lexeme::Word(text) => Ok(Name { text, span: self.advance() }),
            _ => Err(self.unexpected("a name")),
        }
    }

    /// A word that may be declared.
    pub fn name(&mut self) -> Parsed<Name> {
        let name = self.word()?;
        if RESERVED.contains(&&*name.text) {
            let meaning = if &*name.text == "t" { "the time" } else { "a word of the language" };
            let message = format!("`{}` is {meaning}, and cannot be declared", name.text);
            return Err(Diagnostic::error(name.span, message).help("choose another name"));
        }
        Ok(name)
    }

    /// One or more items with commas between them, and perhaps one after the last.
    pub fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") && !self.at_end() && ![";", ")", "]", "}"].iter().any(|end| self.sees(end)) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Any number of items, up to and with `close`.
    pub fn list<T>(&mut self, close: &str, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let items = if self.sees(close) { Vec::new() } else { self.separated(item)? };
        self.close(close)?;
        Ok(items)
    }

    /// The bracket that ends an expression.
    pub fn close(&mut self, bracket: &str) -> Parsed<Span> {
        self.expect(bracket).map_err(|error| {
            let help = match self.ahead(0).lexeme {
                Lexeme::Word(_) | Lexeme::Number(_) | Lexeme::Mark("(") => {
                    "a `*` or a `,` may be missing before it".into()
                }
                Lexeme::Mark("=") => "a test for equality is `==`".into(),
                _ => format!("a bracket before this is still open: close it with `{bracket}`"),
            };
            error.help(help)
        })
    }

    /// Goes one level down. The caller restores `depth`.
    pub fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > limits::NESTING {
            let message = format!("this is nested more than {} deep", limits::NESTING);
            return Err(Diagnostic::error(self.ahead(0).span, message).help("name a part of it with `let`"));
        }
        Ok(())
    }

    pub fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let outer = self.depth;
        let result = self.descend().and_then(|()| rule(self));
        self.depth = outer;
        result
    }
}
