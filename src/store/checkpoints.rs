//! Work that a server need not repeat when it next starts. It is kept among the revisions, so a backup carries its own.

use super::Store;

/// Above zero once every import from an earlier release has been screened.
pub const IMPORTS_SCREENED: &str = "imports screened";
/// The last revision of [`super::LEDGER_CHANGED`] at which a server logged the ledger.
pub const LEDGER_LOGGED: &str = "logged";

impl Store {
    /// If this fails, as on a full disk, the work is merely done again.
    pub async fn set_revision(&self, name: &str, revision: i64) {
        let sql = "INSERT INTO revisions VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET number = $2";
        _ = sqlx::query(sql).bind(name).bind(revision).execute(&self.writer).await;
    }
}
