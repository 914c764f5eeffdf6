// The role card: a page of its own at first, then beside the chat or behind "Your role".
import { $, button, el } from "../lib/dom.js";
import { footer, lead, list, page, paragraphs } from "./parts.js";

/** @param {Pairing} pairing */
const heading = ({ role }) => `You are the ${role}`;

/** @param {Study} study @param {Pairing} pairing */
const card = ({ rules }, { card, persona }) => [
  el("div", "task", ...paragraphs(card)),
  persona ? el("div", "card", el("h3", "", "Your character"), ...paragraphs(persona)) : "",
  el("div", "rules", el("h3", "", "Ground rules"), list(rules)),
];

/** @param {Study} study @param {WorkerSession} session */
export function rolePage(study, session) {
  const pairing = /** @type {Pairing} */ (session.pairing);
  const partner = pairing.partner === "coach" ? "a bot, not a person" : "another participant";
  const node = page(
    heading(pairing),
    lead(`Your partner is ${partner}. You can read this card again during the chat.`),
    ...card(study, pairing),
    footer({ "Start the chat": () => session.note({ briefed: true }) }),
  );
  node.querySelector("h2")?.setAttribute("data-title", "🔔 Your partner is here");
  return node;
}

/** @param {Study} study @param {Pairing} pairing */
export function keepInReach(study, pairing) {
  const dialog = /** @type {HTMLDialogElement} */ ($("reminder"));
  const back = button("Back to the chat", () => dialog.close());
  $("brief").replaceChildren(page(heading(pairing), ...card(study, pairing)));
  dialog.replaceChildren(page(heading(pairing), ...card(study, pairing), back));
  $("remind").onclick = () => dialog.showModal();
}
