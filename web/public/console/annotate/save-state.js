import { el, setText } from "../../lib/dom.js";
import { plainButton } from "../parts/controls.js";
import { count } from "../parts/formatting.js";
import { alarm } from "../parts/toast.js";
import { saver } from "./saver.js";

/** Whether all is saved, and what to do if it is not. @param {AbortSignal} signal @param {() => void} reload */
export function saveState(signal, reload) {
  const state = el("span", "");
  const problem = Object.assign(el("p", "problem"), { role: "alert" });

  function giveUp() {
    saver.skip();
    reload();
  }

  function draw() {
    const { unsaved, failure } = saver;
    const [kind, text] = failure
      ? ["failed", "Not saved"]
      : unsaved.length
        ? ["saving", "Saving…"]
        : ["saved", "Saved"];
    state.className = `save ${kind}`;
    setText(state, text);
    if (!failure) return problem.replaceChildren();
    problem.replaceChildren(
      `${count(unsaved.length, "change")} not saved. ${failure}`,
      plainButton("Try again", () => saver.flush(), "plain"),
      plainButton(unsaved.length > 1 ? "Give up the first" : "Give it up", giveUp, "plain"),
    );
  }

  if (signal.aborted) return { state, problem };
  saver.onchange = draw;
  signal.addEventListener("abort", () => {
    saver.onchange = () =>
      saver.failure && alarm(`Some labels are not saved. ${saver.failure} Go back to Annotate.`);
  });
  draw();
  return { state, problem };
}
