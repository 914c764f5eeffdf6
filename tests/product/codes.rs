//! Analysing a researcher's own codebook.

use std::path::Path;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::{Run, run};

/// Twelve sessions. Ana reflects three times for each question and Ben once, and only Ben says "should".
fn sessions() -> String {
    let mut rows = String::from("chat,speaker,text,code,phase\n");
    for chat in 0..12 {
        let (coach, reflections) = if chat < 6 { ("Ana", 3) } else { ("Ben", 1) };
        let mut add =
            |speaker: &str, text: &str, code, phase| rows += &format!("s{chat},{speaker},{text},{code},{phase}\n");
        let client = format!("Client{chat}");
        add(
            coach,
            if chat < 6 { "What matters most?" } else { "Should you be eating that?" },
            "Open_Question",
            "opening",
        );
        add(&client, "=I like my evenings.", "sustain", "opening");
        for at in 0..reflections {
            add(
                coach,
                &format!("{coach} hears that evening {at} is hard. Write to jo@example.org"),
                ["SR", "CR", "CR"][at],
                "planning",
            );
        }
        (0..chat % 3).for_each(|_| add(&client, "I want to walk.", "change", "planning"));
    }
    rows
}

fn analyse(folder: &Path, options: &str) -> Run {
    run(folder, &format!("analyse - --labels given --helper Ana --helper Ben {options}"), &sessions())
}

fn figures(options: &str) -> Value {
    serde_json::from_str(&analyse(tempfile::tempdir().unwrap().path(), &format!("{options} --json")).ok()).unwrap()
}

fn find<'a>(list: &'a Value, field: &str, wanted: &str) -> &'a Value {
    list.as_array()
        .unwrap()
        .iter()
        .find(|item| item[field] == wanted)
        .unwrap_or_else(|| panic!("no {wanted} in {list}"))
}

#[test]
fn a_layers_shares_come_by_side_and_phase_with_intervals_and_their_unit() {
    let layer = &figures("--layer Code --by phase")["layers"][0];
    assert_eq!(
        [&layer["unit"], &layer["labelled_by"], &layer["counted"]],
        [&json!("row"), &json!("people"), &json!(60)]
    );
    let questions = find(&layer["groups"][0]["figures"], "name", "Open_Question");
    assert_eq!([&questions["count"], &questions["per"]], [12, 36]);
    let [low, high] = [0, 1].map(|end| questions["interval"][end].as_f64().unwrap());
    assert!(0.25 < low && low < 1.0 / 3.0 && 1.0 / 3.0 < high && high < 0.5, "{questions}");
    assert_eq!(find(&find(&layer["groups"], "by", "opening")["figures"], "name", "Open_Question")["value"], 1.0);
}

#[test]
fn the_shipped_ratios_find_their_codes_however_they_are_spelled() {
    let found = figures("--ratios mi");
    let values = found["ratios"].as_array().unwrap().iter().map(|ratio| &ratio["groups"][0]["figures"][0]["value"]);
    assert_eq!(values.collect_vec(), [2.0, 0.5, 1.0, 0.5]);
    assert!(found["notes"][0].as_str().unwrap().contains("“share of open questions” is 1 throughout"));
}

#[test]
fn a_ratio_whose_code_is_nowhere_is_named_and_never_given_as_zero() {
    let folder = tempfile::tempdir().unwrap();
    let ratio = |name, count| format!("[[ratio]]\nname = '{name}'\ncount = ['{count}']\nper = ['sr']\n");
    std::fs::write(folder.path().join("two.toml"), ratio("depth", "code=cr") + &ratio("praise", "affirm")).unwrap();
    std::fs::write(folder.path().join("one.toml"), ratio("praise", "affirm")).unwrap();
    let both = analyse(folder.path(), "--ratios two.toml --json");
    assert!(both.err.contains("There is no “praise”, because no act has the code “affirm”"), "{}", both.err);
    assert_eq!(serde_json::from_str::<Value>(&both.ok()).unwrap()["ratios"].as_array().unwrap().len(), 1);
    analyse(folder.path(), "--ratios one.toml").fails_with(1, "code=Open_Question");
    analyse(folder.path(), "--layer cod").fails_with(1, "no chat has a label in layer \"cod\"; they have code, phase");
}

#[test]
fn feedback_compares_one_helper_and_quotes_only_them() {
    let comparisons = &figures("--ratios mi --layer code --feedback ana")["feedback"]["comparisons"];
    let found = find(comparisons, "measure", "reflections to questions");
    assert_eq!([&found["theirs"]["value"], &found["rest"]["value"]], [3.0, 1.0]);
    assert_eq!(found["examples"][0]["text"], "Ana hears that evening 0 is hard. Write to [email]");
    assert_eq!(found["examples"].as_array().unwrap().len(), 3);
    assert!(["Ben", "evenings", "Should"].iter().all(|others| !comparisons.to_string().contains(others)));
}

#[test]
fn the_words_that_part_two_groups_or_labels_come_first() {
    let found = figures("--words speaker=Ben,Ana --words code=change,sustain");
    let words = |at: usize, group: usize| {
        found["words"][at]["words"][group].as_array().unwrap().iter().map(|word| &word["words"]).collect_vec()
    };
    assert!(words(0, 0).contains(&&json!("should")) && words(0, 1).contains(&&json!("ana")));
    assert_eq!(
        [&found["words"][1]["side"], &found["words"][1]["groups"]],
        [&json!("other speaker"), &json!(["change", "sustain"])]
    );
    assert!(words(1, 0).contains(&&json!("to walk")) && !words(1, 1).contains(&&json!("walk")));
    analyse(tempfile::tempdir().unwrap().path(), "--words code=change,talk").fails_with(1, "has no value \"talk\"");
}

#[test]
fn every_table_of_the_page_is_a_csv_file_and_one_has_a_row_a_session() {
    let folder = tempfile::tempdir().unwrap();
    let options = "analyse - --labels given --helper Ana --helper Ben --ratios mi --layer ../code --by phase --feedback Ana --words phase --tables t";
    let page = run(folder.path(), options, &sessions().replace(",code,", ",../code,").replace("s0,", "=s0,")).ok();
    let read = |name: &str| std::fs::read_to_string(folder.path().join("t").join(name)).unwrap();
    let about = read("about.csv");
    let captions = regex::Regex::new("<figcaption>([^<]*)</figcaption><div[^>]*><table>").unwrap();
    let captions = captions.captures_iter(&page).map(|found| found[1].to_owned()).collect_vec();
    assert!(captions.len() > 10 && captions.iter().all(|caption| about.contains(caption)), "{captions:?}");
    assert!(
        about.contains("one for each row: 60 in all") && read("codes-code.csv").contains("share,share low,share high")
    );
    assert_eq!(crate::support::files_below(folder.path()).count(), about.matches(".csv,").count() + 1);

    let sessions = read("sessions.csv");
    assert!(
        sessions.starts_with("\u{feff}chat,helper reflections to questions,") && sessions.contains("\n'=s0,3,"),
        "{sessions}"
    );
    assert_eq!(sessions.lines().count(), 1 + 12);
}

#[test]
fn given_labels_are_most_coders_and_a_tie_is_left_out_and_counted() {
    let votes = |row, labels: &str| {
        labels.split(' ').zip(1..).map(|(label, by)| format!("c,{row},coach,Words {row}.,{by},{label}\n")).join("")
    };
    let table = format!("chat,utterance_id,speaker,text,coder,code\n{}{}", votes(1, "a a b"), votes(2, "a b"));
    let found = run(tempfile::tempdir().unwrap().path(), "analyse - --labels given --layer code --json", &table).ok();
    let found: Value = serde_json::from_str(&found).unwrap();
    assert_eq!(found["codes"], json!([{"chat": "c", "speaker": "coach", "layer": "code", "label": "a", "count": 1}]));
    assert_eq!(found["layers"][0]["disputed"], 1);
}

#[test]
fn stored_chats_are_counted_by_people_or_by_the_model_that_is_named_and_never_by_both() {
    let folder = tempfile::tempdir().unwrap();
    let label = |by, start, end| json!({"layer": "info", "label": "giving", "start": start, "end": end, "by": by});
    let annotations = [label("model:old", 0, 7), label("model:old", 8, 29), label("Ana", 0, 7)];
    let chat =
        json!({"chat": "c", "messages": [{"text": "I walk. My sister Priya runs.", "annotations": annotations}]});
    run(folder.path(), "import -", &chat.to_string()).ok();
    let analyse = |options| serde_json::from_str::<Value>(&run(folder.path(), options, "").ok()).unwrap();
    let (people, model) = (analyse("analyse --labels given --json"), analyse("analyse --layer act --json"));
    assert_eq!(
        [&people["speakers"][0]["giving"], &people["unlabelled"], &people["model"]],
        [&json!(1), &json!(1), &Value::Null]
    );
    assert_eq!(
        [&model["speakers"][0]["giving"], &model["model"], &model["layers"][0]["counted"]],
        [&json!(2), &json!("old"), &json!(2)]
    );
    assert_eq!(analyse("analyse --unit row --json")["counted"], 1);

    run(folder.path(), "import -", "chat,speaker,text\nd,seeker,I sit.\n").ok();
    run(folder.path(), "import -", "chat,speaker,text,notes\ne,seeker,I run.,Write to jo@example.org\n").ok();
    assert!(run(folder.path(), "analyse --by notes", "").ok().contains("write to [email]"));
    let quoting = run(folder.path(), "analyse --words chat", "").ok();
    assert!(quoting.contains("my sister") && !quoting.contains("priya"));
}
