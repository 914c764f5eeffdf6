//! Finding the encoder's files, and downloading them on first use.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hf_hub::HFClient;
use hf_hub::progress::{DownloadEvent, ProgressEvent, ProgressHandler};
use indicatif::{ProgressBar, ProgressStyle};
use sha2::{Digest, Sha256};

const OWNER: &str = "intfloat";
const MODEL: &str = "e5-small-v2";
const REVISION: &str = "ffb93f3bd4047442299a41ebb6fa998a38507c52";

/// Each file's name and SHA-256. Other weights would give wrong labels with no sign of it.
const WEIGHTS: (&str, &str) = ("model.safetensors", "45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1");
const VOCABULARY: (&str, &str) = ("tokenizer.json", "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66");

/// The weights and the tokenizer.
pub fn read(folder: Option<&Path>) -> Result<(Vec<u8>, Vec<u8>)> {
    let read = |(name, checksum): (&str, &str)| {
        let path = folder.map_or_else(|| download(name), |folder| Ok(folder.join(name)))?;
        let bytes =
            std::fs::read(&path).with_context(|| format!("cannot read {}; {}", path.display(), how_to_supply()))?;
        ensure!(
            hex::encode(Sha256::digest(&bytes)) == checksum,
            "{} is damaged or is another model's; delete it, or {}",
            path.display(),
            how_to_supply()
        );
        Ok(bytes)
    };
    let vocabulary = read(VOCABULARY)?;
    Ok((read(WEIGHTS)?, vocabulary))
}

fn how_to_supply() -> String {
    format!(
        "put {} and {} from https://huggingface.co/{OWNER}/{MODEL} in a folder, and pass it as --encoder DIR or STAGECOACH_ENCODER",
        WEIGHTS.0, VOCABULARY.0
    )
}

fn download(name: &str) -> Result<PathBuf> {
    let repository = HFClient::builder().retry_max_attempts(2).build_sync()?.model(OWNER, MODEL);
    let request = || repository.download_file().filename(name).revision(REVISION);
    if let Ok(cached) = request().local_files_only(true).send() {
        return Ok(cached);
    }
    eprintln!("Downloading {name} of the sentence encoder {OWNER}/{MODEL}. This happens once.");
    let bar = ProgressBar::no_length()
        .with_style(ProgressStyle::with_template("{bar:40} {bytes} of {total_bytes}, {eta} left")?);
    let downloaded = request().progress(Bar(bar.clone())).send();
    bar.finish_and_clear();
    downloaded.with_context(|| format!("cannot download the sentence encoder; without a network, {}", how_to_supply()))
}

struct Bar(ProgressBar);

impl ProgressHandler for Bar {
    fn on_progress(&self, event: &ProgressEvent) {
        match event {
            ProgressEvent::Download(DownloadEvent::Start { total_bytes, .. }) => self.0.set_length(*total_bytes),
            ProgressEvent::Download(DownloadEvent::AggregateProgress { bytes_completed, .. }) => {
                self.0.set_position(*bytes_completed)
            }
            ProgressEvent::Download(DownloadEvent::Progress { files }) => {
                files.iter().for_each(|file| self.0.set_position(file.bytes_completed))
            }
            _ => {}
        }
    }
}
