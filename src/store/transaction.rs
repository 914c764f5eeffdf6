//! A write, whose entries in the ledger reach the server's log only if it commits.

use std::ops::{Deref, DerefMut};

use super::{Connection, Result, Store, revise};
use crate::ledger::Entry;

/// Revised when a command, which has no log, adds to the ledger. Servers then log the whole of it.
pub const LEDGER_CHANGED: &str = "unlogged";

/// The log may outlive the store's disk, and a restore can read these back.
fn log(entry: &Entry) {
    tracing::info!(%entry, "the ledger has grown");
}

pub(super) struct Transaction {
    inner: Connection,
    pub entered: Vec<Entry>,
}

impl Store {
    pub async fn log_ledger(&self) -> Result<()> {
        self.ledger().await?.0.iter().for_each(log);
        Ok(())
    }

    pub(super) async fn begin(&self) -> Result<Transaction> {
        self.check_in_place()?;
        let sql = if self.is_shared() { "BEGIN ISOLATION LEVEL READ COMMITTED" } else { "BEGIN IMMEDIATE" };
        Ok(Transaction { inner: self.writer.begin_with(sql).await?, entered: Vec::new() })
    }
}

impl Transaction {
    pub async fn commit(mut self) -> Result<()> {
        if !self.entered.is_empty() && !tracing::enabled!(tracing::Level::INFO) {
            revise(&mut self, LEDGER_CHANGED).await?;
        }
        self.inner.backend().commit().await?;
        self.entered.iter().for_each(log);
        Ok(())
    }
}

impl Deref for Transaction {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.inner
    }
}

impl DerefMut for Transaction {
    fn deref_mut(&mut self) -> &mut Connection {
        &mut self.inner
    }
}
