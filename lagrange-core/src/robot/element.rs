//! An XML element that knows its place, and reads its attributes as names and numbers.

use super::xml::Node;
use crate::robot::parts::Named;
use crate::source::{Diagnostic, Span, did_you_mean};

pub const XACRO_HELP: &str = "expand it first: `xacro robot.urdf.xacro > robot.urdf`";

/// Of each of these, only the first is read.
const SINGLE: [&str; 10] =
    ["inertial", "origin", "mass", "inertia", "axis", "parent", "child", "dynamics", "mimic", "limit"];

/// A node, followed by all that are inside it.
#[derive(Clone, Copy)]
pub struct Element<'a>(&'a [Node]);

impl<'a> Element<'a> {
    pub fn first_of(nodes: &'a [Node]) -> Option<Self> {
        nodes.first().map(|first| Self(&nodes[..=first.inner]))
    }

    /// The name as written, with its prefix.
    pub fn tag(self) -> &'a str {
        &self.0[0].tag.text
    }

    pub fn span(self) -> Span {
        self.0[0].tag.span
    }

    /// Where the last attribute's value ends, or without one the name.
    pub fn end_of_attributes(self) -> usize {
        self.0[0].attributes.last().map_or(self.span(), |last| last.value.span).end
    }

    pub fn content(self) -> Option<&'a Named> {
        self.0[0].content.as_ref()
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let mut rest = &self.0[1..];
        std::iter::from_fn(move || Self::first_of(rest).inspect(|child| rest = &rest[child.0.len()..]))
    }

    pub fn descendants(self) -> impl Iterator<Item = Self> {
        (1..self.0.len()).filter_map(move |at| Self::first_of(&self.0[at..]))
    }

    pub fn attribute(self, name: &str) -> Option<Named> {
        let attribute = self.0[0].attributes.iter().find(|attribute| attribute.name.text == name)?;
        Some(attribute.value.clone())
    }

    pub fn required(self, name: &str) -> Result<Named, Diagnostic> {
        self.attribute(name).ok_or_else(|| {
            Diagnostic::error(self.span(), format!("this `{}` has no `{name}`", self.tag()))
                .help(format!("add {name}=\"…\""))
        })
    }

    pub fn numbers<const N: usize>(self, name: &str) -> Result<Option<[f64; N]>, Diagnostic> {
        let Some(Named { text, span }) = self.attribute(name) else {
            return Ok(None);
        };
        let number = |word: &str| word.parse().ok().filter(|number: &f64| number.is_finite());
        let numbers: Option<Vec<f64>> = text.split_whitespace().map(number).collect();
        numbers.and_then(|numbers| numbers.try_into().ok()).map(Some).ok_or_else(|| {
            let wanted = if N == 1 { "a number".into() } else { format!("{N} numbers") };
            let help = match () {
                () if text.contains('$') => format!("this is xacro; {XACRO_HELP}"),
                () if text.contains(',') => "write a decimal point, and spaces between numbers".into(),
                () => format!("write {wanted}, such as \"{}\"", ["0.5"; N].join(" ")),
            };
            Diagnostic::error(span, format!("`{name}` must be {wanted}, but is \"{text}\"")).help(help)
        })
    }

    /// At most so many numbers. They are none if the attribute is not there.
    pub fn list(self, name: &str, most: usize) -> Result<Vec<f64>, Diagnostic> {
        let Some(Named { text, span }) = self.attribute(name) else { return Ok(Vec::new()) };
        let number = |word: &str| word.parse().ok().filter(|number: &f64| number.is_finite());
        let Some(numbers) = text.split_whitespace().map(number).collect::<Option<Vec<f64>>>() else {
            let error = Diagnostic::error(span, format!("`{name}` must be numbers, but is \"{text}\""));
            return Err(error.help("write a decimal point, and spaces between numbers"));
        };
        match numbers.len() > most {
            true => Err(Diagnostic::error(
                span,
                format!("`{name}` takes at most {most} number(s), but has {}", numbers.len()),
            )),
            false => Ok(numbers),
        }
    }

    pub fn number(self, name: &str) -> Result<Option<f64>, Diagnostic> {
        Ok(self.numbers::<1>(name)?.map(|[number]| number))
    }

    /// Warns of each attribute, text and child that is not known, and of each known child that is doubled.
    pub fn warn_of_extras(
        self,
        attributes: &[&str],
        children: &[&str],
        owner: &str,
        diagnostics: &mut Vec<Diagnostic>,
    ) {
        let names = self.0[0].attributes.iter().map(|attribute| &attribute.name);
        for name in names.filter(|name| !attributes.contains(&name.text.as_str()) && !name.text.starts_with("xmlns")) {
            let message = format!("`{}` is no attribute of `{}`", name.text, self.tag());
            let help = did_you_mean(&name.text, attributes.iter().copied());
            diagnostics.push(Diagnostic::unapplied(name.span, message, owner).maybe_help(help));
        }
        self.warn_of_content(owner, diagnostics);
        let mut seen = Vec::new();
        for child in self.children() {
            let tag = child.tag();
            let warning = if !children.contains(&tag) {
                let help = match () {
                    () if attributes.contains(&tag) => {
                        Some(format!("write it as an attribute: <{} {tag}=\"…\"/>", self.tag()))
                    }
                    () if tag.starts_with("xacro:") => Some(XACRO_HELP.into()),
                    () => did_you_mean(tag, children.iter().copied()),
                };
                let what = format!("`{tag}` is no element of `{}`", self.tag());
                Diagnostic::unapplied(child.span(), what, owner).maybe_help(help)
            } else if !seen.contains(&tag) {
                seen.push(tag);
                continue;
            } else if SINGLE.contains(&tag) {
                let message = format!("{owner} has a second `{tag}`, which is not applied");
                Diagnostic::warning(child.span(), message).help("remove one")
            } else {
                continue;
            };
            diagnostics.push(warning);
        }
    }

    /// Text is a value in the wrong place, or a tag that has lost its `<`.
    pub fn warn_of_content(self, owner: &str, diagnostics: &mut Vec<Diagnostic>) {
        if let Some(content) = self.content() {
            let message = format!("this text is no part of `{}`", self.tag());
            diagnostics.push(
                Diagnostic::unapplied(content.span, message, owner).help("a robot's file has its values in attributes"),
            );
        }
    }

    pub fn child(self, tag: &str) -> Option<Self> {
        self.children().find(|child| child.tag() == tag)
    }
}
