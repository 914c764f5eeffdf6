//! Copying one store into another of either kind, as it stood at one moment.

use anyhow::{Context, Result, ensure};
use futures_util::StreamExt;
use itertools::Itertools;
use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, Executor, Row, ValueRef};

use super::open::OpenedFile;
use super::{Store, Transaction};
use crate::ledger::Ledger;

const ROWS_AT_ONCE: usize = 200;
/// The data folder's file is as durable through a backup's connection as through its own.
const ATTACHED_SETTINGS: &str =
    "PRAGMA other.secure_delete = ON; PRAGMA other.synchronous = FULL; PRAGMA fullfsync = ON";

/// All but those that tell of the running servers and of the store's own format.
const TABLES: [&str; 19] = [
    "chats",
    "events",
    "unanswered",
    "referrals",
    "stories",
    "revisions",
    "studies",
    "happenings",
    "workers",
    "summaries",
    "facets",
    "audit",
    "members",
    "passes",
    "layers",
    "models",
    "serving",
    "ledger",
    "llm_tokens",
];
/// These number their own rows.
const NUMBERED_TABLES: [&str; 3] = ["events", "summaries", "audit"];

pub struct Copied {
    pub chats: usize,
    /// How many the source still had, or still shared, against what the ledgers say.
    pub withdrawn: usize,
}

impl Store {
    /// Whatever this store held is gone but for its ledger, or else nothing changes here.
    /// The source first obeys that ledger and `known`, so that nothing erased is ever written.
    pub async fn become_copy_of(&self, source: &Self, may_replace: bool, mut known: Ledger) -> Result<Copied> {
        ensure!(!self.has_running_server().await?, "a server is using that database; stop it first");
        let is_in_use =
            self.readers.fetch_optional("SELECT 1 FROM chats UNION ALL SELECT 1 FROM stories LIMIT 1").await?.is_some();
        ensure!(
            may_replace || !is_in_use,
            "the store to fill holds chats or stories already; add --replace to discard them"
        );
        known.0.append(&mut self.ledger().await?.0);
        let withdrawn = if known.0.is_empty() { 0 } else { source.obey(&known).await? };
        self.check_in_place()?;
        match (&self.file, &source.file) {
            (None, Some(file)) if !self.is_shared() => self.copy_within_sqlite(file, "other", "main").await?,
            (Some(file), None) if !source.is_shared() => source.copy_within_sqlite(file, "main", "other").await?,
            _ => self.copy_rows_of(source).await?,
        }
        self.wipe_journal().await?;
        Ok(Copied { chats: self.chats().await?.len(), withdrawn })
    }

    /// Between a backup, which has no name and so lends its connection, and the `other` file. SQLite copies the
    /// records as they are, in order, without decoding them.
    async fn copy_within_sqlite(&self, other: &OpenedFile, from: &str, to: &str) -> Result<()> {
        let path = other.path.to_str().context("the data folder's name is not valid Unicode")?;
        sqlx::query("ATTACH $1 AS other").bind(path).execute(&self.writer).await?;
        self.writer.execute(ATTACHED_SETTINGS).await?;
        // Not `IMMEDIATE`, which would keep a running server from writing.
        let mut transaction = self.writer.begin_with("BEGIN").await?;
        for table in TABLES {
            let sql = format!("DELETE FROM {to}.{table}; INSERT INTO {to}.{table} SELECT * FROM {from}.{table}");
            transaction.execute(AssertSqlSafe(sql)).await?;
        }
        transaction.backend().commit().await?;
        transaction.execute("DETACH other").await?;
        Ok(())
    }

    async fn copy_rows_of(&self, source: &Self) -> Result<()> {
        let mut snapshot = source
            .readers
            .begin_with(if source.is_shared() { "BEGIN ISOLATION LEVEL REPEATABLE READ" } else { "BEGIN" })
            .await?;
        let mut transaction = self.begin().await?;
        for table in TABLES {
            let empty = if self.is_shared() { "TRUNCATE" } else { "DELETE FROM" };
            transaction.execute(AssertSqlSafe(format!("{empty} {table}"))).await?;
            // In order, so that SQLite only ever appends the rows that hold words.
            let mut rows = sqlx::query(AssertSqlSafe(format!("SELECT * FROM {table} ORDER BY 1")))
                .fetch(&mut snapshot)
                .chunks(ROWS_AT_ONCE);
            while let Some(some) = rows.next().await {
                insert(&mut transaction, table, &some.into_iter().try_collect::<_, Vec<_>, _>()?).await?;
            }
            if NUMBERED_TABLES.contains(&table) && self.is_shared() {
                let sql =
                    format!("SELECT setval(pg_get_serial_sequence('{table}', 'position'), MAX(position)) FROM {table}");
                transaction.execute(AssertSqlSafe(sql)).await?;
            }
        }
        Ok(transaction.commit().await?)
    }
}

async fn insert(transaction: &mut Transaction, table: &str, rows: &[AnyRow]) -> Result<()> {
    // A null has no type to bind it by, so it is written out.
    let is_null = |row: &AnyRow, at: usize| row.try_get_raw(at).is_ok_and(|value| value.is_null());
    let mut numbers = 1..;
    let mut place =
        |row, at| if is_null(row, at) { "NULL".to_owned() } else { format!("${}", numbers.next().unwrap_or_default()) };
    let values = rows.iter().map(|row| format!("({})", (0..row.len()).map(|at| place(row, at)).join(","))).join(",");
    let mut query = sqlx::query(AssertSqlSafe(format!("INSERT INTO {table} VALUES {values}"))).persistent(false);
    for (row, at) in
        rows.iter().flat_map(|row| (0..row.len()).map(move |at| (row, at))).filter(|&(row, at)| !is_null(row, at))
    {
        query = match (row.try_get::<String, _>(at), row.try_get::<i64, _>(at)) {
            (Ok(text), _) => query.bind(text),
            (_, Ok(number)) => query.bind(number),
            _ => query.bind(row.try_get::<Vec<u8>, _>(at)?),
        };
    }
    query.execute(&mut **transaction).await?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::super::Location;
    use super::*;

    #[tokio::test]
    async fn no_table_is_left_out_of_a_copy() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(&Location::Folder(folder.path().into())).await.unwrap();
        let sql = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT IN ('servers', '_sqlx_migrations') ORDER BY name";
        let tables: Vec<String> = sqlx::query_scalar(sql).fetch_all(&store.readers).await.unwrap();
        assert_eq!(tables, TABLES.into_iter().sorted().collect_vec());
    }
}
