// The codebook beside the text. Each label is a button too.
import { el } from "../../lib/dom.js";
import { spaced, titled } from "../parts/formatting.js";
import { hint } from "../parts/layout.js";
import { labelHue, tinted } from "../spans/marks.js";
import { keyedLabels } from "./keys.js";

/** @param {Layer} layer @param {(label: string) => void} choose */
export function palette(layer, choose) {
  const buttons = keyedLabels(layer).map(({ name, about, key }) => {
    const cap = tinted(el("kbd", "", key?.toUpperCase() ?? ""), labelHue(layer, name));
    return Object.assign(
      el("button", "", cap, el("span", "", el("b", "", spaced(name)), " ", el("small", "", about))),
      {
        onclick: () => choose(name),
        // A press would otherwise clear the selection.
        onmousedown: (/** @type {Event} */ event) => event.preventDefault(),
      },
    );
  });
  return [el("h2", "", titled(layer.name)), hint(layer.about), el("div", "palette", ...buttons)];
}
