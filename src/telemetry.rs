//! The server's counts and timings, for Prometheus. None holds anyone's words, id or address.

use std::sync::LazyLock;
use std::sync::atomic::AtomicU64;
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

pub static METRICS: LazyLock<Metrics> = LazyLock::new(|| Metrics {
    chats: Counter::default(),
    messages: Counter::default(),
    refusals: Family::default(),
    reply_seconds: Histogram::new(exponential_buckets(0.005, 2.0, 12)),
    encoder_seconds: Counter::default(),
    encoder_tokens: Family::default(),
    sockets: Gauge::default(),
    replies_owed: Gauge::default(),
    llm_calls: Family::default(),
    llm_tokens: Family::default(),
    llm_seconds: Histogram::new(exponential_buckets(0.125, 2.0, 9)),
    llm_fallbacks: Family::default(),
    llm_up: Gauge::default(),
});

pub struct Metrics {
    pub chats: Counter,
    pub messages: Counter,
    pub refusals: Family<[(&'static str, &'static str); 1], Counter>,
    pub reply_seconds: Histogram,
    encoder_seconds: Counter<f64, AtomicU64>,
    encoder_tokens: Family<[(&'static str, &'static str); 1], Counter>,
    pub sockets: Gauge,
    pub replies_owed: Gauge,
    llm_calls: Family<[(&'static str, &'static str); 2], Counter>,
    llm_tokens: Family<[(&'static str, &'static str); 1], Counter>,
    llm_seconds: Histogram,
    pub llm_fallbacks: Family<[(&'static str, &'static str); 1], Counter>,
    pub llm_up: Gauge,
}

impl Metrics {
    pub fn count_encoding(&self, encoder: &'static str, tokens: usize, time: Duration) {
        self.encoder_tokens.get_or_create(&[("encoder", encoder)]).inc_by(tokens as u64);
        self.encoder_seconds.inc_by(time.as_secs_f64());
    }

    pub fn count_llm_call(&self, task: &'static str, result: &'static str, tokens: [u64; 2], time: Duration) {
        self.llm_calls.get_or_create(&[("task", task), ("result", result)]).inc();
        for (direction, count) in ["in", "out"].into_iter().zip(tokens) {
            self.llm_tokens.get_or_create(&[("direction", direction)]).inc_by(count);
        }
        self.llm_seconds.observe(time.as_secs_f64());
    }

    /// In the OpenMetrics text format.
    pub fn text(&self) -> String {
        let mut registry = Registry::with_prefix("stagecoach");
        registry.register("chats", "Chats begun with the coach", self.chats.clone());
        registry.register("messages", "People's messages stored", self.messages.clone());
        registry.register("refusals", "Frames refused, by error code", self.refusals.clone());
        registry.register("reply_seconds", "From taking a message to storing its reply", self.reply_seconds.clone());
        registry.register("encoder_seconds", "Time spent in the sentence encoder", self.encoder_seconds.clone());
        registry.register("encoder_tokens", "Tokens read by each encoder", self.encoder_tokens.clone());
        registry.register("sockets", "Open sockets", self.sockets.clone());
        registry.register("replies_owed", "Messages waiting for the coach", self.replies_owed.clone());
        registry.register("llm_calls", "Calls to the language model, by task and result", self.llm_calls.clone());
        registry.register("llm_tokens", "Tokens in and out of the language model", self.llm_tokens.clone());
        registry.register("llm_seconds", "Time for each call to the language model", self.llm_seconds.clone());
        registry.register(
            "llm_fallbacks",
            "Written replies in place of the model's, by reason",
            self.llm_fallbacks.clone(),
        );
        registry.register("llm_up", "Whether a language model is in use", self.llm_up.clone());
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &registry).expect("a string takes any text");
        text
    }
}
