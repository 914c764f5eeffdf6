// What the modules in `public/` say to each other.

type Status = "connecting" | "online" | "offline" | "unreachable";

interface ConnectionOwner {
  /** The first frame of each new socket. */
  hello(): ClientFrame;
  frame(frame: ServerFrame): void;
  /** `reason` is the server's own, when it refused the hello. */
  status(status: Status, reason?: string): void;
}

/** A message that has not yet come back from the server. */
interface Outgoing {
  id: string;
  text: string;
  /** Milliseconds since the epoch, raised where needed so that no two are equal. */
  order: number;
  /** `held` is tried again after a pause; `failed` is not. */
  state: "sending" | "sent" | "held" | "failed";
  reason?: string;
}

/** Why a chat left the screen. */
type Ending = "erased" | "forgotten" | "gone" | "elsewhere";

interface ChatView {
  /** `fresh` is false for history. */
  message(message: Message, fresh: boolean): void;
  /** Anything else about the chat has changed. */
  change(): void;
  end(ending: Ending): void;
}

/** A question in a dialog. If `run` rejects, the dialog stays open and shows why. */
interface Question {
  title: string;
  text: string;
  action: string;
  danger?: boolean;
  run(): unknown;
}
