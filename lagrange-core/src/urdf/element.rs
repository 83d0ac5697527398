//! An XML element that knows its place, and reads its attributes as names and numbers.

use roxmltree::Node;

use super::XACRO_HELP;
use crate::source::{Diagnostic, Span, did_you_mean};

#[derive(Clone, Copy)]
pub struct Element<'a> {
    pub node: Node<'a, 'a>,
    pub file: usize,
    /// As the user wrote it.
    pub text: &'a str,
}

/// A name in an attribute.
#[derive(Clone)]
pub struct Named {
    pub text: String,
    pub span: Span,
}

impl<'a> Element<'a> {
    /// The name as written, with its prefix.
    pub fn tag(self) -> &'a str {
        let rest = &self.text[self.node.range().start + 1..];
        &rest[..rest.find(|c: char| c.is_whitespace() || c == '>' || c == '/').unwrap_or(rest.len())]
    }

    pub fn span(self) -> Span {
        let start = self.node.range().start;
        Span { file: self.file, start, end: start + 1 + self.tag().len() }
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.node.children().filter(Node::is_element).map(move |node| Self { node, ..self })
    }

    pub fn attribute(self, name: &str) -> Option<Named> {
        let attribute = self.node.attribute_node(name)?;
        let range = attribute.range_value();
        Some(Named {
            text: attribute.value().into(),
            span: Span { file: self.file, start: range.start, end: range.end },
        })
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

    pub fn number(self, name: &str) -> Result<Option<f64>, Diagnostic> {
        Ok(self.numbers::<1>(name)?.map(|[number]| number))
    }

    /// Warns of each attribute and child that is not known, and of each known child that is doubled.
    pub fn warn_of_extras(
        self,
        attributes: &[&str],
        children: &[&str],
        owner: &str,
        diagnostics: &mut Vec<Diagnostic>,
    ) {
        for attribute in self.node.attributes().filter(|attribute| !attributes.contains(&attribute.name())) {
            let span = Span { file: self.file, start: attribute.range().start, end: attribute.range().end };
            let message =
                format!("`{}` is no attribute of `{}`, and is not applied to {owner}", attribute.name(), self.tag());
            diagnostics.push(
                Diagnostic::warning(span, message)
                    .maybe_help(did_you_mean(attribute.name(), attributes.iter().copied())),
            );
        }
        let mut seen = Vec::new();
        for child in self.children() {
            let tag = child.tag();
            let (message, help) = if !children.contains(&tag) {
                let help = match () {
                    () if attributes.contains(&tag) => {
                        Some(format!("write it as an attribute: <{} {tag}=\"…\"/>", self.tag()))
                    }
                    () if tag.starts_with("xacro:") => Some(XACRO_HELP.into()),
                    () => did_you_mean(tag, children.iter().copied()),
                };
                (format!("`{tag}` is no element of `{}`, and is not applied to {owner}", self.tag()), help)
            } else if !seen.contains(&tag) {
                seen.push(tag);
                continue;
            } else if ["inertial", "origin", "mass", "inertia", "axis", "parent", "child", "dynamics", "mimic"]
                .contains(&tag)
            {
                (format!("{owner} has a second `{tag}`, which is not applied"), Some("remove one".into()))
            } else {
                continue;
            };
            diagnostics.push(Diagnostic::warning(child.span(), message).maybe_help(help));
        }
    }

    pub fn child(self, tag: &str) -> Option<Self> {
        self.children().find(|child| child.tag() == tag)
    }
}
