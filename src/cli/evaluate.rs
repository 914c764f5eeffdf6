use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::{ArgGroup, Args, value_parser};

use super::llm::LlmCoding;
use super::train::Material;
use crate::annotation::Annotation;
use crate::formats::write_atomically;
use crate::nlu::{Dialogue, Labeller, LayerModel, Needs};
use crate::research::models::Corpus;
use crate::research::models::evaluate::{Evaluation, Extent, Method, Plan, evaluate, evaluate_llm};
use crate::research::report;

#[derive(Args)]
#[command(group = ArgGroup::new("trains").args(["folds", "train_chats"]).conflicts_with_all(["models", "llm"]))]
#[command(mut_arg("features", |features| features.requires("trains")))]
pub struct Evaluate {
    #[command(flatten)]
    material: Material,
    /// Models from `stagecoach train` [default: the built-in ones]
    #[arg(long, value_name = "DIR")]
    models: Option<PathBuf>,
    /// Cross-validate in this many folds, grouped by chat
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(2..))]
    folds: Option<u16>,
    /// Train on this many random chats and test on the rest
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    train_chats: Option<u32>,
    /// How many times to draw those chats
    #[arg(long, value_name = "N", default_value_t = 5, requires = "train_chats", value_parser = value_parser!(u16).range(1..))]
    draws: u16,
    /// Also score whole sentences, given segments and automatic segments
    #[arg(long, conflicts_with = "llm")]
    compare_segments: bool,
    /// Also train on smaller shares of the data
    #[arg(long, requires = "trains")]
    learning_curve: bool,
    /// Print JSON in place of tables
    #[arg(long)]
    json: bool,
    /// Also write one self-contained HTML page with plots
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    llm: LlmCoding,
}

impl Evaluate {
    pub fn run(self) -> Result<()> {
        let corpus = self.material.corpus()?;
        let extent = Extent::of(&corpus);
        let evaluation =
            if self.llm.is_wanted() { self.of_llm(corpus, &extent)? } else { self.of_models(corpus, &extent)? };
        let printed =
            if self.json { serde_json::to_string_pretty(&evaluation)? + "\n" } else { report::text(&evaluation) };
        let shown = std::io::stdout().write_all(printed.as_bytes());
        if let Some(path) = &self.report {
            write_atomically(path, |file| Ok(file.write_all(report::page(&evaluation).as_bytes())?))?;
        }
        Ok(shown?)
    }

    fn of_llm(&self, corpus: Corpus, extent: &Extent) -> Result<Evaluation> {
        let asked = &self.material.layers;
        corpus.require(asked)?;
        let annotated = corpus.layers();
        let coder = self.llm.coder(asked, |layer| annotated.contains(layer))?;
        let layers: Vec<String> = coder.layers.iter().map(|layer| layer.name.clone()).collect();
        let dialogues = self.material.preparer(Needs::default())?.dialogues(corpus, &layers, false);
        warn_of_models_labels(&dialogues, &layers);
        evaluate_llm(&dialogues, extent, &coder, self.material.settings().seed)
    }

    fn of_models(&self, corpus: Corpus, extent: &Extent) -> Result<Evaluation> {
        let labeller;
        let method = match (self.folds, self.train_chats) {
            (Some(folds), _) => Method::Folds(folds.into()),
            (_, Some(chats)) => Method::Draws { chats: chats as usize, draws: self.draws.into() },
            (None, None) => {
                labeller = super::models(self.models.as_ref())?;
                Method::Models(&labeller)
            }
        };
        let (layers, dialogues) = if let Method::Models(labeller) = method {
            self.for_models(corpus, labeller)?
        } else {
            self.material.for_training(corpus)?
        };
        warn_of_models_labels(&dialogues, &layers);
        let plan = Plan {
            method,
            settings: self.material.settings(),
            compare_segments: self.compare_segments,
            learning_curve: self.learning_curve,
        };
        evaluate(&dialogues, extent, &layers, plan)
    }

    /// The layers that both the models and the files have.
    fn for_models(&self, corpus: Corpus, labeller: &Labeller) -> Result<(Vec<String>, Vec<Dialogue>)> {
        let asked = &self.material.layers;
        corpus.require(asked)?;
        let known: Vec<&str> = labeller.models().map(|model| model.layer.as_str()).collect();
        let hint = format!("the models have {}; use --folds N to train and test on other layers", known.join(", "));
        if let Some(unknown) = asked.iter().find(|layer| !known.contains(&layer.as_str())) {
            bail!("there is no model for layer \"{unknown}\": {hint}");
        }
        let annotated = corpus.layers();
        let chosen: Vec<&LayerModel> = labeller
            .models()
            .filter(|model| {
                annotated.contains(model.layer.as_str()) && (asked.is_empty() || asked.contains(&model.layer))
            })
            .collect();
        ensure!(!chosen.is_empty(), "the files have no labels to score: {hint}");

        let layers: Vec<String> = chosen.iter().map(|model| model.layer.clone()).collect();
        let preparer = self.material.preparer(Needs::of(chosen.iter().copied()))?;
        let dialogues = preparer.dialogues(corpus, &layers, chosen.iter().any(|model| model.finds_segments()));
        Ok((layers, dialogues))
    }
}

fn warn_of_models_labels(dialogues: &[Dialogue], layers: &[String]) {
    let units = dialogues.iter().flat_map(|dialogue| &dialogue.units);
    let by_models =
        units.filter(|unit| layers.iter().any(|layer| unit.spans(layer).any(Annotation::is_by_model))).count();
    if by_models > 0 {
        eprintln!(
            "warning: {by_models} sentences have only a model's labels in some layer, so agreement on them is no accuracy"
        );
    }
}
