//! The Analyse page's report, its JSON and its tables.

use std::collections::BTreeMap;
use std::io::{Cursor, Write};

use anyhow::{Result, ensure};
use axum::extract::{Multipart, Query, State};
use axum::http::header::CONTENT_TYPE;
use axum::response::{Html, IntoResponse, Response};
use axum::{Extension, Json};
use serde_json::Value;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::upload::Upload;
use super::{App, Fault, Me, check_length, heavy};
use crate::formats::{Input, gather, outcome_table, ratio_file};
use crate::research::analysis::{Options, Request, Source, analyse};
use crate::research::chats::filter::Filter;
use crate::research::chats::{Screener, index};
use crate::research::models::{Corpus, Preparer};
use crate::research::report::Report;

/// More would hold a serving machine's cores and memory for too long.
const MOST_CHATS: usize = 5000;

pub async fn run(
    State(server): App,
    Extension(me): Me,
    Query(filter): Query<Filter>,
    form: Multipart,
) -> Result<Response, Fault> {
    let Upload { mut files, mut fields } = Upload::read(form).await?;
    let transcripts: Vec<Input> =
        files.extract_if(.., |(field, _)| field == "transcript").map(|(_, file)| file).collect();
    let files = BTreeMap::from_iter(files);
    let (format, shipped) = (fields.remove("format"), fields.remove("shipped_ratios"));
    heavy(server, async move |server| {
        let (store, reader) = (server.live.store(), server.live.reader());
        let options: Options = serde_json::from_value(fields.into())?;
        let source = if transcripts.is_empty() {
            let chats = index::matching(store, &filter.query()?).await?;
            ensure!(
                chats.len() <= MOST_CHATS,
                "over {MOST_CHATS} chats match; narrow the filters, or run `stagecoach analyse`"
            );
            Source::stored(store, &filter, &chats, &options, &Screener::Sharing(reader), &me.name).await?
        } else {
            Source::files(Corpus::of_inputs(gather(transcripts), None)?)
        };
        source.chats.iter().try_for_each(check_length)?;
        let shipped = shipped.as_ref().and_then(Value::as_str).and_then(ratio_file::built_in);
        let request = Request {
            outcomes: files
                .get("outcomes")
                .map(|file| outcome_table::read(file, options.key.as_deref()))
                .transpose()?,
            ratios: files.get("ratios").or(shipped.as_ref()).map(ratio_file::read).transpose()?.unwrap_or_default(),
            options,
        };
        let serving = reader.serving();
        let analysis = analyse(source, &request, &serving, &Preparer::sharing(reader.encoders(serving.needs())))?;
        Ok(match format.as_ref().and_then(Value::as_str) {
            Some("json") => Json(analysis).into_response(),
            Some("tables") => ([(CONTENT_TYPE, "application/zip")], zipped(&Report::of(&analysis))?).into_response(),
            _ => Html(Report::of(&analysis).page).into_response(),
        })
    })
    .await
}

fn zipped(report: &Report) -> Result<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in report.tables()? {
        archive.start_file(format!("tables/{name}"), SimpleFileOptions::default())?;
        archive.write_all(&bytes)?;
    }
    Ok(archive.finish()?.into_inner())
}
