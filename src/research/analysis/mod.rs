//! Information-giving, after Mayfield and colleagues, and the same questions asked of any codebook.

mod acts;
mod arms;
mod basis;
mod code_ratios;
mod codes;
mod feedback;
mod measure;
mod options;
mod outcomes;
mod ratios;
mod sides;
mod source;
mod stages;
mod unusual;
mod words;

use std::fmt::Display;

use anyhow::{Result, ensure};
pub use arms::ArmComparison;
pub use basis::Basis;
pub use code_ratios::{Code, CodeRatio};
pub use codes::{CodeCount, LayerCodes};
pub use feedback::Feedback;
use itertools::Itertools;
pub use measure::{Breakdown, Figure, Group};
pub use options::{Labels, Options};
use outcomes::Joined;
pub use outcomes::{Model, Outcomes, Regressions};
pub use ratios::{Comparison, Counts, Pooled, Side, Speaker};
use serde::Serialize;
pub use source::Source;
pub use stages::Crosstab;
pub use unusual::Unusual;
pub use words::Contrast;

use super::models::Preparer;
use crate::formats::outcome_table::OutcomeTable;
use crate::formats::ratio_file::RatioDefinition;
use crate::nlu::Labeller;
use crate::scheme::{INFO, STAGE};

/// With fewer chats, resampling them gives intervals that are too narrow.
const ENOUGH_CHATS: usize = 10;

/// The options, and the files that go with them.
pub struct Request {
    pub options: Options,
    pub outcomes: Option<OutcomeTable>,
    pub ratios: Vec<RatioDefinition>,
}

#[derive(Serialize)]
pub struct Analysis {
    pub labels: Labels,
    /// Of the information-giving ratios.
    #[serde(flatten)]
    pub info: Basis,
    pub chats: usize,
    /// What was guessed or left out.
    pub notes: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub codes: Vec<CodeCount>,
    pub layers: Vec<LayerCodes>,
    pub ratios: Vec<CodeRatio>,
    pub words: Vec<Contrast>,
    pub speakers: Vec<Speaker>,
    pub sides: Vec<Side>,
    /// Each chat's information-giving on both sides.
    #[serde(skip)]
    pub sessions: Vec<(String, [Counts; 2])>,
    /// The column that each `by` goes by.
    pub by: Option<String>,
    pub machine_against_human: Option<Comparison>,
    pub unusual: Vec<Unusual>,
    pub feedback: Option<Feedback>,
    pub outcomes: Option<Outcomes>,
    pub arms: Vec<ArmComparison>,
    pub stages: Basis,
    pub stage_transitions: Crosstab,
    pub processes_by_stage: Crosstab,
}

pub fn analyse(mut source: Source, request: &Request, labeller: &Labeller, preparer: &Preparer) -> Result<Analysis> {
    let (options, dealt) = (&request.options.tidied(), std::mem::take(&mut source.dealt));
    let (mut all, bases) = source.read(options, !request.ratios.is_empty(), labeller, preparer)?;
    let info = bases.of(INFO, &all);
    ensure!(
        info.counted + info.disputed > 0
            || !options.layers.is_empty()
            || !request.ratios.is_empty()
            || !options.words.is_empty(),
        "no row has an \"info\" label that a person gave; add that column, name a layer to count, or let a model label them"
    );
    let sides = sides::assign(&mut all, options)?;
    let mut notes = sides.notes.clone();
    let joined =
        request.outcomes.as_ref().map(|table| Joined::new(table, options.key.as_deref(), &mut all, &mut notes));
    let (joined, by) = (joined.transpose()?, options.by.as_deref());
    for column in &options.grouping_columns() {
        let has_values = all.by_people.iter().any(|chat| chat.values(column).next().is_some());
        ensure!(has_values, "no chat has a value in column \"{column}\"");
        joined.iter().try_for_each(|joined| joined.check(column))?;
    }

    let named = options.layers.iter().map(|name| bases.as_named(name, &all)).collect_vec();
    let (mut layers, mut shares) = (Vec::new(), Vec::new());
    for (name, basis) in options.layers.iter().zip(&named) {
        let known = bases.by_people.iter().chain(all.models.keys()).unique().collect_vec();
        ensure!(
            basis.counted + basis.disputed > 0,
            "no chat has a label in layer \"{name}\"; they have {}",
            listed(&known)
        );
        let measure = codes::shares(name, basis, &all)?;
        let breakdown = measure.breakdown(&all.of(measure.whose), &sides.names, by);
        layers.push(LayerCodes { name: name.clone(), basis: basis.clone(), shares: breakdown });
        shares.push(measure);
    }
    let (mut ratios, ratio_measures): (Vec<_>, Vec<_>) =
        code_ratios::resolve(&request.ratios, &named, &bases, sides.helper, &all, &mut notes)?.into_iter().unzip();
    for (ratio, measure) in ratios.iter_mut().zip(&ratio_measures) {
        ratio.values = measure.breakdown(&all.of(measure.whose), &sides.names, by);
    }
    let mut words = Vec::new();
    for (column, values) in options.contrasts() {
        words.extend(words::contrasts(&column, &values, &bases.as_named(&column, &all), &all, &sides.names)?);
    }
    if !named.iter().any(|basis| basis.layer == INFO) {
        shares.push(codes::shares(INFO, &info, &all)?);
    }
    let measures = ratio_measures.iter().chain(&shares).collect_vec();
    let feedback =
        options.feedback.as_deref().map(|name| Feedback::on(name, &all, info.labelled_by, &measures, &sides, options));
    let feedback = feedback.transpose()?;
    if feedback
        .as_ref()
        .is_some_and(|feedback| feedback.comparisons.iter().all(|compared| compared.examples.is_empty()))
        && sides.helper.is_none()
    {
        notes.push(
            "The feedback has no examples, because the speakers' names do not show who helps. Name the helper's side."
                .to_owned(),
        );
    }
    let outcomes = Outcomes::of(&all, joined.as_ref(), &ratio_measures, &sides, options, &mut notes)?;

    let stages = bases.of(STAGE, &all);
    let (chats, staged) = (all.of(info.labelled_by), all.of(stages.labelled_by));
    let counted_in = |basis: &Basis| {
        all.of(basis.labelled_by)
            .iter()
            .filter(|chat| chat.acts.iter().any(|act| act.label(&basis.layer).is_some()))
            .count()
    };
    let sizes = named.iter().chain([&info]).chain(ratios.iter().flat_map(|ratio| &ratio.layers)).map(counted_in);
    if let Some(fewest) = sizes.filter(|size| (2..ENOUGH_CHATS).contains(size)).min() {
        notes.push(format!("Where only {fewest} chats are labelled, the intervals are rough, and likely too narrow."));
    }
    if let Some(by) = by {
        let lacking = all.by_people.iter().map(|chat| chat.acts.len() - chat.values(by).count()).sum::<usize>();
        notes.extend(
            (lacking > 0).then(|| format!("Rows with no “{by}”, which are left out of the tables by it: {lacking}.")),
        );
    }
    Ok(Analysis {
        labels: options.labels,
        info,
        chats: chats.len(),
        notes,
        codes: CodeCount::all(&all, &layers),
        layers,
        ratios,
        words,
        speakers: chats.iter().flat_map(|chat| Speaker::all_in(chat)).collect(),
        sides: Side::both(&chats, &sides.names, by),
        sessions: chats
            .iter()
            .map(|chat| (chat.chat.clone(), [0, 1].map(|side| Counts::of(chat.side(side)))))
            .collect(),
        by: options.by.clone(),
        machine_against_human: Comparison::of(&all.of(acts::Whose::People)),
        unusual: unusual::rank(&chats, &sides.names),
        feedback,
        outcomes,
        arms: arms::compare(&all.by_people, &dealt),
        stages,
        stage_transitions: stages::transitions(&staged),
        processes_by_stage: stages::processes(&staged),
    })
}

/// For a message, which should stay short.
pub fn listed(items: &[impl Display]) -> String {
    const MOST: usize = 20;
    match items.len() {
        0 => "none".to_owned(),
        1..=MOST => items.iter().join(", "),
        count => format!("{} and {} more", items[..MOST].iter().join(", "), count - MOST),
    }
}
