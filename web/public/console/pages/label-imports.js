import { address, send } from "../api.js";
import { form } from "../parts/controls.js";
import { count } from "../parts/formatting.js";
import { card, hint, statusLine } from "../parts/layout.js";

/** @param {{ matched: number, labelled: number, kept: number }} counts */
function summary({ matched, labelled, kept }) {
  if (!matched) return "There is no imported chat to label, within the filters above.";
  const done = labelled
    ? `The models have labelled ${count(labelled, "chat")}.`
    : "Nothing was new: the serving models have been run on these chats already.";
  const left = ` In ${count(kept, "chat")}, a layer that a language model or another tool had labelled was left as it is.`;
  return kept ? done + left : done;
}

/** @param {() => Record<string, string>} filters */
export function labelImportsCard(filters) {
  const outcome = statusLine("success");

  async function run() {
    outcome.replaceChildren();
    outcome.append(summary(await send("POST", address("api/label", filters()))));
  }

  return card(
    "Label imported chats",
    hint(
      "Runs the serving models over the imported chats, within any filters set above. Their labels take the place of earlier models’, and people’s are kept. A large import takes some minutes.",
    ),
    form({ submit: "Run the models", working: "Labelling…", run }),
    outcome,
  );
}
