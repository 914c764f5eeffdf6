// The socket protocol, as the browser sees it. These types are global and live outside `public/`,
// so that no seeker downloads them or their imports.

interface Story {
  id: string;
  text: string;
  stage: string;
  topic: string;
  /** "illustration" when the project wrote the story. */
  origin: string;
}

interface Helpline {
  name: string;
  phone?: string;
  url?: string;
}

interface Message {
  /** Rises within a chat, with gaps. */
  seq: number;
  role: "seeker" | "coach" | "helper" | "system";
  text: string;
  at: string;
  /** On a seeker's message: the `id` of the `say` that sent it. */
  id?: string;
  reply_to?: number;
  story?: Story;
  after_story?: string;
  choices?: string[];
  helplines?: Helpline[];
}

interface Refusal {
  code: string;
  /** Fit to show. */
  message: string;
  id?: string;
  retry_after_ms?: number;
}

type ServerFrame =
  | { type: "welcome"; token: string; chat: string; research: boolean; last: number }
  | ({ type: "message" } & Message)
  | ({ type: "error" } & Refusal)
  | { type: "ack"; id: string; seq: number }
  | { type: "shared"; research: boolean }
  | { type: "erased" }
  | { type: "pong" };

type ClientFrame =
  | { type: "hello"; token?: string; after?: number; research?: boolean; locale?: string }
  | { type: "say"; id: string; text: string }
  | { type: "share"; research: boolean }
  | { type: "erase" }
  | { type: "ping" };
