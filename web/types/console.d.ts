// The console's API. Offsets count code points, and `end` is exclusive.

type Me = Member;

interface Span extends Extent {
  label: string;
}

interface Facets {
  studies: { id: string; arms: string[] }[];
  stages: string[];
  flags: string[];
  annotators: string[];
}

interface ChatRow {
  chat: string;
  source: string;
  started: string;
  messages: number;
  study?: string;
  arm?: string;
  stage?: string;
  flags: string[];
  unfinished: boolean;
  coded: string[];
  preview: string;
}

interface ChatList {
  total: number;
  unfinished: number;
  /** Chats that are still being indexed. */
  pending: number;
  page_size: number;
  chats: ChatRow[];
}

interface CodedMessage {
  seq: number;
  role: string;
  text: string;
  sentences: Extent[];
  annotations: Annotation[];
}

interface ReadMessage extends CodedMessage, ResearcherView {
  at?: string;
  story?: Story & { helpful?: boolean };
  did_not_fit?: boolean;
  why?: string[];
}

interface StagePoint extends StateView {
  seq: number;
}

interface WholeChat {
  chat: string;
  source: string;
  details: Record<string, unknown>;
  stages: StagePoint[];
  messages: ReadMessage[];
}

interface PreviewedMessage {
  chat: string;
  speaker: string;
  text: string;
  labels: { layer: string; label: string; by: string | null }[];
  notes: [string, string][];
}

interface StudyState {
  id: string;
  title: string;
  running: boolean;
  quota: number | null;
  completed_chats: number;
  arriving: number;
  waiting: number;
  chatting: number;
  outcomes: Record<string, number>;
  arms: Record<string, number>;
  flags: Record<string, number>;
  longest_wait_seconds: number | null;
  codes: Record<string, string> | null;
  /** By later visit: its code, and how many have completed it. */
  visit_codes: Record<string, string> | null;
  visits: Record<string, number>;
  /** What follows `study/` in its trial's link. */
  trial: string | null;
  unfilled_blank: string | null;
  reports: StudyReport[];
  /** Only while a labelling study is running. */
  labelling: LabellingProgress | null;
}

interface OfferedStory {
  id: string;
  text: string;
  stage: string;
  topic: string;
  process: string;
  origin: "seeker" | "imported";
  status: "waiting" | "shown";
}

interface LayerModels {
  layer: string;
  serving: string | null;
  base: string | null;
  labelled_chats: number;
  trained: TrainedModel[];
}

/** A span as it is drawn. */
interface Mark extends Extent {
  text: string;
  /** Who made it, in words. */
  title: string;
  kind: "model" | "person" | "settled" | "aside";
  /** Underlines in different layers never share a lane. */
  layer?: string;
  /** None is grey. */
  hue?: number;
}

type Child = Node | string;

/** `signal` aborts when the page is left. */
type Page = (query: URLSearchParams, visit: { me: Me; signal: AbortSignal }) => Promise<HTMLElement>;
