import { Chat } from "../lib/chat.js";
import { composer } from "../lib/composer.js";
import { $, setText } from "../lib/dom.js";
import { device, tab } from "../lib/storage.js";
import { Transcript } from "../lib/transcript.js";
import { drawFeedback, misfitButton, ratingButtons } from "./feedback.js";
import { watchForLinks } from "./follow-link.js";
import { markup } from "./markup.js";
import { openMenu, sentTo } from "./menu.js";
import { planPanel } from "./plan-panel.js";

const NOTICES = {
  online: "",
  connecting: "Connecting…",
  offline: "You are offline. Messages will be sent when you are back.",
  unreachable: "Cannot connect to the coach. Still trying.",
  erased: "Your chat has been deleted.",
  forgotten: "This device has forgotten your chat.",
  gone: "That chat no longer exists, or the link that opened it here has been revoked or replaced.",
  elsewhere: "That chat was closed in another tab.",
  revoked: "The link has been revoked, so this device can no longer open that chat.",
  unlinked: "The link that opened that chat here has been revoked or replaced.",
};

const embedded = parent !== window;

/** What can truly be said about resuming. */
function promise() {
  if (!device.works()) return "This browser blocks storage, so it cannot resume the chat after this visit.";
  return embedded
    ? "This device keeps a key, but inside another site, browsers such as Safari may discard it."
    : "This device keeps a key, until the browser clears it.";
}

document.body.innerHTML = markup;
$("key").textContent = promise();

/** @type {Chat | undefined} */
let chat;
/** @type {Ending | undefined} */
let ending;
/** What became of a link that was opened here. */
let news = "";
/** Who would be sent a new chat's words, if the server has a language model. @type {string | undefined} */
let provider;

const voices = /** @type {HTMLFormElement} */ ($("voices"));
const draft = composer($("composer"), say, tab);
const panel = planPanel(choose);
const transcript = new Transcript($("transcript"), {
  choose,
  edit({ id, text }) {
    chat?.outbox.remove(id);
    draft.write(`${text}\n${draft.box.value}`.trim());
    draft.box.focus();
    draw();
  },
});

/** @param {string} text @param {Flags} [flags] */
function say(text, flags) {
  transcript.follow();
  chat?.say(text, flags);
}

/** @param {string} text @param {Flags} [flags] */
function choose(text, flags) {
  say(text, flags);
  focus();
}

function focus() {
  // On a touch screen, focusing the box would raise a keyboard over the reply.
  const inChat = matchMedia("(pointer: coarse)").matches ? $("transcript") : draft.box;
  (chat?.token ? inChat : $("welcome")).focus();
}

function draw() {
  const started = !!chat?.token;
  const moved = $("start").hidden !== started;
  $("start").hidden = started;
  for (const id of ["transcript", "composer", "plan", "more", "up", "down"]) $(id).hidden = !started;
  if (moved && document.hasFocus()) focus();

  const sharing = chat?.research ? "Shared with researchers" : "Private chat";
  const kind = chat?.llm ? "AI coach bot" : "Coach bot";
  setText($("mode"), `${kind} · ${started && chat?.research !== undefined ? sharing : "Not medical care"}`);
  const state = chat?.status ?? ending ?? "online";
  const trouble = chat && (chat.reason || NOTICES[state]);
  setText($("status"), trouble || news || NOTICES[state]);
  $("dismiss").hidden = !!trouble || !news;
  $("banner").className = state;
  $("retry").hidden = state !== "unreachable";

  const outgoing = chat?.outbox.items ?? [];
  const online = state === "online";
  const choices = outgoing.length ? [] : chat?.messages.at(-1)?.choices;
  transcript.update(outgoing, choices ?? [], online && !!chat?.unanswered.size, online);
  if (chat) drawFeedback(chat);
  panel.follow(chat);
}

/** @param {Message} message @param {boolean} fresh */
function add(message, fresh) {
  if (!chat) return;
  const { seq, role, story, plan } = message;
  const item = transcript.add(message, fresh);
  if (story?.text) item.querySelector("figure")?.append(ratingButtons(chat, story.id));
  if (plan?.agreed) panel.offerCalendar(item);
  if (role !== "coach") return;
  if (message !== chat.messages[0]) item.append(misfitButton(seq, choose));
  if (seq >= chat.horizon) panel.refresh();
}

/** @param {Start} how */
function start(how) {
  chat?.close();
  chat = new Chat({ message: add, change: draw, end }, device, how);
  chat.connection.open();
}

/** @param {Ending} [why] */
function end(why) {
  // Another tab may have begun a new chat already.
  const token = device.get("token");
  // If that tab has replaced the link, it is about to store the new token, which this one must not race to remove.
  const kept = why === "unlinked" && "token";
  if (!token || token === chat?.token) for (const key of device.keys()) if (key !== kept) device.set(key);
  chat?.close();
  chat = undefined;
  ending = why;
  news = "";
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  transcript.clear();
  draft.write("");
  draw();
  offerVoices();
}

/** If the server cannot be asked, the chat starts without the model, and the menu offers it. */
async function offerVoices() {
  const about = await fetch(new URL("../about", import.meta.url))
    .then((response) => response.json())
    .catch(() => ({}));
  provider = about.llm_provider;
  $("sent").textContent = sentTo(provider);
  Object.assign(voices, { hidden: !provider }).reset();
}

/** Follows the stored token, which another tab may change. */
function sync() {
  const token = device.get("token");
  if (token === chat?.token) return;
  if (chat?.token) end("elsewhere");
  if (token) start({ token });
}

/** @param {string} text */
function tell(text) {
  news = text;
  draw();
}

/** @param {boolean} research */
function begin(research) {
  if (provider && !voices.reportValidity()) return;
  news = "";
  start({ research, agreed: $("by-llm").matches(":checked") ? provider : undefined });
}

/** @param {string} token */
function join(token) {
  end();
  device.set("token", token);
  start({ token });
}

$("private").onclick = () => begin(false);
$("shared").onclick = () => begin(true);
$("dismiss").onclick = () => {
  tell("");
  focus();
};
$("down").onclick = () => draft.box.focus();
$("up").onclick = () => $("plan").focus();
$("retry").onclick = () => chat?.connection.open();
$("more").onclick = () => chat && openMenu(chat, () => end("forgotten"));
addEventListener("storage", sync);
addEventListener("pageshow", () => device.works() && sync());
sync();
if (!chat) end();

// A host page chooses its frame's address, so it could plant a link of its own there and read along.
if (!embedded) watchForLinks({ held: () => chat?.token, join, tell });

if (embedded) {
  // Any page may hear these, so they carry nothing.
  const close = () => parent.postMessage("stagecoach:close", "*");
  $("close").hidden = false;
  $("close").onclick = close;
  addEventListener("keydown", ({ key, isComposing }) => {
    if (key === "Escape" && !isComposing && !document.querySelector("dialog[open]")) close();
  });
  addEventListener(
    "message",
    ({ source, data }) => source === parent && data === "stagecoach:open" && focus(),
  );
  parent.postMessage("stagecoach:ready", "*");
}
