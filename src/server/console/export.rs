//! Downloads of the chats, and of the config that Label Studio needs for them.

use std::io::Seek;

use axum::Extension;
use axum::body::Body;
use axum::extract::{Query, State};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use tokio_util::io::ReaderStream;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::{App, Fault, Me, heavy};
use crate::formats::convokit::Drafts;
use crate::research::chats::Screener;
use crate::research::chats::filter::Filter;
use crate::research::export::{self, Destination, Format};

/// The whole file is made first, so that a failure is an error and not a download that stops short.
pub async fn chats(
    State(server): App,
    Extension(me): Me,
    Query(filter): Query<Filter>,
    Query(options): Query<export::Options>,
) -> Result<Response, Fault> {
    let extension = match options.format {
        Format::Convokit => "zip".to_owned(),
        Format::LabelStudio => "json".to_owned(),
        format => format.to_string(),
    };
    let work = heavy(server, async move |server| {
        let (store, mut file) = (server.live.store(), tempfile::tempfile()?);
        let screener = Screener::Sharing(server.live.reader());
        if options.format == Format::Convokit {
            let drafts = Drafts::on_disk_of(&std::env::temp_dir())?;
            export::export(store, &filter, &options, Destination::Folder(&drafts), &screener, &me.name).await?;
            let mut archive = ZipWriter::new(&mut file);
            drafts.publish(|name, draft| {
                archive
                    .start_file(format!("stagecoach-chats/{name}"), SimpleFileOptions::default().large_file(true))?;
                Ok(std::io::copy(draft, &mut archive).map(drop)?)
            })?;
            archive.finish()?;
        } else {
            export::export(store, &filter, &options, Destination::Stream(&mut file), &screener, &me.name).await?;
        }
        file.rewind()?;
        Ok(file)
    });
    let file = work.await?;
    let length = [(CONTENT_LENGTH, file.metadata()?.len().to_string())];
    Ok(download(&extension, (length, Body::from_stream(ReaderStream::new(tokio::fs::File::from_std(file))))))
}

pub async fn labelling_config(State(server): App, Query(filter): Query<Filter>) -> Result<Response, Fault> {
    let config =
        heavy(server, async move |server| export::labelling_config(server.live.store(), &filter).await).await?;
    Ok(download("config.xml", config.to_string()))
}

fn download(extension: &str, contents: impl IntoResponse) -> Response {
    let disposition = format!("attachment; filename=\"stagecoach-chats.{extension}\"");
    ([(CONTENT_TYPE, "application/octet-stream".to_owned()), (CONTENT_DISPOSITION, disposition)], contents)
        .into_response()
}
