use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use serde::Serialize;

use super::layout::LayoutArgs;
use crate::formats::{OWN_PREFIX, Unit};
use crate::research::annotate::agreement::{Basis, Coders, agreement_by_row};
use crate::research::models::Corpus;
use crate::research::report::agreement_text;

#[derive(Args)]
pub struct Agreement {
    /// Transcripts with a row for each coder's label, or folders of them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The column of labels
    #[arg(long, value_name = "NAME", value_parser = super::layer_name)]
    layer: String,
    /// Write JSON in place of tables
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    layout: LayoutArgs,
}

/// Alpha is a plain number here, with its basis beside it.
#[derive(Serialize)]
struct Printed<'a> {
    alpha: Option<f64>,
    #[serde(flatten)]
    basis: Basis,
    #[serde(flatten)]
    coders: Coders<'a>,
}

impl Agreement {
    pub fn run(self) -> Result<()> {
        let (corpus, own) =
            (Corpus::read_as(&self.files, None, &self.layout.parsed())?, format!("{OWN_PREFIX}{}", self.layer));
        let layer = if corpus.layers().contains(own.as_str()) { own } else { self.layer };
        corpus.require(std::slice::from_ref(&layer))?;
        let chats = corpus.into_sessions();
        let figures = agreement_by_row(&chats, &layer, self.layout.unit.unwrap_or(Unit::Row));
        ensure!(
            figures.alpha.basis.n > 0,
            "no utterance has labels from two coders; name the column of coders with --coder, and of utterances with --row"
        );
        if !self.json {
            return Ok(std::io::stdout().write_all(agreement_text(&figures).as_bytes())?);
        }
        let printed = Printed { alpha: figures.alpha.value, basis: figures.alpha.basis, coders: figures.coders };
        Ok(writeln!(std::io::stdout(), "{}", serde_json::to_string_pretty(&printed)?)?)
    }
}
