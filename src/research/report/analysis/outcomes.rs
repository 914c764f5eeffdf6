//! The outcome regressions, from a model's labels and from people's side by side.

use itertools::Itertools;
use maud::{Markup, html};

use crate::metrics::{Coefficient, Fit};
use crate::research::analysis::{Model, Outcomes, Side, listed};
use crate::research::report::html::{paragraph, scrolling, section, subheading};
use crate::research::report::plot::{coordinate, key};
use crate::research::report::sheet::{Cell, Sheet, Sheets, p_value, text};

const NAMES_WIDTH: f64 = 300.0;
const PLOT_WIDTH: f64 = 440.0;
const ROW_HEIGHT: f64 = 26.0;

pub fn outcomes(found: &Outcomes, sides: &[Side], sheets: &mut Sheets) -> Markup {
    let sources = [("machine", &found.machine), ("human", &found.human)];
    let sources = sources.into_iter().filter_map(|(name, fits)| Some((name, fits.as_ref()?))).collect_vec();
    let mut facts = Vec::new();
    if found.covariate.is_none() && !found.unused_columns.is_empty() {
        let offered = listed(&found.unused_columns);
        facts.push(format!("There is no covariate, because the file offers several: {offered}. Name any to use them."));
    }
    if found.chats_in_rare_groups > 0 {
        facts.push(format!(
            "Chats left out, because too few share a covariate's value: {}.",
            found.chats_in_rare_groups
        ));
    }
    for (name, fits) in &sources {
        let cuts = sides.iter().zip(&fits.cuts);
        let cuts =
            cuts.map(|(side, [low, top])| format!(" The {}'s ratio is cut at {low:.3} and {top:.3}.", side.side));
        facts.push(format!("Chats with {name} labels and all the rest: {}.{}", fits.chats, cuts.format("")));
        if !fits.chats_without_ratio.is_empty() {
            facts.push(format!(
                "Left out, because a side has no ratio by {name} labels: {}.",
                listed(&fits.chats_without_ratio)
            ));
        }
    }

    let orders = 0..sources.first().map_or(0, |(_, fits)| fits.models.len());
    let by_quartile = orders.map(|order| sources.iter().map(|(name, fits)| (*name, &fits.models[order])).collect_vec());
    let continuous = sources.iter().map(|(name, fits)| (*name, &fits.continuous)).collect_vec();
    let of_ratios = found.of_ratios.iter().map(|model| vec![("", model)]);
    let alike = by_quartile.chain([continuous]).chain(of_ratios).filter(|models| !models.is_empty()).collect_vec();
    let mut figures = facts.iter().map(|fact| paragraph(fact)).collect_vec();
    for (at, models) in alike.iter().enumerate() {
        figures.push(subheading(&format!("With {}", models[0].1.terms)));
        figures.extend(models.iter().map(|(name, model)| {
            let whose = if name.is_empty() { String::new() } else { format!("By {name} labels. ") };
            paragraph(&(whose + &model.fit.as_ref().map(verdict).or(model.message.clone()).unwrap_or_default()))
        }));
        let fits = models.iter().filter_map(|(name, model)| Some((*name, model.fit.as_ref()?))).collect_vec();
        if !fits.is_empty() {
            figures.extend((at == 0).then(|| forest(&fits)));
            figures.push(sheets.show(coefficients(&models[0].1.terms, &fits)));
        }
    }
    sheets.keep(summary(alike.iter().flatten()));
    let errors =
        found.cluster.as_ref().map(|column| format!(", with errors clustered by {column}")).unwrap_or_default();
    let note = format!(
        "Ordinary least squares{errors}. Each quartile is set against the middle half, and a covariate's groups against the largest. \
         A continuous ratio's coefficient is for a rise of 1. A coefficient's r is its partial correlation. No p is corrected for the \
         number of tests, and none shows a cause."
    );
    section(&format!("Outcome: {}", found.outcome), &note, figures)
}

fn verdict(fit: &Fit) -> String {
    let Fit { n, r, adjusted_r_squared, .. } = fit;
    let clusters = fit.clusters.map(|count| format!(" in {count} clusters")).unwrap_or_default();
    let left_out =
        (!fit.left_out.is_empty()).then(|| format!(" These data cannot estimate: {}.", fit.left_out.join("; ")));
    format!(
        "n {n}{clusters}, r {r:.3}, adjusted R² {adjusted_r_squared:.3}, p {}.{}",
        p_value(fit.p),
        left_out.unwrap_or_default()
    )
}

fn summary<'a>(models: impl Iterator<Item = &'a (&'a str, &'a Model)>) -> Sheet {
    let rows = models.map(|(labels, Model { terms, fit, message })| {
        let figures: [fn(&Fit) -> Option<f64>; 5] = [
            |fit| Some(fit.n as f64),
            |fit| Some(fit.clusters? as f64),
            |fit| Some(fit.r),
            |fit| Some(fit.adjusted_r_squared),
            |fit| fit.p,
        ];
        let figures = figures.map(|figure| Cell::Figure(fit.as_ref().and_then(figure)));
        [text(terms), text(labels)]
            .into_iter()
            .chain(figures)
            .chain([text(message.as_deref().unwrap_or_default())])
            .collect()
    });
    let header = ["model", "labels", "n", "clusters", "r", "adjusted R²", "p", "why there is no fit"];
    Sheet::new("outcome models", "Each outcome model's fit", header, rows)
}

fn terms<'a>(fits: &[(&str, &'a Fit)]) -> Vec<&'a String> {
    fits.iter().flat_map(|(_, fit)| &fit.coefficients).map(|found| &found.term).unique().collect()
}

fn coefficient<'a>(fit: &'a Fit, term: &str) -> Option<&'a Coefficient> {
    fit.coefficients.iter().find(|found| found.term == term)
}

fn coefficients(model: &str, fits: &[(&str, &Fit)]) -> Sheet {
    let header = fits.iter().flat_map(|(name, _)| {
        ["estimate", "SE", "r", "p"]
            .map(|figure| if fits.len() > 1 { format!("{name} {figure}") } else { figure.to_owned() })
    });
    let rows = terms(fits).into_iter().map(|term| {
        let cells = fits.iter().map(|(_, fit)| coefficient(fit, term)).flat_map(|found| {
            [
                Cell::Estimate(found.map(|found| found.estimate), found.map(|found| found.interval)),
                Cell::Figure(found.map(|found| found.standard_error)),
                Cell::Figure(found.map(|found| found.r)),
                Cell::PValue(found.map(|found| found.p)),
            ]
        });
        [text(term)].into_iter().chain(cells).collect()
    });
    Sheet::new(
        &format!("outcome {model}"),
        &format!("Coefficients, with {model}"),
        ["term".to_owned()].into_iter().chain(header),
        rows,
    )
}

/// Each coefficient but the intercept, with its interval.
fn forest(fits: &[(&str, &Fit)]) -> Markup {
    let reach = fits
        .iter()
        .flat_map(|(_, fit)| &fit.coefficients[1..])
        .flat_map(|found| found.interval)
        .map(f64::abs)
        .fold(0.0, f64::max);
    let (terms, x) = (&terms(fits)[1..], |value: f64| NAMES_WIDTH + PLOT_WIDTH * (1.0 + value / reach) / 2.0);
    let bottom = ROW_HEIGHT * terms.len() as f64;
    let title = "Effects, with 95% intervals";
    let plot = html! {
        svg class="wide" viewBox={ "0 0 760 " (bottom + 24.0) } role="img" aria-label="The coefficients of the table that follows" {
            path class="ideal" d={ "M" (x(0.0)) " 0V" (bottom) } {}
            @for value in [-reach, 0.0, reach] {
                text x=(x(value)) y=(bottom + 16.0) text-anchor="middle" { (format!("{value:.2}")) }
            }
            @for (row, term) in terms.iter().enumerate() {
                @let middle = ROW_HEIGHT * (row as f64 + 0.5);
                text x=(NAMES_WIDTH - 12.0) y=(middle) dy="4" text-anchor="end" { (term) }
                @for (number, (_, fit)) in fits.iter().enumerate() {
                    @if let Some(found) = coefficient(fit, term) {
                        @let y = middle + 8.0 * number as f64 - 4.0;
                        @let [from, to] = found.interval.map(x).map(coordinate);
                        g class={ "series-" (number) } {
                            path d={ "M" (from) " " (y) "H" (to) } {}
                            circle cx=(coordinate(x(found.estimate))) cy=(y) r="3.5" {}
                        }
                    }
                }
            }
        }
    };
    html! { figure { figcaption { (title) } (scrolling(title, plot)) (key(fits.iter().map(|(name, _)| *name))) } }
}
