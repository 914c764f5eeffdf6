// The chat as it is annotated.
import { el } from "../../lib/dom.js";
import { percent, spaced } from "../parts/formatting.js";
import { labelHue } from "../spans/marks.js";
import { SentenceView } from "../spans/sentence.js";
import { turn } from "../spans/turn.js";
import { mine, mineIn, suggested } from "./open-chat.js";
import { readSelection, select } from "./selection.js";

/** This layer's spans in colour, and then in grey what else may help. @param {CodedMessage} message @param {LabelEditor} editor @returns {Mark[]} */
function marksOf(message, { layer, blind }) {
  /** @param {Annotation} annotation @param {Mark["kind"]} kind @param {string} text @param {string} whose @returns {Mark} */
  const mark = ({ start, end, label, layer: name }, kind, text, whose) => ({
    start,
    end,
    kind,
    layer: name,
    text,
    title: `${whose} ${spaced(name)}: ${spaced(label)}`,
    hue: name === layer.name ? labelHue(layer, label) : undefined,
  });
  /** @param {Annotation} annotation */
  const guess = (annotation) => {
    const { label, confidence } = annotation;
    return mark(
      annotation,
      "model",
      `model: ${spaced(label)}${confidence ? ` ${percent(confidence)}` : ""}`,
      "The model’s",
    );
  };
  const { describes } = layer;
  const described = describes
    ? suggested(message, describes.layer).filter(({ label }) => label === describes.label)
    : [];
  return [
    ...mineIn(message, layer.name).map((span) => mark(span, "person", spaced(span.label), "Your")),
    ...(blind ? [] : [...suggested(message, layer.name), ...described].map(guess)),
    ...mine(message)
      .filter((span) => span.layer !== layer.name && span.label !== "none")
      .map((span) => mark(span, "aside", `${spaced(span.layer)}: ${spaced(span.label)}`, "Your")),
  ];
}

export class TranscriptView {
  node = Object.assign(el("section", "annotated-chat"), { ariaLabel: "The chat" });
  /** @type {{ line: Line, words: HTMLElement, view: SentenceView }[]} */
  #rows = [];
  /** @type {Line[] | undefined} */
  #lines;
  /** @type {Line | undefined} */
  #current;
  #editor;

  /** @param {LabelEditor} editor */
  constructor(editor) {
    this.#editor = editor;
  }

  get selection() {
    return readSelection(this.#rows);
  }

  /** Selects a part of the current message. @param {Extent} [extent] */
  select(extent) {
    const rows = this.#rows.filter(({ line }) => line.message === this.#editor.line?.message);
    if (extent) select(rows, extent);
  }

  draw() {
    const editor = this.#editor;
    const fresh = editor.openChat?.lines !== this.#lines;
    if (fresh) this.#build(editor.openChat?.lines);
    const open = new Set(editor.lines);
    for (const { line, view } of this.#rows) {
      view.mark(marksOf(line.message, editor));
      view.node.classList.toggle("closed", !open.has(line));
      view.node.ariaCurrent = line === editor.line ? "true" : null;
      view.node.tabIndex = line === editor.line ? 0 : -1;
    }
    this.node.tabIndex = editor.line ? -1 : 0;
    if (editor.line === this.#current) return;
    this.#current = editor.line;
    // Underlines change the heights, and are laid out just before the next paint.
    if (fresh)
      requestAnimationFrame(() => setTimeout(() => this.#currentNode?.scrollIntoView({ block: "center" })));
    this.#currentNode?.scrollIntoView({ block: fresh ? "center" : "nearest" });
    this.takeFocus();
  }

  takeFocus() {
    this.#currentNode?.focus({ preventScroll: true });
  }

  get #currentNode() {
    return this.#rows.find(({ line }) => line === this.#editor.line)?.view.node;
  }

  /** @param {Line[]} [lines] */
  #build(lines) {
    this.#lines = lines;
    this.#rows = (lines ?? []).map((line) => {
      const view = new SentenceView(line.message.text, line);
      view.node.onclick = () => this.#editor.focus(line);
      return { line, view, words: view.words };
    });
    const messages = [...new Set(lines?.map(({ message }) => message))];
    this.node.replaceChildren(
      ...messages.map((message) =>
        turn(
          message.role,
          ...this.#rows.filter(({ line }) => line.message === message).map(({ view }) => view.node),
        ),
      ),
    );
  }
}
