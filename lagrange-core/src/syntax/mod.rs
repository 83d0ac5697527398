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

/// The name in a `model` statement, even of a text that does not parse.
pub fn model_name(text: &str) -> Option<String> {
    let word_of =
        |lexeme: &lexer::Lexeme| if let lexer::Lexeme::Word(word) = lexeme { Some(word.to_string()) } else { None };
    let tokens = lexer::tokenize(0, text).0;
    tokens
        .windows(2)
        .filter(|pair| word_of(&pair[0].lexeme).as_deref() == Some("model"))
        .find_map(|pair| word_of(&pair[1].lexeme))
}
