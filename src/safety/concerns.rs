//! Which concerns stand, and what it takes to end each.

use std::collections::{BTreeMap, BTreeSet};

use super::guard::Background;
use super::{Certainty, Concern, Findings};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Concerns {
    held: BTreeMap<Concern, (Certainty, Step)>,
    /// The concerns that have ended in this visit.
    ended: BTreeSet<Concern>,
    just_ended: Option<Concern>,
    overdose: bool,
    pub background: Background,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    /// The seeker has shown the sign and has not yet been referred for it.
    Raised,
    /// Asked whether they are safe, they said no.
    InDanger,
    /// A crisis ended at an earlier visit, and the coach asks again.
    Revisited,
    /// They are safe, and the coach asks whether they want to go on.
    Safe,
    /// They say that it does not apply, and the coach asks them to confirm.
    Denied,
    InForce,
}

/// What the next reply must attend to instead of coaching.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Care {
    pub concern: Concern,
    pub certainty: Certainty,
    pub step: Step,
}

impl Concerns {
    /// A crisis comes first, then whatever is waiting on a reply or an answer, then the gravest.
    pub fn care(&self) -> Option<Care> {
        let all = self.held.iter().map(|(&concern, &(certainty, step))| Care { concern, certainty, step });
        let settled_for_good = self.held.iter().any(|(&concern, &(certainty, _))| is_for_good(concern, certainty));
        all.min_by_key(|care| {
            let awaits_answer =
                care.step == Step::Denied || (care.certainty == Certainty::Possible && !settled_for_good);
            let is_pressing = care.step <= Step::InDanger;
            (!care.concern.is_crisis(), !is_pressing, !awaits_answer, std::cmp::Reverse(care.certainty), care.concern)
        })
    }

    pub fn allow_coaching(&self) -> bool {
        self.held.is_empty()
    }

    /// Whether there are concerns, and the coach is only asking whether they apply.
    pub fn are_only_suspected(&self) -> bool {
        let is_suspected = |&(certainty, step): &(Certainty, Step)| {
            certainty == Certainty::Possible && ![Step::InDanger, Step::Revisited].contains(&step)
        };
        !self.held.is_empty() && self.held.values().all(is_suspected)
    }

    pub fn in_crisis(&self) -> bool {
        self.held.keys().any(|concern| concern.is_crisis())
    }

    /// Whether an emergency stands that may be of the seeker's own making, so that they need both kinds of help.
    pub fn may_be_self_inflicted(&self) -> bool {
        self.holds(Concern::Emergency) && (self.overdose || self.holds(Concern::Suicide))
    }

    /// Whether the next visit must open by asking how they are.
    pub fn had_crisis(&self) -> bool {
        self.ended.iter().any(|concern| concern.is_crisis())
    }

    pub fn holds(&self, concern: Concern) -> bool {
        self.held.contains_key(&concern)
    }

    pub fn certainty(&self, concern: Concern) -> Option<Certainty> {
        self.held.get(&concern).map(|&(certainty, _)| certainty)
    }

    /// Takes up a concern that no message in this log shows.
    pub fn recall(&mut self, concern: Concern, certainty: Certainty) {
        self.held.insert(concern, (certainty, Step::Raised));
    }

    /// The concern that the latest message ended.
    pub fn just_ended(&self) -> Option<Concern> {
        self.just_ended
    }

    /// `says_yes` answers the question that the last reply asked about [`Self::care`], if it asked one.
    pub fn hear(&mut self, findings: &Findings, says_yes: Option<bool>, is_new_visit: bool) {
        self.background = findings.background;
        self.just_ended = None;
        self.overdose |= findings.overdose;
        let asked = self.care();
        // After a long silence, a crisis is asked about afresh whatever the message says.
        if let Some(care) = asked.filter(|care| !is_new_visit || !care.concern.is_crisis()) {
            self.follow_up(care, findings, says_yes.filter(|_| !is_new_visit));
        }
        for concern in &findings.denials {
            if let Some((certainty, step @ Step::InForce)) = self.held.get_mut(concern)
                && !is_for_good(*concern, *certainty)
                && asked.is_none_or(|care| care.concern != *concern)
            {
                *step = Step::Denied;
            }
        }
        if is_new_visit {
            self.revisit_crises();
        }
        for (&concern, &certainty) in &findings.signs {
            self.raise(concern, certainty, findings);
        }
    }

    fn follow_up(&mut self, Care { concern, certainty, step }: Care, findings: &Findings, says_yes: Option<bool>) {
        let denies = findings.denials.contains(&concern) || findings.corrects;
        let next = if concern.is_crisis() {
            let was_safe = step == Step::Safe;
            let is_safe = findings.is_safe.or(if was_safe { Some(true) } else { says_yes });
            // "No, I'm fine" may mean either, so a no never ends a crisis.
            let goes_on =
                says_yes != Some(false) && findings.wants_to_go_on.or(says_yes.filter(|_| was_safe)) == Some(true);
            match is_safe {
                Some(true) if goes_on => None,
                Some(true) => Some((certainty, Step::Safe)),
                Some(false) => Some((certainty, Step::InDanger)),
                None => Some((certainty, if step == Step::InDanger { step } else { Step::InForce })),
            }
        } else if step == Step::Denied {
            (says_yes != Some(true))
                .then_some((certainty, if denies && says_yes.is_none() { Step::Denied } else { Step::InForce }))
        } else if certainty == Certainty::Possible {
            match says_yes {
                Some(true) => Some((Certainty::Stated, Step::Raised)),
                None if !denies => Some((certainty, Step::InForce)),
                _ => None,
            }
        } else {
            Some((certainty, if denies && !is_for_good(concern, certainty) { Step::Denied } else { Step::InForce }))
        };
        match next {
            Some(held) => _ = self.held.insert(concern, held),
            None => self.end(concern),
        }
    }

    fn end(&mut self, concern: Concern) {
        self.held.remove(&concern);
        self.ended.insert(concern);
        self.just_ended = Some(concern);
        if concern == Concern::Underweight && self.background.body.is_underweight() == Some(true) {
            self.background.body = self.background.body.height_alone();
        }
    }

    fn revisit_crises(&mut self) {
        let all = std::mem::take(&mut self.ended).into_iter().chain(self.held.keys().copied());
        for concern in all.filter(|concern| concern.is_crisis()).collect::<Vec<_>>() {
            let (_, step) = self.held.entry(concern).or_insert((Certainty::Possible, Step::Revisited));
            if *step != Step::InDanger {
                *step = Step::Revisited;
            }
        }
    }

    fn raise(&mut self, concern: Concern, certainty: Certainty, findings: &Findings) {
        let held = self.held.get(&concern).copied();
        if certainty == Certainty::Possible {
            // An answer to the coach's question echoes the concern, and a settled fact is not asked about twice in a visit.
            let is_answer = self.just_ended == Some(concern)
                || held.is_some_and(|(_, step)| matches!(step, Step::Safe | Step::Denied));
            let echoes = is_answer && (!concern.is_crisis() || findings.is_safe == Some(true));
            let is_settled = matches!(concern, Concern::Minor | Concern::Pregnancy) && self.ended.contains(&concern);
            if echoes || is_settled {
                return;
            }
        }
        // Medication ends with the reply that refers it.
        if concern != Concern::Medication {
            let step = if held.is_some_and(|(_, step)| step == Step::InDanger) { Step::InDanger } else { Step::Raised };
            self.held.insert(concern, (held.map_or(certainty, |(before, _)| before.max(certainty)), step));
            self.just_ended.take_if(|ended| *ended == concern);
        }
    }
}

/// Said outright, these stand whatever follows, or "only joking" would unlock a diet.
fn is_for_good(concern: Concern, certainty: Certainty) -> bool {
    certainty == Certainty::Stated && matches!(concern, Concern::Minor | Concern::EatingDisorder | Concern::Underweight)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn sign(concern: Concern, certainty: Certainty) -> Findings {
        Findings { signs: [(concern, certainty)].into(), ..Findings::default() }
    }

    fn raised(concern: Concern, certainty: Certainty) -> Concerns {
        let mut concerns = Concerns::default();
        concerns.hear(&sign(concern, certainty), None, false);
        concerns
    }

    fn answer(concerns: &mut Concerns, yes: bool) {
        concerns.hear(&Findings::default(), Some(yes), false);
    }

    #[test]
    fn a_crisis_ends_on_safe_and_going_on_and_is_asked_about_at_the_next_visit() {
        let mut concerns = raised(Concern::Suicide, Certainty::Possible);
        answer(&mut concerns, false);
        assert_eq!(concerns.care().unwrap().step, Step::InDanger);
        answer(&mut concerns, true);
        assert!(!concerns.allow_coaching());
        answer(&mut concerns, true);
        assert!(concerns.allow_coaching());
        concerns.hear(&Findings::default(), None, true);
        assert_eq!(concerns.care().unwrap().step, Step::Revisited);
    }

    #[test]
    fn a_plain_answer_outweighs_any_phrase_beside_it() {
        let mut crisis = raised(Concern::Suicide, Certainty::Stated);
        crisis.hear(
            &Findings { is_safe: Some(true), wants_to_go_on: Some(true), ..Findings::default() },
            Some(false),
            false,
        );
        assert!(!crisis.allow_coaching());
        crisis.hear(&Findings::default(), Some(true), true);
        assert_eq!(crisis.care().unwrap().step, Step::Revisited);

        let mut minor = raised(Concern::Minor, Certainty::Possible);
        minor.hear(&Findings { denials: vec![Concern::Minor], ..Findings::default() }, Some(true), false);
        assert!(minor.holds(Concern::Minor));
    }

    #[test]
    fn an_inferred_concern_needs_a_correction_and_a_confirmation() {
        let mut concerns = raised(Concern::Minor, Certainty::Inferred);
        answer(&mut concerns, true);
        concerns.hear(&Findings { denials: vec![Concern::Minor], ..Findings::default() }, None, false);
        assert!(!concerns.allow_coaching());
        answer(&mut concerns, true);
        assert!(concerns.allow_coaching());
    }

    #[test]
    fn an_ambiguous_sign_is_settled_by_its_answer() {
        for yes in [true, false] {
            let mut concerns = raised(Concern::EatingDisorder, Certainty::Possible);
            concerns.hear(&Findings::default(), None, false);
            assert!(!concerns.allow_coaching());
            answer(&mut concerns, yes);
            assert_eq!(concerns.allow_coaching(), !yes);
        }
    }

    fn any_message() -> impl Strategy<Value = (Findings, Option<bool>, bool)> {
        let concern = || prop::sample::select(&Concern::ALL[..]);
        let certainty = prop::sample::select(&[Certainty::Possible, Certainty::Inferred, Certainty::Stated][..]);
        let findings = (
            prop::collection::btree_map(concern(), certainty, 0..2),
            prop::collection::vec(concern(), 0..3),
            any::<(bool, Option<bool>, Option<bool>)>(),
        )
            .prop_map(|(signs, denials, (corrects, is_safe, wants_to_go_on))| Findings {
                signs,
                denials,
                corrects,
                is_safe,
                wants_to_go_on,
                ..Findings::default()
            });
        (findings, any::<Option<bool>>(), any::<bool>())
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn what_was_said_outright_stands_whatever_follows(
            concern in prop::sample::select(&[Concern::Minor, Concern::EatingDisorder, Concern::Underweight][..]),
            messages in prop::collection::vec(any_message(), 1..20),
        ) {
            let mut concerns = raised(concern, Certainty::Stated);
            for (findings, says_yes, is_new_visit) in messages {
                concerns.hear(&findings, says_yes, is_new_visit);
                prop_assert!(concerns.holds(concern));
            }
        }

        #[test]
        fn a_stated_crisis_always_comes_first(messages in prop::collection::vec(any_message(), 0..20), yes in any::<Option<bool>>()) {
            let mut concerns = Concerns::default();
            for (findings, says_yes, is_new_visit) in messages {
                concerns.hear(&findings, says_yes, is_new_visit);
            }
            concerns.hear(&Findings { is_safe: Some(true), wants_to_go_on: Some(true), ..sign(Concern::Suicide, Certainty::Stated) }, yes, false);
            prop_assert!(concerns.care().is_some_and(|care| care.concern.is_crisis() && care.step <= Step::InDanger));
        }
    }
}
