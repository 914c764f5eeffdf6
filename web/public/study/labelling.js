// Labelling: one sentence at a time, and one question about it at a time.
import { el, setText } from "../lib/dom.js";
import { stopLabelling, withdraw } from "./exits.js";
import { footer, page, plainButton } from "./parts.js";

const RETRY_MS = 1000;

/** @param {boolean} isSpeaker @param {(Node | string)[]} words */
const said = (isSpeaker, ...words) =>
  el(
    "div",
    isSpeaker ? "said own" : "said",
    el("small", "", isSpeaker ? "The speaker" : "Someone else"),
    Object.assign(el("p", "", ...words), { dir: "auto" }),
  );

/** @param {LabellingTask} task */
const excerpt = ({ before, message: [start, sentence, end] }) => [
  ...before.map(({ same_speaker, text }) => said(same_speaker, text)),
  // Most screen readers pass over a mark in silence.
  said(true, start, el("mark", "", unseen("Marked sentence: "), sentence, unseen(" End of mark.")), end),
];

/** @param {string} text */
const unseen = (text) => el("span", "unseen", text);

/** @param {string} text */
const prompt = (text) => Object.assign(el("h3", "", text), { tabIndex: -1, id: "prompt" });

/** @param {LabellingPlan} plan @param {WorkerSession} session */
export function labellingPage({ questions }, session) {
  /** @typedef {{ task: LabellingTask, choices: number[] }} Attempt */
  /** @type {Attempt | undefined} */
  let current;
  /** The last sentence, whose answer can still be changed. @type {Attempt | undefined} */
  let previous;
  /** What each key does now. @type {Record<string, () => void>} */
  let keys = {};
  const meter = Object.assign(el("progress", ""), { ariaLabel: "Your progress", value: 0 });
  const [chat, panel] = [el("div", "excerpt"), el("div", "asking")];
  const problem = Object.assign(el("p", "danger"), { role: "alert" });
  const exits = [
    plainButton("Stop early", () => stopLabelling(session)),
    plainButton("Withdraw my data", () => withdraw(session)),
  ];
  const node = page("Sentences", meter, chat, panel, problem, el("p", "last", ...exits));
  const heading = /** @type {HTMLElement} */ (node.firstChild);
  node.classList.add("labelling");

  async function load() {
    keys = {};
    try {
      const { task } = await session.request({ type: "next" }, "task");
      setText(problem, "");
      if (task) begin({ task, choices: [] });
    } catch (reason) {
      setText(problem, `${reason}`);
      setTimeout(() => node.isConnected && load(), RETRY_MS);
    }
  }

  /** @param {Attempt} attempt */
  function begin(attempt) {
    current = attempt;
    const { practice, number, of } = attempt.task;
    setText(heading, `${practice ? "Practice" : "Sentence"} ${number} of ${of}`);
    Object.assign(meter, { max: of, value: number - 1 });
    chat.replaceChildren(...excerpt(attempt.task));
    ask(attempt);
    heading.focus();
  }

  /** @param {Attempt} attempt */
  function ask(attempt) {
    const { choices } = attempt;
    const at = choices.reduce((at, choice) => questions[at]?.answers[choice]?.next ?? 0, 0);
    const { ask: words, hint, answers } = /** @type {LabellingPlan["questions"][0]} */ (questions[at]);
    keys = {};
    const buttons = answers.map(({ say, next }, choice) => {
      const key = `${choice + 1}`;
      keys[key] = () => (next === null ? send(attempt, choice) : turnTo([...choices, choice]));
      const digit = Object.assign(el("kbd", "", key), { ariaHidden: "true" });
      return Object.assign(el("button", "answer", digit, say), {
        ariaKeyShortcuts: key,
        onclick: () => keys[key]?.(),
      });
    });
    const earlier = previous?.task.number === attempt.task.number - 1 ? previous : undefined;
    if (choices.length) keys.Backspace = () => turnTo(choices.slice(0, -1));
    else if (earlier) keys.Backspace = () => begin(earlier);
    const back = plainButton(choices.length ? "Back" : "Back to the last sentence", () => keys.Backspace?.());
    const group = Object.assign(el("div", "answers", ...buttons), { role: "group" });
    group.setAttribute("aria-labelledby", "prompt");
    panel.replaceChildren(
      prompt(words),
      hint ? el("p", "aside", hint) : "",
      group,
      el(
        "p",
        "keys",
        keys.Backspace ? back : "",
        el("small", "", "Press a number to answer, or Backspace to go back."),
      ),
    );
  }

  /** @param {number[]} choices */
  function turnTo(choices) {
    if (!current) return;
    current.choices = choices;
    ask(current);
    panel.querySelector("h3")?.focus();
  }

  /** @param {Attempt} attempt @param {number} last */
  async function send(attempt, last) {
    const { task, choices } = attempt;
    keys = {};
    setText(problem, "");
    try {
      const frame = { type: /** @type {const} */ ("answer"), task: task.id, choices: [...choices, last] };
      const { explanation } = await session.request(frame, "answered");
      previous = task.practice ? undefined : attempt;
      if (explanation) explain(explanation, task);
      else load();
    } catch (reason) {
      setText(problem, `${reason}`);
      turnTo(choices);
    }
  }

  /** @param {Explanation} explanation @param {LabellingTask} task */
  function explain({ right, why }, { number, of }) {
    keys = { Enter: load };
    const verdict = prompt(right ? "That’s right" : "Not quite");
    const onward = footer({ [number < of ? "Next example" : "Begin the task"]: () => keys.Enter?.() });
    panel.replaceChildren(
      el("div", right ? "note" : "note missed", verdict, el("p", "", why)),
      onward,
      el("p", "keys", el("small", "", "Press Enter to go on.")),
    );
    verdict.focus();
  }

  /** @param {KeyboardEvent} event */
  function press(event) {
    if (!node.isConnected) return removeEventListener("keydown", press);
    const isModified = event.ctrlKey || event.metaKey || event.altKey;
    const isForButton = event.key === "Enter" && event.target instanceof HTMLButtonElement;
    // On a French keyboard, the number row gives digits only with Shift.
    const act = keys[event.key] ?? keys[event.code.replace(/^Digit/, "")];
    if (!act || event.repeat || isModified || isForButton || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    act();
  }

  addEventListener("keydown", press);
  load();
  return node;
}
