//! What a turn costs, and whether that grows with the chat or the stories. Real sockets, durable writes.

#[expect(dead_code, reason = "the other benchmarks use the rest")]
mod measure;
#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../tests/product/support/mod.rs"]
mod support;

use std::sync::Arc;
use std::time::{Duration, Instant};

use measure::{compare, cpu, metric, percentile, timed_turn};
use rten::{ModelOptions, RunOptions, ThreadPool};
use rten_tensor::NdTensor;
use stagecoach::coach::WrittenLibrary;
use stagecoach::encoder::Pretrained;
use stagecoach::store::{Location, Store};
use stagecoach::story::{Encoded, Origin, Story};
use support::server::{Client, Server};

const BASELINE: &str = "https://huggingface.co/Xenova/all-MiniLM-L6-v2/resolve/main/onnx/model.onnx";
const SAMPLES: usize = 100;
const TURNS_IN_CHAT: usize = 7;
const MOST_MEASURED: usize = 1000;

/// One bare pass of fp32 MiniLM over 16 tokens, on one thread.
fn baseline() -> impl Fn() -> Duration {
    let file = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("all-MiniLM-L6-v2.onnx");
    if !file.exists() {
        let download = || reqwest::blocking::get(BASELINE)?.error_for_status()?.bytes();
        std::fs::write(&file, std::thread::spawn(download).join().unwrap().unwrap()).unwrap();
    }
    let model = ModelOptions::with_all_ops().prepack_weights(true).load_file(file).unwrap();
    let pool = Arc::new(ThreadPool::with_num_threads(1));
    move || {
        let inputs = [("input_ids", 2023), ("attention_mask", 1), ("token_type_ids", 0)];
        let inputs = inputs.map(|(name, value)| (model.node_id(name).unwrap(), NdTensor::full([1, 16], value).into()));
        let start = Instant::now();
        model
            .run(
                inputs.into(),
                model.output_ids(),
                Some(RunOptions::default().with_thread_pool(Some(Arc::clone(&pool)))),
            )
            .unwrap();
        start.elapsed()
    }
}

async fn tokens(server: &Server) -> [f64; 2] {
    let of = async |encoder| metric(server, &format!("encoder_tokens_total{{encoder=\"{encoder}\"}}")).await;
    [of("tuned").await, of("plain").await]
}

async fn cost(server: &Server, sentences: &[String], turns_in_chat: usize, baseline: &impl Fn() -> Duration) {
    let mut chats = Vec::new();
    for some in sentences.chunks(turns_in_chat) {
        chats.push((server.chat(false).await, some));
    }
    let tokens_before = tokens(server).await;
    let (encoder_before, cpu_before, mut times) =
        (metric(server, "encoder_seconds_total").await, cpu(server.process.id()), Vec::new());
    for (client, some) in &mut chats {
        for sentence in *some {
            times.push(timed_turn(client, sentence).await);
        }
    }
    let each = (cpu(server.process.id()) - cpu_before) / times.len() as u32;
    let encoder =
        Duration::from_secs_f64(metric(server, "encoder_seconds_total").await - encoder_before) / times.len() as u32;
    let pass = percentile(&(0..SAMPLES).map(|_| baseline()).collect::<Vec<_>>(), 50);
    println!(
        "{} turns, {turns_in_chat} a chat: CPU {each:.2?} each, {:.2?} of it outside the encoder; baseline {pass:.2?}, ratio {:.2}; median reply {:.1?}",
        times.len(),
        each.saturating_sub(encoder),
        each.div_duration_f64(pass),
        percentile(&times, 50),
    );
    let tokens = tokens(server).await;
    let [tuned, plain] = [0, 1].map(|at| (tokens[at] - tokens_before[at]) / times.len() as f64);
    println!("  tokens a turn: {tuned:.0} read for labels and risk, and {plain:.0} for searches");
}

async fn first_turns_cpu(server: &Server, texts: &[&String]) -> Duration {
    let mut total = Duration::ZERO;
    for text in texts {
        let (mut client, before) = (server.chat(false).await, cpu(server.process.id()));
        client.turn(text).await;
        total += cpu(server.process.id()) - before;
    }
    total / texts.len() as u32
}

async fn long_against_short(server: &Server, sentences: &[String]) {
    let short: Vec<_> = sentences.iter().filter(|sentence| sentence.len().abs_diff(50) <= 5).take(50).collect();
    let short = first_turns_cpu(server, &short).await;
    for (kind, text) in measure::longest_messages(sentences) {
        let long = first_turns_cpu(server, &[&text; 3]).await;
        println!(
            "{kind} against 50 characters: {long:.0?} against {short:.1?}, ratio {:.0}",
            long.div_duration_f64(short)
        );
    }
}

async fn chat_before_turn(server: &Server, turn: usize, sentences: impl Iterator<Item = &String>) -> Client {
    let mut client = server.chat(false).await;
    for sentence in sentences.take(turn - 1) {
        client.turn(sentence).await;
    }
    client
}

/// The two kinds alternate, here and below, so that any other load on the machine falls on both.
async fn late_against_early(server: &Server, sentences: &[String]) {
    let (mut long, mut times) =
        (chat_before_turn(server, 2000, sentences.iter().cycle()).await, [Vec::new(), Vec::new()]);
    for (at, sentence) in sentences.iter().enumerate().take(SAMPLES) {
        times[0].push(
            timed_turn(&mut chat_before_turn(server, 5, sentences.iter().cycle().skip(at + 1)).await, sentence).await,
        );
        times[1].push(timed_turn(&mut long, sentence).await);
    }
    compare("turn 2,000 and on against turn 5", times);
}

async fn many_stories_against_few(few: &Server) {
    let (folder, encoder) = (tempfile::tempdir().unwrap(), Pretrained::read(None).unwrap().plain().unwrap());
    let encoded = WrittenLibrary::built_in().unwrap().stories.into_iter().take(100).map(|findable| {
        let meaning = encoder.gist(&findable.story.text);
        (findable.story, meaning)
    });
    let copies = encoded.collect::<Vec<_>>().into_iter().cycle().zip(0..10_000).map(|((story, meaning), number)| {
        Encoded { meaning, story: Story { id: format!("imported-{number}"), origin: Origin::Imported, ..story } }
    });
    Store::open(&Location::Folder(folder.path().into()))
        .await
        .unwrap()
        .add_stories(&copies.collect::<Vec<_>>())
        .await
        .unwrap();
    let many = Server::start(&["--no-rate-limit", "--no-illustrations", "--data", folder.path().to_str().unwrap()]);
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..SAMPLES {
        for (server, times) in [few, &many].into_iter().zip(&mut times) {
            let mut client = server.chat(false).await;
            client.turn("I keep reaching for biscuits in the evening once the house is quiet.").await;
            times.push(
                timed_turn(&mut client, "Have you got a story about someone who craves sweet things at night?").await,
            );
        }
    }
    compare("a story from 10,000 against one from the built-in ones", times);
}

fn main() {
    let (sentences, baseline) = (measure::sentences(), baseline());
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let start = Instant::now();
        let server = Server::start(&["--no-rate-limit"]);
        chat_before_turn(&server, 2, sentences.iter()).await;
        println!("start to first reply: {:.2?}", start.elapsed());

        // Patterns finish compiling as they meet text, so a server is first warmed on other sentences.
        let (warm_up, measured) = sentences.split_at((sentences.len() / 3).min(MOST_MEASURED));
        for some in warm_up.chunks(TURNS_IN_CHAT) {
            chat_before_turn(&server, TURNS_IN_CHAT + 1, some.iter()).await;
        }
        let (opening, later) =
            measured[..measured.len().min(MOST_MEASURED)].split_at(measured.len().min(MOST_MEASURED) / 2);
        cost(&server, opening, 1, &baseline).await;
        cost(&server, later, TURNS_IN_CHAT, &baseline).await;
        long_against_short(&server, &sentences).await;
        late_against_early(&server, &sentences).await;
        many_stories_against_few(&server).await;
    });
}
