import { el, setText } from "../../lib/dom.js";
import { send } from "../api.js";
import { field, form, input } from "../parts/controls.js";
import { count, number } from "../parts/formatting.js";
import { card, columns, hint, link, statusLine } from "../parts/layout.js";
import { areAlike, FileChoices } from "./import-layout.js";
import { drawPreview, totals } from "./import-preview.js";

const MOST_BYTES = 64 << 20;

/** @param {{ added: number, extended: number, unchanged: number, withheld: number, differing: number, set_aside: unknown[] }} counts */
const summary = ({ added, extended, unchanged, withheld, differing, set_aside }) =>
  [
    `${count(added, "chat")} added`,
    extended && `${number(extended)} extended`,
    unchanged && `${number(unchanged)} already here`,
    withheld && `${number(withheld)} erased or withheld here`,
    differing && `${number(differing)} left out, since their messages differ from those here`,
    set_aside.length && `${number(set_aside.length)} set aside below`,
  ]
    .filter(Boolean)
    .join(", ");

/** Copies, so that what is imported is what was previewed, even if a file is saved again meanwhile. @param {File[]} files */
async function copies(files) {
  if (files.reduce((bytes, { size }) => bytes + size, 0) > MOST_BYTES)
    throw "That is over 64 MB. Choose fewer files at once, or use the command line.";
  const unreadable = () => Promise.reject("A file could not be opened. Please choose it again.");
  return Promise.all(
    files.map(async (file) => new File([await file.arrayBuffer().catch(unreadable)], file.name)),
  );
}

/** @param {() => void} changed */
export function importCard(changed) {
  const [outcome, progress] = [statusLine("success"), statusLine("tally")];
  const problem = Object.assign(el("p", "problem"), { role: "alert", tabIndex: -1 });
  const shown = el("div", "stack preview");
  const by = input("by");
  const picker = input("file", {
    type: "file",
    required: true,
    multiple: true,
    accept: ".jsonl,.json,.csv,.tsv,.txt,.xlsx,.vtt,.srt,.docx,.textgrid",
  });
  /** @type {Promise<File[]>} */
  let files = Promise.resolve([]);
  /** @type {FileChoices[]} */
  let choices = [];
  let [current, unit, latest] = [0, "", 0];
  /** Whether the files can be imported as they are now laid out. */
  let isSound = Promise.resolve(false);

  async function upload() {
    const data = new FormData();
    for (const file of await files) data.append("file", file);
    data.append("layouts", JSON.stringify(choices.map((chosen) => chosen.layout(unit))));
    data.append("by", by.value.trim());
    return data;
  }

  /** @param {ImportPreview} preview */
  function draw(preview) {
    const file = preview.files[current];
    /** @param {(chosen: FileChoices) => void} choose */
    function forAllAlike(choose) {
      for (const [index, other] of preview.files.entries())
        if (file && choices[index] && areAlike(file, other)) choose(choices[index]);
      refresh(false);
    }
    const focused = shown.querySelector("select:focus")?.getAttribute("name");
    shown.replaceChildren(
      ...drawPreview(preview, {
        file: current,
        sheet: choices[current]?.sheet ?? "",
        unit,
        showFile(index) {
          current = Number(index);
          draw(preview);
        },
        setSheet: (sheet) => forAllAlike((chosen) => chosen.setSheet(sheet)),
        setJob: (heading, job) => forAllAlike((chosen) => chosen.setJob(heading, job)),
        setUnit(chosen) {
          unit = chosen;
          refresh(false);
        },
      }),
    );
    [...shown.querySelectorAll("select")].find(({ name }) => name === focused)?.focus();
    const fault = [file, ...preview.files, preview].find((part) => part?.problem)?.problem;
    setText(problem, fault ?? "");
    setText(progress, fault ? "" : totals(preview));
    return !fault;
  }

  /** @param {boolean} isFirst Then it turns to a file that needs attention. */
  function refresh(isFirst) {
    const turn = ++latest;
    /** @param {ImportPreview} preview */
    function arrive(preview) {
      if (isFirst)
        current = Math.max(
          0,
          preview.files.findIndex((file) => file.problem),
        );
      return draw(preview);
    }
    /** @param {unknown} failure */
    function fail(failure) {
      setText(progress, "");
      setText(problem, `${failure}`);
      return false;
    }
    setText(progress, "Reading…");
    isSound = upload()
      .then((data) => send("POST", "api/import/preview", data))
      .then(
        (preview) => turn === latest && arrive(preview),
        (failure) => turn === latest && fail(failure),
      );
  }

  function take() {
    latest++;
    for (const node of [outcome, progress, problem, shown]) node.replaceChildren();
    files = copies([...(picker.files ?? [])]);
    if (picker.files?.length) refresh(true);
  }

  function begin() {
    choices = Array.from(picker.files ?? [], () => new FileChoices());
    take();
  }
  picker.onchange = begin;
  // Choosing the same files again, after correcting them, counts as cancelling.
  picker.oncancel = () => picker.files?.length && take();
  by.onchange = () => picker.files?.length && refresh(false);

  async function run() {
    if (!(await isSound)) {
      // The last preview may only have failed to arrive.
      refresh(false);
      await isSound;
      return problem.focus();
    }
    const counts = await send("POST", "api/import", await upload());
    picker.value = "";
    begin();
    outcome.append(`${summary(counts)}. `, link("Read the imported chats", "#chats?source=import"));
    changed();
  }

  return card(
    "Import",
    hint(
      "You see how your files are read before anything is stored. Imported chats count as consented, and any that may be a minor’s are set aside.",
    ),
    form(
      { submit: "Import", working: "Importing…", run },
      columns(
        field(
          "Files",
          picker,
          "Tables, captions (.vtt or .srt), documents of “Speaker: words” lines, TextGrids, JSON Lines or Label Studio’s JSON. For a folder, select all its files.",
        ),
        field("Who made the labels", by, "Optional. Used where a file names nobody."),
      ),
      problem,
      shown,
      progress,
    ),
    outcome,
  );
}
