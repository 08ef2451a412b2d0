//! Bookkeeping that trusts nothing but what the buses hold.

use std::collections::{BTreeMap, HashSet};

use crate::{Site, Stored};

/// The topics of one pipeline.
pub struct Route {
    /// The source topic.
    pub source: String,
    /// The group that reads it.
    pub group: String,
    /// The dead-letter topic, beside the source.
    pub dead: String,
    /// The sink topic.
    pub sink: String,
}

impl Route {
    /// Names the topics and the group for `site`.
    pub fn on(site: &Site) -> Self {
        Self {
            source: site.name("in"),
            group: site.name("group"),
            dead: site.name("dead"),
            sink: site.name("out"),
        }
    }
}

/// Where the rows of a drained pipeline are, each once and in the order of its first arrival.
#[derive(Debug)]
pub struct Account {
    /// The rows of the sink, and then those of each routed topic.
    pub delivered: Vec<String>,
    /// The rows of the dead-letter topic.
    pub dead: Vec<String>,
}

/// The rows that a test offered to a publisher, and how many of them it was told are stored.
pub struct Ledger {
    offered: Vec<String>,
    confirmed: usize,
    rows_of: fn(&[u8]) -> Vec<String>,
    routed: Vec<String>,
}

/// What a key has held, in order: its rows, and `None` for each tombstone.
type History = Vec<Option<String>>;

impl Ledger {
    /// Makes a ledger of distinct rows. `rows_of` lists those of one payload.
    pub fn new(offered: Vec<String>, rows_of: fn(&[u8]) -> Vec<String>) -> Self {
        assert_eq!(
            offered.iter().collect::<HashSet<_>>().len(),
            offered.len(),
            "rows must be distinct"
        );
        Self { offered, confirmed: 0, rows_of, routed: Vec::new() }
    }

    /// Adds a topic beside the sink, to which some rows go instead.
    #[must_use]
    pub fn routed_to(mut self, topic: &str) -> Self {
        self.routed.push(topic.to_owned());
        self
    }

    /// Returns the rows that are not confirmed yet.
    pub fn unconfirmed(&self) -> &[String] {
        &self.offered[self.confirmed..]
    }

    /// Notes that the publisher confirmed the next `count` rows.
    pub fn confirm(&mut self, count: usize) {
        self.confirmed += count;
        assert!(self.confirmed <= self.offered.len(), "more rows are confirmed than were offered");
    }

    /// Checks, at any moment, that the group's positions pass no unfinished row, and that no row
    /// was changed on its way.
    ///
    /// # Errors
    /// Describes the first breach.
    pub fn check_positions(&self, source: &Site, sink: &Site, route: &Route) -> Result<(), String> {
        self.audit(source, sink, route).map(drop)
    }

    /// Checks the positions, that every confirmed row has arrived, and that nothing is left to do.
    ///
    /// # Errors
    /// Describes the first breach.
    pub fn check_drained(
        &self,
        source: &Site,
        sink: &Site,
        route: &Route,
    ) -> Result<Account, String> {
        let (account, waiting) = self.audit(source, sink, route)?;
        if let Some(first) = waiting.first() {
            let (count, rows) = (waiting.len(), self.rows(&waiting[..1]).concat());
            return Err(format!(
                "not drained: {count} messages are not committed, from offset {}: {rows:.80}",
                first.offset
            ));
        }
        let arrived: HashSet<_> = account.delivered.iter().chain(&account.dead).collect();
        if let Some(row) = self.offered[..self.confirmed].iter().find(|row| !arrived.contains(row))
        {
            return Err(format!(
                "lost: the confirmed row {row:.80} is in neither the sink nor the dead letters"
            ));
        }
        Ok(account)
    }

    /// Checks each key of a drained pipeline, in the sink and in each routed topic. The key's rows
    /// there, and all of its tombstones, must first arrive in the source's order and under that
    /// key. Any of them may be repeated, but the last must come last.
    ///
    /// # Errors
    /// Describes the first breach.
    pub fn check_keys(&self, source: &Site, sink: &Site, route: &Route) -> Result<(), String> {
        let published = self.histories(&source.dump(&route.source));
        for topic in self.sink_topics(route) {
            let stored = sink.dump(topic);
            let is_here: HashSet<_> = self.rows(&stored).into_iter().collect();
            let mut found = self.histories(&stored);
            for (key, history) in &published {
                let mut expected = history.clone();
                expected.retain(|entry| entry.as_ref().is_none_or(|row| is_here.contains(row)));
                compare(&expected, &found.remove(key).unwrap_or_default())
                    .map_err(|breach| format!("{breach}, for the key `{key}` in `{topic}`"))?;
            }
        }
        Ok(())
    }

    fn histories(&self, messages: &[Stored]) -> BTreeMap<String, History> {
        let mut histories = BTreeMap::<_, History>::new();
        for message in messages {
            let Some(key) = &message.key else { continue };
            let history = histories.entry(key.escape_ascii().to_string()).or_default();
            match message.is_tombstone {
                true => history.push(None),
                false => history.extend((self.rows_of)(&message.payload).into_iter().map(Some)),
            }
        }
        histories
    }

    fn sink_topics<'a>(&'a self, route: &'a Route) -> impl Iterator<Item = &'a String> {
        [&route.sink].into_iter().chain(&self.routed)
    }

    /// Also returns the source messages at or past the positions.
    fn audit(
        &self,
        source: &Site,
        sink: &Site,
        route: &Route,
    ) -> Result<(Account, Vec<Stored>), String> {
        // The positions first: whatever they pass must have been finished before they were read.
        let positions = source.positions(&route.source, &route.group);
        let stored: Vec<_> = self.sink_topics(route).flat_map(|topic| sink.dump(topic)).collect();
        let account =
            Account { delivered: self.rows(&stored), dead: self.rows(&source.dump(&route.dead)) };
        let arrived: HashSet<_> = account.delivered.iter().chain(&account.dead).collect();
        let offered: HashSet<_> = self.offered.iter().collect();
        if let Some(row) = arrived.difference(&offered).next() {
            return Err(format!("changed: the row {row:.80} was never published"));
        }
        let is_passed = |message: &Stored| {
            positions.get(&message.partition).is_some_and(|&next| message.offset < next)
        };
        let (passed, waiting): (Vec<_>, Vec<_>) =
            source.dump(&route.source).into_iter().partition(is_passed);
        if let Some(row) = self.rows(&passed).iter().find(|row| !arrived.contains(row)) {
            return Err(format!(
                "passed: the positions {positions:?} are beyond the unfinished row {row:.80}"
            ));
        }
        Ok((account, waiting))
    }

    fn rows(&self, messages: &[Stored]) -> Vec<String> {
        let mut seen = HashSet::new();
        let with_rows = messages.iter().filter(|message| !message.is_tombstone);
        let rows = with_rows.flat_map(|message| (self.rows_of)(&message.payload));
        rows.filter(|row| seen.insert(row.clone())).collect()
    }
}

fn compare(expected: &History, found: &History) -> Result<(), String> {
    let name =
        |entry: &Option<String>| format!("{:.80}", entry.as_deref().unwrap_or("a tombstone"));
    let mut arrived = 0;
    for entry in found {
        if expected.get(arrived) == Some(entry) {
            arrived += 1;
        } else if !expected[..arrived].contains(entry) {
            let due = expected.get(arrived).map_or("nothing new".to_owned(), name);
            return Err(format!("reordered: expected {due}, found {}", name(entry)));
        }
    }
    if let Some(missing) = expected.get(arrived) {
        return Err(format!("incomplete: {} is missing", name(missing)));
    }
    match expected.last().zip(found.last()).filter(|(last, found)| last != found) {
        Some((last, found)) => {
            Err(format!("stale: expected {} at the end, found {}", name(last), name(found)))
        }
        None => Ok(()),
    }
}
