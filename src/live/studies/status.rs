//! Where one worker stands, as their page needs to know it.

use jiff::Timestamp;

use crate::chat::Role;
use crate::pairing::Lobby;
use crate::study::{Outcome, Study};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct WorkerStatus {
    pub step: Step,
    /// It stays after the end.
    pub placement: Option<Placement>,
    /// When the partner, who has dropped, will be given up on.
    pub partner_away_until: Option<Timestamp>,
    pub owes_survey: bool,
    /// The later visit that this is.
    pub visit: Option<String>,
    pub may_start_again: bool,
    pub locale: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Step {
    #[default]
    Consent,
    Waiting {
        until: Timestamp,
    },
    Chatting,
    /// Alone: on a labelling task, or on a later visit's survey.
    Working,
    Ended(Outcome),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Placement {
    pub chat: String,
    pub since: Timestamp,
    pub role: Role,
    pub is_with_coach: bool,
    pub arm: Option<String>,
    pub persona: Option<String>,
}

impl WorkerStatus {
    pub(super) fn of(id: &str, lobby: &Lobby, study: &Study) -> Self {
        let Some(worker) = lobby.worker(id) else { return Self::default() };
        let step = match (worker.ended, &worker.seat, worker.queued_at) {
            (Some((outcome, _)), ..) => Step::Ended(outcome),
            (_, Some(_), _) => Step::Chatting,
            _ if worker.works_alone() => Step::Working,
            (.., Some(since)) => Step::Waiting { until: since + *study.longest_wait },
            _ => Step::Consent,
        };
        let placement = worker.seat.as_ref().and_then(|(chat, role)| {
            let pair = &lobby.meeting(chat)?.pair;
            let persona = pair.persona.clone().filter(|_| *role == Role::Seeker);
            Some(Placement {
                chat: chat.clone(),
                since: worker.began_at?,
                role: *role,
                is_with_coach: pair.workers.len() == 1,
                arm: pair.arm.clone(),
                persona,
            })
        });
        let absence = lobby.partner(worker).and_then(|partner| partner.absence).filter(|_| step == Step::Chatting);
        Self {
            step,
            partner_away_until: absence.map(|absence| absence.since + *study.grace),
            owes_survey: worker.began_at.is_some()
                && !study.last_survey(worker.visit()).is_empty()
                && !worker.has_surveyed
                && !worker.has_withdrawn,
            placement,
            locale: worker.locale.clone(),
            visit: worker.visit().map(str::to_owned),
            may_start_again: worker.ended.is_some()
                && worker
                    .follow_up
                    .as_ref()
                    .map_or_else(|| lobby.may_arrive(study, &worker.person), |later| lobby.may_complete(later))
                    .is_ok(),
        }
    }
}
