//! Default classes, and an element's attributes as they come through them.

use super::super::element::Element;
use super::super::parts::Named;
use super::super::system::Range;
use super::Read;
use crate::collections::Map;
use crate::source::{Diagnostic, did_you_mean};

pub const MAIN: &str = "main";

struct Class<'a> {
    parent: Option<usize>,
    defaults: Vec<Element<'a>>,
}

pub struct Classes<'a> {
    all: Vec<Class<'a>>,
    places: Map<String, usize>,
}

impl<'a> Classes<'a> {
    pub fn read(root: Element<'a>) -> Read<Self> {
        let mut classes = Self { all: vec![Class { parent: None, defaults: Vec::new() }], places: Map::default() };
        classes.places.insert(MAIN.into(), 0);
        let mut pending =
            Vec::from_iter(root.children().filter(|child| child.tag() == "default").map(|top| (top, None)));
        pending.reverse();
        while let Some((element, parent)) = pending.pop() {
            let mut at = 0;
            if parent.is_some() {
                let Named { text, span } = element.required("class")?;
                at = classes.all.len();
                classes.all.push(Class { parent, defaults: Vec::new() });
                if classes.places.insert(text.clone(), at).is_some() {
                    return Err(Diagnostic::error(span, format!("the class `{text}` is defined twice")));
                }
            }
            let (inner, defaults): (Vec<_>, Vec<_>) = element.children().partition(|child| child.tag() == "default");
            classes.all[at].defaults.extend(defaults);
            pending.extend(inner.into_iter().rev().map(|child| (child, Some(at))));
        }
        Ok(classes)
    }

    /// The class that the attribute `name` chooses, or else the `inherited` one.
    pub fn chosen(&self, element: Element, name: &str, inherited: usize) -> Read<usize> {
        let Some(Named { text, span }) = element.attribute(name) else { return Ok(inherited) };
        self.places.get(&text).copied().ok_or_else(|| {
            let error = Diagnostic::error(span, format!("there is no class `{text}`"));
            error.maybe_help(did_you_mean(&text, self.places.keys().map(String::as_str)))
        })
    }

    /// An element over the defaults that have one of these `tags`.
    pub fn layers(&self, element: Element<'a>, inherited: usize, tags: &[&str]) -> Read<Layers<'a>> {
        let lineage = std::iter::successors(Some(self.chosen(element, "class", inherited)?), |&at| self.all[at].parent);
        let defaults = lineage.flat_map(|at| self.all[at].defaults.iter().rev().copied());
        let mut layers = Vec::from_iter([element].into_iter().chain(defaults.filter(|own| tags.contains(&own.tag()))));
        layers.reverse();
        Ok(Layers(layers))
    }
}

/// Defaults from the most general on, and last the element itself.
pub struct Layers<'a>(pub Vec<Element<'a>>);

impl<'a> Layers<'a> {
    pub fn of(element: Element<'a>) -> Self {
        Self(vec![element])
    }

    pub fn own(&self) -> Element<'a> {
        self.0[self.0.len() - 1]
    }

    pub fn text(&self, name: &str) -> Option<Named> {
        self.0.iter().rev().find_map(|layer| layer.attribute(name))
    }

    /// A layer that gives fewer numbers leaves the rest as they were.
    pub fn numbers<const N: usize>(&self, name: &str, mut numbers: [f64; N]) -> Read<[f64; N]> {
        for layer in &self.0 {
            numbers.iter_mut().zip(layer.list(name, N)?).for_each(|(place, number)| *place = number);
        }
        Ok(numbers)
    }

    pub fn number(&self, name: &str, default: f64) -> Read<f64> {
        self.numbers(name, [default]).map(|[number]| number)
    }

    /// Exactly `N`, if any layer has them.
    pub fn whole<const N: usize>(&self, name: &str) -> Read<Option<[f64; N]>> {
        self.0.iter().rev().find_map(|layer| layer.numbers(name).transpose()).transpose()
    }

    /// What the attribute's word stands for, if it is given.
    pub fn word<T: Copy>(&self, name: &str, words: &[(&str, T)]) -> Read<Option<T>> {
        let Some(Named { text, span }) = self.text(name) else { return Ok(None) };
        let found = words.iter().find(|(word, _)| *word == text.trim()).map(|&(_, value)| value);
        found.map(Some).ok_or_else(|| {
            let all = Vec::from_iter(words.iter().map(|(word, _)| *word));
            let help = did_you_mean(&text, all.iter().copied()).unwrap_or(format!("it may be {}", all.join(", ")));
            Diagnostic::error(span, format!("`{name}` cannot be \"{text}\"")).help(help)
        })
    }

    /// `None` for "auto" too.
    pub fn flag(&self, name: &str) -> Read<Option<bool>> {
        Ok(self.word(name, &[("true", Some(true)), ("false", Some(false)), ("auto", None)])?.flatten())
    }

    /// The range `name`, if the flag `switch` turns it on or leaves that to the range.
    pub fn range(&self, name: &str, switch: &str) -> Read<Option<Range>> {
        let range @ [lower, upper] = self.numbers(name, [0.0; 2])?;
        if !self.flag(switch)?.unwrap_or(range != [0.0; 2]) {
            return Ok(None);
        }
        if lower >= upper {
            let span = self.text(name).map_or(self.own().span(), |range| range.span);
            return Err(
                Diagnostic::error(span, format!("this `{name}` leaves no room")).help("give the lower end first")
            );
        }
        Ok(Some(range))
    }

    /// Warns of each attribute that is not among `known`, which has spaces between its words.
    pub fn warn_of_extras(&self, known: &str, children: &[&str], diagnostics: &mut Vec<Diagnostic>) {
        let known = Vec::from_iter(known.split_whitespace().chain(["name", "class", "group", "user"]));
        for layer in &self.0 {
            layer.warn_of_extras(&known, children, &format!("this `{}`", self.own().tag()), diagnostics);
        }
    }
}

/// Things of one kind by their names.
pub struct Names<T> {
    what: &'static str,
    entries: Map<String, T>,
}

impl<T: Copy> Names<T> {
    pub fn new(what: &'static str) -> Self {
        Self { what, entries: Map::default() }
    }

    /// Gives the element's name, or one with its `number` if it has none.
    pub fn add(&mut self, element: Element, number: usize, value: T) -> Read<String> {
        let Some(Named { text, span }) = element.attribute("name").filter(|name| !name.text.is_empty()) else {
            return Ok(format!("{}{number}", self.what));
        };
        match self.insert(&text, value) {
            Some(_) => {
                Err(Diagnostic::error(span, format!("{} `{text}` is defined twice", self.what)).help("rename one"))
            }
            None => Ok(text),
        }
    }

    pub fn insert(&mut self, name: &str, value: T) -> Option<T> {
        self.entries.insert(name.into(), value)
    }

    /// What an attribute names, if it is there.
    pub fn find(&self, element: Element, attribute: &str) -> Read<Option<T>> {
        element.attribute(attribute).map(|name| self.named(&name)).transpose()
    }

    pub fn require(&self, element: Element, attribute: &str) -> Read<T> {
        self.named(&element.required(attribute)?)
    }

    fn named(&self, Named { text, span }: &Named) -> Read<T> {
        self.entries.get(text).copied().ok_or_else(|| {
            let error = Diagnostic::error(*span, format!("{} `{text}` is not defined", self.what));
            error.maybe_help(did_you_mean(text, self.entries.keys().map(String::as_str)))
        })
    }
}
