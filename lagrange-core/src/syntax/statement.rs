//! Where statements start and end, and recovery after a faulty one.

use super::ast::Statement;
use super::cursor::{Parsed, Parser};
use super::lexer::Lexeme;
use super::rules::{ASSIGNMENTS, RULES, Rule};
use crate::limits;
use crate::source::{Diagnostic, Span, did_you_mean};

const NEWER_WORDS: [&str; 11] =
    ["friction", "contact", "solid", "collide", "ball", "data", "plan", "steps", "cost", "require", "final"];

impl Parser {
    pub fn file(&mut self) -> Vec<Statement> {
        let mut statements = self.statements();
        while !self.at_end() && self.errors.len() < limits::MESSAGES {
            let stray = self.advance();
            if self.errors.is_empty() {
                self.errors.push(Diagnostic::error(stray, "this `}` closes nothing").help("remove it"));
            }
            statements.extend(self.statements());
        }
        statements
    }

    /// The statements up to a `}` or the end. A faulty one is reported and passed over.
    fn statements(&mut self) -> Vec<Statement> {
        let mut statements = Vec::new();
        while !self.at_end() && !self.sees("}") && self.errors.len() < limits::MESSAGES {
            let start = self.at;
            if self.eat(";") {
                continue;
            }
            match self.statement() {
                Ok(statement) => statements.push(statement),
                Err(error) => {
                    if self.errors.last().is_none_or(|last| last.span != error.span) {
                        self.errors.push(error);
                    }
                    self.skip_statement(start);
                }
            }
        }
        statements
    }

    fn skip_statement(&mut self, start: usize) {
        let fault = std::mem::replace(&mut self.at, start);
        let mut braces = 0_usize;
        let mut lists = 0_usize;
        while !self.at_end() && (braces > 0 || !self.sees("}")) {
            let lexeme = self.ahead(0).lexeme.clone();
            self.advance();
            match lexeme {
                Lexeme::Mark("{") => braces += 1,
                Lexeme::Mark("}") => braces -= 1,
                Lexeme::Mark("[") => lists += 1,
                Lexeme::Mark("]") => lists = lists.saturating_sub(1),
                _ => {}
            }
            let starts_anew = self.rule().is_some();
            let ends = (lexeme == Lexeme::Mark(";") && (lists == 0 || starts_anew))
                || (lexeme == Lexeme::Mark("}") && starts_anew);
            if braces == 0 && ends && self.at > fault {
                return;
            }
        }
    }

    fn rule(&self) -> Option<Rule> {
        RULES.iter().find(|rule| self.sees(rule.0)).map(|rule| rule.1)
    }

    fn sees_assignment(&self) -> bool {
        ASSIGNMENTS.iter().any(|assignment| self.sees_word_then(assignment.0))
    }

    /// A model of the first release may call an array by a newer word, and assign to an entry of it.
    fn sees_entry_of_a_namesake(&self) -> bool {
        if !self.sees_word_then("[") || !NEWER_WORDS.iter().any(|word| self.sees(word)) {
            return false;
        }
        let mut depth = 0;
        let close = (1..).find(|&at| {
            match self.ahead(at).lexeme {
                Lexeme::Mark("[") => depth += 1,
                Lexeme::Mark("]") => depth -= 1,
                Lexeme::End => depth = 0,
                _ => {}
            }
            depth == 0
        });
        let follows = |mark| close.is_some_and(|close| self.ahead(close + 1).lexeme == Lexeme::Mark(mark));
        ASSIGNMENTS.iter().any(|assignment| follows(assignment.0))
    }

    pub(super) fn statement(&mut self) -> Parsed<Statement> {
        let doc = self.ahead(0).doc.clone();
        let span = self.ahead(0).span;
        let action = match self.rule() {
            Some(rule) if !self.sees_assignment() && !self.sees_entry_of_a_namesake() => {
                self.advance();
                rule(self)?
            }
            _ if self.sees_assignment() || self.sees_word_then("[") => self.assignment()?,
            _ => return Err(self.no_statement()),
        };
        self.end_statement()?;
        Ok(Statement { action, doc, span })
    }

    fn no_statement(&self) -> Diagnostic {
        let Lexeme::Word(word) = &self.ahead(0).lexeme else {
            return self.unexpected("a statement");
        };
        let help = match &**word {
            "coordinates" | "coordinate" => Some("did you mean `coords`?".into()),
            "parameters" | "parameter" => Some("did you mean `params`?".into()),
            _ => did_you_mean(word, RULES.iter().map(|rule| rule.0)),
        };
        Diagnostic::error(self.ahead(0).span, format!("`{word}` does not start a statement"))
            .help("statements start with a word such as `coords`, `params`, `let`, `kinetic` or `potential`")
            .maybe_help(help)
    }

    pub(super) fn end_statement(&mut self) -> Parsed<()> {
        if self.eat(";") || self.at_end() || self.sees("}") || self.previous().lexeme == Lexeme::Mark("}") {
            return Ok(());
        }
        if self.rule().is_some() {
            let last = self.previous().span;
            self.errors.push(Diagnostic::error(last, "expected `;` after this").help("end the statement with `;`"));
            return Ok(());
        }
        let error = self.unexpected("`;`");
        Err(match self.ahead(0).lexeme {
            Lexeme::Word(_) | Lexeme::Number(_) | Lexeme::Mark("(") => {
                error.help("a product needs its `*`, as in `3 * x`, and a list its commas")
            }
            Lexeme::Mark(")" | "]") => error.help("this bracket closes nothing"),
            Lexeme::Mark("==") => error.help("write a single `=`"),
            _ => error,
        })
    }

    pub(super) fn braced(&mut self) -> Parsed<Vec<Statement>> {
        let open = self.expect("{")?;
        let statements = self.nested(|parser| Ok(parser.statements()))?;
        self.close_brace(open)?;
        Ok(statements)
    }

    pub(super) fn close_brace(&mut self, open: Span) -> Parsed<()> {
        if self.eat("}") { Ok(()) } else { Err(Diagnostic::error(open, "this `{` is never closed").help("add a `}`")) }
    }

    /// The `let`s, assignments and loops that lead up to a block's value.
    pub fn block_statements(&mut self) -> Parsed<Vec<Statement>> {
        let mut statements = Vec::new();
        let starts_let = |p: &Self| p.sees("let") && matches!(p.ahead(1).lexeme, Lexeme::Word(_));
        while starts_let(self) || self.sees("for") || self.sees_assignment() {
            statements.push(self.statement()?);
        }
        Ok(statements)
    }
}
