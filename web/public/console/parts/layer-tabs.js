import { el } from "../../lib/dom.js";
import { address } from "../api.js";
import { titled } from "./formatting.js";
import { link } from "./layout.js";

/** The layer that the address names, or else the first. @param {Layer[]} layers @param {URLSearchParams} query */
export const chosenLayer = (layers, query) =>
  /** @type {Layer} */ (layers.find(({ name }) => name === query.get("layer")) ?? layers[0]);

/** Links to the same page for each layer. @param {string} hash @param {string[]} names @param {string} current */
export function layerTabs(hash, names, current) {
  const links = names.map((layer) =>
    Object.assign(link(titled(layer), address(hash, { layer })), {
      ariaCurrent: layer === current ? "true" : null,
    }),
  );
  return Object.assign(el("nav", "segments", ...links), { ariaLabel: "Layer" });
}
