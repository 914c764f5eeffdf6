// The choices above the chat, and the progress through it.
import { el, setText } from "../../lib/dom.js";
import { device } from "../../lib/storage.js";
import { plainButton, segments, tick } from "../parts/controls.js";
import { count, titled } from "../parts/formatting.js";
import { row } from "../parts/layout.js";
import { QUEUES } from "./queues.js";

/** @param {LabelEditor} editor @param {Layer[]} layers @param {Me} me @param {() => void} resume Gives the focus back to the text. */
export function choices(editor, layers, me, resume) {
  const layer = segments(
    "Layer",
    layers.map(({ name }) => [name, titled(name)]),
    (chosen) => editor.chooseLayer(layers.find(({ name }) => name === chosen) ?? editor.layer).then(resume),
  );
  const queue = segments(
    "Queue",
    Object.entries(QUEUES).map(([kind, { name }]) => [kind, name]),
    (kind) => editor.chooseQueue(kind).then(resume),
  );
  const blind = tick(me.blind ? "Blind, set by the owner" : "Blind", {
    role: "switch",
    checked: editor.blind,
    disabled: me.blind,
    onchange() {
      editor.chooseBlind(!editor.blind);
      device.set("blind", editor.blind);
    },
  });
  blind.title = "Hides the model’s suggestions";
  return {
    blind,
    node: el(
      "div",
      "choices",
      row(el("small", "", "Layer"), layer.node),
      row(el("small", "", "Queue"), queue.node),
    ),
    draw() {
      layer.press(editor.layer.name);
      queue.press(editor.kind);
    },
  };
}

/** @param {LabelEditor} editor @param {() => void} accept @param {() => void} resume */
export function progress(editor, accept, resume) {
  const place = el("b", "");
  const labelled = el("small", "");
  /** @param {string} text @param {() => unknown} run */
  const step = (text, run) =>
    plainButton(text, async () => {
      await run();
      resume();
    });
  const buttons = {
    undo: step("Undo", editor.undo),
    redo: step("Redo", editor.redo),
    accept: step("Accept", accept),
    previous: step("Previous", () => editor.previousItem()),
    next: step("Next", () => editor.nextItem()),
  };
  buttons.accept.ariaLabel = "Accept the model’s suggestion";
  buttons.next.classList.add("solid");
  return {
    node: el("div", "progress", el("div", "", place, labelled), row(...Object.values(buttons))),
    draw() {
      const { queue, position, lines, openChat } = editor;
      const inQueue = `${QUEUES[editor.kind]?.item} ${position + 1} of ${queue.length} in the queue`;
      setText(place, position >= 0 ? inQueue : openChat ? `Chat ${openChat.id}` : "");
      const share = `${lines.filter(editor.isLabelled).length} of ${count(lines.length, "sentence")}`;
      setText(labelled, openChat ? `You have labelled ${share}` : "");
      buttons.undo.disabled = !editor.done.length;
      buttons.redo.disabled = !editor.undone.length;
      buttons.accept.disabled = !editor.suggestion.length;
      buttons.accept.hidden = editor.blind;
      buttons.previous.disabled = position < 1;
      buttons.next.disabled = !openChat && !queue.length;
    },
  };
}
