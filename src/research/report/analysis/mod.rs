//! An analysis as one HTML page, and each of its tables as CSV.

mod arms;
mod codes;
mod feedback;
mod information;
mod outcomes;
mod sessions;
mod stages;
mod words;

use anyhow::Result;
use itertools::Itertools;

use super::html::{document, joined, paragraph, section};
use super::sheet::Sheets;
use crate::research::analysis::Analysis;

pub struct Report {
    pub page: String,
    /// What every figure rests on.
    facts: Vec<String>,
    sheets: Sheets,
}

impl Report {
    pub fn of(analysis: &Analysis) -> Self {
        let has_info = analysis.info.counted > 0;
        let of_ratios = analysis.ratios.iter().flat_map(|ratio| &ratio.layers);
        let bases =
            has_info.then_some(&analysis.info).into_iter().chain(analysis.layers.iter().map(|layer| &layer.basis));
        let bases = bases.chain(of_ratios).map(ToString::to_string).unique();
        let size = format!("Chats: {}. Intervals are 95%, from 1,000 resamplings of whole chats.", analysis.chats);
        let facts = [size].into_iter().chain(bases).chain(analysis.notes.iter().cloned()).collect_vec();

        let mut sheets = Sheets::default();
        let (by, to) = (analysis.by.as_deref(), &mut sheets);
        let parts = [
            Some(joined(facts.iter().map(|fact| paragraph(fact)))),
            analysis.feedback.as_ref().map(|given| feedback::feedback(given, by, to)),
            arms::arms(&analysis.arms, to),
            codes::ratios(analysis, to),
            Some(joined(analysis.layers.iter().map(|layer| codes::layer(layer, by, to)))),
            has_info.then(|| information::ratios(analysis, to)),
            analysis.machine_against_human.as_ref().map(|found| information::comparison(found, to)),
            analysis.outcomes.as_ref().map(|found| outcomes::outcomes(found, &analysis.sides, to)),
            words::words(&analysis.words, to),
            has_info.then(|| information::unusual(analysis, to)),
            stages::stages(analysis, to),
            Some(section("Session by session", "", sessions::tables(analysis).into_iter().map(|sheet| to.fold(sheet)))),
        ];
        Self { page: document("Stagecoach analysis", parts.into_iter().flatten()), facts, sheets }
    }

    /// Each CSV file's name and bytes.
    pub fn tables(&self) -> Result<Vec<(String, Vec<u8>)>> {
        self.sheets.files(&self.facts)
    }
}
