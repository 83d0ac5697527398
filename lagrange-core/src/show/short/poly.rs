//! Sums of terms, each a number times powers of atoms. A power may be negative, or a fraction.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use crate::algebra::Rounded;

/// The place of an atom among the [`Atoms`](super::atoms::Atoms).
pub type Id = usize;

/// The first power. Powers are held in such parts, so that roots are whole numbers.
pub const WHOLE: i32 = 60;
/// The last bits of a number, which do not count when sums are compared.
const NOISE: u32 = 14;

/// Atoms with their powers, by rising atom.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Monomial(pub Vec<(Id, i32)>);

impl Monomial {
    pub fn of(atom: Id, power: i32) -> Self {
        Self(Vec::from_iter((power != 0).then_some((atom, power))))
    }

    pub fn power_of(&self, atom: Id) -> i32 {
        self.0.iter().find(|factor| factor.0 == atom).map_or(0, |factor| factor.1)
    }

    /// Each atom of either, with the power that `merge` makes of its two.
    pub fn merged(&self, other: &Self, merge: impl Fn(i32, i32) -> i32) -> Self {
        Self(self.beside(other).map(|(atom, a, b)| (atom, merge(a, b))).filter(|factor| factor.1 != 0).collect())
    }

    fn beside<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (Id, i32, i32)> + 'a {
        let mut sides = [&self.0, &other.0].map(|factors| factors.iter().peekable());
        std::iter::from_fn(move || {
            let atom = sides.iter_mut().filter_map(|side| Some(side.peek()?.0)).min()?;
            let [a, b] = sides.each_mut().map(|side| side.next_if(|next| next.0 == atom).map_or(0, |next| next.1));
            Some((atom, a, b))
        })
    }

    pub fn times(&self, other: &Self) -> Self {
        self.merged(other, i32::saturating_add)
    }

    pub fn over(&self, other: &Self) -> Self {
        self.merged(other, i32::saturating_sub)
    }

    pub fn only(&self, is_kept: impl Fn(Id, i32) -> bool) -> Self {
        Self(self.0.iter().copied().filter(|&(atom, power)| is_kept(atom, power)).collect())
    }
}

/// The lexical order, which multiplication keeps, as division needs.
impl Ord for Monomial {
    fn cmp(&self, other: &Self) -> Ordering {
        self.beside(other).map(|(_, a, b)| a.cmp(&b)).find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }
}

impl PartialOrd for Monomial {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// What two sums share if they differ by rounding alone.
pub type Key = Vec<(Monomial, u64)>;

pub fn coarse_bits(number: f64) -> u64 {
    number.to_bits().wrapping_add(1 << (NOISE - 1)) >> NOISE
}

#[derive(Clone, Default)]
pub struct Poly(pub BTreeMap<Monomial, Rounded>);

impl FromIterator<(Monomial, Rounded)> for Poly {
    fn from_iter<I: IntoIterator<Item = (Monomial, Rounded)>>(terms: I) -> Self {
        let mut sum = Self::default();
        terms.into_iter().for_each(|(monomial, number)| sum.add_term(monomial, number));
        sum
    }
}

impl Poly {
    pub fn term(monomial: Monomial, number: Rounded) -> Self {
        Self::from_iter([(monomial, number)])
    }

    pub fn number(number: f64) -> Self {
        Self::term(Monomial::default(), Rounded::exact(number).rounded())
    }

    pub fn monomial(monomial: Monomial) -> Self {
        Self::term(monomial, Rounded::ONE)
    }

    pub fn atom(atom: Id) -> Self {
        Self::monomial(Monomial::of(atom, WHOLE))
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn terms(&self) -> impl DoubleEndedIterator<Item = (Monomial, Rounded)> {
        self.0.iter().map(|(monomial, &number)| (monomial.clone(), number))
    }

    pub fn lead(&self) -> Option<(Monomial, Rounded)> {
        self.terms().next_back()
    }

    pub fn single(&self) -> Option<(Monomial, Rounded)> {
        self.lead().filter(|_| self.len() == 1)
    }

    pub fn key(&self) -> Key {
        self.terms().map(|(monomial, number)| (monomial, coarse_bits(number.value))).collect()
    }

    pub fn atoms(&self) -> Vec<Id> {
        let mut atoms = Vec::from_iter(self.0.keys().flat_map(|monomial| &monomial.0).map(|factor| factor.0));
        atoms.sort_unstable();
        atoms.dedup();
        atoms
    }

    pub fn add_term(&mut self, monomial: Monomial, number: Rounded) {
        let sum = self.0.remove(&monomial).map_or(number, |known| (known + number).rounded());
        if !sum.is_zero() || sum.value.is_infinite() {
            self.0.insert(monomial, sum);
        }
    }

    pub fn plus(&self, other: &Self) -> Self {
        let mut sum = self.clone();
        other.terms().for_each(|(monomial, number)| sum.add_term(monomial, number));
        sum
    }

    pub fn negated_if(&self, negate: bool) -> Self {
        Self(self.terms().map(|(monomial, number)| (monomial, if negate { -number } else { number })).collect())
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.plus(&other.negated_if(true))
    }

    pub fn times(&self, other: &Self) -> Self {
        let pairs = self.0.iter().flat_map(|own| other.0.iter().map(move |theirs| (own, theirs)));
        pairs.map(|((a, &x), (b, &y))| (a.times(b), (x * y).rounded())).collect()
    }

    pub fn over(&self, monomial: &Monomial, number: Rounded) -> Self {
        self.terms().map(|(own, x)| (own.over(monomial), (x / number).rounded())).collect()
    }

    /// Each atom with its lowest power. The rest has no negative power, and no common factor.
    pub fn content(&self) -> Monomial {
        self.0.keys().cloned().reduce(|a, b| a.merged(&b, i32::min)).unwrap_or_default()
    }

    /// The factor that every term shows, above the line or below.
    pub fn common(&self) -> Monomial {
        let nearer_zero = |a: i32, b: i32| a.clamp(b.min(0), b.max(0));
        self.0.keys().cloned().reduce(|a, b| a.merged(&b, nearer_zero)).unwrap_or_default()
    }

    /// The coefficient of each power of an atom.
    pub fn by_powers(&self, atom: Id) -> BTreeMap<i32, Self> {
        let mut groups = BTreeMap::<i32, Self>::new();
        for (monomial, number) in self.terms() {
            groups.entry(monomial.power_of(atom)).or_default().add_term(monomial.only(|own, _| own != atom), number);
        }
        groups
    }

    /// The quotient, if nothing is left over and it is no longer than the dividend.
    pub fn divided(&self, divisor: &Self) -> Option<Self> {
        let least = self.content().over(&divisor.content());
        let (lead, size) = divisor.lead()?;
        let mut rest = self.clone();
        let mut quotient = Self::default();
        while let Some((own, number)) = rest.lead() {
            let monomial = own.over(&lead);
            if quotient.len() > self.len() || monomial.over(&least).0.iter().any(|factor| factor.1 < 0) {
                return None;
            }
            let number = (number / size).rounded();
            divisor.terms().for_each(|(factor, x)| rest.add_term(factor.times(&monomial), -(x * number).rounded()));
            quotient.add_term(monomial, number);
        }
        Some(quotient)
    }
}
