use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use itertools::Itertools;
use jiff::Timestamp;

use super::data::Data;
use crate::formats::{read_study, write_atomically};
use crate::research::studies::payments::{self, BonusList, payments};

#[derive(Args)]
pub struct Payments {
    /// The study's file
    #[arg(long, value_name = "FILE")]
    study: PathBuf,
    /// Only the bonuses for waiting, as participant_id,amount lines with no header
    #[arg(long)]
    bonuses: bool,
    /// Write the bonuses to this folder, with a file for each list that the platform needs
    #[arg(long, value_name = "DIR", requires = "bonuses")]
    out: Option<PathBuf>,
    /// Only the ids of those who are due at this later visit, for an allow-list
    #[arg(long, value_name = "VISIT", conflicts_with = "bonuses")]
    due: Option<String>,
    #[command(flatten)]
    data: Data,
}

impl Payments {
    pub fn run(self) -> Result<()> {
        let study = read_study(&self.study)?;
        ensure!(
            !self.bonuses || study.waiting_pay_per_hour.is_some(),
            "{} sets no waiting_pay_per_hour, so there are no bonuses",
            self.study.display()
        );
        let payments = self.data.with_existing(async |store| payments(store, &study, Timestamp::now()).await)?;
        if let Some(visit) = &self.due {
            return Ok(std::io::stdout().write_all(payments::due(&payments, &study, visit)?.as_bytes())?);
        } else if !self.bonuses {
            return payments::write_all(&payments, std::io::stdout());
        }
        let (lists, strays) = payments::bonus_lists(&payments, &study);
        if !strays.is_empty() {
            eprintln!(
                "note: these are in no list, because their links named no study on the platform: {}",
                strays.join(", ")
            );
        }
        self.write(&lists)
    }

    fn write(&self, lists: &[BonusList]) -> Result<()> {
        let Some(folder) = &self.out else {
            ensure!(
                lists.len() <= 1,
                "the platform takes one list for each of its studies, of at most 200, so these make several ({}); write them with --out DIR",
                lists.iter().map(|list| &list.file_name).format(", ")
            );
            return Ok(lists.iter().try_for_each(|list| std::io::stdout().write_all(list.lines.as_bytes()))?);
        };
        for BonusList { file_name, lines } in lists {
            write_atomically(&folder.join(file_name), |file| Ok(file.write_all(lines.as_bytes())?))?;
            writeln!(std::io::stdout(), "{}", folder.join(file_name).display())?;
        }
        Ok(())
    }
}
