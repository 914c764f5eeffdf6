import { get } from "../api.js";
import { isModel } from "../parts/formatting.js";
import { without } from "./edits.js";
import { saver } from "./saver.js";

/** @param {Annotation} annotation @returns {Span} */
export const bare = ({ label, start, end }) => ({ label, start, end });

/** @param {CodedMessage} message */
export const mine = ({ annotations }) => annotations.filter(({ by }) => !isModel(by));

/** @param {CodedMessage} message @param {string} layer */
export const mineIn = (message, layer) => mine(message).filter((annotation) => annotation.layer === layer);

/** Several models may have labelled a message. The latest makes the suggestions. @param {CodedMessage} message @param {string} layer */
export function suggested({ annotations }, layer) {
  const models = annotations.filter((annotation) => annotation.layer === layer && isModel(annotation.by));
  return models.filter(({ by }) => by === models.at(-1)?.by);
}

/** The chat that is being annotated. */
export class OpenChat {
  /** @param {{ chat: string, messages: CodedMessage[] }} coding */
  constructor({ chat, messages }) {
    this.id = chat;
    /** @type {Line[]} */
    this.lines = messages
      .filter(({ role }) => role !== "system")
      .flatMap((message) => message.sentences.map(({ start, end }) => ({ message, start, end })));
  }

  /** With any changes that could not be saved yet. @param {string} chat @param {boolean} blind */
  static async load(chat, blind) {
    await saver.idle;
    const unsaved = saver.unsaved.filter((coding) => coding.chat === chat);
    const openChat = new OpenChat(await get("api/coding", { chat, blind }));
    for (const coding of unsaved) openChat.apply(coding);
    return openChat;
  }

  /** @param {Partial<Place>} place */
  lineAt({ seq, start = 0 }) {
    return this.lines.find(({ message, end }) => message.seq === seq && start < end);
  }

  /** @param {Coding} coding */
  apply({ seq, layer, added, removed }) {
    const message = this.lineAt({ seq })?.message;
    if (!message) return;
    const replaced = mineIn(message, layer);
    // A change whose answer was lost may be in the message already.
    const spans = [
      ...without(replaced, [...removed, ...added]),
      ...added.map((span) => ({ ...span, layer })),
    ];
    message.annotations = [
      ...message.annotations.filter((annotation) => !replaced.includes(annotation)),
      ...spans.sort((a, b) => a.start - b.start || b.end - a.end),
    ];
  }
}
