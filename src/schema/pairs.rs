//! Comparing two schemas one pair of declarations at a time.
//!
//! A pair is examined once, however many places and roots reach it. What is found there is kept
//! with its spot in the declaration, and gets a whole path only when someone asks for it.

use std::collections::{HashMap, VecDeque};
use std::fmt::Write;
use std::sync::Arc;

use super::identity::Hash;
use super::type_ref::TypeRef;
use crate::name::{Name, Shortened};
use crate::wire::validated;

/// A place in a declaration: the whole, or a member and some levels of elements inside it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Spot {
    member: Option<Arc<str>>,
    levels: u8,
}

impl Spot {
    pub(crate) fn of(member: &Arc<str>) -> Self {
        Self { member: Some(Arc::clone(member)), levels: 0 }
    }

    /// Returns the spot of any element of the list, array or map here.
    pub(crate) fn element(&self) -> Self {
        Self { levels: self.levels + 1, ..self.clone() }
    }

    /// Returns the fewest bytes that it adds to a path.
    fn len(&self) -> usize {
        self.member.as_ref().map_or(0, |name| 1 + name.len())
    }

    fn extend(&self, path: &mut String) {
        if let Some(name) = &self.member {
            // Writing to a `String` cannot fail.
            let _ = write!(path, ".{}", Name(name));
        }
        path.extend((0..self.levels).map(|_| "[]"));
    }
}

#[derive(Clone, Debug)]
enum Entry<F> {
    Found(F),
    /// The pair of this number stands here.
    Pair(usize),
}

/// What was found in one pair of declarations, or at the roots of two schemas.
#[derive(Clone, Debug)]
pub(crate) struct Findings<F>(Vec<(Spot, Entry<F>)>);

/// The pairs that have been examined, numbered in that order.
#[derive(Clone, Debug)]
pub(crate) struct Pairs<F> {
    numbers: HashMap<[Hash; 2], usize>,
    findings: Vec<Findings<F>>,
}

impl<F> Default for Pairs<F> {
    fn default() -> Self {
        Self { numbers: HashMap::new(), findings: Vec::new() }
    }
}

/// Takes the findings for two roots, and then for each new pair that they lead to.
pub(crate) struct Explorer<'p, 's, F> {
    pairs: &'p mut Pairs<F>,
    queue: VecDeque<[TypeRef<'s>; 2]>,
    entries: Vec<(Spot, Entry<F>)>,
}

impl<'s, F> Explorer<'_, 's, F> {
    pub(crate) fn found(&mut self, spot: &Spot, finding: F) {
        self.entries.push((spot.clone(), Entry::Found(finding)));
    }

    /// Notes that two named types meet at `spot`, and returns the number of their pair.
    pub(crate) fn descend(&mut self, spot: &Spot, types: [TypeRef<'s>; 2]) -> usize {
        let key = types.map(|ty| ty.set.identity(validated(ty.named_id())).annotated);
        let next = self.pairs.numbers.len();
        let number = *self.pairs.numbers.entry(key).or_insert(next);
        if number == next {
            self.queue.push_back(types);
        }
        self.entries.push((spot.clone(), Entry::Pair(number)));
        number
    }

    /// Passes `examine` each new pair by its number, and returns the findings for the roots.
    pub(crate) fn finish(
        mut self,
        mut examine: impl FnMut(&mut Self, [TypeRef<'s>; 2]),
    ) -> Findings<F> {
        let root = Findings(std::mem::take(&mut self.entries));
        while let Some(types) = self.queue.pop_front() {
            examine(&mut self, types);
            self.entries.shrink_to_fit();
            self.pairs.findings.push(Findings(std::mem::take(&mut self.entries)));
        }
        root
    }
}

/// One place at which a walk has met a pair. The first visit is that of the roots.
struct Visit<'a, F> {
    findings: &'a Findings<F>,
    spot: &'a Spot,
    parent: usize,
    /// The length of its path, and the first visit on the way whose path is `END` bytes or more.
    len: usize,
    head: usize,
}

/// More of either end of a path than a message shows.
const END: usize = 480;

impl<F> Pairs<F> {
    pub(crate) fn explorer<'s>(&mut self) -> Explorer<'_, 's, F> {
        Explorer { pairs: self, queue: VecDeque::new(), entries: Vec::new() }
    }

    /// Passes `take` each finding under `root`, shallowest first, with a way to spell its path.
    ///
    /// A pair is visited at `most_places` at most, and not inside itself.
    pub(crate) fn walk(
        &self,
        (name, root): (&str, &Findings<F>),
        most_places: u8,
        mut take: impl FnMut(&F, &dyn Fn() -> String),
    ) {
        let (whole, mut places, mut next) = (Spot::default(), vec![0; self.findings.len()], 0);
        let mut visits = vec![Visit { findings: root, spot: &whole, parent: 0, len: 0, head: 0 }];
        while let Some(&Visit { findings, len, head, .. }) = visits.get(next) {
            for (spot, entry) in &findings.0 {
                match *entry {
                    Entry::Found(ref finding) => take(finding, &|| path(name, &visits, next, spot)),
                    Entry::Pair(number) if places[number] < most_places => {
                        let findings = &self.findings[number];
                        let mut way =
                            std::iter::successors(Some(next), |&at| Some(visits[at].parent))
                                .take(64);
                        if places[number] == 0
                            || !way.any(|at| std::ptr::eq(visits[at].findings, findings))
                        {
                            places[number] += 1;
                            let head = if len < END { visits.len() } else { head };
                            visits.push(Visit {
                                findings,
                                spot,
                                parent: next,
                                len: len + spot.len(),
                                head,
                            });
                        }
                    }
                    Entry::Pair(_) => {}
                }
            }
            next += 1;
        }
    }
}

/// Spells a path, in a time and a length that do not grow with a chain of types.
fn path<F>(root: &str, visits: &[Visit<'_, F>], mut at: usize, last: &Spot) -> String {
    let (Visit { len, head, .. }, mut spots) = (&visits[at], Vec::new());
    while at > 0 {
        spots.push(visits[at].spot);
        at = visits[at].parent;
        if len - visits[at].len >= END {
            at = at.min(*head);
        }
    }
    let mut way = String::from(root);
    spots.iter().rev().for_each(|spot| spot.extend(&mut way));
    let mut path = Shortened(&way).to_string();
    last.extend(&mut path);
    path
}
