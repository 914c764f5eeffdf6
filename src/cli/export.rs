use std::io::{Write, copy};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;

use super::EncoderFolder;
use super::data::{Data, OPERATOR};
use super::filter::FilterArgs;
use crate::formats::convokit::Drafts;
use crate::formats::{parent_of, write_atomically};
use crate::research::chats::Screener;
use crate::research::export::{Destination, Format, Options, Whose, export};

#[derive(Args)]
pub struct Export {
    /// The file to write, or - for standard output. For ConvoKit, the folder
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    /// Where to write Label Studio's labelling config [default: beside the tasks, as NAME.config.xml]
    #[arg(long, value_name = "PATH")]
    label_config: Option<PathBuf>,
    #[arg(long, default_value = "jsonl", value_parser = super::one_of::<Format>())]
    format: Format,
    /// Whose labels: all, model, people, settled or by:NAME
    #[arg(long, value_name = "WHOSE", default_value = "all")]
    labels: Whose,
    /// Leave people's names, email addresses, phone numbers and links as they were typed
    #[arg(long)]
    unmasked: bool,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    encoder: EncoderFolder,
    #[command(flatten)]
    filter: FilterArgs,
}

impl Export {
    pub fn run(self) -> Result<()> {
        ensure!(
            self.label_config.is_none() || self.format == Format::LabelStudio,
            "--label-config needs --format label-studio"
        );
        ensure!(self.label_config.as_ref() != Some(&self.out), "--label-config and --out must name different files");
        let (screener, is_piped) = (Screener::on_demand(self.encoder.path.clone()), self.out == Path::new("-"));
        let filter = self.filter.parsed();
        let options = Options { format: self.format, labels: self.labels.clone(), unmasked: self.unmasked };
        let write = |to: Destination<'_>| {
            self.data.with_existing(async |store| export(store, &filter, &options, to, &screener, OPERATOR).await)
        };
        let tally = if is_piped {
            write(Destination::Stream(&mut std::io::stdout()))
        } else if self.format == Format::Convokit {
            let drafts = Drafts::on_disk_of(parent_of(&self.out)?)?;
            let tally = write(Destination::Folder(&drafts))?;
            let keep = |name: &str, draft: &mut _| {
                write_atomically(&self.out.join(name), |file| Ok(copy(draft, file).map(drop)?))
            };
            drafts.publish(keep).map(|()| tally)
        } else {
            write_atomically(&self.out, |file| write(Destination::Stream(file)))
        }?;
        eprintln!("{tally}");
        let Some(config) = tally.config else { return Ok(()) };
        match self.label_config.or((!is_piped).then(|| self.out.with_extension("config.xml"))) {
            Some(path) => {
                write_atomically(&path, |file| Ok(file.write_all(config.to_string().as_bytes())?))?;
                eprintln!("Give the Label Studio project the labelling config in {}.", path.display());
            }
            None => eprintln!("For the labelling config that these tasks need, add --label-config FILE."),
        }
        Ok(())
    }
}
