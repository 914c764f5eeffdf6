// What the modules in `public/` say to each other.

type Status = "connecting" | "online" | "offline" | "unreachable";

interface ConnectionOwner {
  /** The first frame of each new socket. */
  hello(): ClientFrame;
  frame(frame: ServerFrame): void;
  /** Whether a refused hello goes to `frame` instead of being tried again. */
  final(refusal: Refusal): boolean;
  /** `reason` is the server's own, when it refused the hello. */
  status(status: Status, reason?: string): void;
}

/** A message that has not yet come back from the server. */
interface Outgoing {
  id: string;
  text: string;
  flags?: Flags;
  /** Milliseconds since the epoch, raised where needed so that no two are equal. */
  order: number;
  /** `held` is tried again after a pause; `failed` is not. */
  state: "sending" | "sent" | "held" | "failed";
  /** The `message` and `code` of its refusal. */
  reason?: string;
  code?: RefusalCode;
}

interface TranscriptActions {
  choose(text: string): void;
  edit(item: Outgoing): void;
  /** Another button for a message that was refused. */
  offer?(item: Outgoing): Node | undefined;
}

/** How a chat says hello. */
interface Start {
  token?: string;
  research?: boolean;
  /** The provider that a new chat's words may go to. */
  agreed?: string;
  link?: StudyLink;
  /** The codes of the refusals that trying again cannot mend. */
  final?: string[];
}

/** A request that awaits its answer. */
interface Pending {
  /** The type of the frame that answers it. */
  answer?: string;
  resolve(frame: ServerFrame): void;
  /** `problem` is fit to show. */
  reject(problem: string): void;
}

/** Why a chat left the screen. */
type Ending =
  | "erased"
  | "forgotten"
  | "gone"
  | "elsewhere"
  /** This device revoked the link that it had joined by. */
  | "revoked"
  /** The link that this tab had joined by was ended from somewhere else. */
  | "unlinked";

/** The page, as a link that has just been opened sees it. */
interface LinkHost {
  /** The token of the chat that the device holds now. */
  held(): string | undefined;
  /** Forgets any such chat, and opens this one. */
  join(token: string): void;
  /** Shows a line above the chat. An empty one removes it. */
  tell(news: string): void;
}

type CoachChat = import("../public/lib/chat.js").Chat;
type Connection = import("../public/lib/connection.js").Connection;
type Store = typeof import("../public/lib/storage.js").device;

interface ChatView {
  /** `fresh` is false for history. */
  message(message: Message, fresh: boolean): void;
  /** Anything else about the chat has changed. */
  change(): void;
  end(ending: Ending): void;
}

/** Makes a button that closes the plan panel and says its text. */
type Reply = (text: string, className?: string) => HTMLElement;

/** A question in a dialog. If `run` rejects, the dialog stays open and shows why. */
interface Question {
  title: string;
  text: string | Node;
  action: string;
  danger?: boolean;
  run(): unknown;
}
