//! What a researcher may ask of an analysis, on the command line or in the console's form.

use itertools::Itertools;
use serde::{Deserialize, Deserializer, Serialize};

use crate::formats::Unit;
use crate::text::name_key;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::EnumMessage,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Labels {
    /// A model's, beside people's where there are any
    #[default]
    Model,
    /// People's, or those that the files have already
    Given,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Options {
    pub labels: Labels,
    /// Other layers whose codes to count.
    #[serde(rename = "layer", deserialize_with = "lines")]
    pub layers: Vec<String>,
    /// A column to give the figures for each value of.
    pub by: Option<String>,
    /// Each as `column` or `column=a,b`, to list the words that set its values apart.
    #[serde(deserialize_with = "lines")]
    pub words: Vec<String>,
    /// The speakers on the helper's side.
    #[serde(rename = "helper", deserialize_with = "lines")]
    pub helpers: Vec<String>,
    /// A helper or provider to compare with the rest.
    pub feedback: Option<String>,
    /// The column that names them.
    pub provider: Option<String>,
    /// The outcome table's column that names each chat.
    pub key: Option<String>,
    pub outcome: Option<String>,
    #[serde(rename = "covariate", deserialize_with = "lines")]
    pub covariates: Vec<String>,
    /// What the outcome models' errors are clustered by: a column, or `helper`.
    pub cluster: Option<String>,
    pub unit: Option<Unit>,
}

fn lines<'de, D: Deserializer<'de>>(field: D) -> Result<Vec<String>, D::Error> {
    Ok(String::deserialize(field)?.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect())
}

impl Options {
    /// With each column's name spelled as the readers spell it.
    pub(super) fn tidied(&self) -> Self {
        let one = |name: &Option<String>| name.as_deref().map(name_key);
        let each = |names: &[String]| names.iter().map(|name| name_key(name)).unique().collect();
        Self {
            layers: each(&self.layers),
            covariates: each(&self.covariates),
            by: one(&self.by),
            provider: one(&self.provider),
            key: one(&self.key),
            outcome: one(&self.outcome),
            cluster: one(&self.cluster),
            ..self.clone()
        }
    }

    /// Each of `words`: its column, and the values that it names.
    pub(super) fn contrasts(&self) -> impl Iterator<Item = (String, Vec<String>)> {
        self.words.iter().map(|asked| match asked.split_once('=') {
            Some((column, values)) => (name_key(column), values.split(',').map(name_key).collect()),
            None => (name_key(asked), Vec::new()),
        })
    }

    /// Those that sort acts into groups.
    pub(super) fn grouping_columns(&self) -> Vec<String> {
        self.by.iter().chain(&self.provider).cloned().chain(self.contrasts().map(|(column, _)| column)).collect()
    }

    /// Whether the report will hold anyone's words.
    pub fn quotes(&self) -> bool {
        self.feedback.is_some() || !self.words.is_empty()
    }
}
