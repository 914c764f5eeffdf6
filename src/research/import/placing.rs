//! Finding where each imported chat belongs, and what it adds to the store.

use std::collections::HashMap;

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::Tally;
use super::corrections::Copies;
use crate::chat::{Chat, Message};
use crate::coding::keep_last_labels;
use crate::ledger::{Ledger, Mark, is_servers_id, unnumbered};
use crate::log::Event;
use crate::pairing::Flag;
use crate::reporting;
use crate::research::chats::record::{ConsoleEdits, Record, stated_flags};
use crate::research::chats::set_aside::SetAside;
use crate::store::{Addition, Store};
use crate::text::{Masked, Names};
use strum::IntoEnumIterator;

/// A file's own "visit (7)" is compared with no more than these, or a file of thousands such would take their square.
const NAMESAKES_FOR_NUMBERED: usize = 50;

pub(super) struct Placer<'a> {
    store: &'a Store,
    ledger: Ledger,
    /// The chats' ids, by the name that they came with.
    namesakes: HashMap<String, IndexSet<String>>,
    /// As they will stand, for those that have been looked at. `None` if this import may not add to one.
    records: HashMap<String, Option<Record>>,
    additions: IndexMap<String, Addition>,
    tally: Tally,
    /// Labels that give way to a later one in the same file.
    doubled: usize,
}

impl<'a> Placer<'a> {
    pub async fn new(store: &'a Store) -> Result<Self> {
        // In this order, a chat that is erased meanwhile is in one or the other.
        let namesakes = store.chats().await?.into_iter().into_grouping_map_by(|id| unnumbered(id).to_owned()).collect();
        let ledger = store.ledger().await?;
        Ok(Self {
            store,
            ledger,
            namesakes,
            records: HashMap::new(),
            additions: IndexMap::new(),
            tally: Tally::default(),
            doubled: 0,
        })
    }

    pub fn finish(self) -> (Vec<Addition>, Ledger, Tally) {
        if self.doubled > 0 {
            reporting::warn(format!(
                "where one coder gave the same words several labels in a layer, only the last is kept; left out: {}",
                self.doubled
            ));
        }
        (self.additions.into_values().collect(), self.ledger, self.tally)
    }

    /// With the stored chat that this one is, or else under a free name: two files may each have a chat "1".
    pub async fn place(&mut self, chat: &Chat) -> Result<()> {
        let (name, is_servers) = (unnumbered(&chat.chat), is_servers_id(&chat.chat));
        let own_mark = is_servers.then(|| Mark::of_id(&chat.chat));
        if own_mark.into_iter().chain(Mark::of_transcript(chat, &Names::new())).any(|mark| self.ledger.bars(&mark)) {
            self.tally.withheld += 1;
            return Ok(());
        }
        self.doubled += chat.messages.iter().map(count_doubled).sum::<usize>();
        let namesakes = self.namesakes.entry(name.to_owned()).or_default();
        let others = namesakes.iter().take(if name == chat.chat { usize::MAX } else { NAMESAKES_FOR_NUMBERED });
        for id in &namesakes.get(&chat.chat).into_iter().chain(others).unique().cloned().collect_vec() {
            match self.record(id).await?.map(|stored| Some((news(stored, chat)?, stored.unconfirmed_message()))) {
                Some(Some((events, minor_in))) => {
                    *if events.is_empty() { &mut self.tally.unchanged } else { &mut self.tally.extended } += 1;
                    self.tally.set_aside.extend(minor_in.map(|_| SetAside { chat: id.clone(), minor_in }));
                    self.add(id, false, events);
                    return Ok(());
                }
                None if is_servers && *id == chat.chat => {
                    self.tally.withheld += 1;
                    return Ok(());
                }
                _ => {}
            }
        }
        let namesakes = self.namesakes.entry(name.to_owned()).or_default();
        // A second copy would be beyond the reach of its seeker's erasure.
        if is_servers && namesakes.contains(&chat.chat) {
            self.tally.differing += 1;
            return Ok(());
        }
        let numbered = (2..).map(|number| format!("{name} ({number})"));
        let is_free = |id: &String| !namesakes.contains(id) && !self.ledger.bars(&Mark::of_id(id));
        let id = [chat.chat.clone()].into_iter().chain(numbered).find(is_free).expect("some name is free");
        namesakes.insert(id.clone());
        self.tally.added += 1;
        self.add(&id, true, vec![Event::Imported { chat: Box::new(chat.clone()) }]);
        Ok(())
    }

    async fn record(&mut self, id: &str) -> Result<Option<&Record>> {
        if !self.records.contains_key(id) {
            let record = match self.additions.get(id) {
                Some(pending) => {
                    let mut record = Record::empty(id);
                    record.extend(pending.events.clone());
                    Some(record)
                }
                None if is_servers_id(id) => Record::load(self.store, id).await?.ok(),
                None => Record::read(self.store, id).await?.ok(),
            };
            self.records.insert(id.to_owned(), record);
        }
        Ok(self.records[id].as_ref())
    }

    fn add(&mut self, id: &str, is_new: bool, events: Vec<Event>) {
        if events.is_empty() {
            return;
        }
        if let Some(Some(record)) = self.records.get_mut(id) {
            record.extend(events.clone());
        }
        let blank = || Addition { chat: id.to_owned(), is_new, events: Vec::new() };
        self.additions.entry(id.to_owned()).or_insert_with(blank).events.extend(events);
    }
}

fn count_doubled(message: &Message) -> usize {
    let mut kept = message.annotations.clone();
    keep_last_labels(&mut kept, &message.text);
    message.annotations.len() - kept.len()
}

/// What `chat` changes in the stored one. `None` if it is another chat.
fn news(stored: &Record, chat: &Chat) -> Option<Vec<Event>> {
    let (mut further, mut amendments, untouched) = (Vec::new(), Vec::new(), ConsoleEdits::default());
    for message in &chat.messages {
        let Some(known) = stored.message(message.seq) else {
            further.push(stored.state.is_imported.then(|| message.clone())?);
            continue;
        };
        // Either may have come from a masked export.
        let masked = (known.text != message.text).then(|| Masked::alike([&known.text, &message.text], &stored.names));
        if known.role != message.role || masked.as_ref().is_some_and(|[ours, theirs]| ours.text != theirs.text) {
            return None;
        }
        let console_edits = stored.console_edits.get(&message.seq).unwrap_or(&untouched);
        let changes = Copies { stored: known, console_edits, given: message, masked: masked.as_ref() }.changes();
        amendments.extend(changes.into_iter().map(|change| Event::Amended { message: message.seq, change }));
    }
    if !further.is_empty() && further.len() == chat.messages.len() && !stored.chat.messages.is_empty() {
        return None;
    }
    let continuation = (!further.is_empty()).then(|| Event::Imported {
        chat: Box::new(Chat { chat: chat.chat.clone(), messages: further, details: chat.details.clone() }),
    });
    // A report may have come since the chat was first exported.
    let (known, stated) = (stored.flags(), stated_flags(&chat.details));
    let is_news = |name: &str| stated.iter().any(|flag| flag == name) && !known.iter().any(|flag| flag == name);
    let flags = Flag::iter()
        .filter(|&flag| stored.state.is_imported && is_news(flag.into()))
        .map(|flag| Event::Flagged { flag, about: None });
    Some(continuation.into_iter().chain(amendments).chain(flags).collect())
}
