//! Text in, a syntax tree out. A macro's tokens become text first, so one grammar serves both.

pub mod ast;
mod cursor;
mod expression;
mod lexer;
mod statement;

use crate::source::Diagnostic;

/// The statements of the text with number `file`, or every independent fault in it.
pub fn parse(file: usize, text: &str) -> Result<Vec<ast::Statement>, Vec<Diagnostic>> {
    let (tokens, errors) = lexer::tokenize(file, text);
    if !errors.is_empty() {
        return Err(errors);
    }
    let mut parser = cursor::Parser::new(tokens);
    let statements = parser.file();
    if parser.errors.is_empty() { Ok(statements) } else { Err(parser.errors) }
}
