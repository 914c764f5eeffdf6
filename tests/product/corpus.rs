use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use stagecoach::chat::{Chat, Message};
use stagecoach::formats::{Contents, Input, transcript_files};
use stagecoach::research::models::Corpus;
use stagecoach::text::Plain;

fn chats() -> Vec<Chat> {
    let read = |path: PathBuf| match Input::read(&path).unwrap().contents().unwrap() {
        Contents::Chats(chats) => chats,
        Contents::Table(_) => panic!("{path:?} is no script"),
    };
    transcript_files(&["corpus/training/chats".into()]).unwrap().into_iter().flat_map(read).collect()
}

#[test]
fn every_file_reads_and_every_label_is_in_the_codebook() {
    let corpus = Corpus::read(&["corpus/training".into()], None).unwrap();
    assert_eq!(
        corpus.trainable_layers(&[]).unwrap(),
        [
            "stage",
            "process",
            "act",
            "info",
            "topic",
            "coach_concern",
            "coach_answer",
            "coach_request",
            "coach_reply",
            "coach_news",
            "coach_subject",
            "coach_plan",
            "coach_standing",
            "coach_tone",
            "coach_harm"
        ]
    );
}

/// `evaluate` deals chats into folds by name, and `import` takes a name to be one chat's.
#[test]
fn no_two_chats_share_a_name() {
    let mut names = BTreeSet::new();
    let repeated: Vec<String> =
        chats().into_iter().map(|chat| chat.chat).filter(|name| !names.insert(name.clone())).collect();
    assert!(repeated.is_empty(), "{repeated:?}");
}

#[test]
fn no_long_sentence_is_another_with_one_word_changed() {
    let mut seen: HashMap<Vec<String>, String> = HashMap::new();
    let mut repeats = Vec::new();
    for unit in chats().iter().flat_map(|chat| &chat.messages).flat_map(Message::units) {
        let plain = Plain::new(&unit.text);
        let words: Vec<String> = plain
            .split(|letter: char| !letter.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .map(str::to_owned)
            .collect();
        let masked: BTreeSet<Vec<String>> = (0..words.len())
            .filter(|_| words.len() >= 10)
            .map(|at| [&words[..at], &words[at + 1..]].concat())
            .collect();
        let earlier = masked.into_iter().filter_map(|key| seen.insert(key, unit.text.clone())).last();
        repeats.extend(earlier.map(|earlier| (earlier, unit.text)));
    }
    assert!(repeats.is_empty(), "{repeats:#?}");
}

/// Whatever is missing is encoded at a first start, which makes it slow. `models/README.md` says how to renew the file.
#[test]
fn nearly_all_of_the_librarys_meanings_are_ready_made() {
    let (written, ready_made) = (
        stagecoach::coach::WrittenLibrary::built_in().unwrap(),
        stagecoach::encoder::ready_made::ReadyMade::built_in(),
    );
    assert!(written.searched_texts().into_iter().filter(|text| ready_made.get(text).is_none()).count() <= 30);
}
