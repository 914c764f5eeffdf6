//! Erasing chats.

use jiff::Timestamp;
use sqlx::Executor;

use super::{IMPORTS, Result, Store, StoreError, Transaction, audit, ledger, revise, stories, summaries, time};
use crate::ledger::{Entry, Fact, is_servers_id};

/// Stands in the audit log for a chat that a file may have named after the person in it.
pub(super) const UNNAMED_IMPORT: &str = "an imported chat";
const WIPES_BEFORE_GIVING_UP: usize = 50;

impl Store {
    /// Removes the chat from the database. Its words stay in the journal until [`Self::wipe_journal`].
    pub async fn erase(&self, chat: &str, by: &str) -> Result<()> {
        let mut transaction = self.begin().await?;
        blank(&mut transaction, chat, by).await?;
        transaction.commit().await
    }

    /// Erases up to `most` logs that nobody has written in since `cutoff`, and returns their ids.
    pub async fn expire(&self, cutoff: Timestamp, most: i64) -> Result<Vec<String>> {
        // An old time that was stored after a recent one came from a clock that was wrong.
        let sql = "SELECT id FROM chats WHERE active_at < $1 AND NOT EXISTS (
                SELECT 1 FROM events WHERE chat = id AND at < $1
                AND position > (SELECT MIN(position) FROM events WHERE at >= $1 AND at <= $2)
            ) ORDER BY id LIMIT $3";
        let old = sqlx::query_scalar(sql).bind(time(cutoff)).bind(time(Timestamp::now())).bind(most);
        let (old, mut erased): (Vec<String>, _) = (old.fetch_all(&self.readers).await?, Vec::new());
        let mut transaction = self.begin().await?;
        for chat in old {
            outdate_imports(&mut transaction, &chat).await?;
            // Its seeker may just have come back.
            let hold = sqlx::query("UPDATE chats SET kind = kind WHERE id = $1 AND active_at < $2")
                .bind(&chat)
                .bind(time(cutoff));
            if hold.execute(&mut *transaction).await?.rows_affected() == 1 {
                remove(&mut transaction, &chat, "the retention period").await?;
                erased.push(chat);
            }
        }
        transaction.commit().await?;
        Ok(erased)
    }

    /// For a command beside a running server, whose reads are brief.
    pub async fn wipe_journal_patiently(&self) -> Result<()> {
        for _ in 1..WIPES_BEFORE_GIVING_UP {
            if self.wipe_journal().await.is_ok() {
                return Ok(());
            }
        }
        self.wipe_journal().await
    }

    /// Empties SQLite's write-ahead log, which holds old copies of every page that was written.
    pub async fn wipe_journal(&self) -> Result<()> {
        if self.is_shared() {
            return Ok(());
        }
        let mut writer = self.writer.acquire().await?;
        // Every other write waits behind this, so it must not wait long for another process's reader.
        writer.execute("PRAGMA busy_timeout = 200").await?;
        let checkpoint = sqlx::query_as("PRAGMA wal_checkpoint(TRUNCATE)").fetch_one(&mut writer).await;
        writer.execute("PRAGMA busy_timeout = 5000").await?;
        let (was_blocked, _, _): (i64, i64, i64) = checkpoint?;
        if was_blocked == 0 { Ok(()) } else { Err(StoreError::Held) }
    }
}

/// An import that is under way must start again. It takes this lock before any chat's, so an erasure does too.
async fn outdate_imports(transaction: &mut Transaction, chat: &str) -> Result<()> {
    let imported = sqlx::query("SELECT 1 FROM chats WHERE id = $1 AND kind = 'import'").bind(chat);
    if imported.fetch_optional(&mut **transaction).await?.is_some() {
        revise(transaction, IMPORTS).await?;
    }
    Ok(())
}

pub(super) async fn blank(transaction: &mut Transaction, chat: &str, by: &str) -> Result<()> {
    outdate_imports(transaction, chat).await?;
    remove(transaction, chat, by).await
}

/// Only after [`outdate_imports`].
async fn remove(transaction: &mut Transaction, chat: &str, by: &str) -> Result<()> {
    // Before the rest, so that nothing can be added to the log meanwhile.
    let removal = sqlx::query_scalar("DELETE FROM chats WHERE id = $1 RETURNING kind").bind(chat);
    let Some::<String>(kind) = removal.fetch_all(&mut **transaction).await?.pop() else { return Ok(()) };
    let marks = ledger::erasure_marks(transaction, chat, &kind).await?;
    ledger::add(transaction, marks.into_iter().map(|mark| Entry::new(mark, Fact::Erased)).collect()).await?;
    let named = if kind == "import" && !is_servers_id(chat) { UNNAMED_IMPORT } else { chat };
    audit::record(transaction, by, "erase", named, Timestamp::now()).await?;
    summaries::blank(transaction, chat).await?;
    stories::change(transaction, "DELETE FROM stories WHERE chat = $1", chat).await?;
    for sql in [
        "UPDATE events SET chat = NULL, seq = NULL, at = NULL, say_key = NULL, body = NULL WHERE chat = $1",
        "DELETE FROM unanswered WHERE chat = $1",
    ] {
        sqlx::query(sql).bind(chat).execute(&mut **transaction).await?;
    }
    Ok(())
}
