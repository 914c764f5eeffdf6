//! Agreement among coders, as text.

use super::table::{Table, figure};
use crate::research::annotate::agreement::{Agreement, Pair};

pub fn agreement_text(Agreement { alpha, coders }: &Agreement<'_>) -> String {
    let pairs = coders.pairs.iter().filter(|pair| pair.kappa.basis.n > 0).map(|Pair { a, b, kappa, .. }| {
        vec![(*a).to_owned(), (*b).to_owned(), kappa.basis.n.to_string(), figure(kappa.value)]
    });
    format!(
        "Krippendorff's alpha is {}, over the {} {}s that have two labels or more. The coders differ on {}.\n{}\n{}",
        figure(alpha.value),
        alpha.basis.n,
        alpha.basis.unit,
        coders.open,
        alpha.basis.why_undefined.unwrap_or_default(),
        Table::new("Cohen's kappa", &["coder", "against", "n", "kappa"], pairs).text()
    )
}
