import { el } from "../../lib/dom.js";
import { address, getChats } from "../api.js";
import { filters } from "./filters.js";
import { count, number } from "./formatting.js";
import { every, region } from "./region.js";

const INDEXING_MS = 1500;

/** @param {ChatList} list */
export const tally = ({ total, unfinished, pending }) =>
  [
    count(total, "chat"),
    unfinished ? `, of which ${number(unfinished)} unfinished` : "",
    pending ? `. Still indexing ${count(pending, "chat")}…` : "",
  ].join("");

/** A region that asks again for as long as chats are being indexed. @param {() => import("../api.js").Query} query @param {AbortSignal} signal @param {(list: ChatList) => Child[]} draw */
export function chatRegion(query, signal, draw) {
  let pending = 0;
  const chats = region(
    async () => {
      const asked = query();
      // With the question in it, a new question redraws even if its answer is the same.
      return { asked, list: await getChats(asked) };
    },
    ({ list }) => {
      pending = list.pending;
      return draw(list);
    },
  );
  every(INDEXING_MS, signal, () => pending && chats.refresh());
  return chats;
}

/**
 * Filters that are folded away until wanted, under the number of chats that match.
 * @param {string} hash @param {URLSearchParams} query @param {Facets} facets @param {Layer[]} layers
 * @param {AbortSignal} signal @param {() => void} [changed]
 */
export async function matching(hash, query, facets, layers, signal, changed) {
  const chosen = filters(query, facets, layers, () => {
    history.replaceState(null, "", address(hash, chosen.values()));
    changed?.();
    total.refresh();
  });
  const line = Object.assign(el("p", "tally"), { role: "status" });
  const total = chatRegion(chosen.values, signal, (list) => {
    line.textContent = `${chosen.any() ? "Matching" : "Stored"}: ${tally(list)}`;
    return [];
  });
  await total.refresh();
  const fold = Object.assign(el("details", "", el("summary", "", "Filter the chats"), chosen.node), {
    open: chosen.any(),
  });
  return {
    node: el("div", "matching", line, total.node, fold),
    values: chosen.values,
    refresh: total.refresh,
  };
}
