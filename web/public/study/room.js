// The chat itself.
import { $, button, el, setText } from "../lib/dom.js";
import { Transcript } from "../lib/transcript.js";
import { finish, report, withdraw } from "./exits.js";
import { messageBox } from "./message-box.js";
import { count } from "./parts.js";
import { keepInReach } from "./role.js";
import { entitle } from "./screen.js";
import { turns } from "./turns.js";

/** A transcript takes its reader for the seeker, whichever role they play. @param {Message} message @param {Pairing} [pairing] @returns {Message} */
function asSeenBy(message, pairing) {
  if (message.role === "coach" || message.role === "system") return message;
  return { ...message, role: message.role === pairing?.role ? "seeker" : "helper" };
}

/** @param {number} taken @param {number} minimum */
function drawProgress(taken, minimum) {
  const enough = taken >= minimum;
  Object.assign($("meter"), { hidden: minimum < 2, max: minimum, value: taken });
  setText($("turns"), enough ? count(taken, "turn") : `${taken} of ${count(minimum, "turn")}`);
  $("turns").classList.toggle("enough", enough && minimum > 1);
  setText(
    $("enough"),
    enough && minimum > 1 ? "You have taken enough turns. Finish whenever you are ready." : "",
  );
  $("finish").classList.toggle("solid", enough);
}

/** @param {Visit} visit @param {() => WorkerSession} session @param {() => void} changed */
export function chatRoom({ study, tab }, session, changed) {
  /** @type {Pairing | undefined} */
  let pairing;
  let unread = 0;
  let leaving = false;
  const asked = new WeakSet();

  /** @param {string} text @param {Flags} flags @param {string} [id] */
  function say(text, flags, id) {
    transcript.follow();
    session().say(text, flags, id);
  }

  /** @param {Outgoing} item */
  function sendAnyway({ id, text, flags }) {
    session().outbox.remove(id);
    say(text, { pasted: flags?.pasted }, id);
    draft.focus();
  }

  const draft = messageBox(tab, {
    say,
    typing: () => session().tellTyping(),
  });
  const transcript = new Transcript($("transcript"), {
    choose(text) {
      say(text, {});
      draft.focus();
    },
    edit(item) {
      session().outbox.remove(item.id);
      draft.edit(item);
      changed();
    },
    offer(item) {
      if (item.code !== "personal_details") return;
      const node = button("Send anyway", () => sendAnyway(item));
      // The partner is waiting, so the question must not lie out of sight below a long message.
      if (!asked.has(item)) queueMicrotask(() => node.scrollIntoView({ block: "nearest" }));
      asked.add(item);
      return node;
    },
  });

  $("finish").onclick = () => finish(study, session());
  $("report").onclick = () => report(session());
  $("withdraw").onclick = () => withdraw(session());
  $("onward").onclick = () => {
    leaving = true;
    changed();
  };

  return {
    /** A chat that ends unasked stays in view, so that its last words can be read. */
    lingers: () => !leaving && !session().notes.left && session().messages.length > 0,

    /** @param {Message} message @param {boolean} fresh */
    add(message, fresh) {
      const item = transcript.add(asSeenBy(message, session().pairing), fresh);
      if (message.role === "system") item.prepend(el("small", "", "Only you can see this"));
      if (fresh && document.hidden && message.role !== pairing?.role) unread++;
    },

    /** @param {Step} [step] */
    draw(step) {
      const { messages, outbox, status, typingEnds, ending } = session();
      if (pairing?.chat !== session().pairing?.chat) {
        pairing = session().pairing;
        leaving = false;
        if (pairing) keepInReach(study, pairing);
      }
      if (ending && tab.get("draft")) draft.clear();
      if (!document.hidden) unread = 0;
      if (step) entitle(unread ? `(${unread}) ` : "");

      const online = status === "online";
      const thinking = pairing?.partner === "coach" && messages.at(-1)?.role === "seeker";
      const typing = online && !ending && (thinking || Date.now() < typingEnds);
      const choices = outbox.items.length || ending ? [] : messages.at(-1)?.choices;
      transcript.update(outbox.items, choices ?? [], typing, online);
      drawProgress(turns(session()), study.minimum_turns);
    },

    clear() {
      transcript.clear();
      draft.clear();
    },
  };
}
