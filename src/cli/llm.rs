//! The options by which `label` and `evaluate` use a language model. No variable sets them, so nothing is sent by accident.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use itertools::Itertools;
use serde_json::{Map, Value};

use crate::formats::Input;
use crate::llm::{Address, Endpoint};
use crate::research::annotate::own_layer;
use crate::research::models::LlmCoder;
use crate::scheme::{self, Codebook, Layer};

#[derive(Args)]
pub struct LlmCoding {
    /// Send the text to a language model at this OpenAI-compatible endpoint, to label it with no training
    #[arg(long, value_name = "URL", requires = "llm_model", conflicts_with = "models")]
    llm: Option<Address>,
    /// The model's name. Its key comes from STAGECOACH_LLM_KEY
    #[arg(long, value_name = "NAME", requires = "llm")]
    llm_model: Option<String>,
    /// More fields for each request, such as '{"temperature": 0}'
    #[arg(long, value_name = "JSON", requires = "llm", value_parser = super::json_object)]
    llm_options: Option<Map<String, Value>>,
    /// Your own layers and their labels' descriptions, in TOML, for the model
    #[arg(long, value_name = "FILE", requires = "llm")]
    codebook: Option<PathBuf>,
}

impl LlmCoding {
    pub fn is_wanted(&self) -> bool {
        self.llm.is_some()
    }

    /// For the layers that were `asked` for, or else for those of the codebook that are `in_use`.
    pub fn coder(&self, asked: &[String], in_use: impl Fn(&str) -> bool) -> Result<LlmCoder> {
        let own = self.own_layers()?;
        let built_in = scheme::layers().iter().filter(|layer| !layer.internal).cloned().collect_vec();
        let layers = if asked.is_empty() {
            let all = if own.is_empty() { built_in } else { own };
            all.into_iter().filter(|layer| in_use(&layer.name)).collect_vec()
        } else {
            let described = |name: &String| {
                let found = own.iter().chain(&built_in).find(|layer| layer.name == *name).cloned();
                found.with_context(|| format!("layer \"{name}\" has no descriptions; give them with --codebook FILE"))
            };
            asked.iter().unique().map(described).try_collect()?
        };
        ensure!(!layers.is_empty(), "the files have no labels in any layer of the codebook; see --codebook");
        let (address, model) = self.llm.clone().zip(self.llm_model.clone()).context("--llm needs --llm-model")?;
        LlmCoder::new(Endpoint::new(address, model, self.llm_options.clone().unwrap_or_default())?, layers)
    }

    fn own_layers(&self) -> Result<Vec<Layer>> {
        let Some(path) = &self.codebook else { return Ok(Vec::new()) };
        let text = Input::read(path)?.text()?.to_string();
        let read = || {
            let layers: Vec<Layer> =
                toml::from_str::<Codebook>(&text)?.layer.into_iter().map(own_layer).try_collect()?;
            if let Some(bare) =
                layers.iter().flat_map(|layer| &layer.labels).find(|label| label.about.trim().is_empty())
            {
                bail!("label \"{}\" has no `about`, which is all that the model goes by", bare.name);
            }
            ensure!(layers.iter().map(|layer| &layer.name).all_unique(), "two layers have the same name");
            Ok(layers)
        };
        read().with_context(|| path.display().to_string())
    }
}
