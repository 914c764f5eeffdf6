//! The sections on a layer's codes, and on ratios of codes.

use std::cmp::Reverse;

use itertools::Itertools;
use maud::Markup;

use crate::research::analysis::{Analysis, Breakdown, Code, Figure, Group, LayerCodes};
use crate::research::report::html::{paragraph, section};
use crate::research::report::sheet::{Cell, Sheet, Sheets, text};

/// What one kind of measure is called in its tables.
struct Wording<'a> {
    stem: &'a str,
    title: &'a str,
    figure: &'a str,
    value: &'a str,
}

pub fn cells(figure: Option<&Figure>) -> [Cell; 3] {
    let (count, per) = figure.map_or((0, 0), |figure| (figure.count, figure.per));
    let estimate = Cell::Estimate(figure.and_then(|figure| figure.value), figure.and_then(|figure| figure.interval));
    [Cell::Count(count), Cell::Count(per), estimate]
}

impl Wording<'_> {
    fn tables(&self, measures: &[&Breakdown], by: Option<&str>, sheets: &mut Sheets) -> Vec<Markup> {
        let overall = self.table(measures, None, |group| (group.by.is_none() && group.fifth.is_none()).then(Vec::new));
        let mut tables = vec![sheets.show(overall)];
        tables.extend(
            by.map(|by| sheets.show(self.table(measures, Some(by), |group| Some(vec![text(group.by.as_ref()?)])))),
        );
        tables.push(sheets.fold(
            self.table(measures, Some("fifth of the conversation"), |group| Some(vec![Cell::Count(group.fifth?)])),
        ));
        tables
    }

    /// `scope` picks the groups, and gives each one's cell under `column`.
    fn table(
        &self,
        measures: &[&Breakdown],
        column: Option<&str>,
        scope: impl Fn(&Group) -> Option<Vec<Cell>>,
    ) -> Sheet {
        let mut rows = Vec::new();
        for Breakdown { groups, .. } in measures {
            for (side, groups) in &groups.iter().chunk_by(|group| &group.side) {
                let groups = groups.collect_vec();
                // A side's table has only the codes that it was ever given.
                let is_used = |at: &usize| groups[0].figures.len() == 1 || groups[0].figures[*at].count > 0;
                let by_use = (0..groups[0].figures.len())
                    .filter(is_used)
                    .sorted_by_key(|&at| Reverse(groups[0].figures[at].count));
                for (at, group) in by_use.cartesian_product(&groups) {
                    let Some(scope) = scope(group) else { continue };
                    let (figure, chats) = (&group.figures[at], Cell::Count(group.chats));
                    rows.push(
                        [vec![text(side), text(&figure.name)], scope, vec![chats], cells(Some(figure)).into()].concat(),
                    );
                }
            }
        }
        let header = ["side", self.figure].into_iter().chain(column).chain(["chats", "count", "per", self.value]);
        let by = column.map(|column| format!(" by {column}")).unwrap_or_default();
        Sheet::new(
            &format!("{}{}", self.stem, by.trim_end_matches(" of the conversation")),
            &format!("{}{by}", self.title),
            header,
            rows,
        )
    }
}

pub fn layer(LayerCodes { name, shares, .. }: &LayerCodes, by: Option<&str>, sheets: &mut Sheets) -> Markup {
    let (stem, title) = (format!("codes {name}"), format!("Shares of “{name}”"));
    let tables = Wording { stem: &stem, title: &title, figure: "code", value: "share" }.tables(&[shares], by, sheets);
    section(&format!("Codes: {name}"), "A share is of that side's acts that have a code in this layer.", tables)
}

pub fn ratios(analysis: &Analysis, sheets: &mut Sheets) -> Option<Markup> {
    let named = |codes: &[Code]| codes.iter().map(|code| format!("“{}” ({})", code.label, code.layer)).join(" or ");
    let meanings = analysis.ratios.iter().map(|ratio| {
        paragraph(&format!(
            "“{}” counts acts with {}, per act with {}.",
            ratio.name,
            named(&ratio.count),
            named(&ratio.per)
        ))
    });
    let measures = analysis.ratios.iter().map(|ratio| &ratio.values).collect_vec();
    let wording = Wording { stem: "ratios", title: "Ratios of codes", figure: "ratio", value: "value" };
    (!measures.is_empty())
        .then(|| section(wording.title, "", meanings.chain(wording.tables(&measures, analysis.by.as_deref(), sheets))))
}
