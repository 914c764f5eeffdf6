//! What researchers do, a module for each task.

pub mod analysis;
pub mod annotate;
pub mod chats;
pub mod export;
pub mod import;
pub mod models;
pub mod report;
pub mod stories;
pub mod studies;
pub mod team;
