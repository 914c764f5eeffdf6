//! Rebuilding the built-in models from the corpus. `models/rebuild` runs the steps in order.

mod course;
mod disguises;
mod heads;
mod lesson;
mod names;
mod rankers;
mod replies;
mod targets;

use anyhow::Context;
pub use course::Course;
pub use heads::fit_heads;
pub use names::{Named, fit_names};
pub use rankers::fit_rankers;
pub use replies::Replies;
pub use targets::write_lessons;

fn read_file(path: &std::path::Path) -> anyhow::Result<Vec<u8>> {
    std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}
