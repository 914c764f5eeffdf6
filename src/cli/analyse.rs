use std::cell::LazyCell;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;

use super::EncoderFolder;
use super::data::{Data, OPERATOR};
use super::filter::FilterArgs;
use super::layout::LayoutArgs;
use crate::formats::{Input, Unit, model_file, outcome_table, ratio_file, write_atomically};
use crate::research::analysis::{Labels, Options, Request, Source, analyse};
use crate::research::chats::filter::Filter;
use crate::research::chats::{Screener, index};
use crate::research::models::{Corpus, Preparer};
use crate::research::report::Report;

#[derive(Args)]
pub struct Analyse {
    /// Transcripts, or folders of them [default: the stored chats]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A table with a row for each chat: its name, outcomes and covariates. A Qualtrics export will do
    #[arg(long, value_name = "FILE")]
    outcomes: Option<PathBuf>,
    /// A file that defines ratios of codes, or `mi` for motivational interviewing's
    #[arg(long, value_name = "FILE")]
    ratios: Option<PathBuf>,
    #[command(flatten)]
    options: AnalysisArgs,
    /// Also write every table to this folder, as CSV
    #[arg(long, value_name = "DIR")]
    tables: Option<PathBuf>,
    /// Write JSON in place of the report page
    #[arg(long)]
    json: bool,
    /// The file to write [default: standard output]
    #[arg(long, visible_alias = "report", value_name = "FILE")]
    out: Option<PathBuf>,
    /// Models from `stagecoach train`, in place of the built-in ones for their layers
    #[arg(long, value_name = "DIR")]
    models: Option<PathBuf>,
    #[command(flatten)]
    encoder: EncoderFolder,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    layout: LayoutArgs,
    #[command(flatten)]
    filter: FilterArgs,
}

#[derive(Clone, Args)]
struct AnalysisArgs {
    /// Whose labels to count
    #[arg(long, default_value = "model", value_parser = super::one_of::<Labels>())]
    labels: Labels,
    /// Also count the codes of this layer (repeatable)
    #[arg(long = "layer", value_name = "NAME")]
    layers: Vec<String>,
    /// Also give the figures for each value of this column, such as the phase of a visit
    #[arg(long, value_name = "COLUMN")]
    by: Option<String>,
    /// List the words that most set this column's values apart, or two of them: code=change,sustain (repeatable)
    #[arg(long, value_name = "COLUMN[=A,B]")]
    words: Vec<String>,
    /// A speaker who is on the helper's side (repeatable) [default: by the names that most chats share]
    #[arg(long = "helper", value_name = "NAME")]
    helpers: Vec<String>,
    /// Compare this helper or provider with the rest: a speaker, a worker's pseudonym, a chat, or a value of --provider
    #[arg(long, value_name = "NAME")]
    feedback: Option<String>,
    /// The column that names the helper or provider
    #[arg(long, value_name = "COLUMN")]
    provider: Option<String>,
    /// The column of --outcomes that names each chat [default: chat, or the one column that holds their names]
    #[arg(long, value_name = "COLUMN", requires = "outcomes")]
    key: Option<String>,
    /// The number to explain: a column of --outcomes, or a survey's answer such as seeker.after.helpful [default: the file's first column of numbers]
    #[arg(long, value_name = "COLUMN")]
    outcome: Option<String>,
    /// What to adjust for, such as gender or arm (repeatable). The first may also change the ratios' effect [default: the file's only other column]
    #[arg(long = "covariate", value_name = "COLUMN")]
    covariates: Vec<String>,
    /// Cluster the outcome models' errors by this column, or by `helper`
    #[arg(long, value_name = "COLUMN")]
    cluster: Option<String>,
}

impl AnalysisArgs {
    fn parsed(&self, unit: Option<Unit>) -> Options {
        let Self { labels, layers, by, words, helpers, feedback, provider, key, outcome, covariates, cluster } =
            self.clone();
        Options { labels, layers, by, words, helpers, feedback, provider, key, outcome, covariates, cluster, unit }
    }
}

impl Analyse {
    pub fn run(self) -> Result<()> {
        let (request, mut labeller) = (self.request()?, model_file::built_in()?);
        if self.models.is_some() {
            labeller.extend(super::models(self.models.as_ref())?);
        }
        let needs = if self.options.labels == Labels::Model { labeller.needs() } else { Default::default() };
        let source = self.source(&request.options)?;
        let analysis = analyse(source, &request, &labeller, &Preparer::new(needs, self.encoder.path.as_ref())?)?;
        analysis.notes.iter().for_each(|note| eprintln!("note: {note}"));

        let report = LazyCell::new(|| Report::of(&analysis));
        if let Some(folder) = &self.tables {
            for (name, bytes) in report.tables()? {
                write_atomically(&folder.join(name), |file| Ok(file.write_all(&bytes)?))?;
            }
        }
        let text = if self.json { &(serde_json::to_string_pretty(&analysis)? + "\n") } else { &report.page };
        match self.out.as_deref().filter(|&path| path != "-") {
            Some(path) => write_atomically(path, |file| Ok(file.write_all(text.as_bytes())?)),
            None => Ok(std::io::stdout().write_all(text.as_bytes())?),
        }
    }

    fn request(&self) -> Result<Request> {
        let read_outcomes = |path| outcome_table::read(&Input::read(path)?, self.options.key.as_deref());
        let read_ratios = |path: &Path| {
            ratio_file::read(&ratio_file::built_in(&path.to_string_lossy()).map_or_else(|| Input::read(path), Ok)?)
        };
        Ok(Request {
            options: self.options.parsed(self.layout.unit),
            outcomes: self.outcomes.as_deref().map(read_outcomes).transpose()?,
            ratios: self.ratios.as_deref().map(read_ratios).transpose()?.unwrap_or_default(),
        })
    }

    fn source(&self, options: &Options) -> Result<Source> {
        let filter = self.filter.parsed();
        if !self.files.is_empty() {
            ensure!(filter == Filter::default(), "filters choose among stored chats, so give either them or files");
            return Ok(Source::files(Corpus::read_as(&self.files, None, &self.layout.parsed())?));
        }
        let (query, screener) = (filter.query()?, Screener::on_demand(self.encoder.path.clone()));
        let mut source = self.data.with_existing(async |store| {
            Source::stored(store, &filter, &index::matching(store, &query).await?, options, &screener, OPERATOR).await
        })?;
        source.relabels = self.models.is_some();
        Ok(source)
    }
}
