import { el } from "../../lib/dom.js";
import { address, getFacets, getLayers } from "../api.js";
import { chatTable } from "../parts/chat-table.js";
import { plainButton } from "../parts/controls.js";
import { filters } from "../parts/filters.js";
import { number } from "../parts/formatting.js";
import { empty, link, page, row } from "../parts/layout.js";
import { chatRegion, tally } from "../parts/matching-chats.js";

/** Where a transcript's way back leads. */
export let lastSearch = "#chats";

const noChats = () =>
  empty(
    "No chats yet",
    "A chat appears here once a seeker shares it, or a study pairs two workers. Private chats never do.",
    link("Import transcripts", "#data", "button solid"),
    Object.assign(link("Try the coach", "../", "button"), { target: "_blank" }),
  );

/** @type {Page} */
export async function chatsPage(query, { signal }) {
  const [facets, layers] = await Promise.all([getFacets(), getLayers()]);
  let index = Math.max(0, Number.parseInt(query.get("page") ?? "", 10) || 0);
  const chosen = filters(query, facets, layers, () => turnTo(0));
  const asked = () => ({ ...chosen.values(), page: index || undefined });
  const results = chatRegion(asked, signal, draw);
  const total = Object.assign(el("p", "tally"), { role: "status" });
  const analyse = link("Analyse these", "", "button");
  const download = link("Export these", "", "button");

  /** @param {number} wanted */
  async function turnTo(wanted) {
    index = wanted;
    history.replaceState(null, "", address("#chats", asked()));
    await results.refresh();
  }

  /** @param {ChatList} list */
  function pager({ total, page_size }) {
    const pages = Math.ceil(total / page_size);
    /** @param {string} text @param {number} to */
    const step = (text, to) =>
      Object.assign(
        plainButton(text, () => turnTo(to).then(() => chosen.node.scrollIntoView({ block: "nearest" }))),
        {
          disabled: to < 0 || to >= pages,
        },
      );
    const place = el("small", "", `Page ${number(index + 1)} of ${number(pages)}`);
    return pages > 1 ? el("div", "row pager", step("Newer", index - 1), place, step("Older", index + 1)) : "";
  }

  /** @param {ChatList} list */
  function draw(list) {
    lastSearch = address("#chats", asked());
    total.textContent = tally(list);
    Object.assign(analyse, { href: address("#analyse", chosen.values()), hidden: !list.total });
    Object.assign(download, { href: address("#data", chosen.values()), hidden: !list.total });
    if (list.chats.length) return [chatTable(list.chats), pager(list)];
    if (list.total)
      return [
        empty(
          "This page is past the end",
          "",
          plainButton("Go to the first page", () => turnTo(0)),
        ),
      ];
    if (list.pending) return [];
    if (!chosen.any()) return [noChats()];
    return [
      empty(
        "No chats match",
        chosen.values().stage
          ? "Try fewer filters. An imported chat has a stage once people or the models have labelled it."
          : "Try fewer words, or fewer filters.",
        plainButton("Show all chats", chosen.clear),
      ),
    ];
  }

  await results.refresh();
  return page(
    {
      title: "Chats",
      lead: "Shared chats, study chats and imports, newest first.",
      tools: [row(analyse, download)],
    },
    chosen.node,
    total,
    results.node,
  );
}
