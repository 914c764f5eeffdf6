//! Everything that is kept, in SQLite or PostgreSQL. A write has reached the disk when its method returns.

mod audit;
mod backup;
mod checkpoints;
mod cluster;
mod connection;
mod copy;
mod crowd;
mod erasure;
pub mod event_format;
mod events;
mod layers;
mod ledger;
mod llm_tokens;
mod members;
mod migrate;
mod models;
mod open;
mod stories;
mod studies;
mod summaries;
mod transaction;
mod transcripts;

use std::sync::Arc;

pub use audit::AuditEntry;
pub use checkpoints::{IMPORTS_SCREENED, LEDGER_LOGGED};
use connection::{Connection, Pool};
pub use copy::Copied;
pub use crowd::StoredCrowd;
pub use events::ReferralCount;
use jiff::Timestamp;
pub use members::{Member, Pass, Rank};
pub use models::MODELS;
pub use open::Location;
use sha2::{Digest, Sha256};
pub use stories::{STORIES, StoredStory, StoryStatus};
pub use studies::{PlatformIds, StoredLobby, StudyTransaction};
pub use summaries::{Found, Summary, SummaryQuery};
pub use transaction::LEDGER_CHANGED;
use transaction::Transaction;
pub use transcripts::{Addition, IMPORTS};

/// SQLite's code for it, and PostgreSQL's.
const DISK_FULL: [&str; 2] = ["13", "53100"];

#[derive(Clone)]
pub struct Store {
    writer: Pool,
    readers: Pool,
    file: Option<Arc<open::OpenedFile>>,
}

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("no such chat")]
    NoSuchChat,
    #[error("the disk is full")]
    Full,
    #[error("the data folder has been removed or replaced; put it back, or restore a backup, and restart")]
    Removed,
    #[error("another process is holding the database open for reading")]
    Held,
    /// The cause is left out, since it would quote the event.
    #[error("{0} in the store cannot be read")]
    Unreadable(&'static str),
    #[error("{0}")]
    Database(sqlx::Error),
}

impl From<sqlx::Error> for StoreError {
    fn from(error: sqlx::Error) -> Self {
        let is_full =
            error.as_database_error().and_then(|error| error.code()).is_some_and(|code| DISK_FULL.contains(&&*code));
        if is_full { Self::Full } else { Self::Database(error) }
    }
}

type Database = sqlx::Any;
type Result<T> = std::result::Result<T, StoreError>;

impl Store {
    /// Whether other servers may be using it too.
    pub fn is_shared(&self) -> bool {
        matches!(self.writer, Pool::Postgres(_))
    }

    /// Rises with each change to what `name` stands for.
    pub async fn revision(&self, name: &str) -> Result<i64> {
        let number = sqlx::query_scalar("SELECT number FROM revisions WHERE name = $1").bind(name);
        Ok(number.fetch_optional(&self.readers).await?.unwrap_or(0))
    }
}

/// Returns the new revision, which nobody else can raise until the transaction ends.
async fn revise(transaction: &mut Transaction, name: &str) -> Result<i64> {
    let sql = "INSERT INTO revisions VALUES ($1, 1) ON CONFLICT (name) DO UPDATE SET number = revisions.number + 1 RETURNING number";
    Ok(sqlx::query_scalar(sql).bind(name).fetch_one(&mut **transaction).await?)
}

/// The present, as precisely as it is stored, so that a replay gives what memory held.
pub fn stored_time() -> Timestamp {
    Timestamp::from_millisecond(Timestamp::now().as_millisecond()).expect("the present is a valid time")
}

/// Of one length, so that times sort as text.
fn time(at: Timestamp) -> String {
    format!("{at:.3}")
}

fn parse<T: serde::de::DeserializeOwned>(json: &str, what: &'static str) -> Result<T> {
    serde_json::from_str(json).map_err(|_| StoreError::Unreadable(what))
}

fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("what is stored is plain data")
}

pub fn random_token() -> String {
    hex::encode(rand::random::<[u8; 32]>())
}

fn hash(text: &str) -> Vec<u8> {
    Sha256::digest(text).to_vec()
}
