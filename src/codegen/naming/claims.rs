//! Settles which name gets which identifier, so that none ever passes from one name to another.
//!
//! Each name has a list of candidates, and claims them in turn until it reaches one that no other
//! owner has claimed. A claim is never withdrawn. So when names are added, each old name still
//! claims the identifier that it had: it either keeps it, or nobody gets it. Code that was written
//! against the old names then means what it did, or stops compiling.

use std::collections::HashMap;
use std::hash::Hash;

struct Claim {
    first_owner: usize,
    is_disputed: bool,
    /// The names that have stopped at this identifier.
    holders: Vec<usize>,
}

/// Returns the identifier of each name. The result does not depend on their order.
///
/// `owners` has the owner of each name, and the names of one owner do not dispute each other.
/// `candidate` takes a name's index and a step from 0. A name that runs out of candidates keeps its
/// last. Two identifiers are the same if they have the same `key`.
pub(super) fn settle<K: Eq + Hash>(
    owners: &[usize],
    candidate: impl Fn(usize, usize) -> Option<String>,
    key: impl Fn(usize, &str) -> K,
) -> Vec<String> {
    let mut identifiers = vec![String::new(); owners.len()];
    let mut steps = vec![0; owners.len()];
    let mut claims = HashMap::new();
    let mut moving: Vec<usize> = (0..owners.len()).collect();
    while let Some(name) = moving.pop() {
        let Some(identifier) = candidate(name, steps[name]) else { continue };
        let claim = claims.entry(key(name, &identifier)).or_insert(Claim {
            first_owner: owners[name],
            is_disputed: false,
            holders: Vec::new(),
        });
        claim.holders.push(name);
        claim.is_disputed |= claim.first_owner != owners[name];
        if claim.is_disputed {
            moving.append(&mut claim.holders);
        }
        identifiers[name] = identifier;
        steps[name] += 1;
    }
    identifiers
}
