//! Small commands on the store. They work while a server runs.

use std::io::Write;

use anyhow::{Context, Result, ensure};
use clap::Args;

use super::EncoderFolder;
use super::data::{Data, OPERATOR};
use crate::research::chats::{Screener, set_aside};
use crate::research::team;
use crate::store::ReferralCount;

#[derive(Args)]
pub struct Named {
    /// As `import`, `export` or the console names them
    #[arg(required = true, value_name = "CHAT")]
    chats: Vec<String>,
    #[command(flatten)]
    data: Data,
}

#[derive(Args)]
pub struct ConfirmAdult {
    #[command(flatten)]
    named: Named,
    #[command(flatten)]
    encoder: EncoderFolder,
}

impl ConfirmAdult {
    pub fn run(self) -> Result<()> {
        let (Named { chats, data }, screener) = (self.named, Screener::on_demand(self.encoder.path));
        data.with_existing(async |store| {
            for chat in &chats {
                set_aside::confirm_adult(store, chat, &screener, OPERATOR).await?;
                eprintln!("Chat \"{chat}\" is no longer withheld.");
            }
            Ok(())
        })
    }
}

impl Named {
    pub fn erase(self) -> Result<()> {
        self.data.with_existing(async |store| {
            for chat in &self.chats {
                ensure!(store.holds(chat).await?, "there is no chat \"{chat}\", so nothing was erased");
            }
            for chat in &self.chats {
                for log in set_aside::logs_of(store, chat).await? {
                    store.erase(&log, OPERATOR).await?;
                }
                eprintln!("Chat \"{chat}\" is erased.");
            }
            store.wipe_journal_patiently().await.context("the words stay in the journal until a server next starts")
        })
    }
}

#[derive(Args)]
pub struct Invite {
    /// The link is for the owner, who invites everyone else in the console
    #[arg(long, required = true)]
    owner: bool,
    #[command(flatten)]
    data: Data,
}

impl Invite {
    pub fn run(self) -> Result<()> {
        let token = self.data.with_existing(async |store| {
            store.audit(OPERATOR, "invite", "the owner").await?;
            team::invite_owner(store).await
        })?;
        eprintln!("Add this to the server's address. It works once, within seven days.");
        Ok(writeln!(std::io::stdout(), "{}", team::link_path(&token))?)
    }
}

#[derive(Args)]
pub struct Referrals {
    #[command(flatten)]
    data: Data,
}

impl Referrals {
    pub fn run(self) -> Result<()> {
        let mut out = std::io::stdout();
        let counts = self.data.with_existing(async |store| Ok(store.referral_counts().await?))?;
        writeln!(out, "month,concern,referrals")?;
        for ReferralCount { month, concern, count } in counts {
            writeln!(out, "{month},{concern},{count}")?;
        }
        Ok(())
    }
}
