//! The grammar of expressions, from the loosest operator to the tightest.

use super::ast::{Argument, Expression, Form, Loop, Operator, Range, Sequence};
use super::cursor::{Parsed, Parser};
use super::lexer::Lexeme;
use crate::source::{Diagnostic, Span};

const COMPARISON: usize = 2;

/// An infix mark's operator and precedence. Powers have a rule of their own.
fn infix(mark: &str) -> Option<(Operator, usize)> {
    Some(match mark {
        "||" => (Operator::Or, 0),
        "&&" => (Operator::And, 1),
        "<" => (Operator::Less, COMPARISON),
        "<=" => (Operator::LessEq, COMPARISON),
        ">" => (Operator::Greater, COMPARISON),
        ">=" => (Operator::GreaterEq, COMPARISON),
        "==" => (Operator::Equal, COMPARISON),
        "!=" => (Operator::NotEqual, COMPARISON),
        "+" => (Operator::Add, 3),
        "-" => (Operator::Sub, 3),
        "*" => (Operator::Mul, 4),
        "/" => (Operator::Div, 4),
        _ => return None,
    })
}

impl Parser {
    pub fn expression(&mut self) -> Parsed<Expression> {
        self.nested(|parser| parser.operators(0))
    }

    fn finished(&self, start: Span, form: Form) -> Expression {
        Expression { form, span: start.to(self.previous().span) }
    }

    fn next_infix(&self) -> Option<(Operator, usize)> {
        if let Lexeme::Mark(mark) = self.ahead(0).lexeme { infix(mark) } else { None }
    }

    fn operators(&mut self, loosest: usize) -> Parsed<Expression> {
        let mut left = self.signed()?;
        while let Some((_, level)) = self.next_infix().filter(|next| next.1 >= loosest) {
            let mut rest = Vec::new();
            while let Some((operator, _)) = self.next_infix().filter(|next| next.1 == level) {
                if level == COMPARISON && !rest.is_empty() {
                    let error = Diagnostic::error(self.ahead(0).span, "comparisons cannot be chained");
                    return Err(error.help("write `a < b && b < c`, or in a `require` `a <= b, b <= c`"));
                }
                rest.push((operator, self.advance(), self.operators(level + 1)?));
            }
            left = self.finished(left.span, Form::Chain(Box::new(left), rest));
        }
        Ok(left)
    }

    fn signed(&mut self) -> Parsed<Expression> {
        let start = self.ahead(0).span;
        let Lexeme::Mark(sign @ ("-" | "+" | "!")) = self.ahead(0).lexeme else {
            return self.power();
        };
        self.advance();
        let operand = self.nested(Self::signed)?;
        Ok(match sign {
            "-" => self.finished(start, Form::Negate(Box::new(operand))),
            "!" => self.finished(start, Form::Not(Box::new(operand))),
            _ => operand,
        })
    }

    fn power(&mut self) -> Parsed<Expression> {
        let outer = self.depth;
        let base = self.postfix();
        self.depth = outer;
        let base = base?;
        if !self.sees("^") && !self.sees("**") {
            return Ok(base);
        }
        let power = (Operator::Pow, self.advance(), self.nested(Self::signed)?);
        Ok(self.finished(base.span, Form::Chain(Box::new(base), vec![power])))
    }

    fn postfix(&mut self) -> Parsed<Expression> {
        let mut subject = self.primary()?;
        loop {
            let start = subject.span;
            let form = match self.ahead(0).lexeme {
                Lexeme::Mark("[") => self.index(subject)?,
                Lexeme::Mark(".") => self.member(subject)?,
                Lexeme::Superscript(_) if matches!(self.previous().lexeme, Lexeme::Superscript(_)) => {
                    return Err(self.unexpected("an operator").help("write a power of several digits with `^`"));
                }
                Lexeme::Superscript(power) => {
                    let span = self.advance();
                    let exponent = Expression { form: Form::Number(power), span };
                    Form::Chain(Box::new(subject), vec![(Operator::Pow, span, exponent)])
                }
                _ => return Ok(subject),
            };
            subject = self.finished(start, form);
            self.descend()?;
        }
    }

    fn index(&mut self, subject: Expression) -> Parsed<Form> {
        self.advance();
        let first = self.expression()?;
        let form = if self.sees("..") || self.sees("..=") {
            Form::Slice(Box::new(subject), Box::new(self.range_from(first)?))
        } else if self.sees(",") {
            return Err(self.unexpected("`]`").help("an entry of a matrix is `A[i][j]`"));
        } else {
            Form::Index(Box::new(subject), Box::new(first))
        };
        self.close("]")?;
        Ok(form)
    }

    fn member(&mut self, subject: Expression) -> Parsed<Form> {
        self.advance();
        let name = self.word().map_err(|error| error.help("an entry is `v.x` or `v[0]`"))?;
        Ok(match self.eat("(") {
            true => Form::Method(Box::new(subject), name, self.list(")", Self::argument)?),
            false => Form::Field(Box::new(subject), name),
        })
    }

    fn primary(&mut self) -> Parsed<Expression> {
        let start = self.ahead(0).span;
        let form = match (self.ahead(0).lexeme.clone(), self.ahead(1).lexeme.clone()) {
            (Lexeme::Number(digits), _) => self.number(&digits)?,
            (Lexeme::Mark("."), Lexeme::Number(digits)) => {
                self.advance();
                self.number(&format!("0.{digits}"))?
            }
            (Lexeme::Text(text), _) => {
                self.advance();
                Form::Text(text)
            }
            (Lexeme::Mark("("), _) => self.bracketed()?,
            (Lexeme::Mark("["), _) => self.vector()?,
            (Lexeme::Mark("{"), _) => return self.block(),
            (Lexeme::Word(word), _) if &*word == "if" => self.conditional()?,
            (Lexeme::Word(_), Lexeme::Mark("(")) => self.call()?,
            (Lexeme::Word(word), _) if !["else", "for", "in", "mut"].contains(&&*word) => Form::Name(self.word()?.text),
            _ => return Err(self.unexpected("a value")),
        };
        Ok(self.finished(start, form))
    }

    fn number(&mut self, digits: &str) -> Parsed<Form> {
        let span = self.advance();
        match digits.parse::<f64>() {
            Ok(value) if value.is_finite() => Ok(Form::Number(value)),
            Ok(_) => Err(Diagnostic::error(span, "this number is too large")),
            Err(_) => Err(Diagnostic::error(span, "this is not a number")),
        }
    }

    fn bracketed(&mut self) -> Parsed<Form> {
        self.advance();
        let inner = self.expression()?;
        if self.sees(",") {
            return Err(self.unexpected("`)`").help("a vector has square brackets: `[a, b]`"));
        }
        self.close(")")?;
        Ok(inner.form)
    }

    fn vector(&mut self) -> Parsed<Form> {
        self.advance();
        let mut entries = if self.sees("]") { Vec::new() } else { self.separated(Self::expression)? };
        let form = if entries.len() == 1 && self.eat("for") {
            Form::Comprehension(Box::new(self.loop_head()?), Box::new(entries.remove(0)))
        } else if self.sees(";") && !self.sees_at(2, "=") && (self.sees_at(2, ",") || self.sees_at(2, "]")) {
            return Err(self.unexpected("`]`").help("a matrix is a list of rows: `[[a, b], [c, d]]`"));
        } else {
            Form::List(entries)
        };
        self.close("]")?;
        Ok(form)
    }

    fn call(&mut self) -> Parsed<Form> {
        let name = self.word()?;
        self.advance();
        if !["sum", "integral"].contains(&&*name.text) || !self.sees_word_then("in") {
            let arguments = self.list(")", Self::argument)?;
            if let ("diff", Some(Form::Name(variable))) = (&*name.text, arguments.get(1).map(|by| &by.value.form)) {
                self.varied.push(variable.clone());
            }
            return Ok(Form::Call(name, arguments));
        }
        let head = self.loop_head()?;
        self.expect(",")?;
        let term = Box::new(self.expression()?);
        self.eat(",");
        self.close(")")?;
        match head.over {
            _ if &*name.text == "sum" => Ok(Form::Sum(Box::new(head), term)),
            Sequence::Range(bounds) => Ok(Form::Integral(head.variable, Box::new(bounds), term)),
            Sequence::Items(list) => {
                Err(Diagnostic::error(list.span, "an integral needs two bounds").help("write `integral(x in a..b, e)`"))
            }
        }
    }

    pub fn argument(&mut self) -> Parsed<Argument> {
        let name = if self.sees_word_then("=") { Some(self.word()?) } else { None };
        self.at += usize::from(name.is_some());
        Ok(Argument { name, value: self.expression()? })
    }

    /// `i in a..b`, or `item in list`
    pub fn loop_head(&mut self) -> Parsed<Loop> {
        let variable = self.name()?;
        self.expect("in")?;
        let start = self.expression()?;
        let is_range = self.sees("..") || self.sees("..=");
        Ok(Loop {
            variable,
            over: if is_range { Sequence::Range(self.range_from(start)?) } else { Sequence::Items(start) },
        })
    }

    fn range_from(&mut self, start: Expression) -> Parsed<Range> {
        let inclusive = self.eat("..=");
        if !inclusive {
            self.expect("..").map_err(|error| error.help("a range is `0..N`, or `1..=N` with its end"))?;
        }
        Ok(Range { start, end: self.expression()?, inclusive })
    }

    fn conditional(&mut self) -> Parsed<Form> {
        let mut branches = Vec::new();
        while self.eat("if") {
            branches.push((self.condition()?, self.block()?));
            self.expect("else").map_err(|error| error.help("a value needs both branches: add `else { 0 }`"))?;
        }
        Ok(Form::If(branches, Box::new(self.block()?)))
    }

    pub fn condition(&mut self) -> Parsed<Expression> {
        let condition = self.expression()?;
        if self.sees("=") {
            return Err(self.unexpected("`{`").help("a test for equality is `==`"));
        }
        Ok(condition)
    }

    fn block(&mut self) -> Parsed<Expression> {
        let start = self.expect("{")?;
        let statements = self.nested(Self::block_statements)?;
        let value = self.expression()?;
        if self.sees(";") {
            return Err(self.unexpected("`}`").help("the last expression of a block is its value, and has no `;`"));
        }
        self.close("}")?;
        Ok(self.finished(start, Form::Block(statements, Box::new(value))))
    }
}
