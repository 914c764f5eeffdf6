import { ask, el } from "../../lib/dom.js";
import { get, send } from "../api.js";
import { plainButton, taskButton } from "../parts/controls.js";
import { number, spaced } from "../parts/formatting.js";
import { badge, columns, empty, page, quoted, row } from "../parts/layout.js";
import { region } from "../parts/region.js";
import { tell } from "../parts/toast.js";

const CHECK =
  "Before you approve a story, check it for anything that could identify someone: names, places, workplaces, dates or rare conditions.";
const AT_ONCE = 24;

/** @param {OfferedStory} story @param {() => Promise<void>} refresh */
function storyCard({ id, text, stage, topic, process, origin, status }, refresh) {
  /** @param {boolean} approve */
  async function decide(approve) {
    await send("PUT", "api/story", { id, approve });
    tell(approve ? "Approved. The coach may now tell this story." : "Removed.");
    await refresh();
  }
  const remove = () =>
    ask({
      title: "Remove this story?",
      text: "The coach will not tell it. This cannot be undone.",
      action: "Remove",
      danger: true,
      run: () => decide(false),
    });
  const labels = [stage, topic, process].filter((label) => label && label !== "none");
  return el(
    "article",
    "card story",
    row(...labels.map((label) => badge(spaced(label)))),
    quoted(text),
    el(
      "div",
      "row spread",
      el("small", "", origin === "seeker" ? "Offered by a seeker" : "Imported"),
      row(
        plainButton("Remove", remove),
        status === "waiting" ? taskButton("Approve", () => decide(true), { className: "button solid" }) : "",
      ),
    ),
  );
}

/** An import may hold thousands. @param {OfferedStory[]} stories @param {() => Promise<void>} refresh */
function shelf(stories, refresh) {
  const cards = columns();
  const more = plainButton("Show more", extend);
  function extend() {
    const shown = cards.children.length;
    cards.append(...stories.slice(shown, shown + AT_ONCE).map((story) => storyCard(story, refresh)));
    more.hidden = cards.children.length === stories.length;
  }
  extend();
  return [cards, row(more)];
}

/** @type {Page} */
export async function storiesPage() {
  const list = region(() => get("api/stories"), draw);

  /** @param {OfferedStory[]} stories @returns {Child[]} */
  function draw(stories) {
    const waiting = stories.filter(({ status }) => status === "waiting");
    const shown = stories.filter(({ status }) => status === "shown");
    return [
      el("h2", "", "Waiting for review ", badge(number(waiting.length))),
      ...(waiting.length
        ? [el("p", "note", CHECK), ...shelf(waiting, list.refresh)]
        : [
            empty(
              "Nothing to review",
              "When a seeker offers their own story, it waits here until you approve it.",
            ),
          ]),
      el("h2", "", "Told by the coach ", badge(number(shown.length))),
      ...(shown.length
        ? shelf(shown, list.refresh)
        : [
            empty(
              "No stories of your own yet",
              "The coach tells its built-in illustrations until you approve or import some.",
            ),
          ]),
    ];
  }

  await list.refresh();
  return page(
    { title: "Stories", lead: "Real accounts that the coach may pass on to other seekers." },
    list.node,
  );
}
