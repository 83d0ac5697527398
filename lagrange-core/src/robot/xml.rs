//! XML text in, its elements with their places out. It is as lenient as ROS's own reader: real files have `--` in
//! comments, a licence above the declaration, a bare `&`, and prefixes that nothing declares.

use quick_xml::events::attributes::AttrError;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::robot::parts::Named;
use crate::source::{Diagnostic, Span};

pub struct Attribute {
    pub name: Named,
    pub value: Named,
}

pub struct Node {
    /// As written, with its prefix.
    pub tag: Named,
    pub attributes: Vec<Attribute>,
    /// The first text between its tags that is more than blanks and stray marks.
    pub content: Option<Named>,
    /// How many elements are inside it, at any depth. They follow it.
    pub inner: usize,
}

#[derive(Clone, Copy)]
struct Document<'a> {
    file: usize,
    text: &'a str,
}

/// The elements in the order of the text, so the root is first. Being flat, they can nest to any depth.
pub fn parse(file: usize, text: &str) -> Result<Vec<Node>, Diagnostic> {
    let document = Document { file, text };
    let mut reader = Reader::from_str(text);
    reader.config_mut().allow_dangling_amp = true;
    reader.config_mut().expand_empty_elements = true;
    let mut nodes = Vec::<Node>::new();
    let mut open = Vec::new();
    loop {
        match reader.read_event().map_err(|error| document.fault(reader.error_position() as usize, error))? {
            Event::Start(start) => {
                let node = document.node(&start)?;
                if open.is_empty() && !nodes.is_empty() {
                    let message = format!("`{}` comes after the end of `{}`", node.tag.text, nodes[0].tag.text);
                    return Err(Diagnostic::error(node.tag.span, message).help("a robot's file is one element"));
                }
                open.push(nodes.len());
                nodes.push(node);
            }
            Event::End(_) => {
                let closed = open.pop().expect("the reader matches each end with a start");
                nodes[closed].inner = nodes.len() - closed - 1;
            }
            Event::Text(content) if content.contains(char::is_alphanumeric) => {
                if let Some(&parent) = open.last() {
                    nodes[parent].content.get_or_insert_with(|| document.named(content.trim()));
                }
            }
            Event::DocType(definitions) if definitions.contains("<!ENTITY") => {
                let error = Diagnostic::error(document.span(&definitions), "a robot's file cannot define XML entities");
                return Err(error.help("write their text in place"));
            }
            Event::Eof => break,
            _ => {}
        }
    }
    let end = text.trim_end().len().saturating_sub(1);
    match open.last() {
        Some(&unclosed) => Err(document.fault(end, format!("the file ends inside `{}`", nodes[unclosed].tag.text))),
        None if nodes.is_empty() => Err(document.fault(end, "the file has no element")),
        None => Ok(nodes),
    }
}

impl Document<'_> {
    /// The place of a slice of the text. A reader of a string lends such slices, and copies nothing.
    fn span(self, slice: &str) -> Span {
        let start = slice.as_ptr().addr() - self.text.as_ptr().addr();
        Span { file: self.file, start, end: start + slice.len() }
    }

    fn named(self, slice: &str) -> Named {
        Named { text: slice.into(), span: self.span(slice) }
    }

    fn fault(self, at: usize, cause: impl ToString) -> Diagnostic {
        let span = Span { file: self.file, start: at, end: at + 1 };
        Diagnostic::error(span, format!("this is not well-formed XML: {}", cause.to_string()))
    }

    fn node(self, start: &BytesStart) -> Result<Node, Diagnostic> {
        let mut tag = self.named(start.name().0);
        let mut attributes = Vec::new();
        for attribute in start.attributes() {
            let attribute = attribute.map_err(|error| self.attribute_fault(tag.span, error))?;
            // A value with a bare `&` stands as it is written.
            let text = attribute.normalized_value(XmlVersion::Implicit1_0).unwrap_or(attribute.value.clone());
            let value = Named { text: text.into(), span: self.span(&attribute.value) };
            attributes.push(Attribute { name: self.named(attribute.key.0), value });
        }
        tag.span.start -= "<".len();
        Ok(Node { tag, attributes, content: None, inner: 0 })
    }

    fn attribute_fault(self, tag: Span, error: AttrError) -> Diagnostic {
        let (offset, cause) = match error {
            AttrError::Duplicated(offset, _) => (offset, "this attribute is given twice"),
            AttrError::UnquotedValue(offset) => (offset, "a value needs straight quotes around it"),
            AttrError::ExpectedQuote(offset, _) => (offset, "a quote is not closed"),
            AttrError::ExpectedName(offset) | AttrError::ExpectedEq(offset) | AttrError::ExpectedValue(offset) => {
                (offset, "expected name=\"value\", or the `>` that ends the tag")
            }
        };
        self.fault(tag.start + offset, cause)
    }
}
