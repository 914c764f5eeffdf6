//! Stagecoach, a health-coaching chat server. `docs/architecture.md` explains how the parts fit.
//!
//! The modules below stand in levels. Each uses only its own level and earlier ones, and none uses another that leads back
//! to it. Values and rules are pure and synchronous. Only `cli` parses arguments or prints.
//! `tests/product/levels.rs` reads this list and holds the source to all of that, but for unit tests.

// Values: plain types.
pub mod annotation;
pub mod chat;
pub mod plan;
pub mod prompt;
pub mod scheme;
pub mod story;
pub mod study;
pub mod text;

// Rules: what the product decides. The time and the random seed come in as arguments.
pub mod coach;
pub mod coding;
pub mod crowd;
pub mod ledger;
pub mod log;
pub mod metrics;
pub mod nlu;
pub mod pairing;
pub mod safety;
pub mod seeker;
pub mod views;

// Adapters: one outside thing each.
pub mod encoder;
pub mod formats;
pub mod llm;
pub mod reporting;
pub mod search;
pub mod store;
pub mod telemetry;

// Services: rules joined to adapters.
pub mod live;
pub mod research;

// Edges: parse, call, print.
pub mod cli;
pub mod server;

/// Property tests are seeded, so that a failure can be repeated.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(2018),
        failure_persistence: None,
        ..Default::default()
    }
}
