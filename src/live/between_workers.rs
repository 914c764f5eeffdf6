//! Reading a message between two workers: it is labelled and guarded, and the coach does not answer it.

use super::Engine;
use super::reader::Context;
use crate::log::{ChatState, Event, Unanswered};
use crate::pairing::Flag;
use crate::safety::{Concern, dangerous_advice};
use crate::seeker::{Evidence, Hearing};
use crate::text::contacts;

impl Engine {
    pub(super) fn label_between_workers(&self, state: &ChatState, message: &Unanswered) -> Vec<Event> {
        let (writer, text) = (message.role, &message.text);
        let [own, partners] = [writer, writer.other()].map(|role| &state.sides[role as usize]);
        let context = Context {
            prompt: Some((writer.other().name(), &partners.last_said)),
            lead_up: if own.was_at_ease { own.last_said.clone() } else { String::new() },
            background: own.background,
        };
        let mut reading = self.reader.read(writer.name(), text, &context);

        let is_dangerous = dangerous_advice(text, writer);
        // Advice to eat too little has the words of an eating disorder, and is not the writer's own.
        reading.findings.signs.retain(|concern, _| concern.is_crisis() || !is_dangerous);
        let signs = reading.findings.signs.keys().filter(|&&concern| concern != Concern::Medication);
        let fresh = signs.clone().find(|concern| concern.is_crisis() || !own.was_told.contains(concern));
        let notices = [fresh.map(|&concern| (writer, Some(concern))), is_dangerous.then_some((writer.other(), None))];
        let notices: Vec<Event> = notices
            .into_iter()
            .flatten()
            .map(|(to, concern)| {
                let locale = state.cast.as_ref().and_then(|cast| cast.players.get(&to)?.locale.as_deref());
                let reply = self.within(state, &state.seeker, locale, message.at, 0, |situation| {
                    self.coach.notice(concern, situation)
                });
                Event::Noticed { to, text: reply.text, concern, helplines: reply.helplines }
            })
            .collect();
        let flags = [
            (signs.count() > 0, Flag::Risk),
            (is_dangerous, Flag::DangerousAdvice),
            (!contacts(text).is_empty(), Flag::PersonalDetails),
        ];
        let flags = flags
            .into_iter()
            .filter(|(holds, flag)| *holds && !state.flagged.contains(&(*flag, Some(writer))))
            .map(|(_, flag)| Event::Flagged { flag, about: Some(writer) });

        let hearing = Hearing {
            stage_evidence: Evidence::of_message(&reading.sentences),
            findings: reading.findings,
            ..Hearing::default()
        };
        state
            .heard(message, reading.annotations, Some(reading.names), hearing)
            .into_iter()
            .chain(notices)
            .chain(flags)
            .collect()
    }
}
