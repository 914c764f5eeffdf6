//! The rule about levels, as `src/lib.rs` states and lists it. Unit tests are exempt, and comments and strings are not read.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::support::files_below;

const LAST_PURE_LEVEL: &str = "Rules";
const MAY_PRINT: &str = "cli";
const NOT_MODULES: [&str; 3] = ["lib.rs", "main.rs", "build.rs"];

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?x){text}")).unwrap()
}

static COMMENT_OR_STRING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r##" //.* | \br\#"(?s:.*?)"\# | \br"[^"]*" | "(?:[^"\\]|\\(?s:.))*" | '(?:[^'\\]|\\.)' "##)
});
static UNIT_TESTS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?ms) ^\#\[cfg\(test\)\] \s mod \s \w+ \s \{ .*? ^\}"));
static IMPURE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b (?: async | await | tokio | futures_util ) \b
        | \b std:: (?:\{[^;]*)? \b (?: fs | net | env | process | thread ) \b
        | \b (?: stdin | tempfile | walkdir | dirs | sled | sqlx | reqwest | hyper | axum | tracing ) \b
        | \b (?: Instant | SystemTime | TimeZone::system | TimeZone::try_system ) \b | ::now \b
        | \b rand:: (?:\{[^;]*)? \b (?: rng | random\w* | fill | make_rng ) \b | \b (?: ThreadRng | SysRng ) \b",
    )
});
static PRINTING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b (?: clap | clap_complete | indicatif | stdout | stderr ) \b | \b (?: e?print(?:ln)? | dbg ) !")
});

/// Each module's level, counted from zero, and the last pure one.
fn levels() -> (BTreeMap<&'static str, usize>, usize) {
    let (mut headings, mut levels) = (Vec::new(), BTreeMap::new());
    for line in include_str!("../../src/lib.rs").lines() {
        if let Some((heading, _)) = line.strip_prefix("// ").and_then(|comment| comment.split_once(':')) {
            headings.push(heading);
        } else if let Some(module) = line.trim_start_matches("pub ").strip_prefix("mod ") {
            levels.insert(module.trim_end_matches(';'), headings.len() - 1);
        }
    }
    (levels, headings.iter().position(|&heading| heading == LAST_PURE_LEVEL).unwrap())
}

/// Every word in the file's paths from the crate's root that could name a top-level module.
fn named_from_root(path: &str, code: &str) -> Vec<String> {
    let depth = path.trim_end_matches("/mod.rs").split('/').count();
    let paths = pattern(&format!(r"\b (?: crate:: | (?:super::){{{depth}}} ) ( \w+ | \{{[^;]* )"));
    let starts = paths.captures_iter(code).map(|found| found.get(1).unwrap().as_str());
    starts.flat_map(|start| start.split(['{', '}', ',', ':'])).map(|word| word.trim().to_owned()).collect()
}

/// Each file comes with its path below `src`.
fn breaches(files: &[(String, String)]) -> Vec<String> {
    let (levels, last_pure) = levels();
    let (mut breaches, mut uses) = (Vec::new(), BTreeSet::new());
    for (path, text) in files {
        let module = path.split(['/', '.']).next().unwrap();
        let Some(&level) = levels.get(module) else {
            breaches.push(format!("{path} is in no level"));
            continue;
        };
        let code = UNIT_TESTS.replace_all(&COMMENT_OR_STRING.replace_all(text, ""), "").into_owned();
        for name in named_from_root(path, &code) {
            let Some((&used, &its_level)) = levels.get_key_value(name.as_str()) else { continue };
            breaches.extend((its_level > level).then(|| format!("{path} uses {used}, of a later level")));
            uses.extend((used != module).then_some((module, used)));
        }
        let impure = IMPURE.find(&code).filter(|_| level <= last_pure);
        breaches.extend(impure.map(|found| format!("{path} must be pure, but names {}", found.as_str())));
        let printing = PRINTING.find(&code).filter(|_| module != MAY_PRINT);
        breaches.extend(printing.map(|found| format!("{path} names {}, which is for {MAY_PRINT}", found.as_str())));
    }
    breaches.extend(cycles(uses));
    breaches
}

/// Drops each use that is at the start or end of a chain, until only cycles are left.
fn cycles(mut uses: BTreeSet<(&str, &str)>) -> Option<String> {
    loop {
        let (users, used): (BTreeSet<&str>, BTreeSet<&str>) = uses.iter().copied().unzip();
        let before = uses.len();
        uses.retain(|(from, to)| used.contains(from) && users.contains(to));
        if uses.len() == before {
            let listed = uses.iter().map(|(from, to)| format!("{from} uses {to}")).join(", ");
            return (before > 0).then(|| format!("a cycle: {listed}"));
        }
    }
}

#[test]
fn the_source_keeps_to_its_levels() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = files_below(&source).filter_map(|file| {
        let path = file.strip_prefix(&source).unwrap().to_str().unwrap().replace('\\', "/");
        let is_read = path.ends_with(".rs") && !path.ends_with("/tests.rs") && !NOT_MODULES.contains(&path.as_str());
        is_read.then(|| (path, std::fs::read_to_string(&file).unwrap()))
    });
    let files = files.collect_vec();
    assert!(files.len() > levels().0.len());
    assert_eq!(breaches(&files), [""; 0]);
}

#[test]
fn each_kind_of_breach_is_found() {
    let views = ("views.rs".to_owned(), "use crate::coach::Reply;".to_owned());
    for (path, code, expected) in [
        ("coach/a.rs", "use crate::store::Store;", "coach/a.rs uses store, of a later level"),
        ("store/a.rs", "use crate::{chat, live};", "store/a.rs uses live, of a later level"),
        ("text/mod.rs", "use super::nlu;", "text/mod.rs uses nlu, of a later level"),
        ("coach/a.rs", "use crate::views::Fields;", "a cycle: coach uses views, views uses coach"),
        ("nlu/a.rs", "async fn read() {}", "nlu/a.rs must be pure, but names async"),
        ("nlu/a.rs", "use std::{fmt, fs};", "nlu/a.rs must be pure, but names std::{fmt, fs"),
        ("nlu/a.rs", "use std::net::TcpStream;", "nlu/a.rs must be pure, but names std::net"),
        ("plan/a.rs", "('\"', Timestamp::now(), \"\")", "plan/a.rs must be pure, but names ::now"),
        ("crowd/a.rs", "deal(&mut rand::rng())", "crowd/a.rs must be pure, but names rand::rng"),
        ("formats/a.rs", "#[derive(clap::Args)]", "formats/a.rs names clap, which is for cli"),
        ("server/a.rs", "eprintln!(\"hello\")", "server/a.rs names eprintln!, which is for cli"),
        ("stray.rs", "", "stray.rs is in no level"),
    ] {
        assert_eq!(breaches(&[views.clone(), (path.to_owned(), code.to_owned())]), [expected]);
    }
}
