//! Chats as tasks.

use std::io::Write;

use anyhow::Result;
use itertools::Itertools;
use serde_json::json;

use super::TEXT_TAG;
use crate::annotation::Annotation;
use crate::chat::Chat;
use crate::formats::ChatWriter;
use crate::text::SpanIndex;

pub struct TaskWriter<W> {
    out: W,
    is_empty: bool,
}

impl<W: Write> TaskWriter<W> {
    pub fn new(mut out: W) -> Result<Self> {
        out.write_all(b"[")?;
        Ok(Self { out, is_empty: true })
    }
}

impl<W: Write> ChatWriter for TaskWriter<W> {
    fn write(&mut self, chat: &Chat) -> Result<()> {
        for (at, message) in chat.messages.iter().enumerate() {
            let span_index = SpanIndex::new(&message.text);
            let region = |(number, found): (usize, &Annotation)| {
                json!({
                    "id": format!("s{number}"),
                    "from_name": found.layer,
                    "to_name": TEXT_TAG,
                    "type": "labels",
                    "value": {"start": found.start, "end": found.end, "text": span_index.of(found.span()), "labels": [found.label]},
                    "score": found.confidence.map(|confidence| (f64::from(confidence) * 1e6).round() / 1e6),
                    "meta": {"by": found.annotator(), "order": number},
                })
            };
            let (by_models, by_people): (Vec<_>, Vec<_>) =
                message.annotations.iter().enumerate().partition(|(_, found)| found.is_by_model());
            // Label Studio keeps the id as `import_id`, and takes for ground truth whatever does not deny it.
            let people = by_people.iter().map(|(_, found)| found.annotator()).unique().zip(1..).map(|(name, id)| {
                let own = by_people.iter().copied().filter(|(_, found)| found.annotator() == name);
                json!({"id": id, "ground_truth": false, "result": own.map(region).collect_vec()})
            });
            let prediction =
                json!({"model_version": "stagecoach", "result": by_models.iter().copied().map(region).collect_vec()});
            let task = json!({
                "data": {
                    "text": message.text,
                    "chat": chat.chat,
                    "seq": message.seq,
                    "speaker": message.role,
                    "previous": at.checked_sub(1).map_or("", |before| &chat.messages[before].text),
                },
                "meta": {
                    "at": message.at,
                    "message": message.details,
                    "chat": chat.details_for_part(at == 0),
                    "exported": by_people.iter().map(|(_, found)| found).collect_vec(),
                },
                "annotations": people.collect_vec(),
                "predictions": Vec::from_iter((!by_models.is_empty()).then_some(prediction)),
            });
            write!(self.out, "{}\n{task}", if std::mem::take(&mut self.is_empty) { "" } else { "," })?;
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        self.out.write_all(b"\n]\n")?;
        Ok(self.out.flush()?)
    }
}
