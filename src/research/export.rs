//! Exporting the chats that people have agreed to share.

use std::collections::HashMap;
use std::fmt;
use std::io::{BufWriter, Write};
use std::str::FromStr;

use anyhow::{Result, bail};
use serde::Deserialize;

use super::annotate;
use super::chats::filter::Filter;
use super::chats::index;
use super::chats::masking::{mask_details, mask_message};
use super::chats::record::Withheld;
use super::chats::screening::Screener;
use super::chats::set_aside::SetAside;
use super::chats::summary::summarise;
use crate::annotation::Annotation;
use crate::chat::Chat;
use crate::formats::ChatWriter;
use crate::formats::chat_lines::LineWriter;
use crate::formats::convokit::{ConvoKitWriter, Drafts};
use crate::formats::exported_table::{CsvWriter, WorkbookWriter};
use crate::formats::label_studio::{LabellingConfig, TaskWriter};
use crate::store::Store;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Deserialize,
    strum::Display,
    strum::EnumMessage,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Format {
    /// Chat JSON Lines
    #[default]
    Jsonl,
    /// A transcript table, one sentence a row
    Csv,
    /// The same table, for Excel
    Xlsx,
    /// A corpus folder
    Convokit,
    /// One task a message, and a labelling config
    LabelStudio,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, strum::Display)]
#[serde(try_from = "String")]
#[strum(serialize_all = "snake_case")]
pub enum Whose {
    #[default]
    All,
    Model,
    People,
    Settled,
    #[strum(to_string = "by:{0}")]
    By(String),
}

impl FromStr for Whose {
    type Err = &'static str;

    fn from_str(typed: &str) -> Result<Self, Self::Err> {
        let named =
            [Self::All, Self::Model, Self::People, Self::Settled].into_iter().find(|whose| whose.to_string() == typed);
        named
            .or_else(|| Some(Self::By(typed.strip_prefix("by:")?.to_owned())))
            .ok_or("give all, model, people, settled or by:NAME")
    }
}

impl TryFrom<String> for Whose {
    type Error = &'static str;

    fn try_from(typed: String) -> Result<Self, Self::Error> {
        typed.parse()
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Options {
    pub format: Format,
    pub labels: Whose,
    /// Whether people's names and contact details stay as they were typed.
    pub unmasked: bool,
}

pub enum Destination<'a> {
    Stream(&'a mut (dyn Write + Send)),
    Folder(&'a Drafts),
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub exported: usize,
    pub unfinished: usize,
    pub private: usize,
    pub minors: usize,
    pub set_aside: Vec<SetAside>,
    /// For Label Studio, the config that fits what was exported.
    pub config: Option<LabellingConfig>,
}

/// Reads a page at a time, so that it never holds up a running server's erasures. Its writes block.
pub async fn export(
    store: &Store,
    filter: &Filter,
    options: &Options,
    to: Destination<'_>,
    screener: &Screener<'_>,
    by: &str,
) -> Result<Tally> {
    let (query, mut tally) = (filter.query()?, Tally::default());
    let layers = annotate::layers(store).await?;
    tally.config = (options.format == Format::LabelStudio).then(|| LabellingConfig::new(&layers));
    let layers = layers.into_iter().map(|layer| layer.name).collect();
    let mut writer: Box<dyn ChatWriter + '_> = match (options.format, to) {
        (Format::Jsonl, Destination::Stream(out)) => Box::new(LineWriter(BufWriter::new(out))),
        (Format::Csv, Destination::Stream(out)) => Box::new(CsvWriter::new(out, layers)?),
        (Format::Xlsx, Destination::Stream(out)) => Box::new(WorkbookWriter::new(BufWriter::new(out), layers)?),
        (Format::LabelStudio, Destination::Stream(out)) => Box::new(TaskWriter::new(BufWriter::new(out))?),
        (Format::Convokit, Destination::Folder(folder)) => Box::new(ConvoKitWriter::new(folder)?),
        _ => bail!("a ConvoKit export is a folder, and every other is a file"),
    };
    // Before any chat leaves, so that an export that is cut short is logged too.
    let masking = if options.unmasked { "unmasked" } else { "masked" };
    store
        .audit(by, "export", &format!("{}, {masking}, labels {}{}", options.format, options.labels, filter.describe()))
        .await?;

    let mut names_by_text = HashMap::new();
    for id in store.chats().await? {
        match screener.load(store, &id, |record| record.state.is_imported || !options.unmasked).await? {
            Err(reason) => {
                tally.private += usize::from(reason == Withheld::Private);
                tally.minors += usize::from(matches!(reason, Withheld::Minor | Withheld::Unconfirmed { .. }));
                tally.set_aside.extend(SetAside::of(&id, reason));
            }
            Ok(record) if *filter != Filter::default() && !query.are_in(&summarise(&record)) => {}
            Ok(mut record) => {
                record.state_origin();
                tally.exported += 1;
                tally.unfinished += usize::from(record.is_unfinished());
                let mut chat = with_labels(record.chat, &options.labels);
                if !options.unmasked {
                    chat.messages.iter_mut().for_each(|message| mask_message(message, &record.names));
                    mask_details(&mut chat, record.names, screener, &mut names_by_text)?;
                }
                chat.messages.iter_mut().for_each(|message| message.cut_into_rows(0));
                tally.config.iter_mut().for_each(|config| config.cover(&chat));
                writer.write(&chat)?;
            }
        }
    }
    writer.finish()?;
    Ok(tally)
}

/// It fits any export of these chats, and holds none of their words.
pub async fn labelling_config(store: &Store, filter: &Filter) -> Result<LabellingConfig> {
    let mut config = LabellingConfig::new(&annotate::layers(store).await?);
    for id in index::matching(store, &filter.query()?).await? {
        index::load(store, &[id]).await?.iter().for_each(|record| config.cover(&record.chat));
    }
    Ok(config)
}

fn with_labels(mut chat: Chat, whose: &Whose) -> Chat {
    for message in &mut chat.messages {
        match whose {
            Whose::All => {}
            Whose::Model => message.annotations.retain(Annotation::is_by_model),
            Whose::People => message.annotations.retain(|found| !found.is_by_model()),
            Whose::Settled => message.annotations = crate::coding::settled(message),
            Whose::By(name) => message.annotations.retain(|found| found.annotator() == name),
        }
    }
    chat
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { exported, unfinished, private, minors, set_aside, .. } = self;
        write!(f, "Exported {exported} {}", if *exported == 1 { "chat" } else { "chats" })?;
        if *unfinished > 0 {
            write!(f, ", {unfinished} of them marked unfinished")?;
        }
        write!(
            f,
            ". Left out {}: {private} private (no consent to research use), {minors} where the seeker may be a minor.",
            private + minors
        )?;
        set_aside.iter().try_for_each(|chat| write!(f, "\n{chat}"))
    }
}
