//! What the widget's panel shows: the stage, the plan with its reminder, the check-ins and the notes from exercises.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;

use crate::coach::{Coach, StageSummary};
use crate::formats::calendar;
use crate::plan::{Agreed, CheckIn, Plan};
use crate::seeker::{Seeker, Worksheet};

#[derive(Debug, Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Progress {
    /// A safety concern stands, so nothing else is shown.
    paused: bool,
    #[serde(flatten)]
    stage_summary: StageSummary,
    #[serde(skip_serializing_if = "Option::is_none")]
    plan: Option<PlanWithReminder>,
    /// Oldest first.
    check_ins: Vec<CheckIn>,
    /// Oldest first.
    worksheets: Vec<Worksheet>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
struct PlanWithReminder {
    #[serde(flatten)]
    plan: Plan,
    /// The days and times as worked out, in the time zone of `hello`.
    reminder: String,
    /// The text of an .ics file. A plan with no fixed days has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    calendar: Option<String>,
}

impl Progress {
    /// `uid` names the calendar's event.
    pub fn of(seeker: &Seeker, coach: &Coach, uid: &str, now: Timestamp, zone: &TimeZone) -> Self {
        if !seeker.concerns.allow_coaching() {
            return Self { paused: true, ..Self::default() };
        }
        let with_reminder = |Agreed { plan, timed_at }: Agreed| {
            let schedule = plan.schedule();
            let (said_on, local) = (zone.to_datetime(timed_at).date(), zone.to_datetime(now));
            let reminders = schedule.reminders(said_on, local);
            PlanWithReminder {
                reminder: schedule.describe(said_on, local),
                calendar: (!reminders.is_empty()).then(|| calendar::reminder(&plan, &reminders, zone, uid, now)),
                plan,
            }
        };
        Self {
            paused: false,
            stage_summary: coach.stage_summary(&seeker.belief),
            plan: seeker.planning.agreed.clone().map(with_reminder),
            check_ins: seeker.planning.check_ins.clone(),
            worksheets: seeker.worksheets.iter().filter(|sheet| !sheet.notes.is_empty()).cloned().collect(),
        }
    }
}
