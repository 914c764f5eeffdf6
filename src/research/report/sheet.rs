//! A table that is both shown in a report and written as CSV, where its figures keep all their digits.

use std::collections::HashSet;

use anyhow::Result;
use itertools::Itertools;
use maud::{Markup, html};

use super::html::styled_table;
use super::table::{Table, figure, with_interval};
use crate::formats::exported_table::guarded;

#[derive(Clone)]
pub enum Cell {
    Text(String),
    Count(usize),
    Figure(Option<f64>),
    /// With its 95% interval, which has two more columns in CSV.
    Estimate(Option<f64>, Option<[f64; 2]>),
    PValue(Option<f64>),
}

pub fn text(words: impl ToString) -> Cell {
    Cell::Text(words.to_string())
}

pub fn p_value(p: Option<f64>) -> String {
    if p.is_some_and(|p| p < 0.001) { "< 0.001".to_owned() } else { figure(p) }
}

impl Cell {
    fn shown(&self) -> String {
        match *self {
            Self::Text(ref words) => words.clone(),
            Self::Count(count) => count.to_string(),
            Self::Figure(value) => figure(value),
            Self::Estimate(value, interval) => with_interval(value, interval),
            Self::PValue(p) => p_value(p),
        }
    }

    fn written(&self) -> Vec<String> {
        let number = |value: Option<f64>| value.map(|value| value.to_string()).unwrap_or_default();
        match *self {
            Self::Text(ref words) => vec![guarded(words.clone())],
            Self::Count(count) => vec![count.to_string()],
            Self::Figure(value) | Self::PValue(value) => vec![number(value)],
            Self::Estimate(value, interval) => {
                [value, interval.map(|ends| ends[0]), interval.map(|ends| ends[1])].map(number).into()
            }
        }
    }
}

pub struct Sheet {
    /// Of its file, without the ending.
    name: String,
    title: String,
    header: Vec<String>,
    rows: Vec<Vec<Cell>>,
}

impl Sheet {
    pub fn new(
        name: &str,
        title: &str,
        header: impl IntoIterator<Item = impl ToString>,
        rows: impl IntoIterator<Item = Vec<Cell>>,
    ) -> Self {
        // A layer's name is a researcher's own text, and must not choose the folder.
        let words = name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
        let name = words.format("-").to_string().to_lowercase().chars().take(60).collect();
        let header = header.into_iter().map(|heading| heading.to_string()).collect();
        Self { name, title: title.to_owned(), header, rows: rows.into_iter().collect() }
    }

    fn has_intervals(&self, column: usize) -> bool {
        self.rows.first().is_some_and(|row| matches!(row[column], Cell::Estimate(..)))
    }

    fn table(&self) -> Table {
        let heading =
            |(at, name): (usize, &String)| if self.has_intervals(at) { format!("{name} (95%)") } else { name.clone() };
        let header = self.header.iter().enumerate().map(heading).collect();
        let rows = self.rows.iter().map(|row| row.iter().map(Cell::shown).collect());
        Table { title: self.title.clone(), rows: [header].into_iter().chain(rows).collect() }
    }

    fn csv(&self) -> Result<Vec<u8>> {
        // Without a byte-order mark, Excel misreads every accent.
        let mut out = csv::Writer::from_writer(Vec::from(crate::formats::BYTE_ORDER_MARK));
        out.write_record(self.header.iter().enumerate().flat_map(|(at, name)| {
            let endings: &[&str] = if self.has_intervals(at) { &["", " low", " high"] } else { &[""] };
            endings.iter().map(move |ending| guarded(format!("{name}{ending}")))
        }))?;
        self.rows.iter().try_for_each(|row| out.write_record(row.iter().flat_map(Cell::written)))?;
        Ok(out.into_inner()?)
    }
}

/// The tables of one report. A table gets into the page only through here, so none is without its file.
#[derive(Default)]
pub struct Sheets {
    sheets: Vec<Sheet>,
    names: HashSet<String>,
}

impl Sheets {
    pub fn show(&mut self, sheet: Sheet) -> Markup {
        self.show_shaded(sheet, |_, _| None)
    }

    pub fn show_shaded(&mut self, sheet: Sheet, shade: impl Fn(usize, usize) -> Option<f64>) -> Markup {
        let is_text = |column: usize| sheet.rows.first().is_some_and(|row| matches!(row[column], Cell::Text(_)));
        let shown = styled_table(&sheet.table(), is_text, shade);
        self.keep(sheet);
        shown
    }

    /// For a long table, which is opened by a click.
    pub fn fold(&mut self, sheet: Sheet) -> Markup {
        html! { details { summary { (sheet.title) } (self.show(sheet)) } }
    }

    /// For what the page says in another form.
    pub fn keep(&mut self, mut sheet: Sheet) {
        let mut names = [sheet.name.clone()].into_iter().chain((2..).map(|number| format!("{}-{number}", sheet.name)));
        sheet.name = names.find(|name| self.names.insert(name.clone())).expect("there is no end of numbers");
        self.sheets.push(sheet);
    }

    /// Each file's name and bytes. The last lists the others, after the `facts` that they rest on.
    pub fn files(&self, facts: &[String]) -> Result<Vec<(String, Vec<u8>)>> {
        let facts = facts.iter().map(|fact| vec![text(""), text(fact)]);
        let listing = self.sheets.iter().map(|sheet| vec![text(format!("{}.csv", sheet.name)), text(&sheet.title)]);
        let about = Sheet::new("about", "", ["file", "about"], facts.chain(listing));
        self.sheets.iter().chain([&about]).map(|sheet| Ok((format!("{}.csv", sheet.name), sheet.csv()?))).collect()
    }
}
