//! The files that people give us and take away.

pub mod calendar;
mod captions;
pub mod chat_lines;
pub mod chat_script;
mod coders;
pub mod column_jobs;
mod columns;
pub mod convokit;
pub mod exported_table;
mod folders;
mod input;
mod json_table;
pub mod label_studio;
mod layout;
mod limits;
pub mod model_file;
pub mod outcome_table;
pub mod public_labels;
mod qualtrics;
pub mod ratio_file;
mod sessions;
pub mod story_table;
pub mod table;
mod text_grid;
pub mod transcript_table;
pub mod turns;
mod word_document;
mod workbook;
mod writing;

use std::path::Path;

use anyhow::{Context, Result};
pub use columns::OWN_PREFIX;
pub use folders::{read_transcripts, transcript_files};
pub use input::{Body, Contents, Input};
pub use layout::{Layout, Unit};
pub use sessions::gather;
pub use writing::{parent_of, write_atomically};

use crate::chat::Chat;
use crate::study::Study;

/// A CSV file begins with this, or Excel misreads every accent.
pub const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Takes chats one at a time, so that an export of any size needs little memory.
pub trait ChatWriter {
    fn write(&mut self, chat: &Chat) -> Result<()>;
    fn finish(&mut self) -> Result<()>;
}

pub fn read_study(path: &Path) -> Result<Study> {
    Study::parse(&Input::read(path)?.text()?).with_context(|| path.display().to_string())
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}
