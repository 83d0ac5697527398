//! The grammar of statements, and recovery after a faulty one.

use std::rc::Rc;

use super::ast::{
    Action, Argument, Crossing, Declaration, Declared, Energy, Event, Function, Import, Item, Name, Operator, Property,
    Settable, Setting, Solid, Statement, Timing,
};
use super::cursor::{Parsed, Parser};
use super::lexer::Lexeme;
use crate::limits;
use crate::program::plan::Phase;
use crate::source::{Diagnostic, Span, did_you_mean};

type Rule = fn(&mut Parser) -> Parsed<Action>;

/// Each statement's word, and the rule for what follows it.
const RULES: &[(&str, Rule)] = &[
    ("model", |p| p.name().map(Action::Model)),
    ("coords", |p| p.declarations(Declared::Coords)),
    ("params", |p| p.declarations(Declared::Params)),
    ("const", |p| p.declarations(Declared::Const)),
    ("inputs", |p| p.declarations(Declared::Inputs)),
    ("states", |p| p.declarations(Declared::States)),
    ("free", |p| p.declarations(Declared::Free)),
    ("ball", |p| p.declarations(Declared::Ball)),
    ("let", Parser::binding),
    ("fn", Parser::function),
    ("kinetic", |p| Ok(Action::Energy(Energy::Kinetic, p.expression()?))),
    ("potential", |p| Ok(Action::Energy(Energy::Potential, p.expression()?))),
    ("lagrangian", |p| Ok(Action::Energy(Energy::Lagrangian, p.expression()?))),
    ("dissipation", |p| Ok(Action::Energy(Energy::Dissipation, p.expression()?))),
    ("force", Parser::force),
    ("torque", Parser::torque),
    ("wrench", Parser::wrench),
    ("rate", |p| p.setting().map(Action::Rate)),
    ("constraint", Parser::constraint),
    ("output", Parser::output),
    ("derive", |p| p.separated(Parser::word).map(Action::Derive)),
    ("for", |p| Ok(Action::For(p.loop_head()?, p.braced()?))),
    ("if", Parser::choice),
    ("body", Parser::body),
    ("gravity", |p| p.expression().map(Action::Gravity)),
    ("import", Parser::import),
    ("data", Parser::data),
    ("draw", Parser::draw),
    ("event", Parser::event),
    ("friction", Parser::friction),
    ("contact", Parser::contact),
    ("solid", Parser::solid),
    ("collide", |p| p.separated(Parser::argument).map(Action::Collide)),
    ("scenario", |p| Ok(Action::Scenario(p.word()?, p.braced()?))),
    ("init", |p| p.settings(Settable::Init)),
    ("guess", |p| p.settings(Settable::Guess)),
    ("set", |p| p.settings(Settable::Set)),
    ("control", |p| p.settings(Settable::Control)),
    ("duration", |p| Ok(Action::Timing(Timing::Duration, p.expression()?))),
    ("step", |p| Ok(Action::Timing(Timing::Step, p.expression()?))),
    ("tolerance", |p| Ok(Action::Timing(Timing::Tolerance, p.expression()?))),
    ("method", |p| p.word().map(Action::Method)),
    ("plan", |p| Ok(Action::Plan(p.word()?, p.braced()?))),
    ("steps", |p| p.expression().map(Action::Steps)),
    ("cost", |p| p.cost(Phase::Running)),
    ("require", |p| p.require(Phase::Running)),
    ("final", Parser::at_the_end),
];

const NEWER_WORDS: [&str; 11] =
    ["friction", "contact", "solid", "collide", "ball", "data", "plan", "steps", "cost", "require", "final"];

const ASSIGNMENTS: [(&str, Option<Operator>); 5] = [
    ("=", None),
    ("+=", Some(Operator::Add)),
    ("-=", Some(Operator::Sub)),
    ("*=", Some(Operator::Mul)),
    ("/=", Some(Operator::Div)),
];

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

    fn statement(&mut self) -> Parsed<Statement> {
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

    fn end_statement(&mut self) -> Parsed<()> {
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

    fn braced(&mut self) -> Parsed<Vec<Statement>> {
        let open = self.expect("{")?;
        let statements = self.nested(|parser| Ok(parser.statements()))?;
        self.close_brace(open)?;
        Ok(statements)
    }

    fn close_brace(&mut self, open: Span) -> Parsed<()> {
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

    fn declarations(&mut self, declared: Declared) -> Parsed<Action> {
        let declarations = self.separated(|parser| {
            let name = parser.name()?;
            let length = parser.subscript()?;
            let unit = if parser.eat(":") { Some(parser.expression()?) } else { None };
            let value = if parser.eat("=") { Some(parser.expression()?) } else { None };
            Ok(Declaration { name, length, unit, value })
        })?;
        Ok(Action::Declare(declared, declarations))
    }

    fn subscript(&mut self) -> Parsed<Option<super::ast::Expression>> {
        if !self.eat("[") {
            return Ok(None);
        }
        let subscript = self.expression()?;
        self.close("]")?;
        Ok(Some(subscript))
    }

    fn binding(&mut self) -> Parsed<Action> {
        let mutable = self.eat("mut");
        let name = self.name()?;
        let help = if self.sees("(") { "a function is `fn f(x) = …;`" } else { "write `let name = value;`" };
        self.expect("=").map_err(|error| error.help(help))?;
        Ok(Action::Let { name, mutable, value: self.expression()? })
    }

    fn assignment(&mut self) -> Parsed<Action> {
        let name = self.word()?;
        let index = self.subscript()?;
        let Some((_, operator)) = ASSIGNMENTS.into_iter().find(|assignment| self.eat(assignment.0)) else {
            return Err(self.unexpected("`=`"));
        };
        Ok(Action::Assign { name, index, operator, value: self.expression()? })
    }

    fn function(&mut self) -> Parsed<Action> {
        let name = self.name()?;
        self.expect("(")?;
        let parameters = self.list(")", Self::name)?;
        self.expect("=").map_err(|error| error.help("a function is `fn f(x) = value;` or `fn f(x) = { … };`"))?;
        self.varied.clear();
        let body = self.expression()?;
        Ok(Action::Function(Rc::new(Function { name, parameters, varied: std::mem::take(&mut self.varied), body })))
    }

    fn setting(&mut self) -> Parsed<Setting> {
        let target = self.expression()?;
        self.expect("=")?;
        let value = self.expression()?;
        let period = if self.eat("every") { Some(self.expression()?) } else { None };
        Ok(Setting { target, value, period })
    }

    fn settings(&mut self, what: Settable) -> Parsed<Action> {
        Ok(Action::Settings(what, self.separated(Self::setting)?))
    }

    fn cost(&mut self, phase: Phase) -> Parsed<Action> {
        Ok(Action::Cost(phase, self.expression()?))
    }

    fn require(&mut self, phase: Phase) -> Parsed<Action> {
        let comparisons = self.separated(Self::expression)?;
        if self.sees("=") {
            return Err(self.unexpected("a comparison").help("write `==`, `<=` or `>=`"));
        }
        Ok(Action::Require(phase, comparisons))
    }

    fn at_the_end(&mut self) -> Parsed<Action> {
        if self.eat("cost") {
            return self.cost(Phase::Final);
        }
        self.expect("require").map_err(|error| error.help("write `final cost …;` or `final require …;`"))?;
        self.require(Phase::Final)
    }

    fn force(&mut self) -> Parsed<Action> {
        let first = self.expression()?;
        if self.eat("at") {
            return Ok(Action::ForceAt { force: first, point: self.expression()? });
        }
        self.expect("=")
            .map_err(|error| error.help("write `force coordinate = value;` or `force vector at point;`"))?;
        Ok(Action::Force(Setting { target: first, value: self.expression()?, period: None }))
    }

    fn torque(&mut self) -> Parsed<Action> {
        let moment = self.expression()?;
        let help = "write `torque vector on frame;`, or `force angle = value;` for a coordinate";
        self.expect("on").map_err(|error| error.help(help))?;
        Ok(Action::Torque { moment, frame: self.expression()? })
    }

    fn wrench(&mut self) -> Parsed<Action> {
        let wrench = self.expression()?;
        self.expect("on").map_err(|error| error.help("write `wrench vector on frame;`"))?;
        Ok(Action::Wrench { wrench, frame: self.expression()? })
    }

    /// `name:`, if it is there.
    fn label(&mut self) -> Parsed<Option<Name>> {
        let name = if self.sees_word_then(":") { Some(self.name()?) } else { None };
        self.at += usize::from(name.is_some());
        Ok(name)
    }

    /// `, name = value, …`
    fn options(&mut self) -> Parsed<Vec<Argument>> {
        if self.eat(",") && !self.sees(";") { self.separated(Self::argument) } else { Ok(Vec::new()) }
    }

    fn friction(&mut self) -> Parsed<Action> {
        let on = self.expression()?;
        self.expect("=").map_err(|error| error.help("write `friction position = size;`"))?;
        Ok(Action::Friction { on, size: self.expression()?, options: self.options()? })
    }

    fn contact(&mut self) -> Parsed<Action> {
        Ok(Action::Contact { name: self.label()?, gap: self.expression()?, options: self.options()? })
    }

    fn solid(&mut self) -> Parsed<Action> {
        let help = "write `solid name: shape at frame;`";
        let name = self.label()?.ok_or_else(|| self.unexpected("a name and a `:`").help(help))?;
        let shape = self.expression()?;
        self.expect("at").map_err(|error| error.help(help))?;
        Ok(Action::Solid(Box::new(Solid { name, shape, at: self.expression()?, options: self.options()? })))
    }

    fn constraint(&mut self) -> Parsed<Action> {
        let name = self.label()?;
        let left = self.expression()?;
        self.expect("=").map_err(|error| error.help("a constraint is an equation with a single `=`"))?;
        Ok(Action::Constraint { name, left, right: self.expression()? })
    }

    fn output(&mut self) -> Parsed<Action> {
        let name = self.word()?;
        self.expect("=").map_err(|error| error.help("write `output name = value;`"))?;
        Ok(Action::Output(name, self.expression()?))
    }

    fn choice(&mut self) -> Parsed<Action> {
        let condition = self.condition()?;
        let then = self.braced()?;
        let otherwise = match self.eat("else") {
            true if self.sees("if") => vec![self.nested(Self::statement)?],
            true => self.braced()?,
            false => Vec::new(),
        };
        Ok(Action::If(condition, then, otherwise))
    }

    fn body(&mut self) -> Parsed<Action> {
        self.expect("at").map_err(|error| error.help("write `body at frame { mass m; }`"))?;
        Ok(Action::Body(self.expression()?, self.properties()?))
    }

    /// `name = "path"`
    fn named_file(&mut self, help: &str) -> Parsed<(Name, Name)> {
        let name = self.name().map_err(|error| error.help(help))?;
        self.expect("=").map_err(|error| error.help(help))?;
        let Lexeme::Text(text) = self.ahead(0).lexeme.clone() else {
            return Err(self.unexpected("a path in quotes").help(help));
        };
        Ok((name, Name { text, span: self.advance() }))
    }

    fn data(&mut self) -> Parsed<Action> {
        let (name, path) = self.named_file("write `data road = \"road.csv\";`")?;
        Ok(Action::Data { name, path })
    }

    fn import(&mut self) -> Parsed<Action> {
        let (name, path) = self.named_file("write `import arm = \"robot.urdf\";`")?;
        let at = if self.eat("at") { Some(self.expression()?) } else { None };
        let options = if self.sees("{") { self.properties()? } else { Vec::new() };
        Ok(Action::Import(Import { name, path, at, options }))
    }

    fn event(&mut self) -> Parsed<Action> {
        let help = "write `event name when value falls to level { … }`, or `rises to`, or `crosses`";
        let name = self.word()?;
        self.expect("when").map_err(|error| error.help(help))?;
        let value = self.expression()?;
        let ways = [("falls", Crossing::Falls), ("rises", Crossing::Rises), ("crosses", Crossing::Crosses)];
        let (_, crossing) =
            ways.into_iter().find(|way| self.eat(way.0)).ok_or_else(|| self.unexpected("a direction").help(help))?;
        if crossing != Crossing::Crosses {
            self.expect("to").map_err(|error| error.help(help))?;
        }
        let level = self.expression()?;
        let guard = if self.eat("if") { Some(self.condition()?) } else { None };
        Ok(Action::Event(Box::new(Event { name, value, crossing, level, guard, actions: self.properties()? })))
    }

    fn draw(&mut self) -> Parsed<Action> {
        let shape = self.expression()?;
        let at = if self.eat("at") { Some(self.expression()?) } else { None };
        Ok(Action::Draw { shape, at, options: self.options()? })
    }

    fn properties(&mut self) -> Parsed<Vec<Property>> {
        let open = self.expect("{")?;
        let mut properties = Vec::new();
        while !self.sees("}") && !self.at_end() {
            let word = self.word()?;
            if self.sees("=") || self.sees(":") {
                return Err(self.unexpected("a value").help(format!("write `{} value;`", word.text)));
            }
            let items = if self.sees(";") || self.sees("}") { Vec::new() } else { self.separated(Self::item)? };
            properties.push(Property { word, items });
            if !self.sees("}") {
                self.expect(";")?;
            }
        }
        self.close_brace(open)?;
        Ok(properties)
    }

    fn item(&mut self) -> Parsed<Item> {
        let subject = self.expression()?;
        let value = if self.eat("=") { Some(self.expression()?) } else { None };
        Ok(Item { subject, value })
    }
}
