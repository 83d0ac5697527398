//! Equal expressions by different routes, and the choice of the cheapest by count.

use super::symmetric::Symmetric;
use crate::algebra::{Deps, Expander, Expr, Graph, Polynomial, Set};

/// Costlier expressions than this are not expanded: their normal form would not win.
const LARGEST_EXPANDED: usize = 700;
/// Terms that may be formed in one attempt at a normal form.
const EXPANSION_WORK: usize = 20_000;
/// The summed cost of the candidates that are regrouped before they are compared.
const FINAL_ROUND: usize = 3_000;

/// `entries` through their normal form, if that is in reach.
pub fn normal_form(graph: &mut Graph, entries: &[Expr]) -> Option<Vec<Expr>> {
    if graph.costs_more_than(entries, LARGEST_EXPANDED) {
        return None;
    }
    if let Some(known) = graph.normal_forms.get(entries) {
        return known.clone();
    }
    let mut expander = Expander::new(EXPANSION_WORK);
    let polynomials: Option<Vec<Polynomial>> = entries.iter().map(|&e| expander.expand(graph, e)).collect();
    let normal = polynomials.map(|all| all.iter().map(|polynomial| polynomial.to_expr(graph)).collect());
    graph.normal_forms.insert(entries.to_vec(), normal.clone());
    normal
}

/// `entries`, and their normal form if it differs.
pub fn with_normal_form(graph: &mut Graph, entries: Vec<Expr>) -> Vec<Vec<Expr>> {
    let normal = normal_form(graph, &entries).filter(|normal| *normal != entries);
    [entries].into_iter().chain(normal).collect()
}

/// W with each entry replaced that is far simpler than it looks, such as l² cos² + l² sin².
pub fn shrunk(graph: &mut Graph, mass: &Symmetric) -> Symmetric {
    let mut entries: Vec<_> = mass.upper().collect();
    entries.sort_by_key(|&(i, j, _)| (j - i, std::cmp::Reverse(i)));
    let mut expander = Expander::new(EXPANSION_WORK / 2 + 20 * entries.len());
    let mut shrunk = mass.clone();
    for (i, j, entry) in entries {
        let Some(polynomial) = expander.expand(graph, entry) else { break };
        let varying = polynomial
            .0
            .keys()
            .map(|monomial| monomial.iter().filter(|factor| graph.holds(factor.0, Deps::VARYING)).collect());
        if varying.filter(|factors: &Vec<_>| !factors.is_empty()).collect::<Set<_>>().len() <= 1 {
            shrunk.set(i, j, polynomial.to_expr(graph));
        }
    }
    shrunk
}

/// Regrouping does not make a candidate the cheapest that costs more than this multiple of it.
const WITHIN_REACH: usize = 3;

/// The place of the cheapest candidate, and its entries regrouped.
pub fn choose(graph: &mut Graph, candidates: &[Vec<Expr>]) -> (usize, Vec<Expr>) {
    if let [only] = candidates {
        return (0, graph.regroup(only));
    }
    let mut ranked: Vec<(usize, usize)> = candidates.iter().map(|entries| graph.cost(entries)).zip(0..).collect();
    ranked.sort_unstable();
    let mut finalists = Vec::new();
    let mut spent = 0;
    let (least, _) = ranked[0];
    for &(cost, at) in ranked.iter().take_while(|&&(cost, _)| cost <= WITHIN_REACH * least) {
        spent += cost;
        if finalists.is_empty() || spent <= FINAL_ROUND {
            finalists.push((at, graph.regroup(&candidates[at])));
        }
    }
    finalists.into_iter().min_by_key(|finalist| graph.cost(&finalist.1)).expect("there is a candidate")
}
