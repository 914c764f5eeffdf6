//! The bounded pool on which turns are computed, away from the threads that serve sockets.

use std::panic::{AssertUnwindSafe, catch_unwind};

use anyhow::Result;
use tokio::sync::{Semaphore, oneshot};

pub struct Workers {
    pool: rayon::ThreadPool,
    /// One job a thread, first come first served. Idle threads still help with a job's matrix products.
    seats: Semaphore,
}

impl Workers {
    pub fn new() -> Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new().thread_name(|number| format!("turn-{number}")).build()?;
        Ok(Self { seats: Semaphore::new(pool.current_num_threads()), pool })
    }

    /// `None` if the job panicked.
    pub async fn run<T: Send + 'static>(&self, job: impl FnOnce() -> T + Send + 'static) -> Option<T> {
        let _seat = self.seats.acquire().await.ok()?;
        let (sender, receiver) = oneshot::channel();
        self.pool.spawn(move || _ = sender.send(catch_unwind(AssertUnwindSafe(job)).ok()));
        receiver.await.ok()?
    }
}
