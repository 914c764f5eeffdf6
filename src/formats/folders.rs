//! Finding the transcripts among the files and folders that someone names.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::{Input, Layout, extension, gather};
use crate::reporting;

const TRANSCRIPTS: [&str; 9] = ["csv", "tsv", "xlsx", "jsonl", "vtt", "srt", "textgrid", "chat", "labels"];
/// Beside other transcripts, these are more likely to be notes about them.
const DOCUMENTS: [&str; 2] = ["docx", "txt"];

/// One for each session, or each table of them.
pub fn read_transcripts(paths: &[PathBuf], layout: &Layout) -> Result<Vec<Input>> {
    let inputs = transcript_files(paths)?.into_iter().map(|path| Ok(Input::read(&path)?.laid_out(layout)));
    inputs.collect::<Result<_>>().map(gather)
}

/// Replaces each folder with the transcripts below it, in name order.
pub fn transcript_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let mut below: Vec<PathBuf> = Vec::new();
        for entry in walkdir::WalkDir::new(path).sort_by_file_name() {
            let entry = entry?;
            // Word and macOS leave these beside the real files.
            let is_litter = ["~$", "."].iter().any(|start| entry.file_name().to_string_lossy().starts_with(start));
            below.extend((!is_litter && entry.path().is_file()).then(|| entry.into_path()));
        }
        let of_kinds = |kinds: &[&str]| -> Vec<PathBuf> {
            below.iter().filter(|file| kinds.contains(&extension(file).as_str())).cloned().collect()
        };
        let (transcripts, mut documents) = (of_kinds(&TRANSCRIPTS), of_kinds(&DOCUMENTS));
        if transcripts.is_empty() && documents.is_empty() {
            documents = of_kinds(&["json", ""]);
        }
        ensure!(
            !transcripts.is_empty() || !documents.is_empty(),
            "{} holds no file that ends in .{} or .{}",
            path.display(),
            TRANSCRIPTS[..TRANSCRIPTS.len() - 1].join(", ."),
            DOCUMENTS.join(" or .")
        );
        if let Some(first) = documents.first().filter(|_| !transcripts.is_empty()) {
            reporting::note(format!(
                "leaving out {} and any other .txt or .docx file; name them if they are transcripts",
                first.display()
            ));
        }
        files.extend(if transcripts.is_empty() { documents } else { transcripts });
    }
    Ok(files)
}
