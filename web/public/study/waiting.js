import { $, button, el, setText } from "../lib/dom.js";
import { chime } from "./chime.js";
import { leaveQueue, withdraw } from "./exits.js";
import { lead, page, plainButton, timeLeft } from "./parts.js";

/** @param {Study} study @param {WorkerSession} session */
export function waitingPage({ coach }, session) {
  const time = el(
    "div",
    "",
    Object.assign(el("b", ""), { id: "left" }),
    el("small", "", "left to wait, at most"),
  );
  const otherwise = coach === "never" ? "you will still get a completion code" : "you will chat with a bot";
  return page(
    "Finding you a partner",
    lead("Keep this tab open. When your partner arrives, a sound will play and the tab’s title will change."),
    Object.assign(el("div", "dial", time), { id: "dial", role: "timer" }),
    el("p", "", `If nobody comes in time, ${otherwise}.`),
    el(
      "div",
      "onward",
      button("Test the sound", chime),
      button("Leave the waiting room", () => leaveQueue(session)),
    ),
    el(
      "p",
      "last",
      plainButton("Withdraw my data", () => withdraw(session)),
    ),
  );
}

/** @param {Study} study @param {WorkerSession} session */
export function drawWait({ longest_wait_seconds }, { waitEnds }) {
  setText($("left"), timeLeft(waitEnds));
  const share = Math.max(0, waitEnds - Date.now()) / 1000 / longest_wait_seconds;
  $("dial").style.setProperty("--left", `${share}turn`);
}
