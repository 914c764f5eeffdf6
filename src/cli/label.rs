use std::io::{BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};

use super::EncoderFolder;
use super::layout::LayoutArgs;
use super::llm::LlmCoding;
use crate::formats::{BYTE_ORDER_MARK, Contents, Unit, read_transcripts};
use crate::research::models::Preparer;
use crate::research::models::label::{self, Coder};
use crate::scheme;

#[derive(Args)]
pub struct Label {
    /// Transcripts, or folders of them: tables, captions, documents or chat JSON Lines. Use - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Models from `stagecoach train` [default: the built-in ones]
    #[arg(long, value_name = "DIR")]
    models: Option<PathBuf>,
    /// What to write [default: csv for a table, otherwise jsonl]
    #[arg(long)]
    format: Option<Format>,
    /// Only this layer (repeatable) [default: every layer but the coach's own]
    #[arg(long = "layer", value_name = "NAME", value_parser = super::layer_name)]
    layers: Vec<String>,
    #[command(flatten)]
    llm: LlmCoding,
    #[command(flatten)]
    encoder: EncoderFolder,
    #[command(flatten)]
    layout: LayoutArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// The same rows, with a label and a confidence for each layer
    Csv,
    /// Chat JSON Lines, with spans
    Jsonl,
}

impl Label {
    pub fn run(self) -> Result<()> {
        let inputs = read_transcripts(&self.files, &self.layout.parsed())?;
        let (name, contents) = (&inputs[0].name, Contents::joined(&inputs)?);
        let coder = if self.llm.is_wanted() {
            Coder::Llm(Box::new(self.llm.coder(&self.layers, |_| true)?))
        } else {
            self.trained()?
        };
        let mut out = BufWriter::new(std::io::stdout().lock());
        let (format, unit) = match (self.format, &contents) {
            (None | Some(Format::Csv), Contents::Table(_)) => (Format::Csv, self.layout.unit.unwrap_or(Unit::Row)),
            (Some(Format::Csv), Contents::Chats(chats)) => (Format::Csv, Unit::of(chats)),
            _ => (Format::Jsonl, Unit::Sentence),
        };
        eprintln!("note: labelling each {unit} that has words, with {coder}");
        match format {
            Format::Csv => {
                // A program that reads a pipe expects no such mark.
                if std::fs::metadata("/dev/stdout").is_ok_and(|out| out.is_file() && out.len() == 0) {
                    out.write_all(BYTE_ORDER_MARK.as_bytes())?;
                }
                label::as_table(name, contents, &coder, out)
            }
            Format::Jsonl => label::as_chats(name, contents, &coder, out),
        }
    }

    fn trained(&self) -> Result<Coder> {
        let mut labeller = super::models(self.models.as_ref())?;
        if let Some(unknown) = self.layers.iter().find(|layer| labeller.model(layer).is_none()) {
            bail!("there is no model for layer \"{unknown}\"");
        }
        labeller.retain(|layer| {
            if self.layers.is_empty() {
                !scheme::is_internal(layer)
            } else {
                self.layers.iter().any(|asked| asked == layer)
            }
        });
        let preparer = Preparer::new(labeller.needs(), self.encoder.path.as_ref())?;
        Ok(Coder::Trained(labeller, preparer))
    }
}
