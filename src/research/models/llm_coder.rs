//! Labelling by a language model, from a codebook's descriptions alone.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use futures_util::{StreamExt, TryStreamExt, stream};
use itertools::Itertools;
use serde_json::json;
use tokio::runtime::Runtime;

use crate::annotation::{Annotation, MODEL_PREFIX};
use crate::chat::{HELPER, Unit};
use crate::llm::Endpoint;
use crate::prompt::{Prompt, glossary, object, one_of};
use crate::reporting::{self, Progress};
use crate::scheme::{Layer, NONE};
use crate::text::Span;

const UNITS_IN_CALL: usize = 20;
/// So that a call fits in a small model's context.
const BYTES_IN_CALL: usize = 6000;
const UNITS_OF_CONTEXT: usize = 3;
const CALLS_AT_ONCE: usize = 4;
const TIME_FOR_CALL: Duration = Duration::from_secs(300);
const SECONDS_BEFORE_TRIES: [u64; 4] = [0, 1, 8, 60];
const TRIES_FOR_BAD_ANSWER: usize = 2;

pub struct LlmCoder {
    pub layers: Vec<Layer>,
    endpoint: Endpoint,
    runtime: Runtime,
}

/// A unit with the number of its chat.
type Placed<'a> = (usize, &'a Unit);

impl LlmCoder {
    pub fn new(endpoint: Endpoint, layers: Vec<Layer>) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(endpoint.probe()).map_err(|failure| anyhow!(endpoint.explain(&failure)))?;
        Ok(Self { layers, endpoint, runtime })
    }

    pub fn model(&self) -> &str {
        &self.endpoint.model
    }

    /// One annotation for each unit of each chat, in order, but none where the model gave no usable answer.
    pub fn label(&self, layer: &Layer, chats: &[&[Unit]]) -> Result<Vec<Option<Annotation>>> {
        let units: Vec<Placed<'_>> =
            chats.iter().zip(1..).flat_map(|(units, chat)| units.iter().map(move |unit| (chat, unit))).collect();
        let progress = Progress::start(format!("Labelling {}", layer.name), units.len());
        let (units, progress) = (&units, &progress);
        let calls = stream::iter(batches(units)).map(|batch| async move {
            let before = &units[batch.start.saturating_sub(UNITS_OF_CONTEXT)..batch.start];
            let labels = self.label_batch(layer, before, &units[batch]).await?;
            progress.advance(labels.len());
            anyhow::Ok(labels)
        });
        let labels: Vec<Result<String, String>> = self.runtime.block_on(calls.buffered(CALLS_AT_ONCE).try_concat())?;
        let causes = labels.iter().filter_map(|label| label.as_ref().err()).collect_vec();
        if let Some(cause) = causes.first() {
            let count = causes.len();
            let fault =
                format!("the model gave no usable {} for {count} of {} sentences: {cause}", layer.name, units.len());
            ensure!(count < units.len(), fault);
            reporting::warn(fault);
        }
        let annotation = |(label, (_, unit)): (Result<String, String>, &Placed<'_>)| {
            let label = if layer.seeker_only && unit.speaker == HELPER { NONE.to_owned() } else { label.ok()? };
            let by = Some(format!("{MODEL_PREFIX}{}", self.model()));
            Some(Annotation { by, ..Annotation::new(&layer.name, &label, Span::whole(&unit.text)) })
        };
        Ok(labels.into_iter().zip(units).map(annotation).collect())
    }

    /// Each unit's label, or why it has none.
    async fn label_batch(
        &self,
        layer: &Layer,
        before: &[Placed<'_>],
        batch: &[Placed<'_>],
    ) -> Result<Vec<Result<String, String>>> {
        let (prompt, mut tries) = (prompt(layer, before, batch), 0);
        let labels: HashMap<String, String> = loop {
            tokio::time::sleep(Duration::from_secs(SECONDS_BEFORE_TRIES[tries])).await;
            tries += 1;
            match self.endpoint.ask(&prompt, TIME_FOR_CALL).await.answer {
                Ok(labels) => break labels,
                Err(failure) if failure.may_pass() && tries < SECONDS_BEFORE_TRIES.len() => {}
                Err(failure) if failure.is_outage() => bail!(self.endpoint.explain(&failure)),
                Err(_) if tries < TRIES_FOR_BAD_ANSWER => {}
                Err(failure) => return Ok(vec![Err(failure.to_string()); batch.len()]),
            }
        };
        let label = |number: usize| {
            let given = labels.get(&number.to_string()).ok_or("it left a sentence out")?;
            layer.spelling(given).map(str::to_owned).map_err(|error| error.to_string())
        };
        Ok((1..=batch.len()).map(label).collect())
    }
}

fn batches(units: &[Placed<'_>]) -> impl Iterator<Item = std::ops::Range<usize>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let sizes = units[start..].iter().take(UNITS_IN_CALL).scan(0, |bytes, (_, unit)| {
            *bytes += unit.text.len();
            Some(*bytes)
        });
        let end = start + sizes.filter(|&bytes| bytes <= BYTES_IN_CALL).count().max(1);
        (start < units.len()).then(|| std::mem::replace(&mut start, end)..end)
    })
}

fn prompt(layer: &Layer, before: &[Placed<'_>], batch: &[Placed<'_>]) -> Prompt {
    let instructions = include_str!("../../../corpus/llm/label.md")
        .replace("{layer}", &layer.name)
        .replace("{about}", &layer.about)
        .replace("{labels}", &glossary(layer));
    let before = before.iter().filter(|(chat, _)| *chat == batch[0].0);
    let sentences = batch.iter().zip(1..).map(
        |((chat, unit), number)| json!({"number": number, "chat": chat, "speaker": unit.speaker, "text": unit.text}),
    );
    let data = json!({
        "before": before.map(|(_, unit)| json!({"speaker": unit.speaker, "text": unit.text})).collect_vec(),
        "sentences": sentences.collect_vec(),
    });
    let fields = (1..=batch.len()).map(|number| (number.to_string(), one_of(layer.label_names().chain([NONE]))));
    Prompt::new("labels", instructions, data, object(fields))
}
