//! Random histories of a store, against a model of what must be gone and what must be whole.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use jiff::Timestamp;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{RngExt, SeedableRng};
use stagecoach::chat::{Chat, Role};
use stagecoach::log::Event;
use stagecoach::research::chats::Screener;
use stagecoach::research::export::{Destination, Options, export};
use stagecoach::store::Store;
use tempfile::TempDir;

use crate::support::postgres::database_for;
use crate::support::rehearsal::ENGINE;
use crate::support::server::BINARY;
use crate::support::{files_below, open, run};

const FORMATS: [(&str, &str); 3] = [("jsonl", "jsonl"), ("csv", "csv"), ("label-studio", "json")];

/// One person's chat. Each of their messages holds their secret word.
#[derive(Default)]
struct Person {
    /// `None` for a chat from a file, which the store names.
    id: Option<String>,
    is_erased: bool,
    has_withdrawn: bool,
    is_minor: bool,
}

/// A chat as one store holds it.
#[derive(Clone, Copy)]
struct Held {
    messages: usize,
    is_shared: bool,
    is_live: bool,
    /// The step at which it was last written in.
    active_at: usize,
}

struct World {
    random: Xoshiro256PlusPlus,
    /// Where the log, the backups and the exports go.
    outside: TempDir,
    disk: TempDir,
    store: Store,
    /// When each step began.
    steps: Vec<Timestamp>,
    people: Vec<Person>,
    held: BTreeMap<usize, Held>,
    backups: Vec<(PathBuf, BTreeMap<usize, Held>)>,
    /// Each with how many messages it has of each person.
    transcripts: Vec<(PathBuf, BTreeMap<usize, usize>)>,
}

/// With one letter, it is never masked as a name.
fn secret(person: usize) -> String {
    format!("Q0_{person}_0")
}

impl World {
    async fn new(seed: u64) -> Self {
        let disk = TempDir::new().unwrap();
        Self {
            random: Xoshiro256PlusPlus::seed_from_u64(seed),
            outside: TempDir::new().unwrap(),
            store: open(disk.path()).await,
            disk,
            steps: Vec::new(),
            people: Vec::new(),
            held: BTreeMap::new(),
            backups: Vec::new(),
            transcripts: Vec::new(),
        }
    }

    async fn step(&mut self) {
        // Times are stored to the millisecond.
        tokio::time::sleep(Duration::from_millis(2)).await;
        self.steps.push(Timestamp::now());
        let anyone = self.held.keys().copied().choose(&mut self.random);
        let live = self.held.iter().filter(|(_, held)| held.is_live).map(|(&at, _)| at).choose(&mut self.random);
        let choice = (self.random.random_range(0..20), anyone, live);
        println!("{choice:?}");
        match choice {
            (0..2, _, Some(person)) => self.say(person, "I walk most days in").await,
            (2, _, Some(person)) => {
                self.say(person, "I'm 15 years old and I live in").await;
                self.people[person].is_minor = true;
            }
            (3..6, _, Some(person)) => self.share(person).await,
            (6..8, Some(person), _) => self.erase(person).await,
            (8, Some(_), _) => self.let_retention_pass().await,
            (9..11, Some(_), _) => self.back_up(),
            (11..13, ..) if !self.backups.is_empty() => self.restore().await,
            (13, Some(_), _) if !self.exportable().is_empty() => self.export(),
            (14..16, ..) if !self.transcripts.is_empty() => self.import_again(),
            (16, ..) => self.import_new_file(),
            (17, Some(_), _) => self.interrupt_a_copy(),
            _ => self.begin_chat().await,
        }
    }

    async fn begin_chat(&mut self) {
        let (id, person) = (hex::encode(self.random.random::<[u8; 10]>()), self.people.len());
        let held = Held { messages: 0, is_shared: self.random.random_bool(0.8), is_live: true, active_at: 0 };
        let opened = Event::Opened { research: held.is_shared, locale: None };
        self.store.create_chat(&id, &id, &[opened], Timestamp::now()).await.unwrap();
        self.people.push(Person { id: Some(id), ..Person::default() });
        self.held.insert(person, held);
        self.say(person, "Write to jo@example.org about walking with Priya in").await;
    }

    fn write_in(&mut self, person: usize) -> Timestamp {
        self.held.get_mut(&person).unwrap().active_at = self.steps.len() - 1;
        Timestamp::now()
    }

    async fn say(&mut self, person: usize, words: &str) {
        let (id, at) = (self.people[person].id.clone().unwrap(), self.write_in(person));
        let text = format!("{words} {}", secret(person));
        let said = Event::Said { id: self.random.random::<u64>().to_string(), text, role: Role::Seeker, pasted: false };
        let (seq, _) = self.store.append(&id, &said, at).await.unwrap();
        let state = self.store.state(&id).await.unwrap();
        self.store.answer(&id, seq, &ENGINE.answer(&state, &state.unanswered[0], at, 0), at).await.unwrap();
        self.held.get_mut(&person).unwrap().messages += 1;
    }

    async fn share(&mut self, person: usize) {
        let (id, research) = (self.people[person].id.clone().unwrap(), self.random.random());
        let at = self.write_in(person);
        self.store.append(&id, &Event::Consented { research }, at).await.unwrap();
        self.people[person].has_withdrawn = !research;
        self.held.get_mut(&person).unwrap().is_shared = research;
    }

    async fn erase(&mut self, person: usize) {
        let named = self.exported().await.into_iter().find(|chat| count(chat, person) > 0).map(|chat| chat.chat);
        self.store.erase(&self.people[person].id.clone().or(named).unwrap(), "a test").await.unwrap();
        self.store.wipe_journal().await.unwrap();
        self.people[person].is_erased = true;
        self.held.remove(&person);
    }

    async fn let_retention_pass(&mut self) {
        let cutoff = self.random.random_range(..self.steps.len());
        self.store.expire(self.steps[cutoff], 100).await.unwrap();
        self.store.wipe_journal().await.unwrap();
        for (person, _) in self.held.extract_if(.., |_, held| held.active_at < cutoff) {
            self.people[person].is_erased = true;
        }
    }

    fn new_path(&self, extension: &str) -> PathBuf {
        self.outside.path().join(format!("{}.{extension}", self.backups.len() + self.transcripts.len()))
    }

    fn run(&self, arguments: String) {
        println!("{arguments}: {}", run(self.disk.path(), &arguments, "").ok());
    }

    fn back_up(&mut self) {
        let path = self.new_path("sqlite");
        self.run(format!("backup --out {}", path.display()));
        self.check_free_of_erased(&std::fs::read(&path).unwrap(), "a new backup");
        self.backups.push((path, self.held.clone()));
    }

    /// Over the store, or on a new disk with only the log. It may be interrupted first.
    async fn restore(&mut self) {
        let (path, held) = self.backups.choose(&mut self.random).unwrap().clone();
        let mut command = format!("restore {} --replace --erasures-unknown", path.display());
        self.store.close().await;
        if self.random.random() {
            self.disk = TempDir::new().unwrap();
            command += &format!(" --log {}", self.outside.path().join("log").display());
        }
        if self.random.random_bool(0.3) {
            self.interrupt(&command);
        }
        self.run(command);
        self.store = open(self.disk.path()).await;
        self.held = held;
        self.held.retain(|&person, held| {
            if held.is_shared && self.people[person].has_withdrawn {
                (held.is_shared, held.active_at) = (false, self.steps.len() - 1);
            }
            !self.people[person].is_erased
        });
    }

    fn export(&mut self) {
        let (format, extension) = FORMATS.choose(&mut self.random).unwrap();
        let path = self.new_path(extension);
        self.run(format!("export --format {format} --out {}", path.display()));
        self.check_free_of_erased(&std::fs::read(&path).unwrap(), "a new export");
        self.transcripts.push((path, self.exportable()));
    }

    fn import_new_file(&mut self) {
        let (path, person) = (self.new_path("csv"), self.people.len());
        let rows = format!(
            "chat,speaker,text\nvisit,doctor,Hello Mrs Okafor.\nvisit,patient,Mail jo@example.org. I am {}.\n",
            secret(person)
        );
        std::fs::write(&path, rows).unwrap();
        self.people.push(Person::default());
        self.transcripts.push((path, [(person, 1)].into()));
        self.import(self.transcripts.len() - 1);
    }

    fn import_again(&mut self) {
        let which = self.random.random_range(0..self.transcripts.len());
        self.import(which);
    }

    fn import(&mut self, which: usize) {
        let (path, people) = &self.transcripts[which];
        self.run(format!("import {}", path.display()));
        for (&person, &messages) in people {
            let Person { is_erased, has_withdrawn, is_minor, .. } = self.people[person];
            if !is_erased && !has_withdrawn && !is_minor {
                let held = self.held.entry(person).or_insert(Held {
                    messages: 0,
                    is_shared: true,
                    is_live: false,
                    active_at: 0,
                });
                if !held.is_live && messages > held.messages {
                    (held.messages, held.active_at) = (messages, self.steps.len() - 1);
                }
            }
        }
    }

    fn interrupt_a_copy(&mut self) {
        let out = self.outside.path().join("interrupted");
        let command = ["backup", "export", "export --format convokit"].choose(&mut self.random).unwrap();
        self.interrupt(&format!("{command} --out {}", out.display()));
        // It may have finished in time.
        _ = std::fs::remove_file(&out).or_else(|_| std::fs::remove_dir_all(&out));
    }

    fn interrupt(&mut self, arguments: &str) {
        let mut command = Command::new(BINARY);
        command.envs(database_for(self.disk.path()).map(|url| ("STAGECOACH_DATABASE", url)));
        command.env("TMPDIR", self.disk.path()).current_dir(&self.disk).args(arguments.split(' '));
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(Duration::from_millis(self.random.random_range(2..60)));
        child.kill().unwrap();
        child.wait().unwrap();
    }

    fn exportable(&self) -> BTreeMap<usize, usize> {
        let may_go = self.held.iter().filter(|(person, held)| held.is_shared && !self.people[**person].is_minor);
        may_go.map(|(&person, held)| (person, held.messages)).collect()
    }

    async fn exported(&self) -> Vec<Chat> {
        let mut out = Vec::new();
        let screener = Screener::Sharing(&ENGINE.reader);
        export(
            &self.store,
            &Default::default(),
            &Options::default(),
            Destination::Stream(&mut out),
            &screener,
            "a test",
        )
        .await
        .unwrap();
        serde_json::Deserializer::from_slice(&out).into_iter().map(Result::unwrap).collect()
    }

    fn check_free_of_erased(&self, bytes: &[u8], place: &str) {
        let text = String::from_utf8_lossy(bytes);
        for (person, _) in self.people.iter().enumerate().filter(|(_, person)| person.is_erased) {
            assert!(!text.contains(&secret(person)), "{place} holds the words of {person}");
        }
    }

    async fn check(&self) {
        let exported = self.exported().await;
        let counts =
            (0..self.people.len()).map(|person| (person, exported.iter().map(|chat| count(chat, person)).sum()));
        assert_eq!(counts.filter(|&(_, count)| count > 0).collect::<BTreeMap<_, _>>(), self.exportable());
        assert_eq!(self.store.chats().await.unwrap().len(), self.held.len());

        let asked_for = self.backups.iter().map(|(path, _)| path).chain(self.transcripts.iter().map(|(path, _)| path));
        let asked_for: BTreeSet<&PathBuf> = asked_for.collect();
        // In another process, since closing SQLite's files in this one would drop its locks.
        let ours = files_below(self.disk.path()).chain(files_below(self.outside.path()));
        let read = Command::new("cat").args(ours.filter(|path| !asked_for.contains(path))).output().unwrap();
        self.check_free_of_erased(&read.stdout, "some file");
        if let Some(database) = database_for(self.disk.path()) {
            self.check_free_of_erased(&Command::new("pg_dump").arg(database).output().unwrap().stdout, "the database");
        }
    }
}

fn count(chat: &Chat, person: usize) -> usize {
    chat.messages.iter().filter(|message| message.role != "coach" && message.text.contains(&secret(person))).count()
}

#[tokio::test]
async fn what_was_erased_is_nowhere_and_what_was_kept_is_whole_after_any_history() {
    let histories = std::env::var("STAGECOACH_TEST_HISTORIES").map_or(5, |count| count.parse().unwrap());
    for seed in 0..histories {
        println!("seed {seed}");
        let mut world = World::new(seed).await;
        let log = File::create(world.outside.path().join("log")).unwrap();
        let _logging = tracing::subscriber::set_default(tracing_subscriber::fmt().with_writer(log).finish());
        for _ in 0..50 {
            world.step().await;
            world.check().await;
        }
    }
}
