//! What a message says of the names that the user may have meant.

use std::cmp::Reverse;

/// The names that a message lists.
const MOST_LISTED: usize = 40;
/// Names are compared only up to these lengths, and this difference of lengths.
const LONGEST: usize = 100;
const MOST_ADDED: usize = 8;
/// In a name up to this long, another letter makes another word.
const SHORT: usize = 3;

/// "did you mean `x`?", if one of `known` is near enough to `name`.
pub fn did_you_mean<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let lower = name.to_lowercase();
    let length = name.chars().count();
    let rank = |other: &'a str| {
        let other_lower = other.to_lowercase();
        let distance = strsim::osa_distance(&lower, &other_lower);
        let shared = lower.chars().zip(other_lower.chars()).take_while(|(a, b)| a == b).count();
        let is_swap = lower.chars().all(|letter| other_lower.contains(letter));
        let allowed = match () {
            () if length <= SHORT && other.chars().count() == length && !is_swap => 0,
            () if shared == 0 && !is_swap => (length + 1) / 4,
            () => (length + 1) / 3,
        };
        (distance <= allowed).then_some((distance, Reverse(shared), other))
    };
    let near = known.into_iter().filter(|other| other.len().abs_diff(name.len()) <= MOST_ADDED && length <= LONGEST);
    near.filter_map(rank).min().map(|(.., best)| format!("did you mean `{best}`?"))
}

/// Names with commas, cut short if they are many.
pub fn listed(names: &[String]) -> String {
    let (shown, rest) = names.split_at(names.len().min(MOST_LISTED));
    let more = if rest.is_empty() { String::new() } else { format!(", and {} more", rest.len()) };
    shown.join(", ").replace(char::is_control, " ") + &more
}
