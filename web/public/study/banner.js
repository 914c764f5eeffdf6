// The one thing that most needs saying about the connection, the partner or the time.
import { $, setText } from "../lib/dom.js";
import { timeLeft } from "./parts.js";
import { spoken } from "./turns.js";

const IDLE_WARNING_MS = 60_000;

const CONNECTION = {
  connecting: "Connecting…",
  offline: "You are offline. Keep this tab open, and it will reconnect.",
  unreachable: "Cannot connect to the study. Still trying.",
};

/** When silence will end the chat, if it is this worker's turn to break it. @param {Visit} visit @param {WorkerSession} session */
function idleEnds({ study, skew }, { messages, pairing, notes, stirredAt }) {
  const last = spoken(messages).at(-1);
  if (last && last.role === pairing?.role) return Infinity;
  const wroteAt = last ? Date.parse(last.at) - skew : (notes.pairedAt ?? Infinity);
  // The server hears of typing only once in each tenth of the idle time.
  return Math.max(wroteAt + study.idle_seconds * 1000, stirredAt + study.idle_seconds * 900);
}

/** @param {Visit} visit @param {WorkerSession} session @returns {{ kind: string, text: string, ends?: number } | undefined} */
function notice(visit, session) {
  if (session.refusal) return;
  if (session.status !== "online")
    return { kind: session.status, text: session.reason || CONNECTION[session.status] };
  if (session.stage !== "chatting") return;
  const ends = idleEnds(visit, session);
  if (ends - Date.now() <= IDLE_WARNING_MS && !session.graceEnds)
    return {
      kind: "idle",
      text: "Are you still there? The chat will end soon unless you write something.",
      ends,
    };
  if (session.graceEnds) {
    const text =
      "Your partner has lost their connection. If they are not back in time, you still get a code.";
    return { kind: "away", text, ends: session.graceEnds };
  }
}

/** The clock stands apart from the words, so that only they are read out. @param {Visit} visit @param {WorkerSession} session */
export function drawBanner(visit, session) {
  const { kind = "", text = "", ends = 0 } = notice(visit, session) ?? {};
  $("banner").className = kind;
  setText($("status"), text);
  $("clock").hidden = !ends;
  setText($("clock"), ends ? timeLeft(ends) : "");
  $("retry").hidden = kind !== "unreachable";
}
