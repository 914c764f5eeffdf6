import { el } from "../../lib/dom.js";
import { address } from "../api.js";
import { moment, number, SOURCES, spaced, titled } from "./formatting.js";
import { badge, link, row, table } from "./layout.js";

/** @param {ChatRow} chat */
function summary({ chat, preview, source, study, arm, flags, unfinished }) {
  const origin = [study ?? SOURCES[source], arm, chat].filter(Boolean).join(" · ");
  return el(
    "div",
    "summary",
    Object.assign(link(preview || "No messages yet", address("#chat", { chat })), { dir: "auto" }),
    row(
      el("small", "", origin),
      unfinished ? badge("unfinished") : "",
      ...flags.map((flag) => badge(spaced(flag), "warm")),
    ),
  );
}

/** @param {ChatRow[]} chats */
export function chatTable(chats) {
  const node = table(
    ["Chat", "Stage", "People’s labels", "#Messages", "Started"],
    chats.map((chat) => [
      summary(chat),
      chat.stage && chat.stage !== "unknown" ? badge(titled(chat.stage), "good") : "–",
      chat.coded.map(spaced).join(", ") || "–",
      number(chat.messages),
      moment(chat.started),
    ]),
    "chats stacked",
  );
  return el("div", "card flush", node);
}
