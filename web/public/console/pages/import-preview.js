// How the chosen files were read, with the controls that change it.
import { el } from "../../lib/dom.js";
import { field, select } from "../parts/controls.js";
import { count, spaced } from "../parts/formatting.js";
import { badge, columns, hint, quoted, row, table } from "../parts/layout.js";
import { areAlike } from "./import-layout.js";

const JOBS = [
  ["text", "Words"],
  ["speaker", "Speaker"],
  ["chat", "Chat"],
  ["coder", "Coder"],
  ["row", "Row id"],
  ["layer", "Labels"],
  ["note", "Note"],
  ["left_out", "Left out"],
];

const UNITS = [
  ["", "A whole row or turn"],
  ["sentence", "Each sentence of it"],
];

/**
 * @typedef {object} Controls
 * @property {number} file The one that is shown.
 * @property {string} sheet
 * @property {string} unit
 * @property {(file: string) => void} showFile
 * @property {(sheet: string) => void} setSheet
 * @property {(unit: string) => void} setUnit
 * @property {(heading: string, job: string) => void} setJob
 */

/** @param {string} name @param {string[][]} options @param {string} value @param {(value: string) => void} changed */
function menu(name, options, value, changed) {
  const node = Object.assign(select(name, options), { value });
  node.onchange = () => changed(node.value);
  return node;
}

/** @param {string} text */
const sentence = (text) => `${text.replace(/^./u, (first) => first.toUpperCase())}.`;

/** @param {PreviewColumn} column @param {number} index @param {Controls} controls */
function jobControl({ heading, job, guessed }, index, { setJob }) {
  if (job === "record") return "The export’s spans";
  if (!heading) return "Left out";
  const options = job === "undecided" ? [[job, "Choose…"], ...JOBS] : JOBS;
  const node = menu(
    `job-${index}`,
    options,
    job,
    (chosen) => chosen === "undecided" || setJob(heading, chosen),
  );
  node.ariaLabel = `Job of ${heading}`;
  return row(node, job === "undecided" ? badge("Unclear", "bad") : guessed ? badge("Guessed", "warm") : "");
}

/** @param {FilePreview} file @param {number} alike How many other files have these columns. @param {Controls} controls */
function columnTable(file, alike, controls) {
  if (!file.columns.length) return [];
  const rows = file.columns.map((column, index) => [
    el("b", "", column.heading || "No heading"),
    jobControl(column, index, controls),
    quoted(column.examples.join(" · ") || "Empty", "examples"),
  ]);
  return [
    el("h3", "", "Columns"),
    hint(
      "Labels become a layer. A note stays with its message, and is masked in exports. Coder and Row id join several coders’ rows for one utterance.",
      alike ? ` These jobs also hold for ${count(alike, "other file")} with the same columns.` : "",
    ),
    table(["Column", "Job", "Holds"], rows, "jobs stacked"),
  ];
}

/** @param {FilePreview} file */
function firstMessages({ first }) {
  if (!first.length) return [];
  const rows = first.map(({ chat, speaker, text, labels, notes }) => [
    chat,
    speaker,
    quoted(text),
    labels.length || notes.length
      ? row(
          ...labels.map(({ layer, label, by }) =>
            badge(`${spaced(layer)}: ${label}${by ? ` · ${by}` : ""}`, "good"),
          ),
          ...notes.map(([name, note]) => el("small", "", `${name}: ${note}`)),
        )
      : "",
  ]);
  return [
    el("h3", "", "The first messages, as they would be stored"),
    table(["Chat", "Speaker", "Words", "Labels and notes"], rows, "first-rows stacked"),
  ];
}

/** @param {ImportPreview} preview */
export function totals({ files, layers }) {
  /** @param {"chats" | "messages"} what */
  const sum = (what) => files.reduce((total, file) => total + file[what], 0);
  const named = Object.entries(layers).map(([name, labels]) => `${name} (${count(labels.length, "label")})`);
  const found = `${count(sum("chats"), "chat")} and ${count(sum("messages"), "message")}`;
  const labelled = named.length ? `Layers: ${named.join(", ")}.` : "No labels.";
  return `Read ${found} from ${count(files.length, "file")}. ${labelled} Nothing is stored until you press Import.`;
}

/** @param {ImportPreview} preview @param {Controls} controls @returns {Child[]} */
export function drawPreview({ files }, controls) {
  const file = files[controls.file];
  if (!file) return [];
  const names = files.map(({ name, problem }, index) => [
    `${index}`,
    problem ? `${name} (needs attention)` : name,
  ]);
  const sheets = [
    ["", file.problem ? "Choose…" : "The one with a transcript"],
    ...file.sheets.map((name) => [name]),
  ];
  const settings = [
    files.length > 1 && field("File shown", menu("shown", names, `${controls.file}`, controls.showFile)),
    file.sheets.length > 1 && field("Sheet", menu("sheet", sheets, controls.sheet, controls.setSheet)),
    file.has_rows && field("One label covers", menu("unit", UNITS, controls.unit, controls.setUnit)),
  ].filter((setting) => setting !== false);
  return [
    ...(settings.length ? [columns(...settings)] : []),
    ...file.remarks.map((remark) => el("p", "note", sentence(remark))),
    ...columnTable(file, files.filter((other) => areAlike(file, other)).length - 1, controls),
    ...firstMessages(file),
  ];
}
