import { el } from "../../lib/dom.js";
import { get } from "../api.js";
import { taskButton } from "../parts/controls.js";
import { details } from "../parts/details.js";
import { moment, number, titled } from "../parts/formatting.js";
import { card, empty, hint, page, row, table } from "../parts/layout.js";

/** A month in each row, and a concern in each column. @param {{ month: string, concern: string, count: number }[]} referrals */
function referralTable(referrals) {
  if (!referrals.length)
    return empty("No referrals yet", "Each time a seeker is pointed to other help, it is counted here.");
  const concerns = [...new Set(referrals.map(({ concern }) => concern))].sort();
  const months = [...new Set(referrals.map(({ month }) => month))].sort().reverse();
  /** @param {string} month @param {string} concern */
  const counted = (month, concern) =>
    referrals.find((row) => row.month === month && row.concern === concern)?.count ?? 0;
  return table(
    ["Month", ...concerns.map((concern) => `#${titled(concern)}`)],
    months.map((month) => [month, ...concerns.map((concern) => number(counted(month, concern)))]),
  );
}

/** @typedef {{ position: number, at: string, by: string, action: string, detail: unknown }} Entry */

/** As many as the server gives at a time. */
const PAGE = 200;

/** @param {Entry[]} entries */
function activityTable(entries) {
  const node = table(
    ["When", "Who", "What", "Detail"],
    entries.map(({ at, by, action, detail }) => [moment(at), by, titled(action), details(detail ?? "")]),
  );
  node.className = "activity";
  return node;
}

/** @param {Entry[]} entries The latest page. */
function activity(entries) {
  if (!entries.length)
    return [
      empty("Nothing has been logged yet", "Exports and erasures will be listed here, with who made them."),
    ];
  const list = el("div", "", activityTable(entries));
  const more = taskButton("Show older entries", async () => {
    const older = await get("api/log", { before: entries.at(-1)?.position });
    entries.push(...older);
    list.replaceChildren(activityTable(entries));
    more.hidden = older.length < PAGE;
  });
  more.hidden = entries.length < PAGE;
  return [list, row(more)];
}

/** @type {Page} */
export async function logPage() {
  const [referrals, entries] = await Promise.all([get("api/referrals"), get("api/log")]);
  return page(
    { title: "Log", lead: "Referrals to other help, and what the team has done." },
    card("Referrals", hint("Counts only. They include private and erased chats."), referralTable(referrals)),
    card("Activity", ...activity(entries)),
  );
}
