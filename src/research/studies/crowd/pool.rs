//! The sentences that a labelling study may show, least certain first.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use crate::annotation::leading;
use crate::chat::{COACH, FROM_COACH, HELPER, Message};
use crate::coding::Views;
use crate::crowd::{CROWD_PREFIX, Place, key_of};
use crate::research::chats::Screener;
use crate::research::chats::record::Record;
use crate::scheme::Layer;
use crate::store::{Store, StoredLobby};
use crate::study::Labelling;
use crate::text::name_key;

/// Above any model's confidence, so that what a researcher has labelled comes last.
const LABELLED_BY_A_PERSON: f32 = 2.0;

/// Why a chat that the study names is not shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum LeftOut {
    #[strum(to_string = "withheld from researchers")]
    Withheld,
    #[strum(to_string = "first held with the coach, and shared only with researchers")]
    FromTheCoach,
    #[strum(to_string = "held with the coach by a worker who had no persona to play")]
    NotRolePlay,
    #[strum(to_string = "continued on a later visit")]
    Revisited,
    #[strum(to_string = "flagged")]
    Flagged,
    #[strum(to_string = "still going on")]
    StillGoingOn,
    #[strum(to_string = "without a sentence for this layer and these speakers")]
    NoSentences,
}

/// A corrected transcript may take the name of one that was erased, and must not take its answers.
pub fn chat_key(record: &Record) -> String {
    key_of(&format!("{} {}", record.chat.chat, record.first_stored))
}

/// Asked again whenever a sentence is shown, since a chat can be flagged at any time.
pub fn objection_to(record: &Record) -> Option<LeftOut> {
    let state = &record.state;
    let is_open = !state.is_imported && state.outcomes.is_none();
    // In a trial of the coach, workers speak of their own lives.
    let details = &record.chat.details;
    let is_with_coach = details.get("workers").is_some_and(|workers| workers[HELPER].is_null());
    if record.origin() == FROM_COACH {
        Some(LeftOut::FromTheCoach)
    } else if is_with_coach && !details.contains_key("persona") {
        Some(LeftOut::NotRolePlay)
    } else if record.has_later_visits() {
        Some(LeftOut::Revisited)
    } else if !record.flags().is_empty() {
        Some(LeftOut::Flagged)
    } else if is_open || !state.unanswered.is_empty() || record.unscreened_messages().next().is_some() {
        Some(LeftOut::StillGoingOn)
    } else {
        None
    }
}

#[derive(Default, PartialEq)]
pub struct Pool {
    pub places: Vec<Place>,
    /// The id of each chat that the study names and researchers may see, by its key.
    pub chats: HashMap<String, String>,
    pub left_out: BTreeMap<LeftOut, usize>,
    /// The studies and imports in the study file that match no stored chat.
    pub unmatched: Vec<String>,
}

impl Pool {
    pub fn describe(&self) -> String {
        let shown = self.places.iter().map(|place| &place.chat).unique().count();
        let found = match self.places.len() {
            0 => "Nothing to label, so workers will be turned away.".to_owned(),
            sentences => format!("Sentences to label: {sentences}. Chats: {shown}."),
        };
        let left_out = self.left_out.iter().map(|(reason, count)| format!(" Left out, as {reason}: {count}."));
        let unmatched = self.unmatched.iter().map(|name| format!(" No stored chat matches {name}."));
        [found].into_iter().chain(left_out).chain(unmatched).collect()
    }
}

type Candidates = Result<Vec<(f32, Place)>, LeftOut>;

/// Remembers what it found in each chat, so that only those that have changed are read again.
#[derive(Default)]
pub struct Gatherer {
    lobbies: HashMap<String, StoredLobby>,
    read: HashMap<String, (i64, Option<String>, Candidates)>,
}

impl Gatherer {
    pub async fn gather(
        &mut self,
        store: &Store,
        screener: &Screener<'_>,
        labelling: &Labelling,
        layer: &Layer,
    ) -> Result<Pool> {
        let (mut pool, mut of_studies) = (Pool::default(), HashSet::new());
        for study in &labelling.studies {
            let stored = self.lobbies.entry(study.to_string()).or_default();
            store.catch_up(study, stored).await?;
            let chats = stored.lobby.workers().filter_map(|(_, worker)| Some(worker.seat.clone()?.0)).collect_vec();
            pool.unmatched.extend(chats.is_empty().then(|| format!("the study \"{}\"", **study)));
            of_studies.extend(chats);
        }
        let mut named = store.chat_lengths().await?;
        named.retain(
            |(id, is_imported, _)| if *is_imported { labelling.names_import(id) } else { of_studies.contains(id) },
        );
        let unmatched =
            labelling.imports_without(&named.iter().filter(|chat| chat.1).map(|chat| chat.0.as_str()).collect_vec());
        pool.unmatched.extend(unmatched.into_iter().map(|name| format!("the import \"{name}\"")));

        let still_named: HashSet<&String> = named.iter().map(|(id, ..)| id).collect();
        self.read.retain(|id, _| still_named.contains(id));
        let mut ranked = Vec::new();
        for (id, _, length) in named {
            if self.read.get(&id).is_none_or(|(known, ..)| *known != length) {
                let record = screener.load(store, &id, |_| true).await?.map_err(|_| LeftOut::Withheld);
                let key = record.as_ref().ok().map(chat_key);
                self.read
                    .insert(id.clone(), (length, key, record.and_then(|record| candidates(&record, labelling, layer))));
            }
            let (_, key, found) = &self.read[&id];
            match found {
                Ok(found) => ranked.extend(found.iter().cloned()),
                Err(reason) => *pool.left_out.entry(*reason).or_default() += 1,
            }
            pool.chats.extend(key.clone().map(|key| (key, id)));
        }
        // Ties are scattered. A run of sentences from one chat would make the known items among them stand out.
        ranked.sort_by_cached_key(|(_, place)| key_of(&format!("{place:?}")));
        ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
        pool.places = ranked.into_iter().map(|(_, place)| place).collect();
        Ok(pool)
    }
}

/// Each with how sure its label is.
fn candidates(record: &Record, labelling: &Labelling, layer: &Layer) -> Candidates {
    objection_to(record).map_or(Ok(()), Err)?;
    let is_wanted = |message: &&Message| match name_key(&message.role) {
        role if labelling.speakers.is_empty() => role != COACH && !(layer.seeker_only && role == HELPER),
        role => labelling.speakers.contains(&role),
    };
    let is_in_scope = |views: &Views<'_>| {
        let mut touching =
            views.message.annotations.iter().filter(|found| found.span().overlap(views.sentence).is_some());
        layer
            .describes
            .as_ref()
            .is_none_or(|of| touching.any(|found| found.layer == of.layer && found.label == of.label))
            && views.sentence.of(&views.message.text).contains(char::is_alphanumeric)
    };
    let chat = chat_key(record);
    let views = record.chat.messages.iter().filter(is_wanted).flat_map(|message| Views::of(message, &layer.name));
    let found = views.filter(is_in_scope).map(|views| {
        let is_labelled = !views.settlement.is_empty() || views.people.keys().any(|by| !by.starts_with(CROWD_PREFIX));
        let by_model = leading(&views.model).and_then(|found| found.confidence).unwrap_or(0.0);
        let place = Place { chat: chat.clone(), message: views.message.seq, span: views.sentence };
        (if is_labelled { LABELLED_BY_A_PERSON } else { by_model }, place)
    });
    Some(found.collect_vec()).filter(|found| !found.is_empty()).ok_or(LeftOut::NoSentences)
}
