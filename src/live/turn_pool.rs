//! The threads on which turns are computed, away from those that serve sockets, and whose turn it is.
//!
//! A job cannot be paused, so short, middling and long ones have threads of their own, and the system shares the cores
//! among those. Within a lane it is fair queueing: next is the job that would end first if every chat were served at once.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::sync::oneshot;

/// In tokens, as all work is.
pub const MOST_WORK_OF_SHORT_JOB: usize = 64;
const MOST_WORK_OF_MIDDLING_JOB: usize = 512;
/// What a turn costs however short its message.
const WORK_OF_ANY_JOB: usize = 20;
/// A chat that has been quiet starts this far ahead, and so need not wait out a round of busy ones.
const HEAD_START: usize = MOST_WORK_OF_MIDDLING_JOB;
const LANES: usize = 3;

pub struct TurnPool {
    lanes: [Mutex<Lane>; LANES],
}

/// On each lane's clock, when the work that a chat has asked for so far will end.
#[derive(Default)]
pub struct Account([AtomicUsize; LANES]);

#[derive(Default)]
struct Lane {
    /// A pool of one thread each, because sharing out a turn's small matrix products costs more than it saves.
    /// The one used last is used next, while its cache is warm.
    idle: Vec<ThreadPool>,
    /// By each job's end and then its arrival, with its start.
    waiting: BTreeMap<(usize, usize), (usize, oneshot::Sender<ThreadPool>)>,
    arrivals: usize,
    /// The work that a chat would have been given if it had always been waiting.
    clock: usize,
}

impl Lane {
    fn ask(&mut self, account: &AtomicUsize, work: usize) -> oneshot::Receiver<ThreadPool> {
        let ((sender, receiver), start) =
            (oneshot::channel(), account.load(Ordering::Relaxed).max(self.clock.saturating_sub(HEAD_START)));
        let end = start + WORK_OF_ANY_JOB + work;
        account.store(end, Ordering::Relaxed);
        self.arrivals += 1;
        self.waiting.insert((end, self.arrivals), (start, sender));
        self.idle.pop().into_iter().for_each(|pool| self.pass_on(pool));
        receiver
    }

    fn pass_on(&mut self, mut pool: ThreadPool) {
        while let Some((_, (start, next))) = self.waiting.pop_first() {
            // It always moves on, or a stream of new chats could keep an older one waiting for good.
            self.clock = start.max(self.clock + 1);
            let Err(unwanted) = next.send(pool) else { return };
            pool = unwanted;
        }
        self.idle.push(pool);
    }
}

impl TurnPool {
    pub fn new(cores: usize) -> Result<Self> {
        let lane = |threads: usize| -> Result<Mutex<Lane>> {
            let pool = |_| ThreadPoolBuilder::new().num_threads(1).thread_name(|_| "turn".to_owned()).build();
            let idle = (0..threads).map(pool).collect::<Result<_, _>>()?;
            Ok(Mutex::new(Lane { idle, ..Lane::default() }))
        };
        Ok(Self { lanes: [lane(cores)?, lane(cores)?, lane(cores.div_ceil(2))?] })
    }

    /// `None` if the job panicked. The future must be run to its end.
    pub async fn run<T: Send + 'static>(
        &self,
        account: &Account,
        work: usize,
        job: impl FnOnce() -> T + Send + 'static,
    ) -> Option<T> {
        let at = [MOST_WORK_OF_SHORT_JOB, MOST_WORK_OF_MIDDLING_JOB].partition_point(|&most| most < work);
        let lane = &self.lanes[at];
        let turn = lock(lane).ask(&account.0[at], work);
        let (pool, (sender, receiver)) = (turn.await.ok()?, oneshot::channel());
        pool.spawn(move || _ = sender.send(catch_unwind(AssertUnwindSafe(job)).ok()));
        let done = receiver.await;
        lock(lane).pass_on(pool);
        done.ok()?
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, mpsc};
    use std::time::Duration;

    use super::*;

    #[tokio::test]
    async fn a_short_job_does_not_wait_for_a_long_one() {
        let (pool, [flood, bystander]) = (TurnPool::new(1).unwrap(), <[Account; 2]>::default());
        let (release, held) = mpsc::channel();
        let long = pool.run(&flood, 4000, move || held.recv_timeout(Duration::from_secs(60)).is_ok());
        let short = pool.run(&bystander, 10, move || release.send(()).is_ok());
        assert_eq!(futures_util::future::join(long, short).await, (Some(true), Some(true)));
    }

    #[tokio::test]
    async fn a_chat_that_has_had_much_waits_for_one_that_has_not() {
        let (pool, [flood, bystander]) = (TurnPool::new(1).unwrap(), <[Account; 2]>::default());
        let order = Arc::new(Mutex::new(String::new()));
        let jobs =
            [(&flood, 'f'), (&flood, 'f'), (&flood, 'f'), (&flood, 'f'), (&bystander, 'b')].map(|(account, letter)| {
                let order = Arc::clone(&order);
                pool.run(account, 500, move || {
                    std::thread::sleep(Duration::from_millis(50));
                    lock(&order).push(letter)
                })
            });
        futures_util::future::join_all(jobs).await;
        assert_eq!(*lock(&order), "fbfff");
    }
}
