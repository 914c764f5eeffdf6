//! The section on stages and processes of change.

use itertools::Itertools;
use maud::Markup;

use crate::research::analysis::{Analysis, Crosstab};
use crate::research::report::html::section;
use crate::research::report::sheet::{Cell, Sheet, Sheets, text};
use crate::scheme::{self, PROCESS, STAGE};

pub fn stages(analysis: &Analysis, sheets: &mut Sheets) -> Option<Markup> {
    let labels = |layer| scheme::layer(layer).into_iter().flat_map(scheme::Layer::label_names).collect_vec();
    let mut crosstab = |name, title, corner, counts: &Crosstab, layer| {
        let (stages, names) =
            (labels(STAGE), labels(layer).into_iter().filter(|name| counts.contains_key(*name)).collect_vec());
        let count = |row: usize, column: usize| counts[names[row]].get(stages[column]).copied().unwrap_or(0);
        let rows = (0..names.len()).map(|row| {
            [text(names[row])].into_iter().chain((0..stages.len()).map(|at| Cell::Count(count(row, at)))).collect()
        });
        let share =
            |row: usize, column| Some(count(row, column) as f64 / counts[names[row]].values().sum::<usize>() as f64);
        let sheet = Sheet::new(name, title, [corner].iter().chain(&stages), rows);
        (!names.is_empty()).then(|| sheets.show_shaded(sheet, share))
    };
    let figures = [
        crosstab(
            "stage transitions",
            "From one act's stage to the speaker's next",
            "from \\ to",
            &analysis.stage_transitions,
            STAGE,
        ),
        crosstab(
            "processes by stage",
            "Processes, by the latest stage shown",
            "process",
            &analysis.processes_by_stage,
            PROCESS,
        ),
    ];
    let note = format!("These mean something only in talk about weight, eating or activity. {}", analysis.stages);
    figures.iter().any(Option::is_some).then(|| section("Stages and processes", &note, figures.into_iter().flatten()))
}
