// How numbers, times and names are written.

const LOCALE = "en-GB";
const MOMENT = new Intl.DateTimeFormat(LOCALE, { dateStyle: "medium", timeStyle: "short" });

/** @param {number} value */
export const number = (value) => value.toLocaleString(LOCALE);

/** @param {number} value @param {string} noun */
export const count = (value, noun, plural = `${noun}s`) => `${number(value)} ${value === 1 ? noun : plural}`;

/** @param {number} share */
export const percent = (share) => `${Math.round(share * 100)}%`;

/** @param {number} value */
export const decimal = (value) => value.toFixed(2).replace("-", "−");

/** An imported chat may have no time. @param {string} [time] */
export const moment = (time = "") => (Number.isNaN(Date.parse(time)) ? "" : MOMENT.format(new Date(time)));

/** @param {string} name */
export const spaced = (name) => name.replaceAll("_", " ");

/** @param {string} name */
export const titled = (name) => spaced(name).replace(/^./u, (first) => first.toUpperCase());

/** @param {string} [by] */
export const isModel = (by) => !!by?.startsWith("model:");

/** @param {string} [by] */
export const isSettled = (by) => !!by?.startsWith("settled:");

/** @param {string} [by] */
export const annotator = (by) =>
  by?.replace(/^model:/, "Model ").replace(/^settled:/, "Settled by ") ?? "Unnamed, from an import";

/** @type {Record<string, string>} */
export const SOURCES = { coach: "Coach", study: "Study", import: "Imported" };
