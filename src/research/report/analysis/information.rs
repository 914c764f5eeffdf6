//! The sections on information-giving.

use itertools::Itertools;
use maud::Markup;

use crate::research::analysis::{Analysis, Comparison, Counts, Pooled, Side};
use crate::research::report::html::section;
use crate::research::report::plot::{Plot, Series};
use crate::research::report::sheet::{Cell, Sheet, Sheets, text};

const RATIO: &str = "information-giving ratio";

/// Sides' ratios, each under the name that it is shown by.
pub struct Compared<'a> {
    /// Begins the names of their tables' files.
    pub stem: &'a str,
    pub title: &'a str,
    pub sides: Vec<(&'a str, &'a Side)>,
}

fn cells(Pooled { counts, interval }: &Pooled) -> [Cell; 3] {
    [Cell::Count(counts.giving), Cell::Count(counts.requesting), Cell::Estimate(counts.ratio, *interval)]
}

impl Compared<'_> {
    pub fn figures(&self, by: Option<&str>, sheets: &mut Sheets) -> Vec<Markup> {
        let overview = [sheets.show(self.overview()), self.along(sheets)];
        overview.into_iter().chain(by.map(|column| sheets.show(self.by_column(column)))).collect()
    }

    fn overview(&self) -> Sheet {
        let rows = self.sides.iter().map(|(name, side)| {
            let spread = [side.mean].into_iter().chain(side.quartiles).map(Cell::Figure);
            [text(name), Cell::Count(side.sorted_ratios.len())]
                .into_iter()
                .chain(cells(&side.overall))
                .chain(spread)
                .collect()
        });
        let header = [
            "who",
            "chats",
            "giving",
            "requesting",
            "ratio",
            "mean by chat",
            "lower quartile",
            "median",
            "upper quartile",
        ];
        Sheet::new(self.stem, self.title, header, rows)
    }

    fn along(&self, sheets: &mut Sheets) -> Markup {
        let title = format!("{}, along the conversation", self.title);
        let rows = self.sides.iter().flat_map(|(name, side)| {
            side.along.iter().zip(1..).map(move |(Counts { giving, requesting, ratio }, fifth)| {
                vec![
                    text(name),
                    Cell::Count(fifth),
                    Cell::Count(*giving),
                    Cell::Count(*requesting),
                    Cell::Figure(*ratio),
                ]
            })
        });
        sheets.keep(Sheet::new(
            &format!("{} along", self.stem),
            &title,
            ["who", "fifth", "giving", "requesting", "ratio"],
            rows,
        ));
        let series = self.sides.iter().map(|(name, side)| {
            let middle = |part: usize| (part as f64 + 0.5) / side.along.len() as f64;
            Series::line(
                name,
                side.along.iter().enumerate().filter_map(|(part, counts)| Some((middle(part), counts.ratio?))),
            )
        });
        Plot::new("Along the conversation", "share of the conversation gone", RATIO, series.collect()).figure()
    }

    fn by_column(&self, column: &str) -> Sheet {
        let rows = self.sides.iter().flat_map(|(name, side)| {
            side.by
                .iter()
                .map(move |(value, pooled)| [text(name), text(value)].into_iter().chain(cells(pooled)).collect())
        });
        let (name, title) = (format!("{} by {column}", self.stem), format!("{}, by {column}", self.title));
        Sheet::new(&name, &title, ["who", column, "giving", "requesting", "ratio"], rows)
    }
}

pub fn ratios(analysis: &Analysis, sheets: &mut Sheets) -> Markup {
    let sides = analysis.sides.iter().map(|side| (side.side.as_str(), side)).collect_vec();
    let spread = sides.iter().map(|(name, side)| {
        let share = |ratio: f64| {
            side.sorted_ratios.partition_point(|&other| other <= ratio) as f64 / side.sorted_ratios.len().max(1) as f64
        };
        Series::line(name, (0..=10).map(|tenth| f64::from(tenth) / 10.0).map(|ratio| (ratio, share(ratio))))
    });
    let spread = Plot::new("Across chats", RATIO, "share of chats at or below", spread.collect()).figure();
    let mut figures =
        Compared { stem: "information", title: "Information-giving", sides }.figures(analysis.by.as_deref(), sheets);
    figures.insert(2, spread);
    let note =
        "A speaker's ratio is giving / (giving + requesting): near 1 they mostly tell, and near 0 they mostly ask.";
    section("Information-giving ratios", note, figures)
}

pub fn comparison(found: &Comparison, sheets: &mut Sheets) -> Markup {
    let rows = [
        ("acts that both labelled", Cell::Count(found.acts)),
        ("Cohen's κ over those acts", Cell::Figure(found.kappa)),
        ("speakers", Cell::Count(found.ratios.len())),
        ("correlation of their ratios", Cell::Figure(found.correlation)),
        ("mean absolute difference", Cell::Figure(found.mean_absolute_difference)),
    ];
    let plot = Plot::new(
        "Each speaker's ratio",
        "by people",
        "by the model",
        vec![Series::dots(found.ratios.iter().copied())],
    );
    let rows = rows.map(|(name, value)| vec![text(name), value]);
    let figures = [
        Plot { has_diagonal: true, ..plot }.figure(),
        sheets.show(Sheet::new("machine against human", "Agreement on information-giving", ["figure", "value"], rows)),
    ];
    section("Machine against human", "If the model was trained on these chats, it will agree less on others.", figures)
}

pub fn unusual(analysis: &Analysis, sheets: &mut Sheets) -> Markup {
    const HEADING: &str = "Unusual conversations";
    if analysis.unusual.is_empty() {
        return section(HEADING, "There are too few chats to say what is usual.", []);
    }
    let rows = analysis.unusual.iter().map(|found| {
        let counts = found.sides.iter().flat_map(|counts| [counts.giving, counts.requesting].map(Cell::Count));
        [text(&found.chat), Cell::Figure(Some(found.score))]
            .into_iter()
            .chain(counts)
            .chain([text(&found.reason)])
            .collect()
    });
    let counts =
        analysis.sides.iter().flat_map(|side| ["giving", "requesting"].map(|act| format!("{} {act}", side.side)));
    let header = ["chat", "score"].map(str::to_owned).into_iter().chain(counts).chain(["why".to_owned()]);
    let note = "The score is the distance from the usual ratios in standard deviations, allowing for how little a short chat shows.";
    section(HEADING, note, [sheets.show(Sheet::new("unusual", "Furthest from the usual ratios", header, rows))])
}
