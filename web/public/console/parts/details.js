import { moment, titled } from "./formatting.js";
import { facts } from "./layout.js";

/** @param {unknown} value */
const isBlank = (value) =>
  value === null || value === "" || (typeof value === "object" && !Object.keys(value).length);

/** An import may bring any details, so any value can be shown. @param {unknown} value @returns {Child} */
export function details(value) {
  if (typeof value === "boolean") return value ? "Yes" : "No";
  if (typeof value === "string") return (/^\d{4}-\d\d-\d\dT/.test(value) && moment(value)) || value;
  if (typeof value !== "object" || !value) return `${value}`;
  if (Array.isArray(value) && value.every((item) => typeof item !== "object")) return value.join(", ");
  const given = Object.entries(value).filter(([, inner]) => inner !== undefined && !isBlank(inner));
  return facts(given.map(([name, inner]) => [titled(name), details(inner)]));
}
