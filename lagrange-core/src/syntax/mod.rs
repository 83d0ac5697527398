//! Text in, a syntax tree out. A macro's tokens become text first, so one grammar serves both.

pub mod ast;
mod cursor;
mod expression;
mod lexer;
mod rules;
mod statement;

use crate::source::Diagnostic;

/// The statements of the text with number `file`, or every independent fault in it.
pub fn parse(file: usize, text: &str) -> Result<Vec<ast::Statement>, Vec<Diagnostic>> {
    let mut parser = parser(file, text)?;
    let statements = parser.file();
    if parser.errors.is_empty() { Ok(statements) } else { Err(parser.errors) }
}

/// The same for expressions with commas between them, as a flag has them.
pub fn parse_values(file: usize, text: &str) -> Result<Vec<ast::Expression>, Vec<Diagnostic>> {
    let mut parser = parser(file, text)?;
    let values = parser.separated(cursor::Parser::expression).map_err(|error| vec![error])?;
    if parser.at_end() { Ok(values) } else { Err(vec![parser.unexpected("an operator or a comma")]) }
}

fn parser(file: usize, text: &str) -> Result<cursor::Parser, Vec<Diagnostic>> {
    let (tokens, errors) = lexer::tokenize(file, text);
    if errors.is_empty() { Ok(cursor::Parser::new(tokens)) } else { Err(errors) }
}
