// The parts of the "Your plan" panel.
import { button, el } from "../lib/dom.js";

const OUTCOMES = { done: "Did it", partly: "Some of it", missed: "Not this time" };

/** @param {number} [rating] */
const outOfTen = (rating) => typeof rating === "number" && `${rating} out of 10`;

/** Rows with no text are left out. @param {[string, string | false | undefined][]} rows */
const facts = (rows) =>
  el("dl", "", ...rows.flatMap(([name, text]) => (text ? [el("dt", "", name), el("dd", "", text)] : [])));

/** @param {Reply} reply */
export const noPlan = (reply) =>
  el(
    "div",
    "card",
    el("h3", "", "One small step is enough"),
    el("p", "", "When you are ready, choose a step that suits you, and we will work out when and how."),
    el("p", "", reply("Help me make a plan", "pill solid")),
  );

/** @param {PlanWithReminder} plan @param {Reply} reply @param {() => void} edit @param {() => void} saveCalendar */
export function planCard(plan, reply, edit, saveCalendar) {
  const rows = Object.entries({
    When: plan.when,
    Where: plan.where,
    If: plan.obstacle,
    Then: plan.fallback,
    Importance: outOfTen(plan.importance),
    Confidence: outOfTen(plan.confidence),
    Reminder: plan.reminder,
  });
  const opener = Object.assign(button("Edit", edit), { ariaLabel: "Edit your plan", ariaHasPopup: "dialog" });
  const add = plan.calendar ? button("Add to calendar", saveCalendar) : "";
  return el(
    "div",
    "card",
    el("div", "actions titled", el("h3", "", plan.step ?? ""), opener),
    facts(rows),
    el("div", "actions", reply("Check in on my plan", "pill solid"), reply("Change my plan"), add),
  );
}

/** One timeline for each step in turn. @param {CheckIn[]} checkIns @param {Reply} reply */
export function timeline(checkIns, reply) {
  const part = el("div", "", el("h3", "", "Your check-ins"));
  for (const [index, { at, outcome, step }] of checkIns.entries()) {
    if (step !== checkIns[index - 1]?.step) part.append(el("small", "", step), el("ol", "check-ins"));
    const date = new Date(at);
    const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
    const day = date.toLocaleDateString([], { day: "numeric", month: "short", year });
    part.lastElementChild?.append(el("li", outcome, el("i", ""), OUTCOMES[outcome], el("small", "", day)));
  }
  const correct = Object.assign(reply("Change my last check-in"), {
    textContent: "Correct",
    ariaLabel: "Correct your latest check-in",
  });
  part.lastElementChild?.lastElementChild?.append(correct);
  return part;
}

/** Newest first. @param {Worksheet[]} worksheets @param {Reply} reply */
export function exercises(worksheets, reply) {
  const sheets = worksheets
    .filter(({ notes }) => notes.length)
    .reverse()
    .map(({ title, notes }) =>
      el("div", "worksheet", el("h4", "", title), facts(notes.map(({ label, words }) => [label, words]))),
    );
  return el(
    "div",
    "",
    el("h3", "", "Your exercises"),
    sheets.length ? "" : el("small", "", "A few quick questions to think with. Your answers are kept here."),
    ...sheets,
    el("div", "actions", reply("Try a short exercise")),
  );
}

/** @param {Progress} progress @param {Reply} reply */
export const stageChoices = ({ stage, stages }, reply) =>
  el(
    "div",
    "",
    el("h3", "", "Where you are"),
    el("p", "", stage ?? "I have no guess yet."),
    el("small", "", "You know best. Choose what fits, and it is sent to the chat."),
    ...stages.map(({ text, current }) => Object.assign(reply(text, "stage"), { ariaCurrent: `${current}` })),
  );
