// What the study pages add to the protocol, and what their modules say to each other.

/** With neither `choices` nor `scale`, the answer is free text. */
interface SurveyQuestion {
  id: string;
  ask: string;
  choices?: string[];
  scale?: [number, number];
  /** What the scale's lowest and highest points mean. */
  ends?: [string, string];
}

/** By question id. A skipped question is absent. */
type Answers = Record<string, string | number>;

/** The answer to `GET /study/ID/about`. */
interface Study {
  id: string;
  title: string;
  consent: string;
  instructions: string;
  rules: string[];
  minimum_turns: number;
  longest_wait_seconds: number;
  idle_seconds: number;
  coach: "never" | "after_wait" | "always";
  /** The name, in the link's query, of the participant's id. */
  parameter: string | null;
  /** Who is sent the chat, in an arm whose coach uses a language model. */
  llm_provider: string | null;
  trial: boolean;
  visits: LaterVisit[];
  /** Added by the page: the visit that its link names. */
  later?: LaterVisit;
  before: SurveyQuestion[];
  after: SurveyQuestion[];
  /** Present if workers label sentences, and do not chat. */
  labelling: LabellingPlan | null;
}

interface LaterVisit {
  name: string;
  delay_seconds: number;
  minimum_turns: number;
  survey: SurveyQuestion[];
}

/** What a worker's link says about them. */
interface StudyLink {
  study: string;
  participant: string;
  platform_study?: string;
  platform_session?: string;
  platform_parameters: Record<string, string>;
  visit?: string;
  first_token?: string;
}

type SeatStage = "consent" | "waiting" | "chatting" | "working" | "ended";

interface Pairing {
  chat: string;
  /** When this visit's part of the chat began. */
  since: string;
  role: "seeker" | "helper";
  partner: "worker" | "coach";
  card: string;
  persona?: string;
}

interface StudyEnding {
  outcome: "completed" | "partner_left" | "unmatched" | "left_early" | "technical_failure" | "no_consent";
  code?: string;
  return_to?: string;
  /** The `after` survey is still to be answered. */
  survey: boolean;
  may_start_again: boolean;
}

interface CrisisNotice {
  text: string;
  helplines: Helpline[];
}

type StudyFrame =
  | { type: "waiting"; seconds_left: number }
  | ({ type: "paired" } & Pairing)
  | { type: "working" }
  | { type: "task"; task: LabellingTask | null }
  | { type: "answered"; explanation?: Explanation }
  | { type: "typing" }
  | { type: "partner"; present: boolean; seconds_left?: number }
  | ({ type: "ended" } & StudyEnding)
  | ({ type: "notice" } & CrisisNotice)
  | { type: "reported" }
  | { type: "surveyed" };

type StudyRequest =
  | { type: "consent"; agree: boolean; answers?: Answers; llm?: boolean; llm_provider?: string }
  | { type: "finish" }
  | { type: "next" }
  | { type: "answer"; task: number; choices: number[] }
  | { type: "report"; reason?: string }
  | { type: "survey"; answers: Answers };

/** One worker in one study. */
interface Visit {
  study: Study;
  link: StudyLink;
  device: Store;
  tab: Store;
  /** Milliseconds by which the server's clock is ahead of this device's. */
  skew: number;
}

/** What the server does not remember for a seat, so the device does. */
interface Notes {
  /** When this device first heard of the pairing. */
  pairedAt?: number;
  /** The role card has been read. */
  briefed?: boolean;
  /** This worker ended the chat. */
  left?: boolean;
  /** The `after` survey has been sent or skipped. */
  surveyed?: boolean;
  reported?: boolean;
  withdrawn?: boolean;
  /** They tried to start again, and were refused. */
  turnedAway?: boolean;
}

type StudySeat = import("../public/study/seat.js").Seat;

type Step =
  | "refused"
  | "consent"
  | "instructions"
  | "before"
  | "waiting"
  | "role"
  | "chat"
  | "working"
  | "over"
  | "after"
  | "code"
  | "withdrawn";
