// Names for parts of the socket's frames, which `generated.d.ts` holds. All of these types are global and live
// outside `public/`, so that no seeker downloads them or their imports.

type FrameOf<Frame, Type> = Extract<Frame, { type: Type }>;

type SeekerWelcome = Extract<FrameOf<ServerFrame, "welcome">, { chat: string }>;

type Pairing = FrameOf<ServerFrame, "paired">;

type StudyEnding = FrameOf<ServerFrame, "ended">;

/** A part of a plan that is in the seeker's own words. */
type PlanPart = Exclude<keyof Plan, "importance" | "confidence">;

/** What a `say` may carry beside its text. */
type Flags = Omit<Say, "id" | "text">;

/** Sent at once or not at all, and answered by one frame. */
type ClientRequest = Exclude<ClientFrame, { type: "hello" | "say" | "typing" | "ping" }>;

/** By question id. A skipped question is absent. */
type Answers = Record<string, string | number>;
