//! What the benchmarks of a running server share. They read Linux's `/proc`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use itertools::Itertools;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use stagecoach::formats::{Input, transcript_files};

use crate::support::server::{BINARY, Client, Server};

/// Distinct seekers' sentences, from the transcripts named as arguments or else from the corpus.
pub fn sentences() -> Vec<String> {
    let mut paths: Vec<PathBuf> =
        std::env::args().skip(1).filter(|word| !word.starts_with("--")).map(PathBuf::from).collect();
    paths.extend(paths.is_empty().then(|| "corpus/training/chats".into()));
    let chats =
        transcript_files(&paths).unwrap().into_iter().flat_map(|path| Input::read(&path).unwrap().chats().unwrap());
    let said = chats.flat_map(|chat| chat.messages).filter(|message| message.role == "seeker");
    let single = said.flat_map(|message| {
        stagecoach::text::sentences(&message.text).iter().map(|span| span.of(&message.text).to_owned()).collect_vec()
    });
    let mut sentences = single.unique().collect_vec();
    sentences.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(0));
    sentences
}

/// One of each kind, of about 4,000 characters.
pub fn longest_messages(sentences: &[String]) -> [(&'static str, String); 5] {
    [
        ("prose", sentences.join(" ").chars().take(4000).collect()),
        ("Chinese", "我想减肥但是很难".repeat(500)),
        ("2,000 lines", "a\n".repeat(2000)),
        ("one word", "x.".repeat(1999) + "x"),
        ("made-up words", "xqzjvk ".repeat(570)),
    ]
}

/// Of every thread that is still running, in the kernel too.
pub fn cpu(process: u32) -> Duration {
    let threads = std::fs::read_dir(format!("/proc/{process}/task")).unwrap();
    let times = threads.filter_map(|thread| std::fs::read_to_string(thread.ok()?.path().join("schedstat")).ok());
    Duration::from_nanos(times.map(|line| line.split(' ').next().unwrap().parse::<u64>().unwrap()).sum())
}

/// `VmRSS` is the memory now, and `VmHWM` the most so far. `None` once the process has ended.
pub fn megabytes(process: u32, field: &str) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    Some(
        status.lines().find(|line| line.starts_with(field))?.split_whitespace().nth(1)?.parse::<u64>().ok()? * 1024
            / 1_000_000,
    )
}

/// Of the child processes that have ended.
fn childrens_cpu() -> Duration {
    const TICK: Duration = Duration::from_millis(10);
    let stat = std::fs::read_to_string("/proc/self/stat").unwrap();
    let ticks = stat.rsplit(") ").next().unwrap().split(' ').skip(13).take(2);
    TICK * ticks.map(|ticks| ticks.parse::<u32>().unwrap()).sum()
}

/// Runs a command of the product in `folder`, and prints what it cost.
pub fn report_command(what: &str, folder: &Path, command: &str) {
    let (start, cpu_before, mut most) = (Instant::now(), childrens_cpu(), 0);
    let mut process = Command::new(BINARY);
    process.args(command.split(' ')).current_dir(folder).env("STAGECOACH_CACHE", folder.join("cache"));
    let mut process = process.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while let Some(so_far) = megabytes(process.id(), "VmHWM") {
        most = so_far;
        std::thread::sleep(Duration::from_millis(2));
    }
    let outcome = if process.wait().unwrap().success() { "done" } else { "refused" };
    let (time, cpu) = (start.elapsed(), childrens_cpu() - cpu_before);
    println!("{what}, {command}: {outcome} in {time:.2?}, {cpu:.2?} of CPU, {most} MB");
}

pub async fn metric(server: &Server, name: &str) -> f64 {
    let text = server.get("metrics").await.text().await.unwrap();
    text.lines().find_map(|line| line.strip_prefix(&format!("stagecoach_{name} "))).unwrap().parse().unwrap()
}

pub async fn timed_turn(client: &mut Client, text: &str) -> Duration {
    let start = Instant::now();
    client.turn(text).await;
    start.elapsed()
}

pub fn percentile(times: &[Duration], share: usize) -> Duration {
    *times.iter().sorted().nth(times.len() * share / 100).unwrap()
}

pub fn compare(what: &str, [small, large]: [Vec<Duration>; 2]) {
    let [small, large] = [small, large].map(|times| percentile(&times, 50));
    println!("{what}: {large:.1?} against {small:.1?}, ratio {:.2}", large.div_duration_f64(small));
}
