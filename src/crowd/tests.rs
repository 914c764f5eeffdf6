use std::collections::HashMap;

use itertools::Itertools;
use jiff::SignedDuration;
use proptest::prelude::*;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::study::Labelling;
use crate::text::Span;

const HOLD: SignedDuration = SignedDuration::from_mins(2);

struct Simulation {
    crowd: Crowd,
    labelling: Labelling,
    places: Vec<Place>,
    now: Timestamp,
    random: Xoshiro256PlusPlus,
}

impl Simulation {
    fn new(settings: &str, sentences: u64, seed: u64) -> Self {
        Self {
            crowd: Crowd::default(),
            labelling: toml::from_str(&format!("layer = 'stage'\nimports = ['*']\n{settings}")).unwrap(),
            places: (0..sentences).map(|message| Place { chat: "c".into(), message, span: Span::new(0, 1) }).collect(),
            now: Timestamp::UNIX_EPOCH,
            random: Xoshiro256PlusPlus::seed_from_u64(seed),
        }
    }

    fn log(&mut self, worker: &str, event: Event) {
        let work = self.crowd.0.entry(worker.to_owned()).or_default();
        work.apply(Entry { seq: work.next_seq, at: self.now, event });
    }

    fn enlist(&mut self, worker: &str, person: usize) {
        self.log(worker, Event::Enlisted { person: person.to_string(), layer: "stage".into() });
    }

    /// From start to finish, with the same answer to everything.
    fn visit(&mut self, worker: &str, person: usize) {
        self.enlist(worker, person);
        while self.ask(worker).is_some() {
            self.answer(worker, "none");
        }
    }

    fn ask(&mut self, worker: &str) -> Option<Item> {
        let dealer = Dealer { crowd: &self.crowd, labelling: &self.labelling, hold: HOLD, now: self.now };
        let work = &self.crowd.0[worker];
        if let Some(held) = dealer.held_by(work) {
            return Some(held.item.clone());
        }
        let item = dealer.next(work, &self.places, &mut self.random)?;
        self.log(worker, Event::Shown { item: item.clone() });
        Some(item)
    }

    fn answer(&mut self, worker: &str, label: &str) {
        let dealer = Dealer { crowd: &self.crowd, labelling: &self.labelling, hold: HOLD, now: self.now };
        let work = &self.crowd.0[worker];
        let Some(shown) = &work.unanswered else { return };
        let answered =
            Event::Answered { shown: shown.seq, label: label.to_owned(), is_spare: dealer.is_too_late(work) };
        self.log(worker, answered);
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn each_sentence_goes_to_its_number_of_different_people_whoever_repeats_vanishes_or_withdraws(
        steps in prop::collection::vec((0..8usize, 0..12u8), 0..300),
    ) {
        let mut study = Simulation::new("practice = []\nworkers_per_sentence = 3\nsentences_per_worker = 10", 6, 1);
        for (visit, step) in steps {
            let worker = format!("w{visit}");
            if !study.crowd.0.contains_key(&worker) {
                study.enlist(&worker, visit % 5);
            }
            match step {
                0..5 => _ = study.ask(&worker),
                5..10 => study.answer(&worker, "none"),
                10 => study.now += HOLD,
                _ => _ = study.crowd.0.remove(&worker),
            }
            prop_assert!(study.crowd.labels_by_sentence().values().all(|labels| labels.len() <= 3));
            let works = study.crowd.0.values();
            prop_assert!(works.flat_map(|work| work.counted().map(move |given| (&work.person, &given.shown.item))).all_unique());
        }
        study.now += HOLD;
        for person in 10..13 {
            let worker = format!("w{person}");
            study.visit(&worker, person);
        }
        prop_assert_eq!(study.crowd.labels_by_sentence().values().map(Vec::len).collect_vec(), [3; 6]);
    }
}

/// The shares of sentences that a majority vote and the combined labels get right. Six of 30 workers answer at random,
/// or always alike. The others are right 65% to 90% of the time, and half of their slips are to a neighbouring label.
fn recovery(workers_per_sentence: u64, seed: u64) -> [f64; 2] {
    let sentences = 30 * 32 / workers_per_sentence;
    let mut study = Simulation::new(&format!("workers_per_sentence = {workers_per_sentence}"), sentences, seed);
    let labels = crate::scheme::layer("stage").unwrap().label_names().chain(["none"]).unique().collect_vec();
    let mut truths: HashMap<Item, usize> = HashMap::new();
    for example in &study.labelling.known {
        truths.insert(Item::known(example), labels.iter().position(|&label| label == example.label).unwrap());
    }
    let skills = (0..30).map(|_| study.random.random_range(0.65..0.9)).collect_vec();
    let mut working = (0..30).collect_vec();
    working.iter().for_each(|&person| study.enlist(&person.to_string(), person));
    while let Some(&person) = working.choose(&mut study.random) {
        let Some(item) = study.ask(&person.to_string()) else {
            working.retain(|&other| other != person);
            continue;
        };
        let random = &mut study.random;
        // The last label is `none`, which is the commonest.
        let truth =
            *truths.entry(item).or_insert_with(|| random.random_range(0..labels.len() + 2).min(labels.len() - 1));
        let given = match person {
            0..4 => random.random_range(0..labels.len()),
            4..6 => labels.len() - 1,
            _ if random.random_bool(skills[person]) => truth,
            _ if random.random_bool(0.5) => truth + 1,
            _ => truth + random.random_range(1..labels.len()),
        };
        study.answer(&person.to_string(), labels[given % labels.len()]);
    }
    let (verdicts, given) = (study.crowd.verdicts(&study.labelling), study.crowd.labels_by_sentence());
    let mut right = [0.0; 2];
    for (place, verdict) in &verdicts {
        let truth = labels[truths[&Item::Sentence { place: place.clone() }]];
        let tied = given[place].iter().counts().into_iter().max_set_by_key(|&(_, count)| count);
        right[0] += tied.iter().filter(|(label, _)| **label == truth).count() as f64 / tied.len() as f64;
        right[1] += f64::from(u8::from(verdict.label == truth));
    }
    right.map(|count| count / verdicts.len() as f64)
}

#[test]
fn combining_recovers_more_labels_than_a_majority_vote_when_a_fifth_of_workers_are_careless() {
    for workers in [3, 5] {
        let runs = (1..=10).map(|seed| recovery(workers, seed)).collect_vec();
        let [majority, combined] = [0, 1].map(|way| runs.iter().map(|run| run[way]).sum::<f64>() / 10.0);
        let wins = runs.iter().filter(|[majority, combined]| combined > majority).count();
        println!(
            "{workers} workers a sentence: majority {majority:.3}, combined {combined:.3}, better in {wins} of 10"
        );
        assert!(combined > majority + 0.02 && wins >= 9, "{runs:?}");
    }
}

#[test]
fn a_worker_practises_and_then_gets_the_least_certain_sentences_with_their_share_of_known_items() {
    let mut study = Simulation::new("sentences_per_worker = 20", 100, 1);
    study.visit("w", 0);
    let work = &study.crowd.0["w"];
    assert_eq!(work.practised, study.labelling.practice.len());
    assert_eq!(work.score_on_known(&study.labelling).of, 4);
    assert!(work.answers.iter().filter_map(|answer| answer.shown.item.place()).eq(&study.places[..16]));
}

#[test]
fn a_worker_whose_sentences_run_out_has_still_had_known_items() {
    for seed in 0..20 {
        let mut study = Simulation::new("practice = []", 4, seed);
        study.visit("w", 0);
        assert!(study.crowd.0["w"].score_on_known(&study.labelling).of > 0, "{seed}");
    }
}
