// Which step the worker is on. The server decides, except among the steps before the queue.
import { $ } from "../lib/dom.js";
import { drawBanner } from "./banner.js";
import { chime } from "./chime.js";
import { afterPage, codePage } from "./ending.js";
import { intro } from "./intro.js";
import { labellingPage } from "./labelling.js";
import { drawNotice } from "./notice.js";
import { problemPage } from "./parts.js";
import { rolePage } from "./role.js";
import { chatRoom } from "./room.js";
import { showPage, showRoom } from "./screen.js";
import { drawStepList } from "./step-list.js";
import { drawWait, waitingPage } from "./waiting.js";
import { WorkerSession } from "./worker-session.js";

/** @param {Visit} visit */
export function run(visit) {
  const { study, device, tab } = visit;
  /** @type {WorkerSession} */
  let session;
  /** @type {Step | undefined} */
  let step;
  const room = chatRoom(visit, () => session, draw);
  const newIntro = () => intro(visit, (frame) => session.act(frame), draw);
  let opening = newIntro();

  /** The step stays as it is while the server has told only part of the news. @returns {Step | undefined} */
  function due() {
    const { stage, pairing, ending, notes } = session;
    if (session.refusal) return "refused";
    if (session.busy) return step;
    if (stage === "consent") return opening.step();
    if (stage === "waiting" && session.waitEnds) return "waiting";
    if (stage === "chatting" && pairing) return notes.briefed || study.later ? "chat" : "role";
    if (stage === "working") return "working";
    if (!ending) return step;
    if (notes.withdrawn) return "withdrawn";
    if ((step === "chat" || step === "over") && room.lingers()) return "over";
    return ending.survey && study.after.length && !notes.surveyed ? "after" : "code";
  }

  /** @param {Step} next */
  function show(next) {
    if (next === "role" && step) chime();
    step = next;
    drawStepList(study, step, session.pairing);
    if (step === "chat" || step === "over") showRoom(step);
    else if (step === "refused") showPage(problemPage(session.refusal));
    else if (step === "waiting") showPage(waitingPage(study, session));
    else if (step === "role") showPage(rolePage(study, session));
    else if (step === "working" && study.labelling) showPage(labellingPage(study.labelling, session));
    else if (step === "after" || step === "working") showPage(afterPage(visit, session));
    else if (step === "code" || step === "withdrawn") showPage(codePage(study, session, startAgain));
    else showPage(opening.page());
  }

  function draw() {
    if (session.refusal && device.get("earlier")) return goBack();
    if (session.notes.withdrawn) tab.set("after");
    const next = due();
    if (next && next !== step) show(next);
    if (step === "waiting") drawWait(study, session);
    drawBanner(visit, session);
    drawNotice(session);
    room.draw(step);
  }

  function openSession() {
    session = new WorkerSession({ message: room.add, change: draw, end }, visit);
    session.connection.open();
  }

  /** The earlier session is kept until the study has given a new one, so that a refusal loses no code. */
  function startAgain() {
    const earlier = { token: session.token, notes: session.notes };
    end("forgotten");
    device.set("earlier", earlier);
  }

  function goBack() {
    const { token, notes } = device.get("earlier");
    device.set("earlier");
    device.set("token", token);
    device.set("notes", { ...notes, turnedAway: true });
    step = undefined;
    openSession();
  }

  /** @param {Ending} why */
  function end(why) {
    room.clear();
    if (why === "erased") return draw();
    // Consent is for one session, but answers not yet sent need not be lost with a token.
    if (session.stage !== "consent") opening = newIntro();
    session.forget();
    openSession();
  }

  $("study").textContent = study.trial ? `Trial, which does not count: ${study.title}` : study.title;
  $("retry").onclick = () => session.connection.open();
  document.addEventListener("visibilitychange", () => {
    // The next try may be a minute away, if it was timed in the background.
    if (!document.hidden && session.status !== "online" && !session.refusal) session.connection.open();
    draw();
  });
  setInterval(draw, 500);
  openSession();
}
