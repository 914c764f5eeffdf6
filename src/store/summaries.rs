//! A row for each chat that researchers may see, so that finding chats needs no replay.

use std::collections::BTreeMap;

use jiff::Timestamp;
use sqlx::AssertSqlSafe;

use super::{Result, Store, Transaction, json, parse, time};

#[derive(Debug, Default)]
pub struct Summary {
    pub study: Option<String>,
    /// `None` for a chat that is set aside, which no search finds.
    pub started: Option<Timestamp>,
    /// By layer, the lowest confidence among the model's labels that nobody has checked.
    pub doubts: BTreeMap<String, f32>,
    pub tags: String,
    pub words: String,
    /// By kind and name.
    pub facets: Vec<(&'static str, String)>,
}

/// What a summary must hold.
#[derive(Clone, Debug, Default)]
pub struct SummaryQuery {
    pub tags: Vec<String>,
    pub absent_tags: Vec<String>,
    pub words: Vec<String>,
    pub from: Option<Timestamp>,
    pub before: Option<Timestamp>,
}

pub struct Found {
    /// Newest first.
    pub chats: Vec<String>,
    pub total: i64,
    /// How many of the total hold the counted tag.
    pub counted: i64,
}

impl SummaryQuery {
    /// What [`Store::find`] asks of the database.
    pub fn are_in(&self, summary: &Summary) -> bool {
        self.tags.iter().all(|tag| summary.tags.contains(tag))
            && !self.absent_tags.iter().any(|tag| summary.tags.contains(tag))
            && self.words.iter().all(|word| summary.words.contains(word))
            && self.from.is_none_or(|from| summary.started >= Some(from))
            && self.before.is_none_or(|before| summary.started < Some(before))
    }
}

impl Store {
    /// Chats that have changed since they were summarised, and not been written in since `quiet_since`.
    pub async fn unsummarised(&self, quiet_since: Timestamp) -> Result<Vec<(String, i64)>> {
        let sql = "SELECT id, next_seq FROM chats WHERE summarised < next_seq AND active_at <= $1";
        Ok(sqlx::query_as(sql).bind(time(quiet_since)).fetch_all(&self.readers).await?)
    }

    /// Each is stored unless its chat has gone past the `next_seq` that comes with it.
    pub async fn summarise(&self, summaries: &[(String, i64, Option<Summary>)]) -> Result<()> {
        let mut transaction = self.begin().await?;
        for (chat, next_seq, summary) in summaries {
            let sql = "UPDATE chats SET summarised = $2 WHERE id = $1 AND next_seq = $2 AND summarised < $2";
            if sqlx::query(sql).bind(chat).bind(next_seq).execute(&mut *transaction).await?.rows_affected() == 0 {
                continue;
            }
            blank(&mut transaction, chat).await?;
            let Some(Summary { study, started, doubts, tags, words, facets }) = summary else { continue };
            let sql =
                "INSERT INTO summaries (chat, study, started, doubts, tags, words) VALUES ($1, $2, $3, $4, $5, $6)";
            let row = sqlx::query(sql).bind(chat).bind(study).bind(started.map(time)).bind(json(doubts));
            row.bind(tags).bind(words).execute(&mut *transaction).await?;
            for (kind, name) in facets {
                let row = sqlx::query("INSERT INTO facets VALUES ($1, $2) ON CONFLICT DO NOTHING");
                row.bind(*kind).bind(name).execute(&mut *transaction).await?;
            }
        }
        transaction.commit().await
    }

    pub async fn find(&self, query: &SummaryQuery, counted_tag: &str, skip: u32, most: u32) -> Result<Found> {
        let like = |text: &str| format!("%{}%", text.replace('!', "!!").replace('%', "!%").replace('_', "!_"));
        let patterns = [("tags", &query.tags), ("tags NOT", &query.absent_tags), ("words", &query.words)];
        let patterns = patterns.into_iter().flat_map(|(column, texts)| {
            texts.iter().map(move |text| (format!("{column} LIKE ? ESCAPE '!'"), like(text)))
        });
        let dates = [("started >= ?", query.from), ("started < ?", query.before)];
        let dates = dates.into_iter().filter_map(|(test, at)| Some((test.to_owned(), time(at?))));
        let (tests, values): (Vec<String>, Vec<String>) = dates.chain(patterns).unzip();
        let tests: String =
            tests.iter().zip(2..).map(|(test, n)| format!(" AND {}", test.replace('?', &format!("${n}")))).collect();

        let sql = format!(
            "SELECT chat, COUNT(*) OVER (), COUNT(counted) OVER () FROM (
                SELECT chat, started, CASE WHEN tags LIKE $1 ESCAPE '!' THEN 1 END AS counted
                FROM summaries WHERE started IS NOT NULL{tests}
            ) AS found ORDER BY started DESC, chat LIMIT {most} OFFSET {skip}"
        );
        let query = sqlx::query_as(AssertSqlSafe(sql)).bind(like(counted_tag));
        let rows: Vec<(String, i64, i64)> =
            values.into_iter().fold(query, |query, value| query.bind(value)).fetch_all(&self.readers).await?;
        let (total, counted) = rows.first().map_or((0, 0), |&(_, total, counted)| (total, counted));
        Ok(Found { chats: rows.into_iter().map(|(chat, ..)| chat).collect(), total, counted })
    }

    /// The chats with the least sure labels in this layer, least sure first.
    pub async fn most_doubtful(&self, layer: &str, most: usize) -> Result<Vec<String>> {
        let sql = "SELECT chat, doubts FROM summaries WHERE doubts <> '{}'";
        let mut doubtful = Vec::new();
        for (chat, doubts) in sqlx::query_as::<_, (String, String)>(sql).fetch_all(&self.readers).await? {
            doubtful
                .extend(parse::<BTreeMap<String, f32>>(&doubts, "a summary")?.get(layer).map(|&doubt| (doubt, chat)));
        }
        doubtful.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(doubtful.into_iter().take(most).map(|(_, chat)| chat).collect())
    }

    pub async fn set_aside(&self) -> Result<Vec<String>> {
        let sql = "SELECT chat FROM summaries WHERE chat IS NOT NULL AND started IS NULL ORDER BY chat";
        Ok(sqlx::query_scalar(sql).fetch_all(&self.readers).await?)
    }

    pub async fn tags_in_study(&self, study: &str) -> Result<Vec<String>> {
        Ok(sqlx::query_scalar("SELECT tags FROM summaries WHERE study = $1")
            .bind(study)
            .fetch_all(&self.readers)
            .await?)
    }

    pub async fn facets(&self, kind: &str) -> Result<Vec<String>> {
        let sql = "SELECT name FROM facets WHERE kind = $1 ORDER BY name";
        Ok(sqlx::query_scalar(sql).bind(kind).fetch_all(&self.readers).await?)
    }
}

pub(super) async fn blank(transaction: &mut Transaction, chat: &str) -> Result<()> {
    let sql = "UPDATE summaries SET chat = NULL, study = NULL, started = NULL, doubts = NULL, tags = NULL, words = NULL WHERE chat = $1";
    sqlx::query(sql).bind(chat).execute(&mut **transaction).await?;
    Ok(())
}
