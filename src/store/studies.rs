//! Each study's log of happenings, and its workers' ids on their platform.

use std::collections::BTreeMap;

use itertools::Itertools;
use jiff::Timestamp;
use sqlx::Executor;

use super::erasure::blank;
use super::events::{add_log, insert, whole_log};
use super::{Database, Result, Store, StoreError, Transaction, hash, json, ledger, parse, random_token, stored_time};
use crate::ledger::{Entry, Fact, Ledger, Mark};
use crate::log::{ChatState, Event};
use crate::pairing::{Happening, Lobby};
use crate::study::TRIAL_ENDING;

/// A study's lobby, as far as `next_seq`.
#[derive(Default)]
pub struct StoredLobby {
    pub lobby: Lobby,
    next_seq: i64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PlatformIds {
    pub participant: String,
    pub study: String,
    pub session: String,
    /// Whatever else their link held.
    pub parameters: BTreeMap<String, String>,
}

/// Changes to one study, which no other server can change meanwhile.
pub struct StudyTransaction<'a> {
    transaction: Transaction,
    study: &'a str,
    stored: &'a mut StoredLobby,
    now: Timestamp,
}

impl Store {
    /// Returns the study's secret.
    pub async fn register_study(&self, study: &str) -> Result<String> {
        let mut transaction = self.begin().await?;
        let sql =
            "INSERT INTO studies VALUES ($1, 0, $2) ON CONFLICT (id) DO UPDATE SET id = studies.id RETURNING secret";
        let secret = sqlx::query_scalar(sql).bind(study).bind(random_token()).fetch_all(&mut *transaction).await?.pop();
        transaction.commit().await?;
        secret.ok_or(StoreError::Unreadable("a study"))
    }

    /// But not their trials.
    pub async fn studies(&self) -> Result<Vec<String>> {
        let all: Vec<String> =
            sqlx::query_scalar("SELECT id FROM studies ORDER BY id").fetch_all(&self.readers).await?;
        Ok(all.into_iter().filter(|id| !id.ends_with(TRIAL_ENDING)).collect())
    }

    pub async fn catch_up(&self, study: &str, stored: &mut StoredLobby) -> Result<()> {
        catch_up(&self.readers, study, stored).await
    }

    /// If the transaction is not committed, `stored` is ahead of the store and must be thrown away.
    pub async fn begin_study<'a>(&self, study: &'a str, stored: &'a mut StoredLobby) -> Result<StudyTransaction<'a>> {
        let mut transaction = self.begin().await?;
        sqlx::query("UPDATE studies SET next_seq = next_seq WHERE id = $1")
            .bind(study)
            .execute(&mut *transaction)
            .await?;
        catch_up(&mut *transaction, study, stored).await?;
        Ok(StudyTransaction { transaction, study, stored, now: stored_time() })
    }

    /// The worker and the participant id that a token stands for.
    pub async fn worker_of(&self, study: &str, token: &str) -> Result<(String, String)> {
        let found = sqlx::query_as("SELECT id, participant FROM workers WHERE token_hash = $1 AND study = $2")
            .bind(hash(token))
            .bind(study);
        found.fetch_optional(&self.readers).await?.ok_or(StoreError::NoSuchChat)
    }

    /// By worker.
    pub async fn platform_ids(&self, study: &str) -> Result<Vec<(String, PlatformIds)>> {
        let sql = "SELECT id, participant, platform_study, platform_session, parameters FROM workers WHERE study = $1";
        let rows: Vec<(String, String, String, String, String)> =
            sqlx::query_as(sql).bind(study).fetch_all(&self.readers).await?;
        let ids = rows.into_iter().map(|(id, participant, study, session, parameters)| {
            Ok((id, PlatformIds { participant, study, session, parameters: parse(&parameters, "a worker's link")? }))
        });
        ids.collect()
    }

    /// Tells each study of the withdrawals that the ledger knows and its log, being older, does not.
    pub(super) async fn repeat_withdrawals(&self, ledger: &Ledger) -> Result<()> {
        for study in self.studies().await? {
            let mut stored = StoredLobby::default();
            let mut transaction = self.begin_study(&study, &mut stored).await?;
            let unknown = transaction
                .lobby()
                .workers()
                .filter(|(id, worker)| !worker.has_withdrawn && ledger.holds(&Mark::of_id(id), Fact::Withheld));
            for worker in unknown.map(|(id, _)| id.clone()).collect_vec() {
                transaction.record(&Happening::Withdrew { worker }).await?;
            }
            transaction.commit().await?;
        }
        Ok(())
    }

    /// Blanks the platform's ids of each worker who has no log, or none any more, and was last heard of before `cutoff`.
    pub async fn forget_workers(&self, cutoff: Timestamp) -> Result<usize> {
        let sql = "SELECT study, id FROM workers WHERE participant <> '' AND id NOT IN (SELECT id FROM chats)";
        let (logless, mut forgotten) = (sqlx::query_as::<_, (String, String)>(sql).fetch_all(&self.readers).await?, 0);
        for (study, ids) in logless.into_iter().into_group_map() {
            let mut stored = StoredLobby::default();
            self.catch_up(&study, &mut stored).await?;
            let mut transaction = self.begin().await?;
            for id in ids {
                let Some(worker) = stored.lobby.worker(&id) else { continue };
                let has_chat = sqlx::query("SELECT 1 FROM chats WHERE id = $1")
                    .bind(worker.seat.as_ref().map_or("", |(chat, _)| chat));
                if worker.ended.map_or(worker.arrived_at, |(_, at)| at) < cutoff
                    && has_chat.fetch_optional(&mut *transaction).await?.is_none()
                {
                    let sql = "UPDATE workers SET participant = '', platform_study = '', platform_session = '', parameters = '{}' WHERE id = $1";
                    sqlx::query(sql).bind(id).execute(&mut *transaction).await?;
                    forgotten += 1;
                }
            }
            transaction.commit().await?;
        }
        Ok(forgotten)
    }
}

async fn catch_up(source: impl Executor<'_, Database = Database>, study: &str, stored: &mut StoredLobby) -> Result<()> {
    let sql = "SELECT at, body FROM happenings WHERE study = $1 AND seq >= $2 ORDER BY seq";
    let rows: Vec<(String, String)> = sqlx::query_as(sql).bind(study).bind(stored.next_seq).fetch_all(source).await?;
    for (at, body) in rows {
        let (Ok(at), Ok(happening)) = (at.parse(), serde_json::from_str(&body)) else {
            return Err(StoreError::Unreadable("a study's log"));
        };
        stored.lobby.apply(&happening, at);
        stored.next_seq += 1;
    }
    Ok(())
}

impl StudyTransaction<'_> {
    pub fn lobby(&self) -> &Lobby {
        &self.stored.lobby
    }

    pub fn now(&self) -> Timestamp {
        self.now
    }

    pub async fn record(&mut self, happening: &Happening) -> Result<()> {
        let row =
            sqlx::query("INSERT INTO happenings VALUES ($1, $2, $3, $4)").bind(self.study).bind(self.stored.next_seq);
        row.bind(super::time(self.now)).bind(json(happening)).execute(&mut *self.transaction).await?;
        if let Happening::Withdrew { worker } = happening {
            ledger::add(&mut self.transaction, vec![Entry::new(Mark::of_id(worker), Fact::Withheld)]).await?;
        }
        self.stored.lobby.apply(happening, self.now);
        self.stored.next_seq += 1;
        Ok(())
    }

    pub async fn add_worker(&mut self, worker: &str, token: &str, ids: &PlatformIds) -> Result<()> {
        let row = sqlx::query("INSERT INTO workers VALUES ($1, $2, $3, $4, $5, $6, $7)")
            .bind(worker)
            .bind(self.study)
            .bind(hash(token));
        row.bind(&ids.participant)
            .bind(&ids.study)
            .bind(&ids.session)
            .bind(json(&ids.parameters))
            .execute(&mut *self.transaction)
            .await?;
        Ok(())
    }

    /// No token opens such a log by itself.
    pub async fn add_log(&mut self, id: &str, kind: &str) -> Result<()> {
        add_log(&mut self.transaction, id, &random_token(), kind).await
    }

    /// Empty if the chat has been erased.
    pub async fn state(&mut self, chat: &str) -> Result<ChatState> {
        let mut state = ChatState::default();
        whole_log(&mut self.transaction, chat).await?.iter().for_each(|entry| state.apply(entry));
        Ok(state)
    }

    /// Does nothing if the log has been erased.
    pub async fn append(&mut self, log: &str, event: &Event) -> Result<()> {
        match insert(&mut self.transaction, log, std::slice::from_ref(event), self.now).await {
            Ok(_) | Err(StoreError::NoSuchChat) => Ok(()),
            Err(error) => Err(error),
        }
    }

    pub async fn erase(&mut self, log: &str) -> Result<()> {
        blank(&mut self.transaction, log, "a worker").await
    }

    pub async fn commit(mut self) -> Result<()> {
        let sql = "UPDATE studies SET next_seq = $2 WHERE id = $1";
        sqlx::query(sql).bind(self.study).bind(self.stored.next_seq).execute(&mut *self.transaction).await?;
        self.transaction.commit().await
    }
}
