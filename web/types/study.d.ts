// What the study pages read before they open the socket, and what their modules say to each other.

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
type StudyLink = Required<Pick<Hello, "study" | "participant" | "platform_parameters">> &
  Pick<Hello, "platform_study" | "platform_session" | "visit" | "first_token">;

/** One worker in one study. */
interface Visit {
  study: Study;
  link: StudyLink;
  device: Store;
  tab: Store;
  /** Milliseconds by which the server's clock is ahead of this device's. */
  skew: number;
}

/** What the server does not remember for a session, so the device does. */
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

type WorkerSession = import("../public/study/worker-session.js").WorkerSession;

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

type CrisisNotice = Extract<ServerFrame, { type: "notice" }>;
