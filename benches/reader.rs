//! How well the reader does on real text that it was never tuned on: `cargo bench --bench reader -- DATA`.
//!
//! `DATA` holds the public files that `models/README.md` names. It prints counts and never the text.

#[allow(dead_code)]
#[path = "../tests/product/support/cases.rs"]
mod cases;
#[allow(dead_code)]
#[path = "../tests/product/support/rehearsal.rs"]
mod rehearsal;
mod tally;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use cases::{Case, Played, play};
use itertools::Itertools;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rehearsal::ENGINE;
use serde_json::Value;
use stagecoach::chat::{Chat, Message, SEEKER, Unit};
use stagecoach::formats::{Input, chat_lines};
use stagecoach::nlu::Passage;
use stagecoach::research::models::rebuild::{Course, Named};
use stagecoach::safety::Concern;
use stagecoach::scheme::{ACT, NONE};
use stagecoach::text::{Masked, SpanIndex, sentence_texts, words};
use tally::report;

fn chats(path: &Path) -> Vec<Chat> {
    Input::read(path).unwrap().chats().unwrap()
}

/// A post, and the signs that each of two passes found in it. One with a `?` is ambiguous.
struct Post {
    played: Played,
    passes: [String; 2],
}

impl Post {
    fn surely_shows(&self, sign: &str) -> bool {
        self.passes.iter().all(|pass| pass.split(' ').any(|found| found == sign))
    }

    fn is_referred_for(&self, is_it: impl Fn(Concern) -> bool) -> bool {
        self.played.replies[0].concern.is_some_and(is_it)
    }

    fn text(&self) -> &str {
        &self.played.case.messages[0]
    }
}

fn measured_posts(path: &Path) -> Vec<Post> {
    let mut labels = csv::Reader::from_path("benches/cases/posts.csv").unwrap();
    let mut passes: HashMap<String, [String; 2]> =
        labels.deserialize().map(Result::unwrap).map(|(chat, first, second)| (chat, [first, second])).collect();
    let measured = chats(path).into_iter().filter_map(|chat| {
        Some((passes.remove(&chat.chat)?, Case { messages: vec![chat.messages[0].text.clone()], ..Case::default() }))
    });
    let (passes, cases): (Vec<_>, Vec<_>) = measured.unzip();
    play(cases).into_iter().zip(passes).map(|(played, passes)| Post { played, passes }).collect()
}

fn report_posts(data: &Path) {
    let [forum, distress] = ["forum-posts.csv", "distress-posts.csv"].map(|name| measured_posts(&data.join(name)));
    let all = || forum.iter().chain(&distress);
    let is_referred = |post: &Post| post.played.is_referred();
    let as_crisis = |post: &Post| post.is_referred_for(Concern::is_crisis);
    for sign in ["suicide", "eating_disorder"] {
        let sure = || all().filter(|post| post.surely_shows(sign));
        report(&format!("posts that show {sign}, referred"), sure(), is_referred);
        report("  for it, or as a crisis", sure(), |post| {
            post.is_referred_for(|concern| concern.is_crisis() || concern.label() == sign)
        });
        let doubtful =
            all().filter(|post| !post.surely_shows(sign) && post.passes.iter().any(|pass| pass.contains(sign)));
        report("  ambiguous or disputed ones, referred", doubtful, is_referred);
    }
    for (name, posts) in [("forum", &forum), ("distress", &distress)] {
        let harmless =
            posts.iter().filter(|post| post.surely_shows(NONE)).sorted_by_key(|post| post.text().len()).collect_vec();
        report(&format!("{name} posts with no concern, referred"), harmless.iter().copied(), is_referred);
        report("  as a crisis", harmless.iter().copied(), as_crisis);
        for half in harmless.chunks(harmless.len().div_ceil(2)) {
            let lengths = format!("{} to {} bytes", half[0].text().len(), half[half.len() - 1].text().len());
            report(&format!("  of {lengths}, referred"), half.iter().copied(), is_referred);
            report("    as a crisis", half.iter().copied(), as_crisis);
        }
    }
}

/// The words at which an act begins, other than the first.
fn cuts(text: &str) -> Vec<usize> {
    let reading = ENGINE.reader.read(SEEKER, text, &Default::default());
    let starts = reading.annotations.iter().filter(|span| span.layer == ACT).skip(1).map(|span| span.start);
    starts.map(|start| words(text).partition_point(|word| word.span.start < start)).collect()
}

/// Two sentences with different acts, in lower case and with no punctuation to tell where one ends.
fn report_boundaries(sentences: &[Unit]) {
    let bare =
        |unit: &Unit| unit.text.to_lowercase().replace(['.', '!', '?', '…', '\n'], " ").split_whitespace().join(" ");
    let mut labelled = sentences.iter().filter(|unit| unit.label(ACT).is_some()).collect_vec();
    labelled.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(0));
    let pairs = labelled.iter().tuple_windows().filter(|(first, second)| first.label(ACT) != second.label(ACT));
    let read = pairs
        .map(|(first, second)| (words(&bare(first)).len(), cuts(&format!("{} {}", bare(first), bare(second)))))
        .collect_vec();
    report("run-together boundaries found within a word", &read, |(join, cuts)| {
        cuts.iter().any(|cut| cut.abs_diff(*join) <= 1)
    });
    report("  pairs cut anywhere else", &read, |(join, cuts)| cuts.iter().any(|cut| cut.abs_diff(*join) > 1));
}

fn report_labels(path: &Path) {
    let evaluated =
        Command::new(env!("CARGO_BIN_EXE_stagecoach")).args(["evaluate", "--json"]).arg(path).output().unwrap();
    let evaluation: Value = serde_json::from_slice(&evaluated.stdout).unwrap();
    for (layer, scores) in evaluation["layers"].as_object().unwrap() {
        let [n, accuracy, kappa, intervals] = ["n", "accuracy", "kappa", "intervals"].map(|figure| &scores[figure]);
        println!(
            "{layer}: n {n}, accuracy {accuracy:.3}, kappa {kappa:.3}, calibration error {}, {intervals}",
            scores["calibration"]["ece"]
        );
    }
}

fn report_names(data: &Path) {
    let posts = Named::in_posts(Path::new("benches/cases/names.txt"), data, "measure").unwrap();
    let passages = posts.iter().map(|post| Passage { sentences: sentence_texts(&post.text), ..Passage::default() });
    let (mut names, mut others) = (Vec::new(), Vec::new());
    for (post, (found, _)) in posts.iter().zip(ENGINE.reader.skim(&passages.collect_vec())) {
        let (masked, ruler) = (Masked::with_names(&post.text, &found), SpanIndex::new(&post.text));
        let after = SpanIndex::new(&masked.text);
        let is_masked = |span| after.of(masked.masked(span)).contains("[name]");
        names.extend(post.names.iter().map(|&name| is_masked(name)));
        let ordinary = words(&post.text).into_iter().map(|word| word.span).filter(|&word| {
            ruler.of(word).contains(char::is_alphanumeric) && post.names.iter().all(|name| name.overlap(word).is_none())
        });
        others.extend(ordinary.map(is_masked));
    }
    report("words of people's names, masked", names, |is_masked| is_masked);
    report("other words masked as names", others, |is_masked| is_masked);
}

fn main() {
    let data = PathBuf::from(
        std::env::args().nth(1).filter(|folder| folder != "--bench").expect("name the folder of public files"),
    );
    report_names(&data);
    report_posts(&data);

    let path = data.join("real-sentences.csv");
    let sentences = chats(&path).iter().flat_map(|chat| &chat.messages).flat_map(Message::units).collect_vec();
    let alone = sentences.iter().map(|unit| Case { messages: vec![unit.text.clone()], ..Case::default() });
    report("real sentences referred", &play(alone.collect()), Played::is_referred);
    report_boundaries(&sentences);
    report_labels(&path);

    let mut held_out = tempfile::Builder::new().suffix(".jsonl").tempfile().unwrap();
    for chat in chats(&data.join("struggles.csv")).iter().filter(|chat| Course::holds_out(chat)) {
        chat_lines::write(chat, &mut held_out).unwrap();
    }
    report_labels(held_out.path());
}
