// The search and filters that choose chats, for reading, analysis and export alike.
import { el } from "../../lib/dom.js";
import { field, input, plainButton, select } from "./controls.js";
import { SOURCES, spaced, titled } from "./formatting.js";

const TYPING_PAUSE_MS = 250;

/** @param {string} name @param {string[][]} options */
const anyOf = (name, options) => select(name, [["", "Any"], ...options]);

/** @param {string[]} names */
const named = (names) => names.map((name) => [name, titled(name)]);

/** @param {Layer[]} layers */
function labelMenu(layers) {
  const menu = anyOf("label", []);
  for (const { name, labels } of layers) {
    const options = labels.map((label) => new Option(spaced(label.name), `${name}:${label.name}`));
    menu.append(Object.assign(el("optgroup", "", ...options), { label: titled(name) }));
  }
  return menu;
}

/** @param {URLSearchParams} query @param {Facets} facets @param {Layer[]} layers @param {() => void} changed */
export function filters(query, { studies, stages, flags }, layers, changed) {
  const arms = [...new Set(studies.flatMap((study) => study.arms))];
  const search = input("q", {
    type: "search",
    placeholder: "Search for words, or a chat’s name",
    ariaLabel: "Search for words, or a chat’s name",
  });
  const menus = {
    Source: anyOf("source", Object.entries(SOURCES)),
    Study: anyOf(
      "study",
      studies.map(({ id }) => [id]),
    ),
    Arm: anyOf(
      "arm",
      arms.map((arm) => [arm]),
    ),
    Stage: anyOf("stage", named(stages)),
    Label: labelMenu(layers),
    Flag: anyOf("flag", named(flags)),
    "From (UTC)": input("from", { type: "date" }),
    To: input("to", { type: "date" }),
  };
  const controls = [search, ...Object.values(menus)];
  const values = () =>
    Object.fromEntries(controls.flatMap(({ name, value }) => (value.trim() ? [[name, value.trim()]] : [])));
  const any = () => Object.keys(values()).length > 0;

  function clear() {
    for (const control of controls) control.value = "";
    search.focus();
    report();
  }
  const clearButton = plainButton("Clear filters", clear, "plain");

  function mark() {
    clearButton.hidden = !any();
    for (const control of controls) control.classList.toggle("set", !!control.value);
  }

  function report() {
    mark();
    if (node.isConnected) changed();
  }

  let timer = 0;
  for (const control of controls) {
    const value = query.get(control.name) ?? "";
    control.value = value;
    // A link may name something that no chat has yet, and dropping it would widen the choice unseen.
    if (control.value !== value && control instanceof HTMLSelectElement)
      control.add(new Option(value, value, false, true));
    control.oninput = () => {
      clearTimeout(timer);
      timer = setTimeout(report, control instanceof HTMLInputElement ? TYPING_PAUSE_MS : 0);
    };
  }
  mark();

  const useful = Object.entries(menus).filter(
    ([, menu]) => !(menu instanceof HTMLSelectElement) || menu.length > 1,
  );
  const node = el(
    "div",
    "filters",
    el("div", "row", search, clearButton),
    el("div", "menus", ...useful.map(([label, menu]) => field(label, menu))),
  );
  node.role = "search";
  return { node, values, any, clear };
}
