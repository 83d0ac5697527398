//! A macro's tokens as text, with the way back from a place in the text to its token.

use proc_macro2::{Delimiter, Literal, Spacing, Span, TokenStream, TokenTree};

use crate::source;

#[derive(Default)]
pub struct Spelled {
    pub text: String,
    /// Where each token starts.
    starts: Vec<(usize, Span)>,
}

impl Spelled {
    pub fn new(tokens: TokenStream) -> Self {
        let mut spelled = Self::default();
        // A stack of our own, since the nesting is not yet checked.
        let mut open = vec![(tokens.into_iter().peekable(), "", Span::call_site())];
        while let Some((tokens, closer, close)) = open.last_mut() {
            match tokens.next() {
                None => {
                    spelled.push(closer, *close);
                    open.pop();
                }
                Some(TokenTree::Group(group)) => {
                    let (opener, closer) = match group.delimiter() {
                        Delimiter::Brace => ("{ ", "} "),
                        Delimiter::Bracket => ("[ ", "] "),
                        Delimiter::None if group.stream().into_iter().nth(1).is_none() => ("", ""),
                        Delimiter::Parenthesis | Delimiter::None => ("( ", ") "),
                    };
                    spelled.push(opener, group.span_open());
                    open.push((group.stream().into_iter().peekable(), closer, group.span_close()));
                }
                Some(TokenTree::Punct(punct)) => {
                    let is_inner = punct.as_char() == '#'
                        && tokens
                            .next_if(|next| matches!(next, TokenTree::Punct(next) if next.as_char() == '!'))
                            .is_some();
                    match tokens.peek().filter(|_| punct.as_char() == '#').and_then(doc_comment) {
                        Some(doc) => {
                            tokens.next();
                            doc.split('\n').for_each(|line| {
                                spelled.push(&format!("//{}{line}\n", if is_inner { '!' } else { '/' }), punct.span())
                            });
                        }
                        None => spelled.push(
                            &format!("{punct}{}", if punct.spacing() == Spacing::Joint { "" } else { " " }),
                            punct.span(),
                        ),
                    }
                }
                Some(TokenTree::Literal(literal)) => spelled.push(&format!("{} ", spelling(&literal)), literal.span()),
                Some(word) => spelled.push(&format!("{word} "), word.span()),
            }
        }
        spelled
    }

    fn push(&mut self, text: &str, span: Span) {
        if !text.is_empty() {
            self.starts.push((self.text.len(), span));
            self.text.push_str(text);
        }
    }

    /// The first and the last token of a place.
    pub fn tokens_at(&self, span: source::Span) -> [Span; 2] {
        [span.start, span.end.saturating_sub(1).max(span.start)].map(|offset| {
            let before = &self.starts[..self.starts.partition_point(|start| start.0 <= offset)];
            before.last().map_or(Span::call_site(), |start| start.1)
        })
    }
}

/// The text that a token spells, if it is a string.
pub fn text_of(token: &TokenTree) -> Option<String> {
    match token {
        TokenTree::Literal(literal) => Some(litrs::StringLit::parse(literal.to_string()).ok()?.value().into()),
        // A `macro_rules!` passes a literal on in an invisible group.
        TokenTree::Group(group) if group.delimiter() == Delimiter::None => text_of(&group.stream().into_iter().next()?),
        _ => None,
    }
}

/// The language has no raw texts, so one becomes a plain text.
fn spelling(literal: &Literal) -> String {
    let written = literal.to_string();
    let raw = text_of(&literal.clone().into()).filter(|_| written.starts_with('r'));
    raw.map_or(written, |text| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")))
}

/// The text of `[doc = "…"]`, which is how a macro gets a `///` line.
fn doc_comment(token: &TokenTree) -> Option<String> {
    let TokenTree::Group(group) = token else { return None };
    match &group.stream().into_iter().collect::<Vec<_>>()[..] {
        [TokenTree::Ident(word), TokenTree::Punct(_), text] if word == "doc" => {
            text_of(text).map(|text| text.replace('\r', ""))
        }
        _ => None,
    }
}
