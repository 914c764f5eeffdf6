//! Training a model for each layer.

use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;

use crate::formats::model_file;
use crate::nlu::{self, Dialogue, Settings};
use crate::reporting::Progress;

pub struct Trained {
    pub layer: String,
    pub examples: usize,
    pub labels: usize,
    pub finds_segments: bool,
    pub file: PathBuf,
}

/// Nothing is written unless every layer trains.
pub fn train(dialogues: &[Dialogue], layers: &[String], settings: Settings<'_>, folder: &Path) -> Result<Vec<Trained>> {
    let all: Vec<&Dialogue> = dialogues.iter().collect();
    let progress = Progress::start("Training layers", layers.len());
    let models = layers
        .par_iter()
        .with_max_len(1)
        .map(|layer| nlu::train(layer, &all, settings).inspect(|_| progress.advance(1)));
    let write = |model: nlu::LayerModel| {
        Ok(Trained {
            examples: dialogues
                .iter()
                .flat_map(|dialogue| &dialogue.units)
                .filter(|unit| unit.label(&model.layer).is_some())
                .count(),
            labels: model.labels.len(),
            finds_segments: model.finds_segments(),
            file: model_file::write(&model, folder)?,
            layer: model.layer,
        })
    };
    models.collect::<Result<Vec<_>>>()?.into_iter().map(write).collect()
}
