import { el } from "../../lib/dom.js";
import { address } from "../api.js";
import { field, select, tick } from "../parts/controls.js";
import { isModel, isSettled } from "../parts/formatting.js";
import { card, columns, hint, link, row } from "../parts/layout.js";
import { matching } from "../parts/matching-chats.js";

const FORMATS = [
  ["jsonl", "JSON Lines, with everything"],
  ["csv", "CSV"],
  ["xlsx", "Excel (.xlsx)"],
  ["convokit", "ConvoKit (.zip)"],
  ["label-studio", "Label Studio tasks"],
];

const ONE_A_CELL =
  "Where coders differ and nobody has settled it, the cell is empty and “disputed_layers” names the layer.";

/** @type {Record<string, string>} */
const ADVICE = {
  csv: ONE_A_CELL,
  xlsx: ONE_A_CELL,
  "label-studio": "Give the Label Studio project the labelling config before you import the tasks.",
};

const LABELS = [
  ["all", "Everyone’s, and the model’s"],
  ["model", "Only the model’s"],
  ["people", "Only people’s"],
  ["settled", "Only settled labels"],
];

/** @param {URLSearchParams} query @param {Facets} facets @param {Layer[]} layers @param {AbortSignal} signal */
export async function exportCard(query, facets, layers, signal) {
  const chats = await matching("#data", query, facets, layers, signal, point);
  const people = facets.annotators.filter((by) => !isModel(by) && !isSettled(by));
  const format = select("format", FORMATS);
  const labels = select("labels", [...LABELS, ...people.map((name) => [`by:${name}`, `Only ${name}’s`])]);
  const mask = tick("Mask names, email addresses, phone numbers and links", { checked: true });
  const warning = el("p", "note", "Names and contact details will be exported as they were typed.");
  // A plain link lets the browser stream the file to disk.
  const download = Object.assign(link("Download", "", "button solid"), { download: "" });
  const config = Object.assign(link("Labelling config", "", "button"), { download: "" });
  const advice = hint();

  function point() {
    const unmasked = !mask.querySelector(":checked");
    warning.hidden = !unmasked;
    config.hidden = format.value !== "label-studio";
    config.href = address("api/labelling-config", chats.values());
    advice.textContent = ADVICE[format.value] ?? "";
    advice.hidden = !advice.textContent;
    download.href = address("api/export", {
      ...chats.values(),
      format: format.value,
      labels: labels.value,
      unmasked,
    });
  }
  format.onchange = labels.onchange = mask.onchange = point;
  point();

  const node = card(
    "Export",
    chats.node,
    columns(field("Format", format), field("Whose labels", labels)),
    advice,
    mask,
    warning,
    row(
      download,
      config,
      hint("A name can be missed, and other words may still identify someone. Every export is logged."),
    ),
  );
  return { ...chats, node };
}
