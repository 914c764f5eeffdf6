import { el } from "../../lib/dom.js";
import { address, get, getLayers } from "../api.js";
import { annotator, decimal, isModel, number } from "../parts/formatting.js";
import { chosenLayer, layerTabs } from "../parts/layer-tabs.js";
import { bars, card, empty, hint, link, page, row, table, tile } from "../parts/layout.js";

/** @param {Figure} figure */
const value = ({ value }) => (value === null ? "Undefined" : decimal(value));

/** @param {Figure} figure */
const basis = ({ unit, n, why_undefined }) =>
  el(
    "small",
    "",
    why_undefined ? el("span", "reason", why_undefined) : "",
    `Unit: ${unit} · n = ${number(n)}`,
  );

/** @param {Figure} figure */
const cell = (figure) => el("div", "figure", el("b", "", value(figure)), basis(figure));

/** @param {string} by */
const who = (by) =>
  by === "model" ? "the model" : isModel(by) ? annotator(by).toLowerCase() : annotator(by);

/** @param {CoderPair[]} pairs */
const pairTable = (pairs) =>
  table(
    ["Between", "Cohen’s κ", "Span F1"],
    pairs.map(({ a, b, kappa, span_f1 }) => [`${who(a)} and ${who(b)}`, cell(kappa), cell(span_f1)]),
  );

/** @param {Agreement} agreement @param {string} layer */
function report({ annotators, alpha, pairs, with_model, open, settled }, layer) {
  if (!annotators.length) {
    const start = link("Start annotating", address("#annotate", { layer }), "button solid");
    return [
      empty(
        "Nobody has labelled this layer yet",
        "Agreement is measured where two people have labelled the same sentences.",
        start,
      ),
    ];
  }
  const second = link("Second opinion", address("#annotate", { layer, queue: "second" }));
  return [
    el(
      "div",
      "tiles",
      tile("Krippendorff’s α", value(alpha), basis(alpha)),
      tile(
        "Open disagreements",
        number(open),
        open ? link("Settle them", address("#settle", { layer }), "button solid") : hint("Nothing to settle"),
      ),
      tile(
        "Settled disagreements",
        number(settled),
        settled
          ? row(
              link("Look over", address("#settle", { layer, show: "settled" }), "button"),
              link("Retrain", address("#models", { layer }), "button"),
            )
          : "",
      ),
    ),
    card(
      "Between people",
      pairs.length
        ? pairTable(pairs)
        : hint(
            "No two people have labelled the same sentences. Ask a colleague to take the ",
            second,
            " queue.",
          ),
    ),
    card(
      "With the model",
      with_model.length ? pairTable(with_model) : hint("The model has labelled none of the same sentences."),
      with_model.length
        ? hint("People who can see its suggestions agree with it more. For a fair figure, label blind.")
        : "",
    ),
    card(
      "Sentences labelled",
      bars(Object.fromEntries(annotators.map(({ name, sentences }) => [name, sentences])), annotator),
    ),
  ];
}

/** @type {Page} */
export async function agreementPage(query) {
  const layers = await getLayers();
  const layer = chosenLayer(layers, query).name;
  return page(
    {
      title: "Agreement",
      lead: "How far people give the same labels. For κ and α, 1 is perfect and 0 is no better than chance.",
    },
    layerTabs(
      "#agreement",
      layers.map(({ name }) => name),
      layer,
    ),
    ...report(await get("api/agreement", { layer }), layer),
  );
}
