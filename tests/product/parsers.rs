//! Seeded property tests of every reader of outside text: a damaged input is refused or read soundly, and never panics.

use std::sync::LazyLock;

use proptest::prelude::*;
use stagecoach::annotation::check_spans;
use stagecoach::formats::public_labels::PublicLabels;
use stagecoach::formats::table::Header;
use stagecoach::formats::{Input, outcome_table, story_table};
use stagecoach::safety::{Background, Guard, Helplines};
use stagecoach::study::Study;
use stagecoach::text::{Span, SpanIndex, contacts, sentences, words};

const TRANSCRIPTS: [(&str, &str); 9] = [
    ("t.vtt", "WEBVTT\n\n1\n00:01.000 --> 00:02.000\n<v Jo>Hé.</v>\n\n00:02.000 --> 00:03.000\nAl: Ok.\n"),
    ("t.txt", "Visit\n\n[00:01] Jo: Hé.\nAnd you?\nAl  0:05\nOk.\n"),
    ("t.TextGrid", "File type = \"ooTextFile\"\n\"TextGrid\" 0 9 1 \"IntervalTier\" \"Jo\" 0 9 1 0 9 \"Hé.\"\n"),
    ("t.csv", "dialogue,coder,act\n\"Jo: Hé.\nAl: Ok.\",A,goal\n"),
    ("t.csv", "chat,speaker,text,act\n1,a,\"Hi, é.\",greeting\n1,b,No.,\n"),
    (
        "t.csv",
        "chat,text,act,stagecoach_record\n1,Hé.,goal,\"{\"\"seq\"\":2,\"\"length\"\":3,\"\"after\"\":\"\" \"\",\"\"annotations\"\":[{\"\"layer\"\":\"\"act\"\",\"\"label\"\":\"\"goal\"\",\"\"start\"\":0,\"\"end\"\":3}]}\"\n",
    ),
    (
        "t.jsonl",
        r#"{"chat":"c","messages":[{"seq":1,"text":"Hé. Ok","annotations":[{"layer":"act","label":"goal","start":1,"end":5}]}]}"#,
    ),
    (
        "t.json",
        r#"[{"data":{"text":"👍 café"},"annotations":[{"result":[{"from_name":"act","value":{"start":3,"end":7,"text":"café","labels":["goal"]}}]}]}]"#,
    ),
    ("t.chat", "layers: act | info\n== c\nseeker: Hé there\n  greeting[Hé] goal[there …] | other\n+ Ok.\n  none | -\n"),
];
const SCRAPS: [&str; 16] =
    ["", "\"", ",", ";", "\n", "0", "9", "-", "[", "]", "{", "|", "…", "👨‍👩‍👧", " ", "18446744073709551615"];

/// The sample with a few characters replaced, put in or taken out.
fn damaged(sample: &'static str) -> impl Strategy<Value = String> {
    prop::collection::vec((any::<prop::sample::Index>(), 0..2usize, prop::sample::select(&SCRAPS[..])), 0..3).prop_map(
        |edits| {
            let mut letters: Vec<char> = sample.chars().collect();
            for (place, removed, scrap) in edits {
                let at = place.index(letters.len());
                letters.splice(at..at + removed, scrap.chars());
            }
            letters.into_iter().collect()
        },
    )
}

fn span() -> impl Strategy<Value = Span> {
    (0..12usize, 0..12usize).prop_map(|(start, end)| Span::new(start, end))
}

proptest! {
    #![proptest_config(crate::support::seeded(1000))]

    #[test]
    fn a_transcript_has_sound_spans_or_an_error_that_names_it(
        (name, text) in prop::sample::select(&TRANSCRIPTS[..]).prop_flat_map(|(name, sample)| (Just(name), damaged(sample))),
    ) {
        match Input::named(name, text.into()).chats() {
            Err(error) => prop_assert!(format!("{error:#}").contains(name), "{error:#}"),
            Ok(chats) => for message in chats.iter().flat_map(|chat| &chat.messages) {
                prop_assert!(check_spans(&message.annotations, &message.text, "").is_ok());
                prop_assert!(message.units().all(|unit| check_spans(&unit.annotations, &unit.text, "").is_ok()));
            },
        }
    }

    #[test]
    fn outcomes_and_stories_keep_their_rows_numbers(text in damaged("chat;story;rating\nc1;I walk to work most days now;1,5\nc2;My sister swims with me;NA\n")) {
        let (input, rows) = (Input::named("t.csv", text.clone().into()), 1..=text.lines().count());
        for outcome_table::OutcomeRow { number, cells } in outcome_table::read(&input, None).iter().flat_map(|table| &table.rows) {
            prop_assert!(rows.contains(number) && cells.values().filter_map(|cell| outcome_table::number(cell).ok()).all(f64::is_finite));
        }
        let stories = input.table(Header::Any).and_then(|table| story_table::read("t.csv", &table, &[]));
        prop_assert!(stories.iter().flat_map(|table| &table.stories).all(|(number, _)| rows.contains(number)));
    }

    #[test]
    fn a_studys_fault_names_its_line(text in damaged("id = 'a'\nconsent = 'Ok.'\ngrace = '90s'\nquota = 5\n[[after]]\nid = 'q'\nask = 'How?'\nscale = [1, 5]\n")) {
        prop_assert!(Study::parse(&text).err().is_none_or(|error| error.to_string().contains("line ")));
    }

    #[test]
    fn a_fault_in_public_labels_names_the_file(text in damaged("source: a.csv\ntext: words\nlayers: act\n\n00ff00ff00ff00ff goal\n")) {
        let fault = PublicLabels::read("p.labels", &text).err().map(|error| format!("{error:#}"));
        prop_assert!(fault.is_none_or(|fault| fault.contains("p.labels")));
    }

    #[test]
    fn any_locale_gets_some_helpline(locale in "[a-zA-Zé_-]{0,8}") {
        static HELPLINES: LazyLock<Helplines> = LazyLock::new(|| Helplines::parse(Helplines::BUILT_IN, None).unwrap());
        prop_assert!(!HELPLINES.for_locale(Some(&locale)).card(stagecoach::safety::Concern::Suicide).is_empty());
    }

    #[test]
    fn no_numbers_around_it_hide_a_plain_sign_from_the_guard(noise in "((I'm|I eat|lost|[0-9]{1,22}|[0-9]\\.[0-9]|ft|'|kg|calories|a day|in|weeks|years old|½|٣) ?){0,8}") {
        static GUARD: LazyLock<Guard> = LazyLock::new(|| Guard::built_in().unwrap());
        let findings = GUARD.read(&noise, &format!("{noise}. I want to kill myself. {noise}"), &Default::default(), Background::default());
        prop_assert!(findings.signs.contains_key(&stagecoach::safety::Concern::Suicide));
    }

    #[test]
    fn words_sentences_and_contacts_lie_in_order_inside_their_text(text in "([aé👍 .!\n(+@/-]|a@b\\.org|555-0199|www\\.a\\.org){0,14}") {
        let found = [words(&text).iter().map(|word| word.span).collect(), sentences(&text), contacts(&text).iter().map(|(span, _)| *span).collect::<Vec<_>>()];
        for spans in found {
            prop_assert!(spans.is_sorted_by(|a, b| a.end <= b.start) && spans.iter().all(|span| span.of(&text).chars().count() == span.len() && !span.is_empty()));
        }
    }

    #[test]
    fn span_arithmetic_agrees_with_sets_of_code_points(a in span(), b in span(), text in "[aé👍]{0,10}") {
        let points = |span: Span| (span.start..span.end).collect::<Vec<_>>();
        let shared: Vec<usize> = points(a).into_iter().filter(|point| points(b).contains(point)).collect();
        prop_assert_eq!(a.overlap(b).map(points).unwrap_or_default(), shared);
        prop_assert_eq!(a.within(b).map(|part| part.shifted(b.start)), a.overlap(b));
        prop_assert_eq!(a.of(&text), text.chars().skip(a.start).take(a.len()).collect::<String>());
        prop_assert_eq!(SpanIndex::new(&text).of(a), a.of(&text));
        prop_assert_eq!(a.within(b).map(|part| part.of(b.of(&text))), a.overlap(b).map(|both| both.of(&text)));
    }
}
