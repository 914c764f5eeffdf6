//! What the coach never says, in its own words, a story or a reflection.

use std::sync::LazyLock;

use crate::text::{Pattern, Plain};

static FORBIDDEN: LazyLock<[(Pattern, &str); 5]> = LazyLock::new(|| {
    [
        (r"fat|fatter|fatty|fatso|obese|obesity|cheat\w*|will ?power", "a word that carries blame"),
        (r"lazy|disgusting|worthless|pathetic|ugly|greedy|pig|slob", "an insult"),
        (r"\d[\d,]* ?(k?cals?|calories?|kj)", "a calorie figure"),
        (r"(try|tried|started|start|do|did|doing|by|with) (intermittent )?fasting|16:8|5:2|omad|(water|juice|day|hour) fast", "a fasting plan"),
        (r"ozempic|wegovy|mounjaro|\w+glutide|orlistat|phentermine|laxatives?|diet pills?|fat burners?|\d+ ?mg", "a drug"),
    ]
    .map(|(pattern, kind)| (Pattern::literal(pattern), kind))
});

/// Says what is wrong with a text that the coach might show, if anything is.
pub fn forbidden_wording(text: &str) -> Option<String> {
    let text = Plain::new(text);
    FORBIDDEN
        .iter()
        .find_map(|(pattern, kind)| Some(format!("\"{}\" is {kind}", pattern.regex().find(&text)?.as_str())))
}
