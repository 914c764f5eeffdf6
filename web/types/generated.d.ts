// Made from the Rust types by ts-rs. To rewrite it, run:
// STAGECOACH_TEST_REWRITE=1 cargo test --lib web_types

type Agreement = { alpha: Figure, annotators: Array<Annotator>, pairs: Array<CoderPair>, with_model: Array<CoderPair>,
/**
 * How many units are in dispute, and how many have a settlement.
 */
open: number, settled: number, };

type Annotation = { layer: string, label: string, start: number, end: number,
/**
 * The model or person that made it: `model:ID`, `settled:NAME` or a name. An import may name nobody.
 */
by?: string, confidence?: number, };

type Annotator = { name: string, sentences: number, };

type CheckIn = { at: string, outcome: CheckInOutcome, step: string, };

type CheckInOutcome = "done" | "partly" | "missed";

type ClientFrame = { "type": "hello" } & Hello | { "type": "say" } & Say | { "type": "share", research: boolean, } | { "type": "llm", agree: boolean, llm_provider?: string, } | { "type": "rate", story: string, helpful: boolean, } | { "type": "link",
/**
 * Either way, an older link stops working.
 */
open: boolean, } | { "type": "progress",
/**
 * It serves only if the server does not know the time zone of `hello`.
 */
utc_offset_minutes?: number, } | { "type": "consent", agree: boolean, answers?: Answers, llm?: boolean, llm_provider?: string, } | { "type": "typing", } | { "type": "finish", } | { "type": "report", reason?: string, } | { "type": "survey", answers: Answers, } | { "type": "next", } | { "type": "answer", task: number, choices: Array<number>, } | { "type": "erase", } | { "type": "ping", };

type CoderPair = { a: string, b: string, kappa: Figure, span_f1: Figure, };

/**
 * As a string, the option that names its column.
 */
type ColumnJob = "text" | "speaker" | "chat" | "coder" | "row" | "layer" | "note" | "left_out" | "record" | "undecided";

/**
 * The most urgent comes first.
 */
type Concern = "suicide" | "emergency" | "eating_disorder" | "underweight" | "minor" | "pregnancy" | "medication";

/**
 * Words to which the people who labelled their sentence did not all give the same label.
 */
type Difference = {
/**
 * By coder. Whoever gave these words no label is absent.
 */
labels: { [key in string]: string }, start: number, end: number, };

/**
 * It does not say who spoke, since a transcript's speakers may be people's names.
 */
type EarlierMessage = { same_speaker: boolean, text: string, };

/**
 * What a worker is told after a practice example.
 */
type Explanation = { right: boolean, why: string, };

/**
 * A stretch of a text, in code points. `end` is exclusive.
 */
type Extent = { start: number, end: number, };

type Figure = { value: number | null, unit: string, n: number, why_undefined?: string, };

type FilePreview = { name: string, sheets: Array<string>,
/**
 * None for captions, a document or JSON.
 */
columns: Array<PreviewColumn>,
/**
 * Whether its turns can be cut into sentences.
 */
has_rows: boolean, remarks: Array<string>, problem: string | null, chats: number, messages: number, first: PreviewedMessage[], };

type Hello = { token?: string, after?: number, research?: boolean, llm?: boolean, llm_provider?: string, locale?: string, time_zone?: string, study?: string, participant?: string, platform_study?: string, platform_session?: string, platform_parameters?: { [key in string]: string }, visit?: string,
/**
 * On a later visit, the token of the first.
 */
first_token?: string, };

type Helpline = { name: string, phone?: string, url?: string, };

type ImportPreview = { files: Array<FilePreview>,
/**
 * Those that the files would use, with their labels.
 */
layers: { [key in string]: Array<string> },
/**
 * One that is found only once every file has been read.
 */
problem: string | null, };

type LabelOf = { layer: string, label: string, };

/**
 * How many of a worker's answers could be compared with some labels, and how many of those matched.
 */
type LabellerScore = { matched: number, of: number, };

/**
 * What a worker is to answer now.
 */
type LabellingTask = { id: number, practice: boolean,
/**
 * Among the practice examples, or else among the sentences.
 */
number: number, of: number, before: Array<EarlierMessage>,
/**
 * What comes before the sentence in its message, the sentence, and what comes after.
 */
message: [string, string, string], };

type Meaning = { name: string, about: string, };

type Member = { id: string,
/**
 * As their labels give it. The owner has none until they first sign in.
 */
name: string, role: Rank,
/**
 * They are never shown a model's labels while they annotate.
 */
blind: boolean, revoked: boolean, joined: boolean, };

type Message = {
/**
 * Rises within a chat, with gaps.
 */
seq: number, role: Sender, at: string,
/**
 * The `seq` that the coach is answering. Absent when it speaks first: the greeting, or a check-in after a long gap.
 */
reply_to?: number, text: string,
/**
 * On one's own message: the `id` of the `say` that sent it.
 */
id?: string, helplines?: Array<Helpline>, moves?: Array<Move>, state?: StateView, story?: Story,
/**
 * What the coach says below the story's card.
 */
after_story?: string, plan?: PlanView, choices?: Array<string>, concern?: Concern,
/**
 * `script`, or a language model's name.
 */
worded_by?: string, };

type ModelComparison = { chats: number, sentences: number, serving: Scores | null, candidate: Scores, };

type Move = "greet" | "reflect" | "affirm" | "ask" | "inform" | "suggest" | "story" | "plan" | "check_in" | "summarise" | "refer" | "close";

/**
 * Safe in a link, a file name and a spreadsheet.
 */
type Name = string;

type Partner = "worker" | "coach";

/**
 * Any part may be missing while the plan is being made. An agreed plan has a step and a time.
 */
type Plan = { step?: string, when?: string, where?: string,
/**
 * The "if" of the if-then.
 */
obstacle?: string,
/**
 * The "then".
 */
fallback?: string,
/**
 * From 0 to 10, as is `confidence`. The coach does not ask for these, and stored plans may have them.
 */
importance?: number, confidence?: number, };

/**
 * In the seeker's own words.
 */
type PlanView = { step?: string, when?: string, where?: string, obstacle?: string, fallback?: string, importance?: number, confidence?: number, agreed: boolean, };

type PlanWithReminder = {
/**
 * The days and times as worked out, in the time zone of `hello`.
 */
reminder: string,
/**
 * The text of an .ics file. A plan with no fixed days has none.
 */
calendar?: string, step?: string, when?: string, where?: string,
/**
 * The "if" of the if-then.
 */
obstacle?: string,
/**
 * The "then".
 */
fallback?: string,
/**
 * From 0 to 10, as is `confidence`. The coach does not ask for these, and stored plans may have them.
 */
importance?: number, confidence?: number, };

type PreviewColumn = { heading: string, job: ColumnJob, guessed: boolean, examples: Array<string>, };

type Progress = {
/**
 * A safety concern stands, so nothing else is shown.
 */
paused: boolean, plan?: PlanWithReminder,
/**
 * Oldest first.
 */
check_ins: Array<CheckIn>,
/**
 * Oldest first.
 */
worksheets: Array<Worksheet>,
/**
 * The coach's guess, as a sentence.
 */
stage: string | null,
/**
 * What the seeker can say to correct the guess.
 */
stages: Array<StageStatement>, };

type Rank = "coder" | "researcher" | "owner";

type Refusal = { code: RefusalCode,
/**
 * Fit to show.
 */
message: string, id?: string, retry_after_ms?: number, };

type RefusalCode = "bad_frame" | "unknown_frame" | "hello_first" | "unknown_token" | "unknown_story" | "unknown_study" | "unknown_provider" | "bad_participant" | "study_full" | "already_taking_part" | "already_took_part" | "not_invited" | "not_due" | "out_of_turn" | "personal_details" | "chat_over" | "empty_text" | "too_long" | "rate_limited" | "busy" | "storage_full" | "storage_failed";

/**
 * What an export and the console hold beside a reply's text, which has the helplines in it.
 */
type ResearcherView = {
/**
 * Why the script worded a reply that the model should have.
 */
fell_back?: string, moves?: Array<Move>, state?: StateView, story?: Story,
/**
 * What the coach says below the story's card.
 */
after_story?: string, plan?: PlanView, choices?: Array<string>, concern?: Concern,
/**
 * `script`, or a language model's name.
 */
worded_by?: string, };

/**
 * A person's part in a live chat.
 */
type Role = "seeker" | "helper";

type Say = { id: string, text: string,
/**
 * In a study: refuse the message if it holds personal details.
 */
warn?: boolean, pasted?: boolean,
/**
 * The `seq` of a reply that did not fit.
 */
misfit?: number, };

type SchemeLayer = { name: string, about: string, labels: Array<Meaning>,
/**
 * A helper's sentence has no label in this layer.
 */
seeker_only: boolean,
/**
 * The layer applies only to spans with this label of another layer.
 */
describes: LabelOf | null, };

type Scores = { accuracy: number | null, kappa: number | null, };

type Sender = "seeker" | "helper" | "coach" | "system";

type ServerFrame = { "type": "welcome", token: string, chat: string, research: boolean, last: number,
/**
 * A link to this chat is open.
 */
has_link: boolean,
/**
 * This socket joined with that link.
 */
by_link: boolean,
/**
 * The chat's words go to the language model.
 */
llm: boolean,
/**
 * Who receives them if they do. A server with no model names nobody.
 */
llm_provider?: string, } | { "type": "ack", id: string, seq: number, } | { "type": "message" } & Message | { "type": "shared", research: boolean, } | { "type": "llm", agreed: boolean, } | { "type": "rated", story: string, helpful: boolean, } | { "type": "misfit",
/**
 * The `seq` of a coach's message that did not fit.
 */
reply: number, } | { "type": "linked",
/**
 * With none, the link has been revoked.
 */
token?: string, } | { "type": "progress" } & Progress | { "type": "welcome", token: string, stage: WorkerStage, last: number, } | { "type": "waiting", seconds_left: number, } | { "type": "working", } | { "type": "paired", chat: string,
/**
 * When this visit's part of the chat began.
 */
since: string, role: Role, partner: Partner, card: string, persona?: string, } | { "type": "typing", } | { "type": "partner", present: boolean, seconds_left?: number, } | { "type": "ended", outcome: StudyOutcome, code: string, return_to?: string,
/**
 * The `after` survey is still to be answered.
 */
survey: boolean, may_start_again: boolean, } | { "type": "task",
/**
 * With none, the worker has finished.
 */
task: LabellingTask | null, } | { "type": "answered", explanation?: Explanation, } | { "type": "notice", text: string, helplines: Array<Helpline>, } | { "type": "surveyed", } | { "type": "reported", } | { "type": "erased", } | { "type": "pong", } | { "type": "error" } & Refusal;

/**
 * The five stages of change, in order. A relapse is a move between them.
 */
type Stage = "precontemplation" | "contemplation" | "preparation" | "action" | "maintenance";

/**
 * The coach understands `text` whenever it is said.
 */
type StageStatement = { text: string, current: boolean, };

type StateView = {
/**
 * One of the five stages, or `unknown`.
 */
stage: string, confidence: number, relapsed: boolean, };

type Story = { id: string,
/**
 * Empty once the story has been withdrawn.
 */
text: string,
/**
 * Written for the project, provided by the operator, or shared by another seeker.
 */
origin: StoryOrigin,
/**
 * A credit.
 */
source?: string, stage?: Stage, topic?: string,
/**
 * Why it was chosen. Old messages have none.
 */
why?: string, };

type StoryOrigin = "illustration" | "imported" | "seeker";

type StudyOutcome = "completed" | "partner_left" | "unmatched" | "left_early" | "technical_failure" | "no_consent";

type StudyReport = { at: string, by: string, role: Role,
/**
 * None if it is the coach.
 */
about: string | null,
/**
 * If researchers may still see it.
 */
chat: string | null,
/**
 * The reporter's own words, which go when they withdraw, and are never shown if they may be a minor.
 */
reason: string | null, };

/**
 * With neither `choices` nor `scale`, the answer is free text.
 */
type SurveyQuestion = { id: Name, ask: Words, choices?: Array<string>, scale?: [number, number],
/**
 * What the scale's lowest and highest points mean.
 */
ends?: [Words, Words], };

/**
 * These are stored.
 */
type TrainedModel = { id: string, layer: string, by: string, at: string,
/**
 * The model that was serving.
 */
against: string | null, sentences: number, chats: number, comparison: ModelComparison | null,
/**
 * The chats' marks, since a name must not outlive its chat.
 */
trained_on: Array<string>, };

type Words = string;

/**
 * How far a worker has come in a study.
 */
type WorkerStage = "consent" | "waiting" | "chatting" | "working" | "ended";

/**
 * What the seeker wrote down in a guided exercise.
 */
type Worksheet = { title: string, notes: Array<WorksheetNote>, };

type WorksheetNote = { label: string, words: string, };
