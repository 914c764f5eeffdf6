//! Who may use the console: inviting, signing in and revoking.

use anyhow::{Context, Result, ensure};

use super::models::corpus::LONGEST_NAME;
use crate::annotation::UNNAMED;
use crate::store::{Member, Pass, Rank, Store};
use crate::text::name_key;

const OWNER: &str = "owner";

#[derive(Debug, thiserror::Error)]
pub enum Refused {
    #[error("This link has been used, has expired or was revoked. Please ask for a new one.")]
    Link,
    #[error("Please give your name, as it will appear on your labels.")]
    NameNeeded,
}

/// The path of a one-time link. The token is in the fragment, which neither a proxy's log nor a link preview sees.
pub fn link_path(token: &str) -> String {
    format!("/console/#join={token}")
}

pub async fn has_owner(store: &Store) -> Result<bool> {
    Ok(store.members().await?.iter().any(|member| member.id == OWNER && member.joined))
}

/// Returns the link's token, as do [`invite`] and [`invite_again`].
pub async fn invite_owner(store: &Store) -> Result<String> {
    if has_owner(store).await? {
        return Ok(store.replace_links(OWNER).await?);
    } else if member(store, OWNER).await.is_err() {
        let owner = Member {
            id: OWNER.into(),
            name: String::new(),
            role: Rank::Owner,
            blind: false,
            revoked: false,
            joined: false,
        };
        store.save_member(&owner).await?;
    }
    // Until the owner has joined, each server prints a link as it starts, and must not spoil another's.
    Ok(store.issue(Pass::Link, OWNER).await?)
}

pub async fn invite(store: &Store, name: &str, role: Rank, blind: bool, by: &str) -> Result<String> {
    ensure!(role != Rank::Owner, "there is one owner; invite a researcher or a coder");
    let (id, name) = (hex::encode(rand::random::<[u8; 8]>()), free_name(store, name).await?);
    store.save_member(&Member { id: id.clone(), name, role, blind, revoked: false, joined: false }).await?;
    invite_again(store, &id, by).await
}

/// Their earlier link stops working.
pub async fn invite_again(store: &Store, id: &str, by: &str) -> Result<String> {
    let member = Member { revoked: false, ..member(store, id).await? };
    store.save_member(&member).await?;
    store.audit(by, "invite", &member.name).await?;
    Ok(store.replace_links(id).await?)
}

/// Their labels stay.
pub async fn revoke(store: &Store, id: &str, by: &str) -> Result<()> {
    ensure!(id != OWNER, "the owner cannot be revoked");
    let member = Member { revoked: true, ..member(store, id).await? };
    store.save_member(&member).await?;
    Ok(store.audit(by, "revoke", &member.name).await?)
}

/// Uses up a link, and returns a session's token.
pub async fn sign_in(store: &Store, token: &str, name: Option<&str>) -> Result<(Member, String)> {
    let mut member = store.holder(Pass::Link, token).await?.ok_or(Refused::Link)?;
    if member.name.is_empty() {
        member.name = free_name(store, name.ok_or(Refused::NameNeeded)?).await?;
    }
    ensure!(store.redeem(token, &member.id).await?, Refused::Link);
    if !std::mem::replace(&mut member.joined, true) {
        store.save_member(&member).await?;
    }
    let session = store.issue(Pass::Session, &member.id).await?;
    Ok((member, session))
}

async fn member(store: &Store, id: &str) -> Result<Member> {
    store.members().await?.into_iter().find(|member| member.id == id).context("there is no such member")
}

/// Labels are told apart by name, so no two people may share one, and none may pass for a model's.
async fn free_name(store: &Store, typed: &str) -> Result<String> {
    let name = typed.trim();
    let is_plain = !name.contains(|letter: char| letter == ':' || letter.is_control()) && name != UNNAMED;
    ensure!(
        is_plain && (1..=LONGEST_NAME).contains(&name.chars().count()),
        "a name needs 1 to {LONGEST_NAME} characters, and no colon"
    );
    let is_taken = store.members().await?.iter().any(|member| name_key(&member.name) == name_key(name));
    ensure!(!is_taken, "someone is already called \"{name}\"; give them a new link, or choose another name");
    Ok(name.to_owned())
}
