//! Commands that copy a whole store.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use tokio::runtime::Runtime;

use super::data::{DEFAULT_DATA, Data, OPERATOR, using};
use crate::formats::{parent_of, write_atomically};
use crate::ledger::Ledger;
use crate::store::{Copied, Location, Store};

#[derive(Args)]
pub struct Backup {
    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    #[command(flatten)]
    data: Data,
}

impl Backup {
    pub fn run(self) -> Result<()> {
        let chats = self.data.with_existing(async |store| {
            let folder = parent_of(&self.out)?;
            let is_in_store =
                matches!(self.data.location()?, Location::Folder(own) if own.canonicalize()? == folder.canonicalize()?);
            ensure!(!is_in_store, "write the backup outside the data folder");
            let (mut backup, chats) =
                store.back_up(folder).await.with_context(|| format!("cannot write {}", self.out.display()))?;
            write_atomically(&self.out, |file| Ok(std::io::copy(&mut backup, file)?))?;
            Ok(chats)
        })?;
        Ok(writeln!(std::io::stdout(), "Chats backed up: {chats}.")?)
    }
}

#[derive(Args)]
pub struct Restore {
    /// From `stagecoach backup`
    file: PathBuf,
    /// Discard what the store holds now, but for its ledger of erasures
    #[arg(long)]
    replace: bool,
    /// If the store is lost: the server's log since the backup, which records its erasures (repeatable)
    #[arg(long, value_name = "FILE")]
    log: Vec<PathBuf>,
    /// If the store and the log are both lost: restore all the same
    #[arg(long)]
    erasures_unknown: bool,
    #[command(flatten)]
    data: Data,
}

impl Restore {
    pub fn run(self) -> Result<()> {
        let (location, mut logged) = (self.data.location()?, Ledger::default());
        for log in &self.log {
            logged.add_log(&std::fs::read(log).with_context(|| format!("cannot read {}", log.display()))?);
        }
        let _no_server = location.claim()?;
        let room = if let Location::Folder(folder) = &location { folder.clone() } else { std::env::temp_dir() };
        let Copied { chats, withdrawn } = self.data.with_new_or_existing(async |store| {
            using(Store::open_backup(&self.file, &room), async |backup| {
                ensure!(
                    store.continues(backup).await? || !self.log.is_empty() || self.erasures_unknown,
                    "{location} is not the store that was backed up, so it cannot say which chats have been erased since; give the server's log with --log, or else add --erasures-unknown"
                );
                backup.audit(OPERATOR, "restore", "").await?;
                store.restore(backup, self.replace, logged).await
            })
            .await
        })?;
        eprintln!("Everyone is signed out of the console; begin with `stagecoach invite --owner`.");
        Ok(writeln!(std::io::stdout(), "Chats restored: {chats}. Erased or made private again: {withdrawn}.")?)
    }
}

#[derive(Args)]
pub struct Move {
    /// The folder that holds the chats now
    #[arg(long, env = "STAGECOACH_DATA", value_name = "DIR", default_value = DEFAULT_DATA)]
    data: PathBuf,
    /// The PostgreSQL database to fill
    #[arg(long, env = "STAGECOACH_DATABASE", hide_env_values = true, value_name = "URL")]
    database: String,
    /// Discard what the database holds now
    #[arg(long)]
    replace: bool,
}

impl Move {
    pub fn run(self) -> Result<()> {
        let (from, to) = (Location::Folder(self.data), Location::postgres(&self.database)?);
        let Copied { chats, .. } = Runtime::new()?.block_on(using(Store::open_existing(&from), async |source| {
            let _no_server = from.claim()?;
            using(Store::open(&to), async |target| target.become_copy_of(source, self.replace, Ledger::default()).await)
                .await
        }))?;
        eprintln!("Delete {from} once you have checked the move, because erasures will no longer reach it.");
        Ok(writeln!(std::io::stdout(), "Chats moved: {chats}.")?)
    }
}
