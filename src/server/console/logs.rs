//! The counts of referrals, and the audit log.

use axum::Json;
use axum::extract::{Query, State};
use serde::Deserialize;

use super::{Answer, App};
use crate::store::{AuditEntry, ReferralCount};

pub async fn referrals(State(server): App) -> Answer<Vec<ReferralCount>> {
    Ok(Json(server.live.store().referral_counts().await?))
}

#[derive(Deserialize)]
pub struct Earlier {
    before: Option<i64>,
}

pub async fn audit(State(server): App, Query(Earlier { before }): Query<Earlier>) -> Answer<Vec<AuditEntry>> {
    Ok(Json(server.live.store().audit_before(before.unwrap_or(i64::MAX)).await?))
}
