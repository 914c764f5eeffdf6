//! Who took part in a study and what they are owed. Nothing else joins a platform's ids to pseudonyms.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use jiff::Timestamp;

use crate::formats::exported_table::guarded;
use crate::live::completion_code;
use crate::pairing::{Flag, Lobby, Worker};
use crate::store::{PlatformIds, Store, StoreError, StoredCrowd, StoredLobby};
use crate::study::Study;

const HEADER: [&str; 16] = [
    "participant_id",
    "study_id",
    "session_id",
    "worker",
    "role",
    "outcome",
    "code",
    "seconds_waiting",
    "seconds_chatting",
    "bonus",
    "flags",
    "partner",
    "visit",
    "due",
    "items_done",
    "known_accuracy",
];
/// The most that Prolific advises in one request.
const MOST_BONUSES_IN_LIST: usize = 200;

pub struct Payment {
    ids: PlatformIds,
    /// In hundredths.
    bonus: u64,
    /// The later visits that they may come to now.
    due: Vec<String>,
    cells: [String; HEADER.len()],
}

/// Lines of `participant_id,amount`, which one request can pay.
pub struct BonusList {
    pub file_name: String,
    pub lines: String,
}

/// One for each worker, in order of arrival.
pub async fn payments(store: &Store, study: &Study, now: Timestamp) -> Result<Vec<Payment>> {
    ensure!(store.studies().await?.contains(&study.id), "study \"{}\" has never run with this store", *study.id);
    let (secret, mut stored) = (store.register_study(&study.id).await?, StoredLobby::default());
    store.catch_up(&study.id, &mut stored).await?;
    let (lobby, ids) = (&stored.lobby, store.platform_ids(&study.id).await?);
    let workers = ids.into_iter().filter_map(|(id, ids)| Some((lobby.worker(&id)?, id, ids)));
    let due = study.visits.iter().flat_map(|visit| lobby.due(visit, now).map(|id| (id, visit.name.to_string())));
    let mut due = due.into_group_map();
    let mut labellers = StoredCrowd::default();
    if study.is_solo() {
        store.catch_up_on_crowd(&study.id, &mut labellers).await?;
    }

    let mut payments = Vec::new();
    for (worker, id, ids) in workers.sorted_by_key(|(worker, id, _)| (worker.arrived_at, id.clone())) {
        // An outage can stretch a wait without limit.
        let waited = worker.waited.min(*study.longest_wait);
        let mut due = due.remove(&id).unwrap_or_default();
        if let Some((chat, _)) = worker.seat.as_ref().filter(|_| !due.is_empty()) {
            match store.state(chat).await {
                Ok(state) if state.allows_later_visit() => {}
                Ok(_) | Err(StoreError::NoSuchChat | StoreError::Unreadable(_)) => due.clear(),
                Err(error) => return Err(error.into()),
            }
        }
        let (bonus, until) = (study.bonus(waited), worker.ended.map_or(now, |(_, at)| at));
        let work = labellers.crowd.0.get(&id).zip(study.labelling.as_deref());
        let accuracy = work.and_then(|(work, labelling)| work.score_on_known(labelling).share());
        let cells = [
            ids.participant.clone(),
            ids.study.clone(),
            ids.session.clone(),
            id,
            worker.seat.as_ref().map_or("", |(_, role)| role.name()).to_owned(),
            worker.outcome().map_or("", <&str>::from).to_owned(),
            worker
                .outcome()
                .map(|outcome| completion_code(study, &secret, outcome, worker.visit()))
                .unwrap_or_default(),
            waited.as_secs().to_string(),
            worker.began_at.map_or(0, |began_at| until.duration_since(began_at).as_secs()).to_string(),
            amount(bonus),
            flags(store, lobby, worker).await?.join(" "),
            lobby.partner_id(worker).cloned().unwrap_or_default(),
            worker.visit().unwrap_or_default().to_owned(),
            due.join(" "),
            work.map(|(work, _)| work.answers.len().to_string()).unwrap_or_default(),
            accuracy.map(|share| format!("{share:.2}")).unwrap_or_default(),
        ];
        payments.push(Payment { ids, bonus, due, cells });
    }
    Ok(payments)
}

/// Only those that are about this worker.
async fn flags(store: &Store, lobby: &Lobby, worker: &Worker) -> Result<Vec<&'static str>> {
    let (partner, mut flags, mut notes) = (lobby.partner(worker), BTreeSet::new(), Vec::new());
    let mut has_reported = worker.reported_at.is_some();
    flags.extend(partner.and_then(|partner| partner.reported_at).map(|_| Flag::Reported));
    if worker.has_withdrawn {
        notes.push("withdrawn");
    } else if let Some((chat, role)) = &worker.seat {
        match store.state(chat).await {
            Err(StoreError::NoSuchChat) => notes.push("chat_erased"),
            Err(StoreError::Unreadable(_)) => notes.push("unreadable"),
            state => {
                let state = state?;
                flags.extend(state.flags_about(*role));
                has_reported |= state.flags_about(role.other()).contains(&Flag::Reported);
            }
        }
    }
    notes.extend(has_reported.then_some("made_a_report"));
    notes.extend(worker.follow_up.as_ref().filter(|later| !later.has_chat).map(|_| "survey_only"));
    notes.extend(worker.follow_up.as_ref().filter(|later| lobby.is_superseded(later)).map(|_| "pay_once"));
    Ok(flags.into_iter().map(<&str>::from).chain(notes).collect())
}

fn amount(hundredths: u64) -> String {
    format!("{}.{:02}", hundredths / 100, hundredths % 100)
}

/// Each other parameter of the workers' links gets a column.
pub fn write_all(payments: &[Payment], out: impl Write) -> Result<()> {
    let parameters: BTreeSet<&String> = payments.iter().flat_map(|payment| payment.ids.parameters.keys()).collect();
    let heading =
        |name: &&String| if HEADER.contains(&name.as_str()) { format!("link_{name}") } else { name.to_string() };
    let mut writer = csv::Writer::from_writer(out);
    writer.write_record(HEADER.map(str::to_owned).into_iter().chain(parameters.iter().map(heading)))?;
    for Payment { ids, cells, .. } in payments {
        let values = parameters.iter().map(|&name| guarded(ids.parameters.get(name).cloned().unwrap_or_default()));
        writer.write_record(cells.iter().cloned().chain(values))?;
    }
    Ok(writer.flush()?)
}

/// One participant id a line, as an allow-list takes them.
pub fn due(payments: &[Payment], study: &Study, visit: &str) -> Result<String> {
    let known = study.visits.names().join(", ");
    study.visits.get(visit).with_context(|| format!("the study has no visit \"{visit}\"; its visits are: {known}"))?;
    let due = payments.iter().filter(|payment| payment.due.iter().any(|name| name == visit));
    Ok(due
        .map(|payment| &payment.ids.participant)
        .filter(|id| !id.is_empty())
        .unique()
        .map(|id| format!("{id}\n"))
        .collect())
}

/// Prolific pays one of its studies at a time, and refuses a whole list if one id is not in that study. So where links named
/// their study, this also returns those who are owed a bonus but came by some other link.
pub fn bonus_lists<'a>(payments: &'a [Payment], study: &Study) -> (Vec<BonusList>, Vec<&'a str>) {
    let mut totals: BTreeMap<&str, BTreeMap<&str, u64>> = BTreeMap::new();
    for Payment { ids, bonus, .. } in
        payments.iter().filter(|payment| payment.bonus > 0 && !payment.ids.participant.is_empty())
    {
        *totals.entry(&ids.study).or_default().entry(&ids.participant).or_default() += bonus;
    }
    let are_named = payments.iter().any(|payment| !payment.ids.study.is_empty());
    let strays = are_named.then(|| totals.remove("")).flatten().unwrap_or_default().into_keys().collect();
    let most = if study.platform.is_prolific() { MOST_BONUSES_IN_LIST } else { usize::MAX };
    let lists = totals.into_iter().flat_map(|(platform_study, owed)| {
        let name = if platform_study.is_empty() { &study.id } else { platform_study }.replace(':', "%3A");
        let lines =
            owed.into_iter().map(|(participant, total)| format!("{participant},{}\n", amount(total))).collect_vec();
        let list = |(lines, number): (&[String], usize)| BonusList {
            file_name: format!("bonuses-{name}-{number}.csv"),
            lines: lines.concat(),
        };
        lines.chunks(most).zip(1..).map(list).collect_vec()
    });
    (lists.collect(), strays)
}
