//! The people who may use the console, and the hashes of their links and sign-ins.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{Result, Store, Transaction, hash, json, parse, random_token, time};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Rank {
    Coder,
    Researcher,
    Owner,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Member {
    pub id: String,
    /// As their labels give it. The owner has none until they first sign in.
    pub name: String,
    pub role: Rank,
    /// They are never shown a model's labels while they annotate.
    pub blind: bool,
    pub revoked: bool,
    pub joined: bool,
}

#[derive(Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Pass {
    Link,
    Session,
}

impl Pass {
    pub fn lifetime(self) -> SignedDuration {
        SignedDuration::from_hours(24 * [7, 30][self as usize])
    }
}

impl Store {
    pub async fn members(&self) -> Result<Vec<Member>> {
        let rows: Vec<String> = sqlx::query_scalar("SELECT body FROM members").fetch_all(&self.readers).await?;
        rows.iter().map(|body| parse(body, "a member")).collect()
    }

    /// Revoking a member also ends their links and sign-ins.
    pub async fn save_member(&self, member: &Member) -> Result<()> {
        let mut transaction = self.begin().await?;
        let sql = "INSERT INTO members VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET body = $2";
        sqlx::query(sql).bind(&member.id).bind(json(member)).execute(&mut *transaction).await?;
        if member.revoked {
            sqlx::query("DELETE FROM passes WHERE member = $1").bind(&member.id).execute(&mut *transaction).await?;
        }
        transaction.commit().await
    }

    /// Returns the pass's token.
    pub async fn issue(&self, pass: Pass, member: &str) -> Result<String> {
        self.issue_in(self.begin().await?, pass, member).await
    }

    /// Returns the token of what is now the member's only link.
    pub async fn replace_links(&self, member: &str) -> Result<String> {
        let mut transaction = self.begin().await?;
        end_links(&mut transaction, member).await?;
        self.issue_in(transaction, Pass::Link, member).await
    }

    async fn issue_in(&self, mut transaction: Transaction, pass: Pass, member: &str) -> Result<String> {
        let (token, now) = (random_token(), Timestamp::now());
        sqlx::query("DELETE FROM passes WHERE expires < $1").bind(time(now)).execute(&mut *transaction).await?;
        let row = sqlx::query("INSERT INTO passes VALUES ($1, $2, $3, $4)").bind(hash(&token)).bind(member);
        row.bind(<&str>::from(pass)).bind(time(now + pass.lifetime())).execute(&mut *transaction).await?;
        transaction.commit().await?;
        Ok(token)
    }

    pub async fn holder(&self, pass: Pass, token: &str) -> Result<Option<Member>> {
        let sql =
            "SELECT body FROM passes JOIN members ON id = member WHERE token_hash = $1 AND kind = $2 AND expires > $3";
        let found = sqlx::query_scalar(sql).bind(hash(token)).bind(<&str>::from(pass)).bind(time(Timestamp::now()));
        let body: Option<String> = found.fetch_optional(&self.readers).await?;
        Ok(body.map(|body| parse::<Member>(&body, "a member")).transpose()?.filter(|member| !member.revoked))
    }

    /// Ends every link of this member's. False if this one was gone already.
    pub async fn redeem(&self, token: &str, member: &str) -> Result<bool> {
        let mut transaction = self.begin().await?;
        let ended = end_links(&mut transaction, member).await?;
        transaction.commit().await?;
        Ok(ended.contains(&hash(token)))
    }

    pub async fn end_session(&self, token: &str) -> Result<()> {
        sqlx::query("DELETE FROM passes WHERE token_hash = $1").bind(hash(token)).execute(&self.writer).await?;
        Ok(())
    }
}

/// Returns their hashes.
async fn end_links(transaction: &mut Transaction, member: &str) -> Result<Vec<Vec<u8>>> {
    let sql = "DELETE FROM passes WHERE member = $1 AND kind = 'link' RETURNING token_hash";
    Ok(sqlx::query_scalar(sql).bind(member).fetch_all(&mut **transaction).await?)
}
