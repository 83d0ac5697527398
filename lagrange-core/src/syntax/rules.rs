//! The grammar of each statement.

use std::rc::Rc;

use super::ast::{
    Action, Argument, Crossing, Declaration, Declared, Energy, Event, Function, Import, Item, Name, Operator, Property,
    Settable, Setting, Solid, Timing,
};
use super::cursor::{Parsed, Parser};
use super::lexer::Lexeme;
use crate::program::plan::Phase;

pub(super) type Rule = fn(&mut Parser) -> Parsed<Action>;

/// Each statement's word, and the rule for what follows it.
pub(super) const RULES: &[(&str, Rule)] = &[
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

pub(super) const ASSIGNMENTS: [(&str, Option<Operator>); 5] = [
    ("=", None),
    ("+=", Some(Operator::Add)),
    ("-=", Some(Operator::Sub)),
    ("*=", Some(Operator::Mul)),
    ("/=", Some(Operator::Div)),
];

impl Parser {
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

    pub(super) fn assignment(&mut self) -> Parsed<Action> {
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
