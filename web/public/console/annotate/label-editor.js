import { get } from "../api.js";
import { overlap, within } from "../spans/offsets.js";
import { isHelper } from "../spans/turn.js";
import { addSpan, clearSentence, removeTouching, without } from "./edits.js";
import { bare, mineIn, OpenChat, suggested } from "./open-chat.js";
import { saver } from "./saver.js";

/** Where a coder is, and what they can do from there. It knows nothing of the page. */
export class LabelEditor {
  /** @type {QueueItem[]} */
  queue = [];
  /** The place in the queue, or -1 in a chat that did not come from it. */
  position = -1;
  /** @type {OpenChat | undefined} */
  openChat;
  /** @type {Line | undefined} */
  line;
  /** @type {Edit[]} */
  done = [];
  /** @type {Edit[]} */
  undone = [];
  loading = false;
  /** Why the last navigation failed. */
  failure = "";
  #view;
  #navigations = Promise.resolve();

  /** @param {{ change(): void, tell(text: string): void }} view @param {{ layer: Layer, kind: string, blind: boolean }} choices */
  constructor(view, { layer, kind, blind }) {
    this.#view = view;
    this.layer = layer;
    this.kind = kind;
    this.blind = blind;
  }

  /** The sentences that take a label in this layer. */
  get lines() {
    return (
      this.openChat?.lines.filter(({ message }) => !(this.layer.seeker_only && isHelper(message.role))) ?? []
    );
  }

  /** @param {Line} line */
  isLabelled = (line) => mineIn(line.message, this.layer.name).some((span) => overlap(span, line));

  get suggestion() {
    return this.line && !this.blind ? within(suggested(this.line.message, this.layer.name), this.line) : [];
  }

  /** Opens a chat, or else the head of the queue. @param {string} [chat] @param {Partial<Place>} [place] */
  start(chat, place) {
    return this.#navigate(async () => {
      await this.#fetchQueue();
      if (!chat) return this.#visit(0);
      await this.#open(chat, place);
    });
  }

  /** @param {string} kind */
  chooseQueue(kind) {
    this.kind = kind;
    return this.start();
  }

  /** A chat that has been worked on stays in view, so that its other layers can be done. @param {Layer} layer */
  chooseLayer(layer) {
    const stays = this.openChat && (this.position < 0 || this.done.at(-1)?.place.chat === this.openChat.id);
    this.layer = layer;
    return stays ? this.start(this.openChat?.id, this.place) : this.start();
  }

  /** @param {boolean} blind */
  chooseBlind(blind) {
    this.blind = blind;
    return this.#navigate(async () => {
      const { openChat, place } = this;
      if (!openChat) return;
      this.openChat = await OpenChat.load(openChat.id, blind);
      this.line = place && this.openChat.lineAt(place);
    });
  }

  /** @returns {Place | undefined} */
  get place() {
    const { openChat, line } = this;
    return openChat && line && { chat: openChat.id, seq: line.message.seq, start: line.start, end: line.end };
  }

  nextItem() {
    return this.#navigate(async () => {
      if (this.queue[this.position + 1]) return this.#visit(this.position + 1);
      await this.#fetchQueue();
      await this.#visit(0);
    });
  }

  previousItem() {
    if (this.position > 0) this.#navigate(() => this.#visit(Math.max(0, this.position - 1)));
  }

  /** @param {Line} line */
  focus(line) {
    if (!this.lines.includes(line) || line === this.line) return;
    this.line = line;
    this.#view.change();
  }

  /** Says whether there was a sentence to move to. @param {number} step */
  move(step) {
    const { lines, line } = this;
    const next = line && lines[lines.indexOf(line) + step];
    if (next) this.focus(next);
    return !!next;
  }

  /** Labels a part of the current message, or else the whole sentence. @param {string} label @param {Extent} [extent] */
  label(label, extent) {
    if (extent) this.#edit((spans, line) => addSpan(spans, { label, ...extent }, line.message.text));
    else if (this.line) this.#fill([{ label, start: this.line.start, end: this.line.end }]);
  }

  accept() {
    if (this.suggestion.length) this.#fill(this.suggestion.map(bare));
    else if (!this.blind) this.#view.tell("The model has no suggestion here.");
  }

  /** @param {Extent} [extent] */
  remove(extent) {
    this.#edit((spans, line) => (extent ? removeTouching(spans, extent) : clearSentence(spans, line)));
  }

  undo = () =>
    this.#replay(this.done, this.undone, ({ added, removed }) => ({ added: removed, removed: added }));

  redo = () => this.#replay(this.undone, this.done, ({ added, removed }) => ({ added, removed }));

  /** Replaces the sentence's spans, and moves on. @param {Span[]} added */
  #fill(added) {
    if (!this.#edit((spans, line) => [...clearSentence(spans, line), ...added])) return;
    const item = this.queue[this.position];
    if (this.kind === "unsure" && item && this.openChat?.lineAt(item) === this.line) this.nextItem();
    else if (!this.move(1)) this.#view.tell("That was the last sentence. Press N for the next in the queue.");
  }

  /** @param {(spans: Span[], line: Line) => Span[]} change */
  #edit(change) {
    const { line, place } = this;
    if (!line || !place || this.loading) return false;
    const layer = this.layer.name;
    const before = mineIn(line.message, layer).map(bare);
    const after = change(before, line);
    const step = { added: without(after, before), removed: without(before, after) };
    if (!step.added.length && !step.removed.length) return true;
    this.done.push({ place, layer, ...step });
    this.undone.length = 0;
    this.#write({ chat: place.chat, seq: place.seq, layer, ...step });
    return true;
  }

  /** @param {Coding} coding */
  #write(coding) {
    this.openChat?.apply(coding);
    saver.add(coding);
    this.#view.change();
  }

  /** Goes back to where a change was made, so that its undoing is seen. @param {Edit[]} from @param {Edit[]} to @param {(edit: Edit) => SpanChange} step */
  #replay(from, to, step) {
    return this.#navigate(async () => {
      const edit = from.at(-1);
      if (!edit) return;
      const { place, layer } = edit;
      await this.#open(place.chat, place);
      this.position = this.queue.findIndex(
        (item) =>
          item.chat === place.chat && (this.kind !== "unsure" || this.openChat?.lineAt(item) === this.line),
      );
      to.push(...from.splice(-1));
      this.#write({ chat: place.chat, seq: place.seq, layer, ...step(edit) });
    });
  }

  async #fetchQueue() {
    await saver.idle;
    this.queue = await get("api/queue", {
      layer: this.layer.name,
      kind: this.kind,
      blind: this.blind || undefined,
    });
    this.position = -1;
  }

  /** @param {number} position */
  async #visit(position) {
    const item = this.queue[position];
    // Set first, so that a chat that has been erased can be stepped over.
    this.position = item ? position : -1;
    if (item) await this.#open(item.chat, item);
    else this.openChat = this.line = undefined;
  }

  /** @param {string} chat @param {Partial<Place>} [place] */
  async #open(chat, place = {}) {
    if (this.openChat?.id !== chat) this.openChat = await OpenChat.load(chat, this.blind);
    const { lines } = this;
    const wanted = this.openChat.lineAt(place);
    const onward = wanted && this.openChat.lines.slice(this.openChat.lines.indexOf(wanted));
    this.line =
      onward?.find((line) => lines.includes(line)) ??
      lines.find((line) => !this.isLabelled(line)) ??
      lines[0];
  }

  /** Navigations go one at a time, and no label is taken on the way. @param {() => Promise<void>} navigation */
  #navigate(navigation) {
    this.loading = true;
    const arrived = this.#navigations.then(async () => {
      try {
        await navigation();
        this.failure = "";
      } catch (failure) {
        this.failure = `${failure}`;
        this.openChat = this.line = undefined;
      }
      this.loading = this.#navigations !== arrived;
      this.#view.change();
    });
    this.#navigations = arrived;
    return arrived;
  }
}
