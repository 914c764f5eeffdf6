// After the chat: the last questions, and the completion code.
import { actions, button, el } from "../lib/dom.js";
import { render } from "../lib/message.js";
import { report, startAfresh, withdraw } from "./exits.js";
import { footer, lead, page, plainButton } from "./parts.js";
import { survey } from "./survey.js";

/** A heading and a sentence. @type {Record<StudyEnding["outcome"], [string, string]>} */
const OUTCOMES = {
  completed: ["All done. Thank you!", "You have completed the study, and we are grateful for your time."],
  partner_left: [
    "Thank you for taking part",
    "The chat could not go on with your partner. That is not your fault.",
  ],
  unmatched: ["Thank you for waiting", "We are sorry that no partner came in time."],
  left_early: [
    "Thank you for your time",
    "Your part ended before the study was complete, and that is all right.",
  ],
  technical_failure: [
    "Sorry, something went wrong",
    "A fault on our side ended the study. You did nothing wrong.",
  ],
  no_consent: ["Thank you for considering it", "You chose not to take part, and that is completely fine."],
};

/** @param {WorkerSession} session */
const withdrawButton = (session) => plainButton("Withdraw my data", () => withdraw(session));

/** A partner's last words may be their worst, so reporting outlasts the chat. @param {WorkerSession} session */
function reportButton(session) {
  if (!session.pairing || session.erased) return "";
  const sent = Object.assign(el("small", "", "Your report has been sent."), { tabIndex: -1 });
  if (session.notes.reported) return sent;
  const node = plainButton("Report your partner", () =>
    report(session, () => {
      node.replaceWith(sent);
      // The dialog is still open, and holds the focus.
      setTimeout(() => sent.focus());
    }),
  );
  return node;
}

/** Helplines that were given in the chat must outlast it. @param {WorkerSession} session */
function support({ messages }) {
  const referral = messages.filter(({ helplines }) => helplines?.length).at(-1);
  const helplines = referral && render(referral).querySelector(".helplines");
  return helplines
    ? el("div", "support", el("h3", "", "If you would like to talk to someone"), helplines)
    : "";
}

/** @param {Visit} visit @param {WorkerSession} session */
export function afterPage({ study, tab }, session) {
  const { fields, answers } = survey(study.after, tab, "after");
  /** @param {Answers} given */
  async function send(given) {
    await session.act({ type: "survey", answers: given }, { surveyed: true });
    tab.set("after");
  }
  return page(
    "A few last questions",
    lead("You can skip any of them. Your completion code comes next."),
    ...fields,
    footer({
      "Send answers": () => send(answers()),
      Skip: () => send({}),
    }),
    el("p", "last", withdrawButton(session), reportButton(session)),
  );
}

/** @param {string} code */
function ticket(code) {
  const shown = Object.assign(el("code", "", code), { translate: false });
  const copy = actions({
    async "Copy code"() {
      try {
        await navigator.clipboard.writeText(code);
        return "Copied.";
      } catch {
        getSelection()?.selectAllChildren(shown);
        return "The code is selected. Copy it from there.";
      }
    },
  });
  return el("div", "ticket", el("h3", "", "Your completion code"), shown, copy);
}

/** @param {string} href */
function returnLink(href) {
  const site = /^https:\/\/([^/]+\.)?prolific\.(com|co)\//.test(href) ? "Prolific" : "the study’s site";
  return Object.assign(el("a", "pill solid", `Return to ${site}`), { href, rel: "noreferrer" });
}

/** In a trial, its author need not wait to be invited. @param {Study} study */
function nextVisits({ visits, later, trial }) {
  const ahead = visits.slice(later ? visits.indexOf(later) + 1 : 0);
  if (!ahead[0]) return "";
  if (!trial)
    return el(
      "p",
      "",
      "We will invite you back. Please use this browser then, so that your chat can carry on.",
    );
  const href = new URL(location.href);
  href.searchParams.set("visit", ahead[0].name);
  return el("p", "", Object.assign(el("a", "", `Try the visit “${ahead[0].name}”`), { href }));
}

/** @param {Study} study @param {WorkerSession} session @param {() => void} startAgain */
export function codePage(study, session, startAgain) {
  const { outcome, code, return_to, may_start_again } = /** @type {StudyEnding} */ (session.ending);
  const [heading, sentence] = OUTCOMES[outcome];
  const { withdrawn, turnedAway } = session.notes;
  const declined = outcome === "no_consent";
  const erasure = withdrawn
    ? `${session.isSurveyOnly ? "What you answered here" : "Your data"} has been withdrawn and deleted.`
    : "The chat has been withdrawn and deleted.";
  const ways = [];
  if (return_to && /^https?:/.test(return_to)) ways.push(returnLink(return_to));
  if (may_start_again)
    ways.push(button("Start again", declined ? startAgain : () => startAfresh(startAgain)));
  return page(
    heading,
    lead(sentence),
    withdrawn || session.erased ? el("p", "note", erasure) : "",
    turnedAway ? el("p", "note", "You could not start again, so here is your code once more.") : "",
    code ? ticket(code) : "",
    outcome === "completed" && !withdrawn ? nextVisits(study) : "",
    code && !return_to ? el("p", "", "Enter this code where you found the study.") : "",
    el("div", "onward", ...ways),
    support(session),
    withdrawn || declined ? "" : el("p", "last", withdrawButton(session), reportButton(session)),
  );
}
