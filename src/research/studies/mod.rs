//! Overseeing a study: the crowd's labels, workers' reports of each other, and payments.

pub mod crowd;
pub mod payments;
pub(crate) mod reports;
