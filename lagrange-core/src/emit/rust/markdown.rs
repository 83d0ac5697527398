//! A model's comment as Markdown in which rustdoc finds no Rust, which it would compile as a test.

use crate::emit::names::comment_lines;

/// An indent of this many spaces makes code.
const CODE_INDENT: usize = 4;
const SHORTEST_FENCE: usize = 3;

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn opening_fence(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let mark = line.chars().next().filter(|mark| ['`', '~'].contains(mark))?;
    let (fence, rest) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    (fence.len() >= SHORTEST_FENCE && !rest.contains('`')).then_some(fence)
}

/// Each fenced or indented block becomes a block of text.
pub fn without_code(comment: &str) -> Vec<String> {
    let lines: Vec<String> = comment_lines(comment).map(|line| line.trim_end().to_owned()).collect();
    let mut result = Vec::<String>::new();
    let mut rest = &lines[..];
    while let [line, after @ ..] = rest {
        if let Some(fence) = opening_fence(line) {
            let length = after.iter().take_while(|line| !line.trim_start().starts_with(fence)).count();
            result.extend(text_block(&after[..length]));
            rest = after.get(length + 1..).unwrap_or_default();
        } else if indent(line) >= CODE_INDENT && result.last().is_none_or(String::is_empty) {
            let length = rest.iter().take_while(|line| indent(line) >= CODE_INDENT).count();
            result.extend(text_block(&rest[..length]));
            rest = &rest[length..];
        } else {
            result.push(prose(line));
            rest = after;
        }
    }
    result
}

/// No line can close its fence.
fn text_block(lines: &[String]) -> Vec<String> {
    let longest = lines.iter().flat_map(|line| line.split(|c| c != '`')).map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(SHORTEST_FENCE.max(longest + 1));
    [&[format!("{fence}text")], lines, &[fence]].concat()
}

/// A line that opens no block: neither inside a list or a quotation, nor one of HTML, which would hide a later fence.
fn prose(line: &str) -> String {
    if line.starts_with(char::is_alphabetic) {
        return line.into();
    }
    let words = line.split_whitespace().collect::<Vec<_>>().join(" ");
    let words = words.replace("```", r"\`\`\`").replace("~~~", r"\~\~\~");
    let escape = if words.starts_with('<') { "\\" } else { "" };
    format!("{}{escape}{words}", " ".repeat(indent(line).min(CODE_INDENT - 1)))
}
