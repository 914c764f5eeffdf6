// Where the worker is: a list beside the page, and a line in the header.
import { $, el } from "../lib/dom.js";

/** The steps that belong to another's place in the list. @type {Partial<Record<Step, Step>>} */
const WITHIN = { role: "chat", over: "chat", working: "after", withdrawn: "code" };

/** @param {Study} study @param {Step} step @param {Pairing} [pairing] */
export function drawStepList(study, step, pairing) {
  const steps = Object.entries({
    consent: study.later ? "Welcome" : "Consent",
    instructions: study.later ? "" : "Instructions",
    before: study.before.length ? "First questions" : "",
    waiting: study.coach === "always" || study.labelling ? "" : "Waiting room",
    chat: study.labelling ? "" : "Chat",
    working: study.labelling ? "Sentences" : "",
    after: study.after.length ? "Last questions" : "",
    code: "Your code",
  }).filter(([, name]) => name && step !== "refused");
  const place = steps.some(([id]) => id === step) ? step : WITHIN[step];
  const here = steps.findIndex(([id]) => id === place);
  $("steps").replaceChildren(
    ...steps.map(([, name], index) =>
      Object.assign(el("li", index < here ? "past" : "", name), {
        ariaCurrent: index === here ? "step" : null,
      }),
    ),
  );
  $("mode").textContent = here < 0 ? "" : `Step ${here + 1} of ${steps.length} · ${steps[here]?.[1]}`;
  if (pairing && (step === "chat" || step === "over"))
    $("mode").textContent =
      `You are the ${pairing.role} · With a ${pairing.partner === "coach" ? "bot" : "person"}`;
}
