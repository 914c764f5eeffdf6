import { el } from "../../lib/dom.js";
import { address, get, getChats } from "../api.js";
import { chatTable } from "../parts/chat-table.js";
import { copyable } from "../parts/controls.js";
import { count, number, titled } from "../parts/formatting.js";
import { badge, bars, card, columns, empty, facts, hint, link, page, row, tile } from "../parts/layout.js";
import { every, region } from "../parts/region.js";
import { labelledSoFar, labellingFigures } from "./labelling.js";

const REFRESH_MS = 3000;
const LATEST_CHATS = 10;

/** @returns {Promise<StudyState[]>} */
const getStudies = () => get("api/studies");

/** @param {StudyState} study */
const state = ({ running }) => (running ? badge("Running", "good") : badge("Not running"));

/** @param {StudyState} study */
const meter = ({ quota, completed_chats }) =>
  quota
    ? Object.assign(el("progress", ""), {
        max: quota,
        value: completed_chats,
        ariaLabel: "Completed chats, of the quota",
      })
    : "";

/** @param {StudyState} study */
const completed = ({ quota, completed_chats }) =>
  number(completed_chats) + (quota ? ` of ${number(quota)}` : "");

/** @param {StudyState} study */
const chatsSoFar = (study) => [
  meter(study),
  el("p", "", `Completed chats: ${completed(study)}`),
  hint(study.running ? `${number(study.waiting)} waiting · ${number(study.chatting)} chatting` : study.id),
];

/** @param {StudyState} study */
const studyCard = (study) =>
  el(
    "section",
    "card",
    el(
      "div",
      "row spread",
      el("h2", "", link(study.title, address("#study", { id: study.id }))),
      state(study),
    ),
    ...(study.labelling ? labelledSoFar(study.labelling) : chatsSoFar(study)),
  );

const noStudies = () =>
  empty(
    "No studies yet",
    "A study pairs crowdworkers in role-play chats. Describe one in a file, and start the server with it.",
    el("code", "", "stagecoach serve --study FILE"),
  );

/** @type {Page} */
export async function studiesPage(_, { signal }) {
  const list = region(getStudies, (studies) => [
    studies.length ? columns(...studies.map(studyCard)) : noStudies(),
  ]);
  await list.refresh();
  every(REFRESH_MS, signal, list.refresh);
  return page({ title: "Studies", lead: "Role-play and labelling studies with crowdworkers." }, list.node);
}

/** @param {string} heading @param {Record<string, number>} counts @param {string} nothing @param {(name: string) => Child} [show] */
const countsCard = (heading, counts, nothing, show) =>
  card(heading, Object.values(counts).some(Boolean) ? bars(counts, show) : hint(nothing));

/** @param {StudyState} study */
function figures(study) {
  const outcomes = countsCard("Outcomes", study.outcomes, "No worker has finished yet.");
  if (study.labelling) return labellingFigures(study.labelling, outcomes);
  const { id, longest_wait_seconds: wait } = study;
  /** @param {string} filter @param {(name: string) => string} words */
  const toChats = (filter, words) => (/** @type {string} */ name) =>
    link(words(name), address("#chats", { study: id, [filter]: name }));
  return [
    el(
      "div",
      "tiles",
      tile("Arriving", number(study.arriving), hint("Not yet in the queue")),
      tile(
        "Waiting",
        number(study.waiting),
        hint(wait === null ? "For a partner" : `Longest wait: ${count(Math.round(wait), "second")}`),
      ),
      tile("Chatting", number(study.chatting), hint("Right now")),
      tile("Completed chats", completed(study), meter(study)),
    ),
    columns(
      outcomes,
      countsCard("Arms", study.arms, "No chat has been given an arm yet.", toChats("arm", String)),
      countsCard("Flags", study.flags, "No chat has been flagged.", toChats("flag", titled)),
      Object.keys({ ...study.visit_codes, ...study.visits }).length
        ? countsCard("Later visits completed", study.visits, "Nobody has come back yet.")
        : "",
    ),
    study.reports.length
      ? card(
          "Reports",
          hint("The payments command gives each pseudonym’s participant id."),
          ...study.reports.map(report),
        )
      : "",
  ];
}

/** @param {StudyReport} made */
const report = ({ at, by, role, about, chat, reason }) =>
  el(
    "div",
    "",
    el(
      "p",
      "",
      `The ${role} `,
      el("code", "", by),
      " reported ",
      about ? el("code", "", about) : "the coach",
      ".",
    ),
    reason ? el("blockquote", "", reason) : "",
    row(
      hint(new Date(at).toLocaleString()),
      chat ? link("Read the chat", address("#chat", { chat })) : hint("The chat is erased or withheld."),
    ),
  );

/** @param {StudyState} study */
function recruiting({ id, running, codes, visit_codes, trial, unfilled_blank }) {
  if (!running) return "";
  /** @param {string} name */
  const linkTo = (name) => new URL(`../study/${name}`, location.href).href;
  const visits = Object.entries(visit_codes ?? {}).flatMap(([name, code]) => [
    hint(`The visit “${name}”, whose completion code is ${code}`),
    copyable(`${linkTo(id)}?visit=${name}`),
  ]);
  const list = facts(
    Object.entries(codes ?? {}).map(([outcome, code]) => [titled(outcome), el("code", "", code)]),
  );
  return card(
    "The workers’ link",
    unfilled_blank ? hint(`It is closed until you fill in ${unfilled_blank} in the consent text.`) : "",
    copyable(linkTo(id)),
    ...visits,
    trial ? link("Try it, without counting", `${linkTo(trial)}?participant=${Date.now()}`) : "",
    codes ? el("details", "", el("summary", "", "Completion codes"), list) : "",
  );
}

/** @type {Page} */
export async function studyPage(query, { signal }) {
  const id = query.get("id") ?? "";
  async function load() {
    const study = (await getStudies()).find((study) => study.id === id);
    if (!study) throw "There is no study with that name.";
    return study;
  }
  const study = await load();
  const live = region(load, figures);
  const latest = region(
    async () => (await getChats({ study: id })).chats.slice(0, LATEST_CHATS),
    (chats) => [
      chats.length
        ? chatTable(chats)
        : empty("No chats yet", "Post the workers’ link. Each chat appears here as it begins."),
    ],
  );
  const refresh = () => Promise.all([live.refresh(), latest.refresh()]);
  await refresh();
  every(REFRESH_MS, signal, refresh);
  return page(
    {
      title: study.title,
      lead: "This page keeps itself up to date.",
      back: ["Studies", "#studies"],
      tools: [
        row(
          state(study),
          study.labelling ? "" : link("All its chats", address("#chats", { study: id }), "button"),
        ),
      ],
    },
    live.node,
    recruiting(study),
    ...(study.labelling ? [] : [el("h2", "", "Latest chats"), latest.node]),
  );
}
