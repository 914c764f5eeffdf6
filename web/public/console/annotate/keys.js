import { el } from "../../lib/dom.js";
import { deselect } from "./selection.js";

/** The digits, and then the rows below them, without the letters that are commands. */
const LABEL_KEYS = "123456789qwertyuioasdfghxcvbm";

/** A layer's labels with their keys. Those of a very long list have none. @param {Layer} layer */
export const keyedLabels = ({ labels }) => [
  ...labels.map((label, index) => ({ ...label, key: LABEL_KEYS[index] })),
  { name: "none", about: "No label applies", key: "0" },
];

const MODIFIER = /Mac|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl";

/** @type {[string[], string][]} */
const GUIDE = [
  [["↑", "↓"], "sentence"],
  [["←", "→"], "select a word"],
  [["Shift", "→"], "select more"],
  [["Enter"], "accept"],
  [["Backspace"], "remove"],
  [["N", "P"], "next, previous"],
  [["L"], "layer"],
  [[MODIFIER, "Z"], "undo (Shift: redo)"],
];

export function keyGuide() {
  const items = GUIDE.map(([keys, does]) =>
    el("li", "", ...keys.map((key) => el("kbd", "", key)), ` ${does}`),
  );
  return Object.assign(el("ul", "keys", ...items), { ariaLabel: "Keys" });
}

/** @param {KeyboardEvent} event @param {LabelEditor} editor @param {ReturnType<typeof import("./commands.js").commands>} run @returns {(() => unknown) | undefined} */
function commandFor({ key, shiftKey, ctrlKey, metaKey, altKey, repeat, target }, editor, run) {
  const letter = key.toLowerCase();
  if (altKey || document.querySelector("dialog[open]")) return;
  if (ctrlKey || metaKey) return { z: shiftKey ? editor.redo : editor.undo, y: editor.redo }[letter];
  if (key === "Enter" && target instanceof Element && target.closest("a, button, summary")) return;

  const movement = {
    arrowdown: () => run.move(1),
    arrowup: () => run.move(-1),
    j: () => run.move(1),
    k: () => run.move(-1),
    arrowright: () => run.selectWord(1, shiftKey),
    arrowleft: () => run.selectWord(-1, shiftKey),
  }[letter];
  // A key held down must not label sentences that nobody has read.
  if (movement || repeat) return movement;

  const label = keyedLabels(editor.layer).find((label) => label.key === letter);
  if (label) return () => run.label(label.name);
  return {
    enter: run.accept,
    backspace: run.remove,
    delete: run.remove,
    escape: deselect,
    n: () => editor.nextItem(),
    p: () => editor.previousItem(),
    l: () => run.switchLayer(shiftKey ? -1 : 1),
  }[letter];
}

/** @param {LabelEditor} editor @param {Parameters<typeof commandFor>[2]} run @param {AbortSignal} signal */
export function listenToKeys(editor, run, signal) {
  /** @param {KeyboardEvent} event */
  function press(event) {
    if (event.target instanceof Element && event.target.closest("#sidebar")) return;
    const command = commandFor(event, editor, run);
    if (!command) return;
    event.preventDefault();
    command();
  }
  addEventListener("keydown", press, { signal });
}
