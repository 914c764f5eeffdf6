import { el } from "../../lib/dom.js";
import { moment, spaced } from "../parts/formatting.js";
import { badge, quoted, row } from "../parts/layout.js";
import { SentenceView } from "../spans/sentence.js";
import { turn } from "../spans/turn.js";

/** @type {Record<string, string>} */
const ORIGINS = {
  illustration: "An illustration",
  imported: "An imported story",
  seeker: "Another seeker’s story",
};

/** @param {NonNullable<ReadMessage["story"]>} story */
function storyCard({ text, stage, topic, origin, why, helpful }) {
  const about = [ORIGINS[origin], stage, topic].flatMap((part) => (part ? [spaced(part)] : [])).join(" · ");
  const rating =
    typeof helpful === "boolean" ? badge(helpful ? "Helped" : "Did not help", helpful ? "good" : "warm") : "";
  return el(
    "div",
    "told",
    row(el("small", "", about), rating),
    quoted(text || "This story has been withdrawn."),
    why ? el("small", "", why) : "",
  );
}

/** @param {ReadMessage} message */
export function transcriptMessage(message) {
  const { role, text, at, sentences, story, after_story, concern, did_not_fit, why } = message;
  const { worded_by = "script", fell_back } = message;
  const views = sentences.map((extent) => new SentenceView(text, extent));
  const node = turn(
    role,
    ...(views.length ? views.map(({ node }) => node) : [quoted(text)]),
    story ? storyCard(story) : "",
    after_story ? quoted(after_story) : "",
    concern ? row(badge(`Concern: ${spaced(concern)}`, "bad")) : "",
    worded_by === "script" ? "" : row(el("small", "", `Worded by ${worded_by}`)),
    fell_back ? row(badge(`Written reply, in place of the model’s: ${spaced(fell_back)}`, "warm")) : "",
    did_not_fit ? row(badge("The seeker said: This didn’t fit", "warm")) : "",
    why?.length ? el("p", "why", el("b", "", "Why "), why.join(" ")) : "",
  );
  if (at)
    node
      .querySelector(".speaker")
      ?.append(Object.assign(el("small", "", moment(at).slice(-5)), { title: moment(at) }));
  return { message, views, node };
}
