//! Training models, measuring them, and labelling with them.

pub(super) mod corpus;
pub mod evaluate;
pub mod label;
mod llm_coder;
mod prepare;
pub mod rebuild;
pub mod relabel;
pub mod retrain;
pub(super) mod scoring;
pub mod train;

pub use corpus::Corpus;
pub use llm_coder::LlmCoder;
pub use prepare::Preparer;
