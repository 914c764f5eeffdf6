//! Previewing files, and importing them.

use anyhow::{Context, Result, ensure};
use axum::extract::{Multipart, State};
use axum::{Extension, Json};
use serde_json::Value;

use super::upload::Upload;
use super::{Answer, App, Me, heavy};
use crate::formats::{Input, Layout};
use crate::research::chats::Screener;
use crate::research::import::preview::{Preview, in_console_words};
use crate::research::import::{Batch, Tally};

const MOST_FILES: usize = 1000;

/// The files, and who made their labels. The field `layouts` is a JSON list, with a layout for each file in turn.
async fn read(form: Multipart) -> Result<(Vec<Input>, Option<String>)> {
    let Upload { files, fields } = Upload::read(form).await?;
    let field = |name| fields.get(name).and_then(Value::as_str);
    ensure!(!files.is_empty(), "choose a file to import");
    ensure!(files.len() <= MOST_FILES, "choose at most {MOST_FILES} files at once, or use the command line");
    let layouts: Vec<Layout> = match field("layouts") {
        Some(list) => serde_json::from_str(list).context("the layouts cannot be read")?,
        None => vec![Layout::default(); files.len()],
    };
    ensure!(layouts.len() == files.len(), "give one layout for each of the {} files", files.len());
    let inputs = files.into_iter().zip(&layouts).map(|((_, file), layout)| file.laid_out(layout));
    Ok((inputs.collect(), field("by").map(str::to_owned)))
}

pub async fn preview(State(server): App, form: Multipart) -> Answer<Preview> {
    let (inputs, by) = read(form).await?;
    Ok(Json(heavy(server, async move |_| Ok(Preview::of(&inputs, by.as_deref()))).await?))
}

pub async fn import(State(server): App, Extension(me): Me, form: Multipart) -> Answer<Tally> {
    let (inputs, by) = read(form).await?;
    let work = heavy(server, async move |server| {
        let batch = Batch::read(&inputs, by.as_deref())
            .map_err(|fault| anyhow::Error::msg(in_console_words(&format!("{fault:#}"))))?;
        drop(inputs);
        batch.import(server.live.store(), &Screener::Sharing(server.live.reader()), &me.name).await
    });
    Ok(Json(work.await?))
}
