import { el } from "../../lib/dom.js";
import { titled } from "../parts/formatting.js";

/** @param {string} role */
export const isHelper = (role) => role === "helper" || role === "coach";

/** A message, beside the name of its speaker. @param {string} role @param {Child[]} parts */
export function turn(role, ...parts) {
  const side = role === "system" ? "notice" : isHelper(role) ? "helper" : "seeker";
  const speaker = el("b", "speaker", role === "system" ? "Notice" : titled(role));
  return el("div", `turn ${side}`, speaker, el("div", "said", ...parts));
}
