use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::EncoderFolder;
use super::layout::LayoutArgs;
use crate::encoder;
use crate::nlu::{Dialogue, FeatureSet, Needs, Settings};
use crate::research::models::train::{Trained, train};
use crate::research::models::{Corpus, Preparer};
use crate::text::name_key;

#[derive(Args)]
pub struct Train {
    /// The folder to write the models to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    material: Material,
}

/// What to learn from, and how.
#[derive(Args)]
pub struct Material {
    /// Annotated transcripts, or folders of them
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Only this layer (repeatable) [default: every layer in the files]
    #[arg(long = "layer", value_name = "NAME", value_parser = super::layer_name)]
    pub layers: Vec<String>,
    /// Ours, or the method of either paper
    #[arg(long, default_value_t, value_name = "SET", value_parser = PossibleValuesParser::new(FeatureSet::OFFERED.map(<&str>::from)).try_map(|name| name.parse::<FeatureSet>()))]
    features: FeatureSet,
    /// Expect this share of `none` in a layer, whatever its share in the files (repeatable)
    #[arg(long = "none-share", value_name = "LAYER=SHARE", value_parser = none_share)]
    none_shares: Vec<(String, f32)>,
    /// The same files and seed give the same result
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The folder of public files that .labels files refer to
    #[arg(long, value_name = "DIR")]
    public: Option<PathBuf>,
    #[command(flatten)]
    encoder: EncoderFolder,
    #[command(flatten)]
    layout: LayoutArgs,
}

fn none_share(typed: &str) -> Result<(String, f32), &'static str> {
    let parsed = typed.split_once('=').and_then(|(layer, share)| Some((name_key(layer), share.parse().ok()?)));
    parsed
        .filter(|&(_, share)| share > 0.0 && share < 1.0)
        .ok_or("give a layer and a share between 0 and 1, such as process=0.55")
}

impl Material {
    pub fn corpus(&self) -> Result<Corpus> {
        Corpus::read_as(&self.files, self.public.as_deref(), &self.layout.parsed())
    }

    pub fn preparer(&self, needs: Needs) -> Result<Preparer> {
        Preparer::new(needs, self.encoder.path.as_ref())
    }

    pub fn settings(&self) -> Settings<'_> {
        Settings {
            features: self.features,
            encoder: encoder::ID,
            seed: self.seed,
            whole_sentences: false,
            none_shares: &self.none_shares,
        }
    }

    /// The layers to train, and the dialogues to train them on.
    pub fn for_training(&self, corpus: Corpus) -> Result<(Vec<String>, Vec<Dialogue>)> {
        corpus.require(&self.none_shares.iter().map(|(layer, _)| layer.clone()).collect::<Vec<_>>())?;
        let layers = corpus.trainable_layers(&self.layers)?;
        let dialogues = self
            .preparer(Needs { plain: self.features.uses_encoder(), tuned: false })?
            .dialogues(corpus, &layers, false);
        Ok((layers, dialogues))
    }
}

impl Train {
    pub fn run(self) -> Result<()> {
        let corpus = self.material.corpus()?;
        let (unit, (layers, dialogues)) = (corpus.unit(), self.material.for_training(corpus)?);
        for Trained { layer, examples, labels, finds_segments, file } in
            train(&dialogues, &layers, self.material.settings(), &self.out)?
        {
            let segments = if finds_segments { ", with a segmenter" } else { "" };
            writeln!(
                std::io::stdout(),
                "{layer}: {labels} labels from {examples} examples, each a {unit}{segments}, in {}",
                file.display()
            )?;
        }
        Ok(())
    }
}
