import { ask, el } from "../../lib/dom.js";
import { address, get, getLayers, send } from "../api.js";
import { plainButton, tick } from "../parts/controls.js";
import { details } from "../parts/details.js";
import {
  annotator,
  count,
  isModel,
  isSettled,
  moment,
  percent,
  SOURCES,
  spaced,
} from "../parts/formatting.js";
import { card, empty, hint, link, page, row } from "../parts/layout.js";
import { hueAt, tag } from "../spans/marks.js";
import { lastSearch } from "./chats.js";
import { stageChart } from "./stage-chart.js";
import { transcriptMessage } from "./transcript-message.js";

/** What has been switched off, kept from chat to chat. */
const hidden = new Set(["none"]);

/** @param {string} [by] @returns {Mark["kind"]} */
const kindOf = (by) => (isModel(by) ? "model" : isSettled(by) ? "settled" : "person");

/** Each layer has a model of its own, but they are switched as one. @param {string} [by] */
const whose = (by) => (isModel(by) ? "The model" : annotator(by));

/** @param {Annotation} annotation @param {string[]} layers @returns {Mark} */
function toMark({ layer, label, start, end, by, confidence }, layers) {
  const sure = confidence ? `, ${percent(confidence)} sure` : "";
  const name = label === "none" ? `no ${spaced(layer)}` : spaced(label);
  return {
    start,
    end,
    text: isModel(by) || !by ? name : `${name} · ${isSettled(by) ? "settled" : by}`,
    title: `${annotator(by)}, ${spaced(layer)}: ${spaced(label)}${sure}`,
    kind: kindOf(by),
    layer,
    hue: hueAt(layers.indexOf(layer)),
  };
}

/** @param {Annotation[]} annotations @param {string[]} layers @param {() => void} changed */
function switches(annotations, layers, changed) {
  if (!annotations.length) return [hint("This chat has no labels yet. Press Annotate to add yours.")];
  /** @param {string} key @param {Child} label */
  const toggle = (key, label) =>
    tick(label, {
      checked: !hidden.has(key),
      onchange() {
        if (!hidden.delete(key)) hidden.add(key);
        changed();
      },
    });
  const layerToggles = layers
    .filter((name) => annotations.some(({ layer }) => layer === name))
    .map((name) =>
      toggle(
        `layer ${name}`,
        tag({ text: spaced(name), title: "", kind: "aside", hue: hueAt(layers.indexOf(name)) }),
      ),
    );
  const people = [...new Map(annotations.map(({ by }) => [whose(by), kindOf(by)]))];
  return [
    row(...layerToggles),
    el("h3", "", "Whose"),
    row(...people.map(([text, kind]) => toggle(`by ${text}`, tag({ text, title: "", kind })))),
    toggle("none", "Show the model’s “none”"),
    hint("A tag labels its whole sentence, and an underline only those words."),
  ];
}

/** @param {string} chat */
const erase = (chat) =>
  ask({
    title: "Erase this chat?",
    text: "Its messages and everyone’s labels on it will be deleted for good. This is logged. Copies already exported cannot be recalled.",
    action: "Erase",
    danger: true,
    async run() {
      await send("DELETE", address("api/chat", { chat }));
      location.replace(lastSearch);
    },
  });

/** It scrolls by itself, so the keyboard must be able to reach it. @param {Child[]} cards */
const sidePanel = (...cards) =>
  Object.assign(el("section", "stack", ...cards), { ariaLabel: "About this chat", tabIndex: 0 });

/** @type {Page} */
export async function transcriptPage(query) {
  /** @type {[WholeChat, Layer[]]} */
  const [whole, codebook] = await Promise.all([get("api/chat", query), getLayers()]);
  const { chat, source, stages, messages } = whole;
  const annotations = messages.flatMap((message) => message.annotations);
  const layers = [
    ...new Set([...codebook.map(({ name }) => name), ...annotations.map(({ layer }) => layer)]),
  ];
  const turns = messages.map(transcriptMessage);

  /** @param {Annotation} annotation */
  const isShown = ({ layer, by, label }) =>
    !hidden.has(`layer ${layer}`) &&
    !hidden.has(`by ${whose(by)}`) &&
    !(label === "none" && isModel(by) && hidden.has("none"));

  function draw() {
    for (const { message, views } of turns) {
      const shown = message.annotations
        .filter(isShown)
        .sort((a, b) => layers.indexOf(a.layer) - layers.indexOf(b.layer));
      const marks = shown.map((annotation) => toMark(annotation, layers));
      for (const view of views) view.mark(marks);
    }
  }
  draw();

  const chart = stages.some(({ stage }) => stage !== "unknown")
    ? [
        stageChart(stages),
        hint(
          "The model’s estimate after each of the seeker’s messages. A larger dot is surer, and an orange one follows a relapse.",
        ),
      ]
    : [hint("The model has no estimate for this chat.")];
  return page(
    {
      title: "Transcript",
      lead: [SOURCES[source], count(messages.length, "message"), moment(messages[0]?.at)]
        .filter(Boolean)
        .join(" · "),
      back: ["Chats", lastSearch],
      tools: [
        plainButton("Erase", () => erase(chat), "button danger"),
        link("Annotate", address("#annotate", { chat }), "button solid"),
      ],
    },
    el(
      "div",
      "transcript",
      turns.length
        ? el("div", "card", ...turns.map(({ node }) => node))
        : empty("No messages yet", "Come back once someone has written."),
      sidePanel(
        card("Labels", ...switches(annotations, layers, draw)),
        card("Stage over time", ...chart),
        card("Details", details({ chat, ...whole.details })),
      ),
    ),
  );
}
