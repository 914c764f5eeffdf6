// How a labelling study stands.
import { el } from "../../lib/dom.js";
import { decimal, number, percent } from "../parts/formatting.js";
import { bars, card, columns, empty, hint, table, tile } from "../parts/layout.js";

/** @param {number} part @param {number} whole */
const outOf = (part, whole) => `${number(part)} of ${number(whole)}`;

/** @param {number} value @param {number} max @param {string} ariaLabel */
const meter = (value, max, ariaLabel) =>
  Object.assign(el("progress", ""), { max: max || 1, value, ariaLabel });

/** @param {LabellerScore} score */
const scored = ({ matched, of }) => (of ? `${percent(matched / of)} (${outOf(matched, of)})` : "–");

/** @param {LabellingProgress} progress */
export const labelledSoFar = ({ labelled, sentences, layer }) => [
  meter(labelled, sentences, "Sentences labelled"),
  el("p", "", sentences ? `Sentences labelled: ${outOf(labelled, sentences)}` : "Nothing to label"),
  hint(`Labelling ${layer}`),
];

/** The least accurate come first. @param {LabellingProgress["workers"]} workers */
function workersCard(workers) {
  /** @param {LabellerScore} score */
  const share = ({ matched, of }) => (of ? matched / of : 1);
  const rows = [...workers]
    .sort((a, b) => share(a.known) - share(b.known))
    .map(({ worker, answers, known, with_crowd }) => [
      el("code", "", worker),
      number(answers),
      scored(known),
      scored(with_crowd),
    ]);
  return card(
    "Workers",
    rows.length
      ? table(["Pseudonym", "#Items done", "#Right on known items", "#Same as the crowd"], rows)
      : hint("Nobody has got past the practice yet."),
    hint("The payments command gives each pseudonym’s participant id."),
  );
}

/** @param {LabellingProgress} progress @param {HTMLElement} outcomes */
export function labellingFigures(progress, outcomes) {
  const { sentences, labelled, answers, answers_needed, alpha, labels, layer, about_chats } = progress;
  const tiles = el(
    "div",
    "tiles",
    tile("Sentences labelled", outOf(labelled, sentences), meter(labelled, sentences, "Sentences labelled")),
    tile("Answers", outOf(answers, answers_needed), meter(answers, answers_needed, "Answers given")),
    tile("Agreement", alpha === null ? "–" : decimal(alpha), hint("Krippendorff’s α among workers")),
  );
  return [
    ...(sentences
      ? [tiles, hint(about_chats)]
      : [empty("Check the chats that the study names", about_chats)]),
    columns(
      card(
        `The crowd’s labels for ${layer}`,
        labelled ? bars(labels) : hint("A sentence gets its label once all its workers have answered."),
      ),
      outcomes,
    ),
    workersCard(progress.workers),
  ];
}
