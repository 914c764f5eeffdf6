// What the keys and the buttons do, given what is selected.
import { tell } from "../parts/toast.js";
import { deselect } from "./selection.js";
import { stepWord, stretch } from "./word-steps.js";

/** @param {LabelEditor} editor @param {import("./transcript-view.js").TranscriptView} transcript @param {Layer[]} layers */
export function commands(editor, transcript, layers) {
  /** @param {(extent?: Extent) => void} act */
  function onSelection(act) {
    const selected = transcript.selection;
    if (selected) {
      if (selected.first.message !== selected.last.message)
        return tell("A span must stay within one message.");
      if (!editor.lines.includes(selected.first))
        return tell("Only the seeker’s words take a label in this layer.");
      editor.focus(selected.first);
    }
    deselect();
    act(selected?.extent);
    transcript.takeFocus();
  }

  return {
    /** @param {string} label */
    label: (label) => onSelection((extent) => editor.label(label, extent)),
    remove: () => onSelection((extent) => editor.remove(extent)),
    accept() {
      deselect();
      editor.accept();
    },
    /** @param {number} step */
    move(step) {
      deselect();
      editor.move(step);
    },
    /** @param {number} step @param {boolean} extend */
    selectWord(step, extend) {
      const selected = transcript.selection;
      const extent = selected?.first.message === editor.line?.message ? selected?.extent : undefined;
      if (editor.line) transcript.select((extend ? stretch : stepWord)(editor.line, extent, step));
    },
    /** @param {number} step */
    switchLayer(step) {
      editor.chooseLayer(layers.at((layers.indexOf(editor.layer) + step) % layers.length) ?? editor.layer);
    },
  };
}
