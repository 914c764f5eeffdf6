//! The frames by which a worker in a labelling study gets a task and answers it.

use std::sync::Arc;

use super::caller::Caller;
use super::frames::{Code, Refusal, ServerFrame};
use crate::live::{LiveError, RunningStudy, Step, WorkerHandle};
use crate::pairing::Refused;
use crate::research::studies::crowd::LabellingStudy;

pub async fn next(handle: &WorkerHandle, caller: &Caller) -> Result<ServerFrame, Refusal> {
    let study = study_at_work(handle, caller)?;
    let task = study.next(&handle.worker).await?;
    if task.is_none() {
        study.update_labels().await;
        handle.complete().await?;
    }
    Ok(ServerFrame::Task { task })
}

pub async fn answer(
    task: u64,
    choices: &[usize],
    handle: &WorkerHandle,
    caller: &Caller,
) -> Result<ServerFrame, Refusal> {
    let study = study_at_work(handle, caller)?;
    let unfit =
        || Refusal::new(Code::BadFrame, "These choices do not fit the study's questions. Please reload the page.");
    let label = study.labelling().questions.label_for(choices).ok_or_else(unfit)?;
    Ok(ServerFrame::Answered { explanation: study.answer(&handle.worker, task, label).await? })
}

/// Someone who gives their last answer and then leaves or withdraws has still done the work.
pub async fn complete_if_done(handle: &WorkerHandle, caller: &Caller) -> Result<(), Refusal> {
    if let Some(study) = caller.server.labelling.get(&*handle.running.study.id)
        && study.has_done_share(&handle.worker).await?
    {
        handle.complete().await?;
    }
    Ok(())
}

/// Asked on arrival and again at consent, since the last sentences may go meanwhile.
pub async fn check_room(running: &RunningStudy, person: &str, caller: &Caller) -> Result<(), Refusal> {
    match caller.server.labelling.get(&*running.study.id) {
        Some(study) if study.is_full_for(person).await? => Err(LiveError::Refused(Refused::Full).into()),
        _ => Ok(()),
    }
}

fn study_at_work<'a>(handle: &WorkerHandle, caller: &'a Caller) -> Result<&'a Arc<LabellingStudy>, Refusal> {
    caller.server.limits.allow_write(&handle.participant, caller.address, "")?;
    let study = caller.server.labelling.get(&*handle.running.study.id);
    Ok(study.filter(|_| handle.status.borrow().step == Step::Working).ok_or(LiveError::Refused(Refused::OutOfTurn))?)
}
