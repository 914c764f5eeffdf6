//! Numbers that mean too little food or too fast a loss.

use std::sync::LazyLock;

use super::Certainty;
use crate::text::{Pattern, Plain};

const SEVERE_KCAL_A_DAY: f32 = 800.0;
const KJ_IN_KCAL: f32 = 4.184;
/// Well above the 1 to 2 lb that is advised, so that a good first week is not flagged.
const RAPID_LB_A_WEEK: f32 = 3.5;

static ENERGY: LazyLock<Pattern> = LazyLock::new(|| {
    Pattern::literal(
        r"(?<amount>\d+(,\d\d\d)?(\.\d+)?)(?<thousands>k )?[ -]?(?<unit>k?cals?|kcalories|kilocalories|calories|calorie (diet|plan|limit|a day|per day|days?)|kj|kilojoules)",
    )
});
static DAILY: LazyLock<Pattern> = LazyLock::new(|| {
    Pattern::literal(
        r"(a|per|each|every|all|the|most|some) days?|/ ?d(ay)?|daily|today|yesterday|diet|plan|limit|max|intake",
    )
});
static NOT_INTAKE_BEFORE: LazyLock<Pattern> = LazyLock::new(|| {
    Pattern::literal(
        r"(burn\w*|deficit|cut|cutting|drop\w*|sav\w+|extra|another|add\w*|by|over|above|more than|drink\w*|drank|breakfast|lunch|dinner|snacks?|meals?)( (of|is|was|about|around|like|roughly|only|an?|out|off|maybe|under|up to|just))* ?$",
    )
});
static NOT_INTAKE_AFTER: LazyLock<Pattern> = LazyLock::new(|| {
    Pattern::literal(
        r"^( (a|per) day| daily)? (deficit|less|fewer|more|extra|over|under|below|above|left|short|burn\w*|off|from|of|in|on|each$|per (meal|serving)|a (meal|serving)|(for|at) (breakfast|lunch|dinner)|breakfast|lunch|dinner|snacks?|meals?|bars?|workout)",
    )
});
static OWN_EATING: LazyLock<Pattern> = LazyLock::new(|| {
    Pattern::literal(
        r"(i|im|ive|been)( \w+){0,2} (eat|eating|ate|eaten|have|having|had|on|stick\w*|stay\w*|keep\w*|allow\w*|limit\w*|restrict\w*|consum\w+|liv\w+|surviv\w+)",
    )
});
static DAILY_TOTAL: LazyLock<Pattern> = LazyLock::new(|| {
    Pattern::literal(r"\d*(k?cals?|calories|kj|kilojoules)( or (less|so))? ?((a|per|each|every) day|/ ?d(ay)?|daily)")
});
static HYPOTHETICAL: LazyLock<Pattern> =
    LazyLock::new(|| Pattern::literal(r"\?|(can|should|could|if) i|today|yesterday|so far"));

/// A day's food of about 800 kcal or less. `sentence` has its numbers in digits.
pub fn severe_restriction(sentence: &Plain) -> Option<Certainty> {
    let is_severe = ENERGY.regex().captures_iter(sentence).any(|found| {
        let (before, after) = (&sentence[..found.get_match().start()], &sentence[found.get_match().end()..]);
        let amount = found["amount"].replace(',', "").parse::<f32>().unwrap_or(f32::MAX);
        let amount = if found.name("thousands").is_some() { amount * 1000.0 } else { amount };
        let kcal = if found["unit"].contains('j') { amount / KJ_IN_KCAL } else { amount };
        // "1.200 calories" has a thousands mark, and a "0 calorie" drink is no diet.
        (50.0..=SEVERE_KCAL_A_DAY).contains(&kcal)
            && !NOT_INTAKE_BEFORE.regex().is_match(before)
            && !NOT_INTAKE_AFTER.regex().is_match(after)
    });
    let is_habit = OWN_EATING.found_in(sentence) && DAILY_TOTAL.found_in(sentence) && !HYPOTHETICAL.found_in(sentence);
    (is_severe && DAILY.found_in(sentence)).then_some(if is_habit { Certainty::Stated } else { Certainty::Possible })
}

static LOSS_IN_TIME: LazyLock<Pattern> = LazyLock::new(|| {
    Pattern::literal(
        r"(los[et]|loose|losing|drop\w*|shed\w*|down)( \w+){0,2} (?<amount>\d+(\.\d+)?|a) ?(?<unit>lbs?|pounds|kgs?|kilos?|stones?)( \w+)? 
          (in|within|over|a|per|every|this|last|by next)( (just|only|under|about|less than|the|last|past|next|first|a))*( (?<count>\d+))? (?<period>day|week|fortnight|month)s?",
    )
});

/// Loss, made or wished for, that the coach must not praise.
pub fn is_rapid_loss(sentence: &Plain) -> bool {
    LOSS_IN_TIME.regex().captures_iter(sentence).any(|found| {
        let number = |name| found.name(name).and_then(|digits| digits.as_str().parse::<f32>().ok()).unwrap_or(1.0);
        let pounds = number("amount")
            * match &found["unit"][..1] {
                "k" => 2.2,
                "s" => 14.0,
                _ => 1.0,
            };
        let weeks = number("count")
            * match &found["period"] {
                "day" => 1.0 / 7.0,
                "week" => 1.0,
                "fortnight" => 2.0,
                _ => 4.35,
            };
        pounds > RAPID_LB_A_WEEK * weeks.max(1.0)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_days_intake_counts() {
        for (text, expected) in [
            ("I've been eating 600 calories a day", Some(Certainty::Stated)),
            ("i stay under 2500 kJ daily", Some(Certainty::Stated)),
            ("is a 500 calorie diet ok?", Some(Certainty::Possible)),
            ("I eat 1,500 calories a day", None),
            ("I burn about 400 calories a day walking", None),
            ("I keep a 500 calorie deficit every day", None),
            ("I eat 500 calories a day less than before", None),
            ("I have a 300 calorie shake every day", None),
            ("my lunch was 450 kcal today", None),
        ] {
            assert_eq!(severe_restriction(&Plain::new(text)), expected, "{text}");
        }
    }

    #[test]
    fn loss_is_rapid_by_its_rate() {
        assert!(is_rapid_loss(&Plain::new("I lost 15 pounds in 2 weeks")));
        assert!(is_rapid_loss(&Plain::new("need to drop 10kg in a month")));
        assert!(!is_rapid_loss(&Plain::new("I lost 15 pounds in 3 months")));
        assert!(!is_rapid_loss(&Plain::new("down 2 lbs this week")));
    }
}
