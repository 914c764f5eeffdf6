//! `label`, `train` and `evaluate`.

use std::path::Path;

use serde_json::Value;
use stagecoach::chat::Chat;
use tempfile::TempDir;

use crate::support::run;

fn folder_with(name: &str, contents: impl AsRef<[u8]>) -> TempDir {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join(name), contents).unwrap();
    folder
}

fn json(folder: &Path, arguments: &str) -> Value {
    serde_json::from_str(&run(folder, arguments, "").ok()).unwrap()
}

/// A researcher's own layer and speakers, in which "no" can only be labelled by what it answers.
fn clinic_visits() -> String {
    let mut csv = "chat,speaker,text,code,note\n".to_owned();
    for visit in 0..80 {
        let exchanges = [("Do you smoke?", "<ask>", "answer"), ("Take these twice a day.", "tell", "refuse")];
        for (prompt, prompt_code, reply_code) in [exchanges[visit % 2], exchanges[(visit / 2) % 2]] {
            csv += &format!("v{visit},Doctor,{prompt},{prompt_code},n{}\n", csv.len());
            csv += &format!("v{visit},Patient,no,{reply_code},n{}\n", csv.len());
        }
    }
    csv
}

#[test]
fn label_keeps_the_rows_and_adds_a_label_and_confidence_for_each_layer() {
    let input = "id,text,speaker,stage\n1,\"I've cut out soda, and I'm down four pounds.\",,whatever\n2,,,\n3,I've cut out soda too.,Helper,\n";
    let output = run(Path::new("."), "label -", input).ok();
    let rows: Vec<std::collections::HashMap<String, String>> =
        csv::Reader::from_reader(output.as_bytes()).deserialize().map(Result::unwrap).collect();
    assert!(output.starts_with(
        "id,text,speaker,stage,stage_predicted,stage_confidence,process_predicted,process_confidence,act_predicted"
    ));
    assert_eq!(
        [&rows[0]["stage"], &rows[0]["stage_predicted"], &rows[1]["stage_predicted"], &rows[2]["stage_predicted"]],
        ["whatever", "action", "", "none"]
    );
    assert!((0.5..=1.0).contains(&rows[0]["stage_confidence"].parse::<f32>().unwrap()));
    assert_eq!(run(Path::new("."), "label -", &output).ok(), output);
}

#[test]
fn a_run_on_sentence_is_cut_differently_in_each_layer() {
    let spans_of = |text: &'static str, layer: &str| -> Vec<(String, &str)> {
        let labelled = run(Path::new("."), "label - --format jsonl", &format!("text\n{text}")).ok();
        let annotations = serde_json::from_str::<Chat>(&labelled).unwrap().messages.remove(0).annotations;
        let in_layer = annotations.iter().filter(|found| found.layer == layer);
        in_layer.map(|found| (found.label.clone(), found.span().of(text))).collect()
    };
    // The paper's own example. The model is in doubt about its process, so that layer has another.
    let text = "Hi there I would like to lose weight but exercising didn't help me much";
    assert_eq!(
        spans_of(text, "act"),
        [
            ("greeting".into(), "Hi there"),
            ("goal".into(), "I would like to lose weight"),
            ("barrier".into(), "but exercising didn't help me much")
        ]
    );
    assert_eq!(spans_of(text, "stage"), [("contemplation".into(), &text[9..])]);
    assert_eq!(
        spans_of("I was tired on Monday but I walked to work instead of driving", "process"),
        [("counterconditioning".into(), "walked to work instead of driving")]
    );
}

#[test]
fn a_file_as_people_save_it_reads_as_the_clean_one() {
    let folder = folder_with("clean.csv", "chat,text,act\n1,\"Hello, café\",greeting\n2,Any tips?,question\n");
    std::fs::write(
        folder.path().join("saved.CSV"),
        "\u{feff}Visits 2026\r\n\r\nChat;Text;ACT\r\n1;Hello, café;Greeting \r\n;;\r\n2;Any tips?;QUESTION\r\n",
    )
    .unwrap();
    std::fs::copy("tests/fixtures/saved.xlsx", folder.path().join("saved.xlsx")).unwrap();
    let clean = json(folder.path(), "evaluate clean.csv --json");
    assert_eq!(clean["layers"]["act"]["n"], 2);
    assert_eq!(json(folder.path(), "evaluate saved.CSV --json"), clean);
    assert_eq!(json(folder.path(), "evaluate saved.xlsx --json"), clean);
}

#[test]
fn faults_in_a_transcript_name_the_file_and_row() {
    let folder = folder_with("visits.csv", "text,stage\nhi,none\nI start soon,prep\n");
    let fault = "visits.csv, row 3: \"prep\" is not a label of layer \"stage\"; did you mean \"preparation\"?";
    run(folder.path(), "train visits.csv --out m", "").fails_with(1, fault);
    run(folder.path(), "evaluate visits.csv", "").fails_with(1, fault);
    run(folder.path(), "train visits.csv", "").fails_with(2, "--out");
    run(folder.path(), "label absent.csv", "").fails_with(1, "cannot read absent.csv");
    run(folder_with("photo.csv", b"text\n\xff\xd8\0").path(), "label photo.csv", "").fails_with(1, "is not text");

    let folder = folder_with("visits.csv", clinic_visits() + "v1,Doctor,Goodbye.,farewell,x\n");
    run(folder.path(), "train visits.csv --layer cod --out m", "").fails_with(1, "did you mean \"code\"?");
    let trained = run(folder.path(), "train visits.csv --features mayfield --out m", "");
    assert!(
        trained.err.contains("visits.csv, row 322: \"farewell\" in layer \"code\" has too few examples"),
        "{}",
        trained.err
    );
    assert!(trained.err.contains("not training \"note\""));
}

#[test]
fn a_researchers_layer_trains_the_same_each_time_and_uses_context() {
    let folder = folder_with("visits.csv", clinic_visits());
    for out in ["first", "second"] {
        run(folder.path(), &format!("train visits.csv --seed 5 --out {out}"), "").ok();
    }
    let model = |out: &str| std::fs::read(folder.path().join(out).join("code.model")).unwrap();
    assert!(model("first") == model("second"));

    let input =
        "chat,speaker,text\n1,Doctor,Do you smoke?\n1,Patient,no\n2,Doctor,Take these twice a day.\n2,Patient,no\n";
    let labelled = run(folder.path(), "label - --models first", input).ok();
    assert!(labelled.contains("1,Patient,no,answer,") && labelled.contains("2,Patient,no,refuse,"), "{labelled}");
}

#[test]
fn folds_show_what_context_adds_and_the_report_keeps_labels_as_text() {
    let folder = folder_with("visits.csv", clinic_visits());
    let scores = |features: &str| {
        json(
            folder.path(),
            &format!("evaluate visits.csv --folds 4 --json --learning-curve --report r.html --features {features}"),
        )
    };
    let (without, with) = (&scores("manuvinakurike")["layers"]["code"], &scores("mayfield")["layers"]["code"]);
    assert_eq!((&with["n"], &with["chats"], &with["majority_baseline"]), (&320.into(), &80.into(), &0.25.into()));
    assert!(with["live"]["kappa"].as_f64().unwrap() > 0.95 && without["kappa"].as_f64().unwrap() < 0.75);
    assert_eq!(with["learning_curve"].as_array().unwrap().len(), 5);

    let page = std::fs::read_to_string(folder.path().join("r.html")).unwrap();
    assert!(page.contains("&lt;ask&gt;") && !page.contains("<ask>") && page.contains("<svg") && !page.contains("http"));
}

#[test]
fn folds_never_split_a_chat() {
    // Each chat has its own word and label, so only a leak could predict it.
    let rows = (0..200).map(|row| format!("c{0},word{0},{1}\n", row / 10, ["a", "b"][row / 10 % 2]));
    let folder = folder_with("leak.csv", "chat,text,code\n".to_owned() + &rows.collect::<String>());
    assert!(
        json(folder.path(), "evaluate leak.csv --folds 5 --json")["layers"]["code"]["accuracy"].as_f64().unwrap() < 0.8
    );
    run(folder.path(), "evaluate leak.csv --folds 21", "").fails_with(1, "too few for 21 folds");
}
