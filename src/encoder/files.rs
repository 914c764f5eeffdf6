//! Finding the encoder's files, and downloading them on first use.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use atomic_write_file::AtomicWriteFile;
use sha2::{Digest, Sha256};

use crate::reporting::{self, Progress, Task};

const HUB: &str = "https://huggingface.co";
const OWNER: &str = "intfloat";
const MODEL: &str = "e5-small-v2";
const REVISION: &str = "ffb93f3bd4047442299a41ebb6fa998a38507c52";

/// How long the hub may say nothing, before or during a download.
const SILENT_FOR: Duration = Duration::from_secs(20);
const MOST_BYTES: u64 = 200 << 20;
const BYTES_AT_ONCE: u64 = 64 << 10;

struct File {
    name: &'static str,
    /// Other weights would give wrong labels with no sign of it.
    sha256: &'static str,
}

const WEIGHTS: File =
    File { name: "model.safetensors", sha256: "45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1" };
const VOCABULARY: File =
    File { name: "tokenizer.json", sha256: "d241a60d5e8f04cc1b2b3e9ef7a4921b27bf526d9f6050ab90f9267a1f9e5c66" };

/// The weights and the tokenizer.
pub fn read(folder: Option<&Path>) -> Result<(Vec<u8>, Vec<u8>)> {
    let read = |file: File| folder.map_or_else(|| file.cached_or_downloaded(), |folder| file.read_in(folder));
    let vocabulary = read(VOCABULARY)?;
    Ok((read(WEIGHTS)?, vocabulary))
}

impl File {
    fn read_in(&self, folder: &Path) -> Result<Vec<u8>> {
        let (path, hint) = (folder.join(self.name), how_to_supply());
        let bytes = std::fs::read(&path).with_context(|| format!("cannot read {}; {hint}", path.display()))?;
        ensure!(self.is(&bytes), "{} is damaged or is another model's; delete it, or {hint}", path.display());
        Ok(bytes)
    }

    fn is(&self, bytes: &[u8]) -> bool {
        hex::encode(Sha256::digest(bytes)) == self.sha256
    }

    fn cached_or_downloaded(&self) -> Result<Vec<u8>> {
        let cache =
            hub_cache().with_context(|| format!("there is no home folder; set HF_HOME, or {}", how_to_supply()))?;
        let snapshots = cache.join(format!("models--{OWNER}--{MODEL}")).join("snapshots");
        // Another program may have fetched the same file under a later revision.
        let mut revisions = snapshots.read_dir().into_iter().flatten().flatten();
        if let Some(bytes) = revisions.find_map(|revision| self.read_in(&revision.path()).ok()) {
            return Ok(bytes);
        }
        // The blocking client may not run on one of a runtime's threads.
        let downloaded = std::thread::scope(|scope| scope.spawn(|| self.download()).join().expect("it does not panic"));
        let bytes = downloaded
            .with_context(|| format!("cannot download the sentence encoder; without a network, {}", how_to_supply()))?;
        let folder = snapshots.join(REVISION);
        // With the usual permissions, unlike an export: one user may fill the cache, and another run the server.
        let keep = || {
            std::fs::create_dir_all(&folder)?;
            let mut file = AtomicWriteFile::open(folder.join(self.name))?;
            file.write_all(&bytes).and_then(|()| file.commit())
        };
        keep().with_context(|| format!("cannot keep the sentence encoder in {}; set HF_HOME", folder.display()))?;
        Ok(bytes)
    }

    fn download(&self) -> Result<Vec<u8>> {
        let is_offline = |value: String| ["1", "on", "yes", "true"].contains(&value.to_lowercase().as_str());
        ensure!(!setting("HF_HUB_OFFLINE").is_some_and(is_offline), "HF_HUB_OFFLINE is set");
        reporting::status(format!(
            "Downloading {} of the sentence encoder {OWNER}/{MODEL}. This happens once.",
            self.name
        ));
        let hub = setting("HF_ENDPOINT").unwrap_or(HUB.to_owned());
        let address = format!("{}/{OWNER}/{MODEL}/resolve/{REVISION}/{}", hub.trim_end_matches('/'), self.name);
        let client = reqwest::blocking::Client::builder().timeout(SILENT_FOR).build()?;
        let response = client.get(address).send()?.error_for_status()?;
        let progress = Progress::of(Task::Download { bytes: response.content_length().unwrap_or_default() });
        let (mut body, mut bytes) = (response.take(MOST_BYTES), Vec::new());
        while let length @ 1.. = (&mut body).take(BYTES_AT_ONCE).read_to_end(&mut bytes)? {
            progress.advance(length);
        }
        ensure!(self.is(&bytes), "what came as {} has the wrong checksum", self.name);
        Ok(bytes)
    }
}

/// Where Hugging Face's own libraries keep their downloads.
fn hub_cache() -> Option<PathBuf> {
    let path = |name| setting(name).map(PathBuf::from);
    let caches = || path("XDG_CACHE_HOME").or_else(|| Some(dirs::home_dir()?.join(".cache")));
    let home = || path("HF_HOME").or_else(|| Some(caches()?.join("huggingface")));
    path("HF_HUB_CACHE").or_else(|| Some(home()?.join("hub")))
}

fn setting(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn how_to_supply() -> String {
    format!(
        "put {} and {} from {HUB}/{OWNER}/{MODEL} in a folder, and pass it as --encoder DIR or STAGECOACH_ENCODER",
        WEIGHTS.name, VOCABULARY.name
    )
}
