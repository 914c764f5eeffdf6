//! Imported stories, and those that seekers have offered.

use serde::Serialize;

use super::{Result, Store, StoreError, Transaction, event_format, revise};
use crate::log::Event;
use crate::story::Encoded;

pub const STORIES: &str = "stories";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::IntoStaticStr, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum StoryStatus {
    Waiting,
    Shown,
}

pub struct StoredStory {
    pub encoded: Encoded,
    pub status: StoryStatus,
    /// The chat that offered it.
    pub chat: Option<String>,
}

impl Store {
    pub async fn stories(&self) -> Result<Vec<StoredStory>> {
        let sql = "SELECT status, stories.chat, COALESCE(stories.body, events.body) FROM stories
            LEFT JOIN events ON events.chat = stories.chat AND events.seq = stories.seq ORDER BY id";
        let rows: Vec<(String, Option<String>, String)> = sqlx::query_as(sql).fetch_all(&self.readers).await?;
        let story = |(status, chat, body): (String, Option<String>, String)| {
            let encoded = match chat {
                Some(_) if let Event::Offered { story } = event_format::decode(&body).ok()? => *story,
                _ => event_format::decode_story(&body).ok()?,
            };
            Some(StoredStory { encoded, status: status.parse().ok()?, chat })
        };
        let mut stories = Vec::new();
        for row in rows {
            let is_offered = row.1.is_some();
            match story(row) {
                Some(story) => stories.push(story),
                // A damaged chat's offer must not keep every other story from being shown.
                None if is_offered => {}
                None => return Err(StoreError::Unreadable("a story")),
            }
        }
        Ok(stories)
    }

    /// A story that is stored already takes the new tags. Returns how many are new.
    pub async fn add_stories(&self, stories: &[Encoded]) -> Result<u64> {
        let (mut transaction, mut added) = (self.begin().await?, 0);
        for encoded in stories {
            let (id, body) = (&encoded.story.id, event_format::encode_story(encoded.clone()));
            let update = sqlx::query("UPDATE stories SET body = $2 WHERE id = $1").bind(id).bind(&body);
            if update.execute(&mut *transaction).await?.rows_affected() == 0 {
                let insert =
                    sqlx::query("INSERT INTO stories (id, status, body) VALUES ($1, 'shown', $2)").bind(id).bind(&body);
                added += insert.execute(&mut *transaction).await?.rows_affected();
            }
        }
        revise(&mut transaction, STORIES).await?;
        transaction.commit().await?;
        Ok(added)
    }

    /// Shows the story, or else removes it. False if there is none with this id.
    pub async fn settle_story(&self, id: &str, is_approved: bool) -> Result<bool> {
        let mut transaction = self.begin().await?;
        let sql = if is_approved {
            "UPDATE stories SET status = 'shown' WHERE id = $1"
        } else {
            "DELETE FROM stories WHERE id = $1"
        };
        let found = change(&mut transaction, sql, id).await?;
        transaction.commit().await?;
        Ok(found)
    }
}

/// Runs a statement on `stories`, and tells servers if it changed anything.
pub(super) async fn change(transaction: &mut Transaction, sql: &'static str, key: &str) -> Result<bool> {
    let has_changed = sqlx::query(sql).bind(key).execute(&mut **transaction).await?.rows_affected() > 0;
    if has_changed {
        revise(transaction, STORIES).await?;
    }
    Ok(has_changed)
}
