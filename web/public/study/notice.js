// Helplines for a worker whose survey answers or report showed a crisis. They stay above every step.
import { $, el } from "../lib/dom.js";
import { render } from "../lib/message.js";

/** @type {CrisisNotice | undefined} */
let drawn;

/** @param {WorkerSession} session */
export function drawNotice({ notice }) {
  if (!notice || notice.text === drawn?.text) return;
  drawn = notice;
  const parts = render({ ...notice, role: "system", seq: 0, at: "" }).querySelectorAll("p, .helplines");
  const details = el("details", "", el("summary", "", "If you would like to talk to someone"), ...parts);
  details.open = true;
  $("crisis").replaceChildren(details);
}
