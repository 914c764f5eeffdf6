//! How fast one chat may write, and one address may write and start chats.

use std::hash::Hash;
use std::net::IpAddr;
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use governor::clock::Clock;
use governor::{DefaultKeyedRateLimiter, Quota};

use crate::text::work_to_read;

const WRITES_AT_ONCE: u32 = 60;
const WRITES_A_SECOND: u32 = 2;
/// A message that costs more to read counts as several. This is about 400 characters of English.
const TOKENS_A_WRITE: usize = 100;
/// So that even the costliest message leaves room for a few short ones after it.
const MOST_EXTRA_WRITES: u32 = 40;
/// Generous, because a proxy or a clinic's network puts many people behind one address.
const CHATS_AT_ONCE: u32 = 300;
const CHATS_A_SECOND: u32 = 5;
/// Fewer than may wait for a reply, so that one address cannot make the coach busy for everyone.
const ADDRESS_WRITES_AT_ONCE: u32 = 400;
const ADDRESS_WRITES_A_SECOND: u32 = 40;
const CHECKS_BETWEEN_SWEEPS: u32 = 4096;

pub struct TooFast {
    pub wait: Duration,
}

pub struct Limits {
    writes: Option<Limit<String>>,
    writes_by_address: Option<Limit<IpAddr>>,
    new_chats: Option<Limit<IpAddr>>,
}

impl Limits {
    pub fn new(enforced: bool) -> Self {
        Self {
            writes: enforced.then(|| Limit::new(WRITES_A_SECOND, WRITES_AT_ONCE)),
            writes_by_address: enforced.then(|| Limit::new(ADDRESS_WRITES_A_SECOND, ADDRESS_WRITES_AT_ONCE)),
            new_chats: enforced.then(|| Limit::new(CHATS_A_SECOND, CHATS_AT_ONCE)),
        }
    }

    pub(super) fn allow_write(&self, chat: &String, address: IpAddr, text: &str) -> Result<(), TooFast> {
        let cost =
            NonZeroU32::MIN.saturating_add(((work_to_read(text) / TOKENS_A_WRITE) as u32).min(MOST_EXTRA_WRITES));
        self.writes.as_ref().map_or(Ok(()), |limit| limit.spend(chat, cost))?;
        self.writes_by_address.as_ref().map_or(Ok(()), |limit| limit.spend(&address, cost))
    }

    pub(super) fn allow_new_chat(&self, address: IpAddr) -> Result<(), TooFast> {
        self.new_chats.as_ref().map_or(Ok(()), |limit| limit.spend(&address, NonZeroU32::MIN))
    }
}

struct Limit<K: Hash + Eq + Clone> {
    limiter: DefaultKeyedRateLimiter<K>,
    checks: AtomicU32,
}

impl<K: Hash + Eq + Clone> Limit<K> {
    fn new(a_second: u32, at_once: u32) -> Self {
        let positive = |count| NonZeroU32::new(count).expect("limits are above zero");
        Self {
            limiter: DefaultKeyedRateLimiter::keyed(
                Quota::per_second(positive(a_second)).allow_burst(positive(at_once)),
            ),
            checks: AtomicU32::new(0),
        }
    }

    fn spend(&self, key: &K, cost: NonZeroU32) -> Result<(), TooFast> {
        if self.checks.fetch_add(1, Ordering::Relaxed).is_multiple_of(CHECKS_BETWEEN_SWEEPS) {
            self.limiter.retain_recent();
        }
        self.limiter
            .check_key_n(key, cost)
            .expect("no message costs more than a burst")
            .map_err(|denied| TooFast { wait: denied.wait_time_from(self.limiter.clock().now()) })
    }
}
