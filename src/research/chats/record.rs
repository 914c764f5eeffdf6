//! A stored chat as researchers may see it.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::LazyLock;

use itertools::Itertools;
use jiff::Timestamp;
use serde_json::{Map, Value, json};

use super::screening::free_texts;
use crate::annotation::Annotation;
use crate::chat::{COACH, Chat, FROM_COACH, FROM_IMPORT, FROM_STUDY, Message, Role};
use crate::coach::{Decision, StateSummary};
use crate::coding::{Change, keep_last_labels};
use crate::ledger::{Fact, Mark};
use crate::log::{ChatState, Entry, Event};
use crate::safety::{Concern, Guard};
use crate::scheme::Stage;
use crate::seeker::Hearing;
use crate::store::{Store, StoreError};
use crate::study::Outcome;
use crate::text::Names;
use crate::views;

static GUARD: LazyLock<Guard> = LazyLock::new(|| Guard::built_in().expect("the built-in rules are valid"));

pub struct Record {
    pub chat: Chat,
    pub state: ChatState,
    pub started: Timestamp,
    /// Tells it from an erased chat that had the same name.
    pub first_stored: Timestamp,
    /// Why the coach said each of its messages, by `seq`.
    pub decisions: BTreeMap<u64, Decision>,
    /// What it made of each of the seeker's, and where it then took them to stand.
    pub hearings: BTreeMap<u64, (Hearing, StateSummary)>,
    pub names: Names,
    /// People's messages that have not been read for names.
    unscreened: BTreeSet<u64>,
    minor_in: Option<u64>,
    /// Whether each had the chat, its name, and the worker whose log has its survey.
    later_visits: Vec<(bool, String, String)>,
    pub(in crate::research) console_edits: BTreeMap<u64, ConsoleEdits>,
}

/// What has been done to a message's labels in the console.
#[derive(Default)]
pub(in crate::research) struct ConsoleEdits {
    pub added: Vec<Annotation>,
    pub removed: Vec<Annotation>,
}

impl ConsoleEdits {
    fn apply(&mut self, change: &Change, to: &mut Message) {
        let before = to.annotations.clone();
        change.apply(to);
        let left: HashSet<_> = to.annotations.iter().map(Annotation::identity).collect();
        self.removed.extend(before.into_iter().filter(|old| !left.contains(&old.identity())));
        self.added.extend_from_slice(change.added());
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Withheld {
    Private,
    Minor,
    Erased,
    /// An imported chat in which this message seems to be a minor's, until a researcher says that it is not.
    Unconfirmed {
        message: u64,
    },
    Unreadable,
}

impl Record {
    pub(in crate::research) fn empty(id: &str) -> Self {
        Self {
            chat: Chat { chat: id.to_owned(), ..Chat::default() },
            state: ChatState::default(),
            started: Timestamp::MAX,
            first_stored: Timestamp::MAX,
            decisions: BTreeMap::new(),
            hearings: BTreeMap::new(),
            names: Names::new(),
            unscreened: BTreeSet::new(),
            minor_in: None,
            later_visits: Vec::new(),
            console_edits: BTreeMap::new(),
        }
    }

    /// Whoever may see it.
    pub(in crate::research) async fn read(store: &Store, id: &str) -> Result<Result<Self, Withheld>, StoreError> {
        let mut record = Self::empty(id);
        match store.replay(id, 0, |entry| record.transcribe(entry)).await {
            Err(StoreError::NoSuchChat) => Ok(Err(Withheld::Erased)),
            Err(StoreError::Unreadable(_)) => Ok(Err(Withheld::Unreadable)),
            replayed => replayed.map(|()| Ok(record)),
        }
    }

    /// As if the events were stored.
    pub(in crate::research) fn extend(&mut self, events: Vec<Event>) {
        for (event, seq) in events.into_iter().zip(self.state.next_seq..) {
            self.transcribe(Entry { seq, at: Timestamp::now(), event });
        }
    }

    /// In an imported chat, the message that seems to be a minor's. Until the guard has read it all, its rules do.
    pub(in crate::research) fn unconfirmed_message(&self) -> Option<u64> {
        if !self.state.is_imported {
            return None;
        } else if self.state.minority().is_some() {
            return self.minor_in.or(self.chat.messages.first().map(|first| first.seq));
        }
        let says_so =
            |message: &&Message| GUARD.concerns_by_rule(&message.text).any(|concern| concern == Concern::Minor);
        self.unscreened_messages().find(says_so).map(|message| message.seq)
    }

    pub(in crate::research) fn unscreened_messages(&self) -> impl Iterator<Item = &Message> {
        self.unscreened.iter().filter_map(|&seq| self.message(seq))
    }

    /// Everything that researchers read comes through here.
    pub async fn load(store: &Store, id: &str) -> Result<Result<Self, Withheld>, StoreError> {
        match Self::read(store, id).await? {
            Ok(record) => record.for_researchers(store).await,
            withheld => Ok(withheld),
        }
    }

    /// What [`Self::load`] makes of one that has been read.
    pub(in crate::research) async fn for_researchers(
        mut self,
        store: &Store,
    ) -> Result<Result<Self, Withheld>, StoreError> {
        let state = &self.state;
        // No turn has read these, so one might say "I'm 15".
        let mut unread = state.unanswered.iter().flat_map(|said| GUARD.concerns_by_rule(&said.text));
        let mark = Mark::of_id(&self.chat.chat);
        let ledger = store.ledger_of(&mark).await?;
        if !state.research || ledger.holds(&mark, Fact::Withheld) {
            return Ok(Err(Withheld::Private));
        } else if let Some(message) = self.unconfirmed_message().filter(|_| !ledger.holds(&mark, Fact::Minor)) {
            return Ok(Err(Withheld::Unconfirmed { message }));
        } else if state.minority().is_some()
            || [Fact::Minor, Fact::MaybeMinor].into_iter().any(|fact| ledger.holds(&mark, fact))
            || unread.any(|concern| concern == Concern::Minor)
        {
            return Ok(Err(Withheld::Minor));
        }
        if state.cast.is_none() {
            self.chat.messages.retain(|message| state.unanswered.iter().all(|said| said.seq != message.seq));
        }
        self.chat.messages.iter_mut().for_each(put_in_order);
        if self.is_unfinished() {
            self.chat.details.insert("unfinished".to_owned(), true.into());
        }
        self.describe_study(store).await?;
        // No turn reads a survey's answers or a report's reason.
        let typed = free_texts(&self.chat.details).into_iter().filter(|_| self.state.cast.is_some());
        if typed.flat_map(|text| GUARD.concerns_by_rule(text)).any(|concern| concern == Concern::Minor) {
            return Ok(Err(Withheld::Minor));
        }
        Ok(Ok(self))
    }

    pub fn is_unfinished(&self) -> bool {
        let is_completed =
            self.state.outcomes.as_ref().is_some_and(|all| all.values().all(|&outcome| outcome == Outcome::Completed));
        self.chat.details.get("unfinished").is_some_and(|marked| marked == true)
            || !self.state.unanswered.is_empty()
            || (self.state.cast.is_some() && !is_completed)
    }

    pub fn source(&self) -> &'static str {
        match &self.state {
            state if state.is_imported => FROM_IMPORT,
            state if state.cast.is_some() => FROM_STUDY,
            _ => FROM_COACH,
        }
    }

    pub fn detail(&self, name: &str) -> Option<&str> {
        self.chat.details.get(name)?.as_str()
    }

    pub fn flags(&self) -> Vec<String> {
        let found_here = self.state.flags().into_iter().map(|flag| <&str>::from(flag).to_owned());
        stated_flags(&self.chat.details).into_iter().chain(found_here).unique().collect()
    }

    pub fn has_later_visits(&self) -> bool {
        self.later_visits.iter().any(|(has_chat, ..)| *has_chat)
    }

    pub fn stage(&self) -> Option<Stage> {
        self.state.seeker.belief.stage()
    }

    pub fn message(&self, seq: u64) -> Option<&Message> {
        let at = self.chat.messages.binary_search_by_key(&seq, |message| message.seq).ok()?;
        Some(&self.chat.messages[at])
    }

    fn transcribe(&mut self, entry: Entry) {
        self.state.apply(&entry);
        self.started = self.started.min(entry.at);
        if entry.seq == 0 {
            self.first_stored = entry.at;
        }
        let (Entry { seq, at, event }, messages) = (entry, &mut self.chat.messages);
        let message =
            |role: &str, text| Message { seq, role: role.to_owned(), text, at: Some(at), ..Message::default() };
        match event {
            Event::Said { text, role, .. } => {
                messages.push(message(role.name(), text));
                self.unscreened.insert(seq);
            }
            Event::Screened { messages, mut names, minor_in } => {
                self.names.append(&mut names);
                messages.iter().for_each(|seq| _ = self.unscreened.remove(seq));
                self.minor_in = minor_in.or(self.minor_in);
            }
            Event::Heard { message, annotations, hearing, names } => {
                if let Some(names) = names {
                    self.names.extend(names);
                    self.unscreened.remove(&message);
                }
                self.hearings.insert(message, (*hearing, (&self.state.seeker.belief).into()));
                messages
                    .iter_mut()
                    .rfind(|said| said.seq == message)
                    .into_iter()
                    .for_each(|said| said.annotations.extend_from_slice(&annotations));
            }
            Event::Replied { reply_to, reply, decision } => {
                let mut details = views::for_researcher(&reply);
                details.extend(reply_to.map(|seq| ("reply_to".to_owned(), seq.into())));
                messages.push(Message { details, ..message(COACH, reply.text) });
                self.decisions.insert(seq, decision);
            }
            Event::Rated { story, helpful } => {
                let mut shown = messages.iter_mut().filter_map(|message| message.details.get_mut("story"));
                if let Some(shown) = shown.find(|shown| shown["id"] == story) {
                    shown["helpful"] = helpful.into();
                }
            }
            Event::Misfit { reply } => {
                if let Some(marked) = messages.iter_mut().rfind(|message| message.seq == reply) {
                    marked.details.insert("did_not_fit".to_owned(), true.into());
                }
            }
            Event::Reported { by, reason } => {
                let report = json!({"by": by, "reason": reason});
                let reports = self.chat.details.entry("reports").or_insert(json!([]));
                reports.as_array_mut().into_iter().for_each(|reports| reports.push(report.clone()));
                self.chat.details.entry("report").or_insert(report);
            }
            Event::Revisited { visit, worker, has_chat } => self.later_visits.push((has_chat, visit, worker)),
            Event::Imported { mut chat } => {
                chat.messages.iter_mut().for_each(|said| keep_last_labels(&mut said.annotations, &said.text));
                self.started = chat.messages.iter().filter_map(|message| message.at).fold(self.started, Timestamp::min);
                // A later copy of a chat may add a flag, and never clears one.
                let flags = stated_flags(&self.chat.details)
                    .into_iter()
                    .chain(stated_flags(&chat.details))
                    .unique()
                    .collect_vec();
                let is_continued = self.chat.details.contains_key("flags");
                self.chat.details.extend(chat.details);
                if is_continued && !flags.is_empty() {
                    self.chat.details.insert("flags".to_owned(), flags.into());
                }
                self.unscreened.extend(chat.messages.iter().map(|message| message.seq));
                messages.extend(chat.messages);
                messages.sort_by_key(|message| message.seq);
            }
            Event::Amended { message, change } => {
                let Ok(at) = messages.binary_search_by_key(&message, |said| said.seq) else { return };
                match change {
                    Change::Add { .. } | Change::Withdraw { .. } => change.apply(&mut messages[at]),
                    _ => self.console_edits.entry(message).or_default().apply(&change, &mut messages[at]),
                }
            }
            Event::LayerRemoved { layer } => {
                let labels = messages.iter_mut().map(|message| &mut message.annotations);
                let by_hand = self.console_edits.values_mut().flat_map(|done| [&mut done.added, &mut done.removed]);
                labels.chain(by_hand).for_each(|labels| labels.retain(|found| found.layer != layer));
            }
            _ => {}
        }
    }

    async fn describe_study(&mut self, store: &Store) -> Result<(), StoreError> {
        let Some(cast) = &self.state.cast else { return Ok(()) };
        let mut workers: BTreeMap<Role, Value> = BTreeMap::new();
        for (role, player) in &cast.players {
            let outcome = self.state.outcomes.as_ref().and_then(|outcomes| outcomes.get(role));
            let mut worker = json!({"worker": player.worker, "person": player.person, "outcome": outcome});
            // Answers that came with the token are surely the worker's own, so they come last and stand.
            let later = self
                .later_visits
                .iter()
                .sorted_by_key(|(has_chat, ..)| *has_chat)
                .map(|(_, visit, id)| (Some(visit), id));
            for (visit, id) in [(None, &player.worker)].into_iter().chain(later) {
                let add_answers = |entry: Entry| {
                    if let Event::Surveyed { part, answers } = entry.event {
                        worker[visit.map_or(part.into(), String::as_str)] = json!(answers);
                    }
                };
                match store.replay(id, 0, add_answers).await {
                    Ok(()) | Err(StoreError::NoSuchChat | StoreError::Unreadable(_)) => {}
                    Err(error) => return Err(error),
                }
            }
            workers.insert(*role, worker);
        }
        let details = [
            ("study", json!(cast.study)),
            ("arm", json!(cast.arm)),
            ("persona", json!(cast.persona)),
            ("flags", json!(self.state.flags())),
            ("workers", json!(workers)),
        ];
        self.chat.details.extend(
            details.into_iter().filter(|(_, value)| !value.is_null()).map(|(name, value)| (name.to_owned(), value)),
        );
        Ok(())
    }
}

/// As a file gave them, in a list or singly.
pub(in crate::research) fn stated_flags(details: &Map<String, Value>) -> Vec<String> {
    let stated = details
        .get("flags")
        .map_or(&[][..], |flags| flags.as_array().map_or(std::slice::from_ref(flags), Vec::as_slice));
    stated.iter().filter_map(Value::as_str).filter(|flag| !flag.is_empty()).map(str::to_owned).collect()
}

/// Sentence by sentence, and then as they were made, which is an order that every format can keep.
fn put_in_order(message: &mut Message) {
    message.cut_into_rows(0);
    let earlier_rows = &message.rows[..message.rows.len().saturating_sub(1)];
    message.annotations.sort_by_key(|found| earlier_rows.partition_point(|row| row.span.end <= found.start));
}
