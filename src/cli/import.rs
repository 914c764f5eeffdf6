use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;

use super::EncoderFolder;
use super::data::{Data, OPERATOR};
use super::layout::LayoutArgs;
use crate::formats::read_transcripts;
use crate::research::chats::Screener;
use crate::research::import::Batch;

#[derive(Args)]
pub struct Import {
    /// Transcripts or Label Studio's JSON, or folders of them. Use - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Who made the labels that name nobody
    #[arg(long, value_name = "NAME")]
    by: Option<String>,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    encoder: EncoderFolder,
    #[command(flatten)]
    layout: LayoutArgs,
}

impl Import {
    pub fn run(self) -> Result<()> {
        let inputs = read_transcripts(&self.files, &self.layout.parsed())?;
        let batch = Batch::read(&inputs, self.by.as_deref())?;
        drop(inputs);
        let screener = Screener::on_demand(self.encoder.path);
        let imported = self.data.with_new_or_existing(async |store| batch.import(store, &screener, OPERATOR).await);
        let (tally, mut out) = (imported.context("nothing was imported")?, std::io::stdout());
        writeln!(out, "{tally}")?;
        Ok(tally.set_aside.iter().try_for_each(|chat| writeln!(out, "{chat}"))?)
    }
}
