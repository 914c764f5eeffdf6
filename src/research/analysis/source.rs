//! The chats to analyse, from files or from the store, and the models' labels that they still need.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::acts::{Conversations, Extraction, pieces};
use super::arms::Dealt;
use super::basis::Bases;
use super::{Labels, Options};
use crate::chat::{Chat, Message};
use crate::formats::{OWN_PREFIX, Unit};
use crate::nlu::Labeller;
use crate::research::chats::Screener;
use crate::research::chats::filter::Filter;
use crate::research::models::{Corpus, Preparer, label};
use crate::scheme::{self, INFO, PROCESS, STAGE};
use crate::store::{Store, StoredLobby};
use crate::text::Names;

pub struct Source {
    pub chats: Vec<Chat>,
    /// Whether the models label every chat afresh, and not only what no model has, such as the coach's replies.
    pub relabels: bool,
    pub(super) dealt: Dealt,
    /// For each stored chat, the names to mask. Files have none.
    names: Option<Vec<Names>>,
    /// What one of people's labels covers.
    unit: Unit,
}

impl Source {
    pub fn files(corpus: Corpus) -> Self {
        Self { unit: corpus.unit(), chats: corpus.into_sessions(), relabels: true, names: None, dealt: Dealt::new() }
    }

    /// A report that quotes them takes words out of the store, so it is masked and logged as an export is.
    pub async fn stored(
        store: &Store,
        filter: &Filter,
        ids: &[String],
        options: &Options,
        screener: &Screener<'_>,
        by: &str,
    ) -> Result<Self> {
        if options.quotes() {
            store.audit(by, "export", "an analysis that quotes chats, masked").await?;
        }
        let (mut chats, mut names) = (Vec::new(), Vec::new());
        for id in ids {
            if let Ok(record) = screener.load(store, id, |_| options.quotes()).await? {
                chats.push(record.chat);
                names.push(record.names);
            }
        }
        // Any other filter leaves out chats that are no dropouts.
        let (takes_whole_studies, mut dealt) =
            (*filter == Filter { study: filter.study.clone(), ..Filter::default() }, Dealt::new());
        let studies = chats.iter().filter_map(|chat| chat.details.get("study")?.as_str()).unique().collect_vec();
        for study in studies.into_iter().filter(|_| takes_whole_studies) {
            let mut stored = StoredLobby::default();
            store.catch_up(study, &mut stored).await?;
            dealt.insert(study.to_owned(), stored.lobby.arms_dealt().clone());
        }
        Ok(Self { unit: Unit::of(&chats), chats, relabels: false, names: Some(names), dealt })
    }

    /// `wants_every_layer` takes all of people's layers, and not only those that the options name.
    pub(super) fn read(
        mut self,
        options: &Options,
        wants_every_layer: bool,
        labeller: &Labeller,
        preparer: &Preparer,
    ) -> Result<(Conversations, Bases)> {
        ensure!(self.chats.iter().any(|chat| !chat.messages.is_empty()), "there is no chat to analyse");
        let annotations = self.chats.iter().flat_map(|chat| &chat.messages).flat_map(|message| &message.annotations);
        let by_people: BTreeSet<&String> =
            annotations.filter(|found| !found.is_by_model()).map(|found| &found.layer).collect();
        let by_people: BTreeSet<String> = by_people.into_iter().cloned().collect();
        let named = options.layers.iter().cloned().chain(options.grouping_columns()).collect_vec();
        let is_own = |name: &&String| by_people.contains(&format!("{OWN_PREFIX}{name}"));
        let counted = named.iter().filter(|name| !is_own(name)).map(String::as_str).chain([INFO]).collect_vec();

        let mut labeller = labeller.clone();
        let described = counted.iter().filter_map(|name| Some(scheme::layer(name)?.describes.as_ref()?.layer.as_str()));
        let needed = described.chain(counted.iter().copied()).chain([STAGE, PROCESS]).collect_vec();
        labeller.retain(|layer| options.labels == Labels::Model && needed.contains(&layer));
        let unit = options.unit.filter(|_| options.labels == Labels::Model).unwrap_or(Unit::Sentence);
        let modelled = labeller.models().map(|model| model.layer.clone()).collect_vec();
        if !modelled.is_empty() {
            let counted = counted.iter().copied().filter(|layer| labeller.model(layer).is_some()).collect_vec();
            self.add_model_labels(&counted, unit, &labeller, preparer);
        }

        let own = named.iter().filter(is_own).map(|name| format!("{OWN_PREFIX}{name}")).collect_vec();
        let others = by_people.iter().filter(|_| wants_every_layer).chain(&own).map(String::as_str);
        let columns = named.iter().chain(&options.outcome).chain(&options.covariates).chain(&options.cluster);
        let wanted = Extraction {
            layers: needed.into_iter().chain(others).unique().map(Into::into).collect(),
            columns: columns.unique().map(|name| name.as_str().into()).collect(),
            unit,
            quotes: options.quotes(),
            masks_notes: self.names.is_some(),
        };
        let bases = Bases {
            modelled,
            by_people,
            takes_models_unasked: options.labels == Labels::Model || self.names.is_none(),
            model_unit: unit,
            people_unit: self.unit,
        };
        let (mut conversations, mut names) = (Conversations::default(), self.names.into_iter().flatten());
        self.chats.into_iter().for_each(|chat| conversations.add(chat, &names.next().unwrap_or_default(), &wanted));
        Ok((conversations, bases))
    }

    /// To each message that lacks one of the `counted` layers.
    fn add_model_labels(&mut self, counted: &[&str], unit: Unit, labeller: &Labeller, preparer: &Preparer) {
        // Stored labels cover sentences.
        let relabels = self.relabels || unit == Unit::Row;
        let has = |message: &Message, layer: &str| {
            !relabels && message.annotations.iter().any(|found| found.layer == layer && found.is_by_model())
        };
        let lacks = |message: &Message| counted.iter().any(|layer| !has(message, layer));
        let in_pieces = |message: &Message| Message { rows: pieces(message, unit), ..message.clone() };
        let lacking = self.chats.iter().map(|chat| Chat {
            messages: chat.messages.iter().filter(|message| lacks(message)).map(in_pieces).collect(),
            ..Chat::default()
        });
        let mut labelled = label::by_message(&lacking.collect_vec(), labeller, preparer).into_iter();
        for message in self.chats.iter_mut().flat_map(|chat| &mut chat.messages).filter(|message| lacks(message)) {
            let fresh = labeller.models().map(|model| &model.layer).filter(|layer| !has(message, layer)).collect_vec();
            message.annotations.retain(|found| !found.is_by_model() || !fresh.contains(&&found.layer));
            let found = labelled.next().into_iter().flatten();
            message.annotations.extend(found.filter(|found| fresh.contains(&&found.layer)));
        }
    }
}
