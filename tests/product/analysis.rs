use serde_json::{Value, json};

use crate::support::run;

/// Visits in which the doctor asks more and more, and the rating is 2 higher in the lowest quartile of their ratios.
fn visits(count: usize) -> (tempfile::TempDir, String) {
    let (mut rows, mut ratings) =
        (String::from("chat,speaker,text,info,phase,clinician\n"), String::from("chat;Rating;gender\n"));
    for visit in 0..count {
        let row = |speaker, text, info, phase| format!("v{visit},{speaker},{text},{info},{phase},<dr{}>\n", visit / 10);
        rows += &row("doctor", "Any pain?", "requesting", "history").repeat(visit + 1);
        rows += &row("Patient", "Is it bad?", "requesting", "history").repeat(visit * 7 % 11);
        rows +=
            &(row("patient", "My knee hurts.", "giving", "plan") + &row("doctor", "It is a sprain.", "giving", "plan"));
        ratings += &format!(
            "v{visit};{},{};{}\n",
            if 4 * visit >= 3 * count { 5 } else { 3 },
            visit % 2,
            ["f", "M"][visit / 2 % 2]
        );
    }
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("ratings.csv"), ratings).unwrap();
    (folder, rows)
}

fn analysis(count: usize, options: &str) -> Value {
    let (folder, rows) = visits(count);
    serde_json::from_str(&run(folder.path(), &format!("analyse - --json --outcomes ratings.csv {options}"), &rows).ok())
        .unwrap()
}

#[test]
fn ratios_a_planted_effect_and_one_providers_style_are_found() {
    let found = analysis(40, "--labels given --by Phase --provider clinician --feedback <dr3>");
    assert_eq!(
        found["speakers"][2],
        json!({"chat": "v1", "speaker": "doctor", "giving": 1, "requesting": 2, "ratio": 1.0 / 3.0, "along": [0.0, null, null, null, 1.0]})
    );
    assert_eq!(found["speakers"][3]["requesting"], 7);
    assert_eq!([&found["sides"][0]["by"]["history"]["ratio"], &found["sides"][0]["by"]["plan"]["ratio"]], [0.0, 1.0]);
    assert_eq!([&found["feedback"]["chats"], &found["feedback"]["share_below"][0]], [10.0, 0.0]);
    assert_eq!(found["unusual"][0]["chat"], "v0");

    let models = &found["outcomes"]["human"]["models"];
    let effect = &models[0]["coefficients"][1];
    assert!(
        effect["term"] == "doctor lowest quartile" && (effect["estimate"].as_f64().unwrap() - 2.0).abs() < 0.05,
        "{effect}"
    );
    assert_eq!(models[2]["message"], "Too few chats: this model needs at least 90, and 40 have all that it uses.");
    assert!(found["outcomes"]["machine"].is_null() && found["machine_against_human"].is_null());
}

#[test]
fn a_models_ratios_stand_beside_peoples() {
    let found = analysis(6, "--labels model");
    assert!(found["machine_against_human"]["correlation"].as_f64() > Some(0.99), "{found}");
    assert_eq!([&found["outcomes"]["machine"]["chats"], &found["outcomes"]["human"]["chats"]], [6, 6]);
}

#[test]
fn the_page_stands_alone_and_keeps_text_as_text() {
    let (folder, rows) = visits(40);
    let page = run(folder.path(), "analyse - --labels given --outcomes ratings.csv --by clinician", &rows).ok();
    assert!(page.contains("<svg") && page.contains("&lt;dr3&gt;") && !page.contains("<dr") && !page.contains("http"));
}

#[test]
fn faults_name_their_cause() {
    let (folder, rows) = visits(3);
    std::fs::write(folder.path().join("bad.csv"), "chat,rating\nv0,3\nv1,4\nv2,4 or 5\n").unwrap();
    for (options, cause) in [
        ("--outcomes bad.csv", "bad.csv, row 4: \"4 or 5\" is not a plain number"),
        ("--outcomes ratings.csv --outcome score", "these have values: gender, rating"),
        ("--by ward", "no chat has a value in column \"ward\""),
        ("--feedback nobody", "no chat has the helper or provider"),
    ] {
        run(folder.path(), &format!("analyse - --labels given {options}"), &rows).fails_with(1, cause);
    }
    run(folder.path(), "analyse - --labels given", "text\nHello\n").fails_with(1, "no row has an \"info\" label");
}

#[test]
fn a_file_with_several_possible_covariates_says_that_none_was_used() {
    let (folder, rows) = visits(40);
    let file = folder.path().join("ratings.csv");
    std::fs::write(&file, std::fs::read_to_string(&file).unwrap().replace('\n', ";site\n")).unwrap();
    let report = run(folder.path(), "analyse - --labels given --outcomes ratings.csv --out -", &rows).ok();
    assert!(report.contains("offers several: gender, site"));
}
