// What pages are made of.
import { el } from "../../lib/dom.js";
import { number, titled } from "./formatting.js";

const MOST_COLUMNS_ON_PHONE = 2;

/** @param {Child} text @param {string} href */
export const link = (text, href, className = "") => Object.assign(el("a", className, text), { href });

/** @param {{ title: string, lead?: Child, back?: [string, string], tools?: Child[] }} head @param {Child[]} parts */
export function page({ title, lead, back, tools = [] }, ...parts) {
  const heading = el(
    "div",
    "",
    back ? link(back[0], back[1], "back") : "",
    Object.assign(el("h1", "", title), { tabIndex: -1 }),
    lead ? el("p", "muted", lead) : "",
  );
  return el("div", "page", el("div", "head", heading, row(...tools)), ...parts);
}

/** @param {Child[]} parts */
export const row = (...parts) => el("div", "row", ...parts);

/** @param {Child[]} parts */
export const columns = (...parts) => el("div", "columns", ...parts);

/** @param {string} heading @param {Child[]} parts */
export const card = (heading, ...parts) => el("section", "card", el("h2", "", heading), ...parts);

/** @param {Child[]} parts */
export const hint = (...parts) => el("p", "hint", ...parts);

/** @param {string} text @param {"" | "good" | "warm" | "bad"} [tone] */
export const badge = (text, tone = "") => el("span", `badge ${tone}`, text);

/** Someone's own words. @param {string} text */
export const quoted = (text, className = "") =>
  Object.assign(el("p", `quoted ${className}`, text), { dir: "auto" });

/** @param {string} title @param {Child} next What to do about it. @param {Child[]} ways */
export const empty = (title, next, ...ways) =>
  el("div", "empty", el("b", "", title), el("p", "", next), row(...ways));

/** Says how some work went. @param {string} className */
export const statusLine = (className) => Object.assign(el("p", className), { role: "status" });

/**
 * A heading that starts with # is of a column of numbers. On a phone, each row of a `stacked` table is a block of its own.
 * @param {string[]} headings @param {Child[][]} rows
 */
export function table(
  headings,
  rows,
  className = headings.length > MOST_COLUMNS_ON_PHONE ? "stacked labelled" : "",
) {
  /** @param {"th" | "td"} tag @param {Child} content @param {number} index */
  function cell(tag, content, index) {
    const node = el(tag, headings[index]?.startsWith("#") ? "numeric" : "", content);
    node.dataset.heading = headings[index]?.replace(/^#/, "");
    return node;
  }
  const head = el("tr", "", ...headings.map((text, index) => cell("th", text.replace(/^#/, ""), index)));
  const body = rows.map((cells) =>
    el("tr", "", ...cells.map((content, index) => cell("td", content, index))),
  );
  return el("table", className, el("thead", "", head), el("tbody", "", ...body));
}

/** @param {[Child, Child][]} pairs */
export const facts = (pairs) =>
  el("dl", "facts", ...pairs.flatMap(([name, value]) => [el("dt", "", name), el("dd", "", value)]));

/** @param {string} name @param {string} value @param {Child[]} notes */
export const tile = (name, value, ...notes) =>
  el("div", "tile", el("small", "", name), el("b", "", value), ...notes);

/** Counts as bars, largest first. @param {Record<string, number>} counts @param {(name: string) => Child} [show] */
export function bars(counts, show = titled) {
  const sorted = Object.entries(counts).sort(([, a], [, b]) => b - a);
  const items = sorted.map(([name, value]) => {
    const item = el("li", "", el("span", "", show(name)), el("b", "", number(value)));
    item.style.setProperty("--share", `${(100 * value) / (sorted[0]?.[1] || 1)}%`);
    return item;
  });
  return el("ul", "bars", ...items);
}
