import { Chat } from "../lib/chat.js";

const REFUSALS = [
  "unknown_study",
  "bad_participant",
  "study_full",
  "already_taking_part",
  "already_took_part",
  "not_invited",
  "not_due",
];
const TYPING_SHOWN_MS = 5000;

/** The frames that answer requests. The others have no sure answer of their own: see `act`. */
const ANSWERS = new Map([
  ["finish", "ended"],
  ["report", "reported"],
  ["survey", "surveyed"],
]);

/** Timers slow down in a background tab, so time left is kept as a moment, never counted down. */
const inSeconds = (seconds = 0) => Date.now() + seconds * 1000;

/** A worker's place in a study, from consent to the code. It knows nothing of the page. */
export class WorkerSession extends Chat {
  /** Unknown until the first welcome. @type {WorkerStage | undefined} */
  stage;
  /** @type {Pairing | undefined} */
  pairing;
  /** @type {StudyEnding | undefined} */
  ending;
  /** @type {CrisisNotice | undefined} */
  notice;
  /** Why this worker cannot take part. */
  refusal = "";
  waitEnds = 0;
  /** 0 while the partner is here. */
  graceEnds = 0;
  typingEnds = 0;
  /** When either side last typed or came back, which puts off the end of a silent chat. */
  stirredAt = 0;
  /** Either worker has withdrawn the chat. */
  erased = false;
  /** A request is on its way. */
  busy = false;
  #view;
  #device;

  /** @param {ChatView} view @param {Visit} visit */
  constructor(view, { device, link }) {
    super(view, device, { token: device.get("token"), link, final: [...REFUSALS, "unknown_token"] });
    this.#view = view;
    this.#device = device;
    /** A later visit without the first one's token cannot reach the earlier data. */
    this.isSurveyOnly = !!link.visit && !link.first_token;
    /** @type {Notes} */
    this.notes = (this.token && device.get("notes")) || {};
  }

  /** @param {Notes} news */
  note(news) {
    this.#device.set("notes", Object.assign(this.notes, news));
    this.#view.change();
  }

  /** Makes a request, and keeps the notes if it succeeds. @param {ClientRequest} frame @param {Notes} [notes] */
  async act(frame, notes) {
    if (this.busy) return;
    this.busy = true;
    try {
      // Frames are handled in order, so a pong with no error before it means that this one was accepted.
      const done = this.request(frame, ANSWERS.get(frame.type) ?? "pong");
      if (!ANSWERS.has(frame.type)) this.connection.send({ type: "ping" });
      await done;
      if (notes) this.note(notes);
    } finally {
      this.busy = false;
      this.#view.change();
    }
  }

  tellTyping() {
    if (this.status !== "online") return;
    this.stirredAt = Date.now();
    this.connection.send({ type: "typing" });
  }

  /** Gives the session up on this device, unless another tab has taken a new one already. */
  forget() {
    this.close();
    if (this.#device.get("token") === this.token)
      for (const key of this.#device.keys()) this.#device.set(key);
  }

  /** @param {ServerFrame} frame */
  receive(frame) {
    switch (frame.type) {
      case "welcome":
        if ("stage" in frame) this.stage = frame.stage;
        this.graceEnds = 0;
        break;
      case "working":
        this.#advance("working");
        break;
      case "waiting":
        this.#advance("waiting");
        this.waitEnds = inSeconds(frame.seconds_left);
        break;
      case "paired":
        if (this.stage !== "ended") this.#advance("chatting");
        this.pairing = frame;
        if (!this.notes.pairedAt) this.note({ pairedAt: Date.now() });
        break;
      case "typing":
        this.stirredAt = Date.now();
        this.typingEnds = Date.now() + TYPING_SHOWN_MS;
        break;
      case "message":
        if (frame.role !== this.pairing?.role && frame.role !== "system") this.typingEnds = 0;
        break;
      case "partner":
        this.stirredAt = Date.now();
        this.graceEnds = frame.present ? 0 : inSeconds(frame.seconds_left);
        break;
      case "ended":
        this.#advance("ended");
        this.ending = frame;
        break;
      case "notice":
        this.notice = frame;
        break;
      case "erased":
        this.erased = true;
        this.messages = [];
        break;
      case "error":
        // With no id it refuses a late `typing`, which must not be blamed on a message.
        if (frame.code === "chat_over" && !frame.id) return;
        if (!REFUSALS.includes(frame.code)) break;
        this.refusal = frame.message;
        this.close();
    }
    if (this.ending || this.erased) for (const { id } of this.outbox.items) this.outbox.remove(id);
    super.receive(frame);
  }

  /** Two tabs opened together get a token each. The one that is used must be the one kept. @param {WorkerStage} stage */
  #advance(stage) {
    if (this.stage === "consent") this.#device.set("token", this.token);
    this.stage = stage;
  }
}
