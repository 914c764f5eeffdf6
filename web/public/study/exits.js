// The ways out of a study. Each says what it will do, and asks first.
import { ask, el } from "../lib/dom.js";
import { count } from "./parts.js";
import { textField } from "./survey.js";
import { turns } from "./turns.js";

const MOST_REASON_CHARACTERS = 500;

/** @param {WorkerSession} session */
export const leaveQueue = (session) =>
  ask({
    title: "Leave the waiting room?",
    text: "You will lose your place, and your code will show that you left before a chat.",
    action: "Leave",
    danger: true,
    run: () => session.act({ type: "finish" }, { left: true }),
  });

/** @param {WorkerSession} session */
export const stopLabelling = (session) =>
  ask({
    title: "Stop early?",
    text: "Your answers so far are kept. You cannot carry on later, and your code will show that you left early.",
    action: "Stop",
    danger: true,
    run: () => session.act({ type: "finish" }, { left: true }),
  });

/** @param {Study} study @param {WorkerSession} session */
export function finish({ minimum_turns }, session) {
  const taken = turns(session);
  const run = () => session.act({ type: "finish" }, { left: true });
  if (taken >= minimum_turns) {
    const text = "It will end for your partner too. Then you will get your completion code.";
    return ask({ title: "Finish the chat?", text, action: "Finish", run });
  }
  ask({
    title: "Leave early?",
    text: `You have taken ${taken} of the ${count(minimum_turns, "turn")} needed. If you stop now, your code will show that you left early.`,
    action: "Leave early",
    danger: true,
    run,
  });
}

/** @param {WorkerSession} session @param {() => void} [sent] */
export function report(session, sent) {
  const reason = textField("What happened? (optional)", MOST_REASON_CHARACTERS);
  ask({
    title: "Report your partner?",
    text: el(
      "span",
      "",
      "The researchers will see your report. ",
      session.ending ? "Your code stays the same." : "The chat will end, and you will get a code.",
      reason.node,
    ),
    action: "Report",
    danger: true,
    run: () =>
      session.act({ type: "report", reason: reason.read() }, { left: true, reported: true }).then(sent),
  });
}

/** @param {WorkerSession} session */
export const withdraw = (session) =>
  ask({
    title: "Withdraw your data?",
    text:
      (session.isSurveyOnly
        ? "Only the answers that you gave here will be deleted. To withdraw your earlier chat and answers, use the browser that you used then, or write to the researchers. "
        : "Your answers and any chat will be deleted for good. ") +
      (session.ending
        ? "You keep your code. "
        : "Your part in the study will end, and you will get a code. ") +
      "Copies already exported cannot be recalled.",
    action: "Withdraw",
    danger: true,
    run: () => session.act({ type: "erase" }, { withdrawn: true }),
  });

/** @param {() => void} run */
export const startAfresh = (run) =>
  ask({
    title: "Start again?",
    text: "Submit or copy your code first. This page will forget it, and can then no longer withdraw that chat.",
    action: "Start again",
    run,
  });
