//! What every request and socket of a server shares.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::limits::Limits;
use super::networks::Networks;
use super::origin::Origins;
use crate::live::{Live, RunningStudy};
use crate::research::studies::crowd::LabellingStudy;

pub struct Server {
    pub live: Arc<Live>,
    /// Each study and its trial, by the name in its link.
    pub studies: BTreeMap<String, Arc<RunningStudy>>,
    /// By the study's id.
    pub labelling: BTreeMap<String, Arc<LabellingStudy>>,
    pub origins: Origins,
    pub networks: Networks,
    pub limits: Limits,
    /// Each socket watches this.
    pub closing: tokio::sync::watch::Sender<bool>,
    /// Held by the console's one long job.
    pub long_job: Arc<tokio::sync::Mutex<()>>,
}
