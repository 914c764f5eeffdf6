//! Fitting every built-in model on a newly tuned encoder.

use std::path::Path;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;

use super::lesson::Lesson;
use super::{Course, read_file};
use crate::encoder::{Adapter, Pretrained, TunedEncoder};
use crate::formats::model_file;
use crate::nlu::{Dialogue, RiskExample, RiskModel, Sentence, fit_tuned};
use crate::reporting::Progress;
use crate::scheme::{self, NEWS, PROCESS, STAGE};

/// The heads are small, so part of a round is enough.
const MOST_LESSONS: usize = 26_000;
/// The coach's layers have many labels, and few examples of each.
const MORE_OF_THE_COACHS: usize = 10_000;
const LESSONS_AT_ONCE: usize = 500;

/// Reads the adapter from `models`, and writes the models beside it.
pub fn fit_heads(course: &Course, pretrained: &Pretrained, models: &Path) -> Result<()> {
    let file = read_file(&models.join(Adapter::FILE))?;
    let adapter = Adapter::new(&file);
    let encoder = pretrained.tuned(&adapter)?;
    let mut lessons = course.round(0);
    let spare = lessons.split_off(MOST_LESSONS.min(lessons.len()));
    let is_the_coachs = |lesson: &Lesson| !lesson.is_real && lesson.has(NEWS);
    lessons.extend(spare.into_iter().filter(is_the_coachs).take(MORE_OF_THE_COACHS));
    let [(taught, taught_risks), (held_out, held_out_risks)] =
        [lessons, course.held_out()].map(|lessons| read(&lessons, &encoder));

    let (taught, held_out) = (taught.iter().collect_vec(), held_out.iter().collect_vec());
    let layers = scheme::labelled_by_sentence().collect_vec();
    let fitted = layers.par_iter().with_max_len(1).map(|layer| {
        let none_share = [STAGE, PROCESS].contains(layer).then(|| course.none_share_in_coaching(layer));
        fit_tuned(layer, &taught, &held_out, none_share, &adapter.id)
    });
    let fitted: Vec<_> = fitted.collect::<Result<_>>()?;
    let guard = RiskModel::fit(&taught_risks, &held_out_risks, &adapter.id)?;
    model_file::write_heads(&guard, &models.join(model_file::GUARD_FILE))?;
    fitted.iter().try_for_each(|model| model_file::write(model, models).map(drop))
}

fn read(lessons: &[Lesson], encoder: &TunedEncoder) -> (Vec<Dialogue>, Vec<RiskExample>) {
    let progress = Progress::start("Encoding", lessons.len());
    let encodings = lessons.chunks(LESSONS_AT_ONCE).flat_map(|some| {
        let encodings = encoder.read(&some.iter().map(Lesson::passage).collect_vec());
        progress.advance(some.len());
        encodings
    });
    let examples = lessons.iter().zip(encodings).map(|(lesson, message)| {
        let mut dialogue = lesson.dialogue();
        Sentence::share_out(&mut dialogue.sentences, &message);
        let risks = RiskExample { signs: lesson.signs(&dialogue), answer: lesson.answer.clone(), message };
        (dialogue, risks)
    });
    examples.unzip()
}
