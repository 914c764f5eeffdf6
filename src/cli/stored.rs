//! Commands on the store. They work while a server runs.

use std::io::{Write, copy};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::EncoderFolder;
use super::data::{Data, OPERATOR};
use crate::formats::convokit::Drafts;
use crate::formats::{Layout, parent_of, read_transcripts, write_atomically};
use crate::research::chats::filter::Filter;
use crate::research::chats::{Screener, set_aside};
use crate::research::export::{Destination, Format, Options, export};
use crate::research::import::Batch;
use crate::research::team;
use crate::store::ReferralCount;

#[derive(Args)]
pub struct Export {
    /// The file to write, or - for standard output. For ConvoKit, the folder
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    /// Where to write Label Studio's labelling config [default: beside the tasks, as NAME.config.xml]
    #[arg(long, value_name = "PATH")]
    label_config: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    encoder: EncoderFolder,
    #[command(flatten)]
    filter: Filter,
}

impl Export {
    pub fn run(self) -> Result<()> {
        ensure!(
            self.label_config.is_none() || self.options.format == Format::LabelStudio,
            "--label-config needs --format label-studio"
        );
        ensure!(self.label_config.as_ref() != Some(&self.out), "--label-config and --out must name different files");
        let (screener, is_piped) = (Screener::on_demand(self.encoder.path.clone()), self.out == Path::new("-"));
        let write = |to: Destination<'_>| {
            self.data
                .with_existing(async |store| export(store, &self.filter, &self.options, to, &screener, OPERATOR).await)
        };
        let tally = if is_piped {
            write(Destination::Stream(&mut std::io::stdout()))
        } else if self.options.format == Format::Convokit {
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
    layout: Layout,
}

impl Import {
    pub fn run(self) -> Result<()> {
        let inputs = read_transcripts(&self.files, &self.layout)?;
        let batch = Batch::read(&inputs, self.by.as_deref())?;
        drop(inputs);
        let screener = Screener::on_demand(self.encoder.path);
        let imported = self.data.with_new_or_existing(async |store| batch.import(store, &screener, OPERATOR).await);
        let (tally, mut out) = (imported.context("nothing was imported")?, std::io::stdout());
        writeln!(out, "{tally}")?;
        Ok(tally.set_aside.iter().try_for_each(|chat| writeln!(out, "{chat}"))?)
    }
}

#[derive(Args)]
pub struct Named {
    /// As `import`, `export` or the console names them
    #[arg(required = true, value_name = "CHAT")]
    chats: Vec<String>,
    #[command(flatten)]
    data: Data,
}

#[derive(Args)]
pub struct ConfirmAdult {
    #[command(flatten)]
    named: Named,
    #[command(flatten)]
    encoder: EncoderFolder,
}

impl ConfirmAdult {
    pub fn run(self) -> Result<()> {
        let (Named { chats, data }, screener) = (self.named, Screener::on_demand(self.encoder.path));
        data.with_existing(async |store| {
            for chat in &chats {
                set_aside::confirm_adult(store, chat, &screener, OPERATOR).await?;
                eprintln!("Chat \"{chat}\" is no longer withheld.");
            }
            Ok(())
        })
    }
}

impl Named {
    pub fn erase(self) -> Result<()> {
        self.data.with_existing(async |store| {
            for chat in &self.chats {
                ensure!(store.holds(chat).await?, "there is no chat \"{chat}\", so nothing was erased");
            }
            for chat in &self.chats {
                for log in set_aside::logs_of(store, chat).await? {
                    store.erase(&log, OPERATOR).await?;
                }
                eprintln!("Chat \"{chat}\" is erased.");
            }
            store.wipe_journal_patiently().await.context("the words stay in the journal until a server next starts")
        })
    }
}

#[derive(Args)]
pub struct Invite {
    /// The link is for the owner, who invites everyone else in the console
    #[arg(long, required = true)]
    owner: bool,
    #[command(flatten)]
    data: Data,
}

impl Invite {
    pub fn run(self) -> Result<()> {
        let token = self.data.with_existing(async |store| {
            store.audit(OPERATOR, "invite", "the owner").await?;
            team::invite_owner(store).await
        })?;
        eprintln!("Add this to the server's address. It works once, within seven days.");
        Ok(writeln!(std::io::stdout(), "{}", team::link_path(&token))?)
    }
}

#[derive(Args)]
pub struct Referrals {
    #[command(flatten)]
    data: Data,
}

impl Referrals {
    pub fn run(self) -> Result<()> {
        let mut out = std::io::stdout();
        let counts = self.data.with_existing(async |store| Ok(store.referral_counts().await?))?;
        writeln!(out, "month,concern,referrals")?;
        for ReferralCount { month, concern, count } in counts {
            writeln!(out, "{month},{concern},{count}")?;
        }
        Ok(())
    }
}
