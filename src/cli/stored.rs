//! Commands that read the store. They work while a server runs.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};
use tokio::runtime::Runtime;

use crate::formats::write_atomically;
use crate::research::export::export;
use crate::store::{ReferralCount, Store};

pub const DEFAULT_DATA: &str = "stagecoach-data";

#[derive(Args)]
struct Data {
    /// The server's data folder
    #[arg(long, env = "STAGECOACH_DATA", value_name = "DIR", default_value = DEFAULT_DATA)]
    data: PathBuf,
}

impl Data {
    fn read<T>(&self, read: impl FnOnce(&Runtime, &Store) -> Result<T>) -> Result<T> {
        let runtime = Runtime::new()?;
        let store = runtime.block_on(Store::open_existing(&self.data))?;
        let result = read(&runtime, &store);
        runtime.block_on(store.close());
        result
    }
}

#[derive(Args)]
pub struct Export {
    /// The file to write, or - for standard output
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    #[arg(long, default_value = "jsonl")]
    format: Format,
    #[command(flatten)]
    data: Data,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// Chat JSON Lines
    Jsonl,
}

impl Export {
    pub fn run(self) -> Result<()> {
        let tally = self.data.read(|runtime, store| {
            let write = |out: &mut dyn Write| match self.format {
                Format::Jsonl => runtime.block_on(export(store, &mut BufWriter::new(out))),
            };
            if self.out == Path::new("-") {
                write(&mut std::io::stdout())
            } else {
                write_atomically(&self.out, |file| write(file))
            }
        })?;
        eprintln!("{tally}");
        Ok(())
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
        let counts = self.data.read(|runtime, store| Ok(runtime.block_on(store.referral_counts())?))?;
        writeln!(out, "month,concern,referrals")?;
        for ReferralCount { month, concern, count } in counts {
            writeln!(out, "{month},{concern},{count}")?;
        }
        Ok(())
    }
}
