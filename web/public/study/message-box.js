// The worker's side of the chat: the text box, with what the server is told about its use.
import { composer } from "../lib/composer.js";
import { $ } from "../lib/dom.js";

const TYPING_EVERY_MS = 3000;
const PASTED_CHARACTERS = 80;

/** @param {string} text */
const length = (text) => [...text].length;

/** @param {Store} tab @param {{ say(text: string, flags: Flags): void, typing(): void }} actions */
export function messageBox(tab, { say, typing }) {
  /** How many of the draft's characters were pasted. @type {number} */
  let pasted = tab.get("pasted") ?? 0;
  let told = 0;

  /** @param {number} characters */
  function setPasted(characters) {
    pasted = characters;
    tab.set("pasted", pasted);
  }

  /** @param {string} text */
  function send(text) {
    say(text, { warn: true, pasted: pasted >= PASTED_CHARACTERS || undefined });
    setPasted(0);
  }

  const { box, write } = composer($("composer"), send, tab);
  box.onpaste = ({ clipboardData }) => setPasted(pasted + length(clipboardData?.getData("text") ?? ""));
  box.addEventListener("input", () => {
    if (pasted) setPasted(Math.min(pasted, length(box.value)));
    if (!box.value || Date.now() - told < TYPING_EVERY_MS) return;
    told = Date.now();
    typing();
  });

  return {
    /** Takes back a message that was refused. @param {Outgoing} item */
    edit({ text, flags }) {
      if (flags?.pasted) setPasted(pasted + PASTED_CHARACTERS);
      write(`${text}\n${box.value}`.trim());
      box.focus();
    },
    clear() {
      setPasted(0);
      write("");
    },
    /** On a touch screen, focusing the box would raise a keyboard over the reply. */
    focus: () => (matchMedia("(pointer: coarse)").matches ? $("transcript") : box).focus(),
  };
}
