import { Connection } from "./connection.js";
import { Outbox } from "./outbox.js";

const OFFLINE = "There is no connection. Try again when it is back.";
/** @type {Record<string, string>} */
const ANSWERS = { share: "shared", erase: "erased", rate: "rated", link: "linked" };

/** One chat, from hello to its end. It knows nothing of the page. */
export class Chat {
  /** @type {Message[]} */
  messages = [];
  /** Each seq that awaits a reply. @type {Set<number | undefined>} */
  unanswered = new Set();
  /** @type {Status} */
  status = "connecting";
  reason = "";
  /** Where history ends and news begins. */
  horizon = Infinity;
  /** Whether each story helped. @type {Map<string, boolean>} */
  ratings = new Map();
  /** The seq of each reply that did not fit. @type {Set<number>} */
  misfits = new Set();
  /** A link to this chat is open. */
  hasLink = false;
  /** `token` is that link's, so it ends with the link. */
  byLink = false;
  /** A language model words the replies. */
  llm = false;
  /** Who runs the server's language model, if it has one. @type {string | undefined} */
  provider;
  /** Oldest first. @type {Pending[]} */
  #pending = [];
  #view;
  #device;

  /** @param {ChatView} view @param {Store} device @param {Start} start */
  constructor(view, device, { token, research, agreed, link, final = ["unknown_token"] }) {
    this.#view = view;
    this.#device = device;
    this.token = token;
    this.research = research;
    this.connection = new Connection({
      hello: () => ({
        type: "hello",
        token: this.token,
        research: this.research,
        llm: agreed ? true : undefined,
        llm_provider: agreed,
        after: this.seq,
        locale: navigator.language,
        time_zone: Intl.DateTimeFormat().resolvedOptions().timeZone,
        ...link,
      }),
      final: ({ code }) => final.includes(code),
      frame: (frame) => this.receive(frame),
      status: (status, reason = "") => {
        this.status = status;
        this.reason = reason;
        this.#rewind();
        this.#changed();
      },
    });
    this.outbox = new Outbox(this.connection, device);
  }

  get seq() {
    return this.messages.at(-1)?.seq ?? 0;
  }

  /** @param {string} text @param {Flags} [flags] @param {string} [id] */
  say(text, flags, id) {
    this.outbox.add(text, flags, id);
    this.#changed();
  }

  /** Never queued: the user must know whether it happened. @param {ClientRequest} frame */
  request(frame, answer = ANSWERS[frame.type] ?? frame.type) {
    return new Promise((resolve, reject) => {
      if (this.status !== "online") return reject(OFFLINE);
      this.#pending.push({ answer, resolve, reject });
      this.connection.send(frame);
    });
  }

  /** @returns {Promise<Progress>} */
  progress() {
    return this.request({ type: "progress", utc_offset_minutes: -new Date().getTimezoneOffset() });
  }

  close() {
    this.connection.close();
    this.#rewind();
  }

  #rewind() {
    this.outbox.rewind();
    for (const { reject } of this.#pending.splice(0)) reject(OFFLINE);
  }

  /** @param {ServerFrame} frame */
  receive(frame) {
    const index = this.#pending.findIndex(({ answer }) => answer === frame.type);
    if (index >= 0) this.#pending.splice(index, 1)[0]?.resolve(frame);
    switch (frame.type) {
      case "welcome":
        this.horizon = Math.min(this.horizon, this.token ? frame.last : 0);
        if (!this.token) this.#device.set("token", frame.token);
        this.token = frame.token;
        if ("stage" in frame) break;
        this.research = frame.research;
        this.hasLink = frame.has_link;
        this.byLink = frame.by_link;
        this.llm = frame.llm;
        this.provider = frame.llm_provider;
        break;
      case "message":
        if (frame.seq <= this.seq) return;
        this.messages.push(frame);
        if (frame.id) this.outbox.remove(frame.id);
        if (frame.role === "seeker") this.unanswered.add(frame.seq);
        this.unanswered.delete(frame.reply_to);
        this.#view.message(frame, frame.seq > this.horizon);
        break;
      case "ack":
        this.outbox.acknowledge(frame.id);
        break;
      case "shared":
        this.research = frame.research;
        break;
      case "llm":
        this.llm = frame.agreed;
        break;
      case "rated":
        this.ratings.set(frame.story, frame.helpful);
        break;
      case "misfit":
        this.misfits.add(frame.reply);
        break;
      case "linked":
        this.hasLink = !!frame.token;
        if (!this.byLink) break;
        if (!frame.token) return this.#view.end("revoked");
        this.token = frame.token;
        this.#device.set("token", frame.token);
        break;
      case "erased":
        return this.#view.end("erased");
      case "error":
        if (frame.code === "unknown_token")
          return this.#view.end(this.byLink && this.status === "online" ? "unlinked" : "gone");
        if (this.#pending.length && !frame.id) this.#pending.shift()?.reject(frame.message);
        else this.outbox.refuse(frame);
    }
    this.#changed();
  }

  #changed() {
    if (this.status === "online") this.outbox.flush();
    this.#view.change();
  }
}
