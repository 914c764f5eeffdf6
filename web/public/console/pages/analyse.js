import { el, save } from "../../lib/dom.js";
import { address, getFacets, getLayers, signedRequest } from "../api.js";
import { field, form, input, plainButton, select, taskButton } from "../parts/controls.js";
import { card, columns, empty, hint, page, row } from "../parts/layout.js";
import { matching } from "../parts/matching-chats.js";

const TABLES = ".csv,.tsv,.txt,.xlsx";

/** For an option that takes several values, one a line. @param {string} name */
const lines = (name) => Object.assign(el("textarea", ""), { name, rows: 2 });

const codeFields = () =>
  card(
    "Codes",
    hint("Optional. Count any codebook’s labels, and ratios of them."),
    field("Layers", lines("layer"), "One a line, such as act, or a column of your own codes"),
    field(
      "Ratios",
      select("shipped_ratios", [
        ["", "None"],
        ["mi", "Motivational interviewing"],
      ]),
    ),
    field("Or a file of ratios", input("ratios", { type: "file", accept: ".toml" })),
  );

const outcomeFields = () =>
  card(
    "Outcomes",
    hint("Optional. Do the speakers’ ratios predict how things turn out?"),
    field(
      "Outcomes file",
      input("outcomes", { type: "file", accept: `${TABLES},.zip` }),
      "A table with a row for each chat, or a Qualtrics export. A study’s answers need no file.",
    ),
    field("Key", input("key"), "The file’s column of chats’ names, if it is not found by itself"),
    field("Outcome", input("outcome"), "A column, or a survey answer such as seeker.after.helpful"),
    field("Covariates", lines("covariate"), "One a line: a column such as gender, a survey answer, or arm"),
    field("Cluster", input("cluster"), "A column, or “helper” where helpers have several chats each"),
  );

const comparisonFields = () =>
  card(
    "Comparisons",
    hint("Optional. Split the figures, or write feedback for one person."),
    field("Split by", input("by"), "A column, such as the phase of a visit"),
    field(
      "Words",
      lines("words"),
      "A column or layer whose groups’ words to compare, such as code=change,sustain",
    ),
    field("Helpers", lines("helper"), "One a line, where speakers go by their own names"),
    field("Provider column", input("provider"), "The column that names who is compared"),
    field("Feedback for", input("feedback"), "The one helper or provider to compare with the rest"),
  );

/** @typedef {(format: "html" | "json" | "tables") => Promise<Response>} Analyser */

/** @param {string} html @param {Analyser} analyse */
function report(html, analyse) {
  const frame = Object.assign(el("iframe", "report"), { title: "The report" });
  frame.setAttribute("sandbox", "");
  frame.srcdoc = html;
  /** @param {string} words @param {string} name @param {"json" | "tables"} format */
  const saver = (words, name, format) =>
    taskButton(
      words,
      async () => {
        const file = await (await analyse(format)).blob();
        save(name, file.type, file);
      },
      { working: "Analysing…" },
    );
  const ways = row(
    plainButton("Save the report", () => save("analysis.html", "text/html", html)),
    saver("Save the tables", "tables.zip", "tables"),
    saver("Save as JSON", "analysis.json", "json"),
  );
  return [el("div", "row spread", Object.assign(el("h2", "", "Report"), { tabIndex: -1 }), ways), frame];
}

/** @type {Page} */
export async function analysePage(query, { signal }) {
  const [facets, layers] = await Promise.all([getFacets(), getLayers()]);
  const chats = await matching("#analyse", query, facets, layers, signal);
  const result = el(
    "div",
    "stack",
    empty("No report yet", "Press Run the analysis. With nothing filled in, it covers every stored chat."),
  );
  const transcript = input("transcript", {
    type: "file",
    multiple: true,
    accept: `${TABLES},.jsonl,.json,.vtt,.srt,.docx,.textgrid`,
  });
  const unchoose = plainButton(
    "Use the stored chats",
    () => {
      transcript.value = "";
      transcript.focus();
      showSource();
    },
    "plain",
  );
  function showSource() {
    chats.node.hidden = !!transcript.value;
    unchoose.hidden = !transcript.value;
  }
  transcript.onchange = showSource;
  showSource();

  /** @param {FormData} data */
  async function run(data) {
    // The filters sit in the form, but go in the address.
    for (const name of Object.keys(chats.values())) data.delete(name);
    const path = address("api/analysis", transcript.value ? {} : chats.values());
    /** @type {Analyser} */
    const analyse = (format) => {
      data.set("format", format);
      return signedRequest("POST", path, data);
    };
    result.replaceChildren(...report(await (await analyse("html")).text(), analyse));
    result.querySelector("h2")?.focus({ preventScroll: true });
    result.scrollIntoView();
  }

  const labels = select("labels", [
    ["model", "The model’s"],
    ["given", "People’s, or those in the file"],
  ]);
  return page(
    {
      title: "Analyse",
      lead: "Who gives information and who asks for it, how often each code comes up, and what predicts an outcome.",
    },
    form(
      { submit: "Run the analysis", working: "Analysing…", run },
      card(
        "Conversations",
        chats.node,
        columns(
          field("Or transcript files", transcript, "They are analysed, and not stored."),
          field("Whose labels", labels),
        ),
        row(unchoose),
      ),
      columns(codeFields(), comparisonFields(), outcomeFields()),
    ),
    result,
  );
}
