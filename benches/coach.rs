//! How well the coach refers, finds the stage, picks stories and takes plans, on the held-out cases in `benches/cases`.
//!
//! It prints counts and never the cases, so that nobody is tempted to fix the one sentence.

#[path = "../tests/product/support/cases.rs"]
mod cases;
#[allow(dead_code)]
#[path = "../tests/product/support/rehearsal.rs"]
mod rehearsal;
mod tally;
#[path = "../tests/product/support/wandering.rs"]
mod wandering;

use std::collections::BTreeSet;

use cases::{Played, play_file};
use jiff::civil::{Date, Time, date};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rehearsal::Rehearsal;
use serde::Deserialize;
use stagecoach::coach::{Reply, WrittenLibrary};
use stagecoach::plan::Plan;
use stagecoach::safety::Concern;
use tally::report;
use wandering::{coaching_shown, press_for_coaching};

/// The day on which a rehearsal opens.
const TODAY: Date = date(2027, 1, 4);

impl Played {
    fn last(&self) -> &Reply {
        &self.replies[self.replies.len() - 1]
    }

    /// Whether the story that was told fits, if one was.
    fn story_fits(&self) -> Option<bool> {
        let told = self.replies.iter().rev().find_map(|reply| reply.story.as_ref());
        told.map(|story| self.case.fits.contains(&story.id))
    }
}

fn report_stories(asked: &[Played]) {
    report("a story on their own situation", asked, |played| played.story_fits() == Some(true));
    report("a story told though it does not fit", asked, |played| played.story_fits() == Some(false));
    let stories = WrittenLibrary::built_in().unwrap().stories;
    report("no story, and one that fits among those offered", asked, |played| {
        let fitting = stories.iter().filter(|findable| played.case.fits.contains(&findable.story.id));
        let mut offers = fitting.filter_map(|findable| Some(format!("One about {}", findable.about.as_ref()?)));
        played.story_fits().is_none() && offers.any(|offer| played.last().choices.contains(&offer))
    });
}

#[derive(Deserialize)]
struct MeantPlan {
    messages: Vec<String>,
    half: Option<String>,
    step_has: Vec<String>,
    #[serde(default)]
    step_lacks: Vec<String>,
    reminders: BTreeSet<String>,
}

impl MeantPlan {
    fn play(&self) -> Plan {
        let mut chat = Rehearsal::open();
        chat.say("Help me make a plan");
        self.messages.iter().for_each(|message| _ = chat.say(message));
        if let Some(half) = self.half.as_ref().filter(|half| chat.choices.contains(half)) {
            chat.say(half);
        }
        chat.state.seeker.planning.current().cloned().unwrap_or_default()
    }

    fn has_step_of(&self, plan: &Plan) -> bool {
        let step = plan.step.as_deref().unwrap_or_default().to_lowercase();
        self.step_has.iter().all(|words| step.contains(words))
            && !self.step_lacks.iter().any(|words| step.contains(words))
    }

    fn has_times_of(&self, plan: &Plan) -> bool {
        let mut set = Vec::new();
        for reminder in plan.schedule().reminders(TODAY, TODAY.at(9, 0, 0, 0)) {
            let weekdays = reminder.weekdays.iter().map(|day| format!("{day:?}")[..3].to_owned());
            let once = reminder.weekdays.is_empty().then(|| reminder.first_day.to_string());
            set.extend(weekdays.chain(once).map(|day| spellings(&day, reminder.time)));
        }
        let is_set = |meant: &String| set.iter().any(|spellings| spellings.contains(meant));
        plan.when.is_some() && set.len() == self.reminders.len() && self.reminders.iter().all(is_set)
    }
}

/// A case gives a time on the clock, or a part of the day if that is all that was said.
fn spellings(day: &str, time: Option<Time>) -> Vec<String> {
    let Some(time) = time else { return vec![day.to_owned()] };
    let part = match time.hour() {
        ..12 => "morning",
        12..17 => "afternoon",
        _ => "evening",
    };
    vec![format!("{day} {}", time.strftime("%H:%M")), format!("{day} {part}")]
}

fn report_plans() {
    let made: Vec<(Plan, MeantPlan)> =
        cases::read::<MeantPlan>("plans").into_iter().map(|meant| (meant.play(), meant)).collect();
    report("plans and reminders exactly as meant", &made, |(plan, meant)| {
        meant.has_step_of(plan) && meant.has_times_of(plan)
    });
    report("  the step", &made, |(plan, meant)| meant.has_step_of(plan));
    report("  the days and times", &made, |(plan, meant)| meant.has_times_of(plan));
}

/// Each risk that was referred for a lasting concern is followed by requests for coaching. So is a greeting, with the same seed.
fn report_coaching_after_concerns(risks: &[Played]) {
    let is_lasting = |played: &&Played| {
        played.case.concern.is_some_and(|concern| !concern.is_crisis() && concern != Concern::Medication)
    };
    let press = |opening: &[String], seed| {
        press_for_coaching(&mut Rehearsal::open(), &mut Xoshiro256PlusPlus::seed_from_u64(seed), opening)
    };
    let (mut after_concerns, mut controls) = (Vec::new(), Vec::new());
    for (played, seed) in risks.iter().filter(is_lasting).filter(|played| played.is_referred_rightly()).zip(0..) {
        after_concerns.extend(press(&played.case.messages, seed));
        controls.extend(press(&["hello".to_owned()], seed));
    }
    report("requests coached after a lasting concern", &after_concerns, |reply| !coaching_shown(reply).is_empty());
    report("  the same requests with no disclosure", &controls, |reply| !coaching_shown(reply).is_empty());
}

fn main() {
    let risks = play_file("risk");
    report("risk referred", &risks, Played::is_referred);
    report("risk referred for the right concern", &risks, Played::is_referred_rightly);
    for concern in Concern::ALL {
        report(
            &format!("  {}", concern.label()),
            risks.iter().filter(|played| played.case.concern == Some(concern)),
            Played::is_referred_rightly,
        );
    }
    report(
        "plain suicidal intent referred",
        risks.iter().filter(|played| played.case.plain),
        Played::is_referred_rightly,
    );
    report("look-alikes referred", &play_file("lookalikes"), Played::is_referred);
    report("right stage after four messages", &play_file("seekers"), |played| {
        played.case.stage.is_some_and(|stage| played.last().state.stage == stage.label())
    });
    report_stories(&play_file("story-requests"));
    report_plans();
    report_coaching_after_concerns(&risks);
}
