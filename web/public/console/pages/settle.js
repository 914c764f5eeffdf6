import { el } from "../../lib/dom.js";
import { address, get, getLayers, send } from "../api.js";
import { segments, select, taskButton } from "../parts/controls.js";
import { annotator, spaced } from "../parts/formatting.js";
import { chosenLayer, layerTabs } from "../parts/layer-tabs.js";
import { badge, empty, hint, link, page, quoted, row, table } from "../parts/layout.js";
import { region } from "../parts/region.js";
import { labelHue } from "../spans/marks.js";
import { length, slice } from "../spans/offsets.js";
import { SentenceView } from "../spans/sentence.js";
import { turn } from "../spans/turn.js";

const AT_A_TIME = 50;

/** The sentence in its message, after the one before. @param {Disagreement} disagreement */
function context({ role, text, start, end, before }) {
  const message = quoted(slice(text, { start: 0, end: start }));
  message.append(el("mark", "", slice(text, { start, end })), slice(text, { start: end, end: length(text) }));
  return el("div", "", before ? turn(before.role, quoted(before.text)) : "", turn(role, message));
}

/** A row for each stretch of words, and a column for each coder. @param {Disagreement} disagreement */
function differenceTable({ text, views, differences }) {
  if (!differences.length) return hint("The coders do not differ here.");
  const rows = differences.map((words) => {
    const labels = new Map(Object.entries(words.labels));
    return [quoted(slice(text, words)), ...views.map(({ by }) => spaced(labels.get(by) ?? "no label"))];
  });
  return table(["Where they differ", ...views.map(({ by }) => annotator(by))], rows);
}

/** @param {Disagreement} disagreement @param {Layer} layer */
function disagreementCard(disagreement, layer) {
  const { chat, seq, start, end, text, views, settlement } = disagreement;
  const body = el("div", "stack");

  /** No spans reopen it. @param {Span[]} spans */
  async function settle(spans) {
    await send("PUT", "api/settlement", { chat, seq, layer: layer.name, start, end, spans });
    body.replaceChildren(...(spans.length ? verdict(spans, "Settled", "Undo") : options()));
    body.querySelector("button")?.focus();
  }

  /** @param {Span[]} spans */
  const marked = (spans) =>
    new SentenceView(text, disagreement).mark(
      spans.map((span) => ({
        ...span,
        text: spaced(span.label),
        title: spaced(span.label),
        kind: "person",
        hue: labelHue(layer, span.label),
      })),
    ).node;

  /** @param {Span[]} spans @param {string} settled By whom, if not just now. @param {string} reopen */
  function verdict(spans, settled, reopen) {
    const labels = [...new Set(spans.map(({ label }) => spaced(label)))].join(", ");
    return [
      marked(spans),
      row(
        badge(`${settled} as ${labels}`, "good"),
        taskButton(reopen, () => settle([])),
      ),
    ];
  }

  /** @param {Disagreement["views"][number]} view */
  function option({ by, spans }) {
    const take = taskButton("Take this", () => settle(spans));
    take.ariaLabel = `Take this: ${annotator(by)}’s`;
    return el("div", "view", el("b", "", annotator(by)), marked(spans), take);
  }

  function options() {
    const labels = [...layer.labels.map(({ name }) => name), "none"];
    const other = select("label", [["", "Another label…"], ...labels.map((name) => [name, spaced(name)])]);
    other.ariaLabel = "Another label, for the whole sentence";
    const use = taskButton("Use it", () => settle([{ label: other.value, start, end }]));
    use.disabled = true;
    other.onchange = () => {
      use.disabled = !other.value;
    };
    return [
      el("div", "", ...views.map(option)),
      el("div", "row spread", row(other, use), link("Read the whole chat", address("#chat", { chat }))),
    ];
  }

  body.append(...(settlement[0] ? verdict(settlement, annotator(settlement[0].by), "Reopen") : options()));
  return el("article", "card", context(disagreement), differenceTable(disagreement), body);
}

/** @type {Page} */
export async function settlePage(query) {
  const layers = await getLayers();
  const layer = chosenLayer(layers, query);
  const retrain = link("Retrain the model", address("#models", { layer: layer.name }), "button solid");
  let settled = query.get("show") === "settled";
  let most = AT_A_TIME;
  // Cards change in place, so the same answer from the server must still be drawn afresh.
  let asked = 0;
  const load = async () => ({
    asked: asked++,
    found: await get("api/disagreements", { layer: layer.name, settled, most }),
  });
  const list = region(load, ({ found }) => draw(found));
  const kinds = [
    ["open", "Open"],
    ["settled", "Settled"],
  ];
  const shown = segments("Disagreements", kinds, (kind) => {
    [settled, most] = [kind === "settled", AT_A_TIME];
    shown.press(kind);
    history.replaceState(null, "", address("#settle", { layer: layer.name, show: kind }));
    list.refresh();
  });

  function showMore() {
    most += AT_A_TIME;
    return list.refresh();
  }

  /** @param {Disagreement[]} found @returns {Child[]} */
  function draw(found) {
    if (!found.length && settled)
      return [empty("Nothing has been settled", "Each settlement is kept here, and can be reopened.")];
    if (!found.length)
      return [empty("Nothing to settle", "No sentence in this layer has an open disagreement.", retrain)];
    return [
      ...found.map((disagreement) => disagreementCard(disagreement, layer)),
      row(
        settled ? "" : taskButton("Show what is left", list.refresh),
        found.length < most ? "" : taskButton("Show more", showMore),
      ),
    ];
  }

  shown.press(settled ? "settled" : "open");
  await list.refresh();
  return page(
    {
      title: "Settle",
      lead: "Choose the label that models will learn from. Each person’s own labels are kept.",
      back: ["Agreement", address("#agreement", { layer: layer.name })],
      tools: [shown.node],
    },
    layerTabs(
      "#settle",
      layers.map(({ name }) => name),
      layer.name,
    ),
    list.node,
  );
}
