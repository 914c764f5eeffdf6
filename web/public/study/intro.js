// The steps before the queue. Agreeing joins it at once, so the server hears nothing until the last of them.
import { el } from "../lib/dom.js";
import { count, duration, footer, lead, list, page, paragraphs } from "./parts.js";
import { survey } from "./survey.js";

/** @param {Study} study */
function laterVisits({ visits }) {
  const when = visits
    .map(({ name, delay_seconds }) => `“${name}”, after ${duration(delay_seconds)}`)
    .join("; ");
  return when
    ? `You will be invited back for a short chat and some questions (${when}). We keep your participant id in order to invite you, and you are free not to come. Use this browser again, so that your chat can carry on.`
    : "";
}

/** @param {Visit} visit @param {(frame: ClientRequest) => Promise<void>} send */
const welcomeBack = ({ link }, send) =>
  page(
    "Welcome back",
    lead(
      link.first_token
        ? "You will go on with your chat for a few minutes, and then answer some questions."
        : "Your earlier chat can be opened only in the browser that you used then. Here, there are just a few questions.",
    ),
    el(
      "p",
      "",
      "What you agreed to last time still applies. You can stop, or withdraw your data, at any time.",
    ),
    footer({
      Continue: () => send({ type: "consent", agree: true }),
      "I would rather not": () => send({ type: "consent", agree: false }),
    }),
  );

/** @param {() => unknown} agree @param {() => unknown} decline @param {Study} study */
function consentPage(agree, decline, study) {
  const adult = Object.assign(el("input", ""), { type: "checkbox", required: true });
  return page(
    "Before you begin",
    lead("Please read this, and decide whether you would like to take part."),
    el("div", "sheet", ...paragraphs(study.consent)),
    ...paragraphs(
      study.llm_provider
        ? `If your partner is a bot, an AI language model may word its replies. Your messages are then sent to ${study.llm_provider}, with emails, phone numbers and links masked. Withdrawing cannot recall them.`
        : "",
    ),
    ...paragraphs(laterVisits(study)),
    el("label", "option", adult, "I am 18 or over"),
    footer({
      "I agree to take part"() {
        if (adult.checked) return agree();
        adult.focus();
        return Promise.reject("This study is for adults. To take part, confirm that you are 18 or over.");
      },
      "I do not agree": decline,
    }),
  );
}

/** @param {Study} study */
function whatHappens({ coach, longest_wait_seconds, minimum_turns, idle_seconds, labelling }) {
  const ending = "You get a completion code. You can leave, or withdraw your data, at any time.";
  if (labelling)
    return [
      labelling.practice
        ? `You practise on ${count(labelling.practice, "example")}, with the answers explained.`
        : "",
      `You read up to ${count(labelling.sentences, "sentence")}, one at a time, and answer a few questions about each. If you close the page, open the link again in this browser to carry on.`,
      ending,
    ].filter(Boolean);
  const wait = `You wait up to ${duration(longest_wait_seconds)} for another participant.`;
  const partner = {
    never: wait,
    after_wait: `${wait} If nobody comes, your partner may be a bot. You will be told if it is.`,
    always: "Your partner will be a bot, not a person.",
  };
  const length =
    minimum_turns > 1
      ? `for at least ${count(minimum_turns, "turn")} each. Several messages in a row count as one turn`
      : "for as long as you need";
  return [
    partner[coach],
    `You get a role card, and chat in that role ${length}. If nobody writes for ${duration(idle_seconds)}, the chat ends.`,
    ending,
  ];
}

/** @param {Study} study @param {HTMLElement} buttons */
const instructionsPage = (study, buttons) =>
  page(
    "How it works",
    ...paragraphs(study.instructions),
    el("ol", "stages", ...whatHappens(study).map((text) => el("li", "", text))),
    el("div", "sheet", el("h3", "", "Ground rules"), list(study.rules)),
    buttons,
  );

/** @param {Visit} visit @param {(frame: ClientRequest) => Promise<void>} send @param {() => void} changed */
export function intro(visit, send, changed) {
  const { study, tab } = visit;
  /** @type {"consent" | "instructions" | "before"} */
  let step = tab.get("step") ?? "consent";
  /** @param {typeof step} next */
  const go = (next) => () => {
    step = next;
    tab.set("step", step);
    changed();
  };
  const questions = survey(study.before, tab, "before");
  const llm = study.llm_provider ? { llm: true, llm_provider: study.llm_provider } : {};
  const toChat = study.coach === "always" ? "Meet your partner" : "Join the waiting room";
  const join = {
    [study.labelling ? "Start" : toChat]: async () => {
      await send({ type: "consent", agree: true, answers: questions.answers(), ...llm });
      for (const key of ["step", "before"]) tab.set(key);
    },
  };
  const onward = study.before.length ? { Continue: go("before") } : join;

  // Made once, so that going back loses no answer.
  const pages = {
    consent: study.later
      ? welcomeBack(visit, send)
      : consentPage(go("instructions"), () => send({ type: "consent", agree: false }), study),
    instructions: instructionsPage(study, footer({ ...onward, Back: go("consent") })),
    before: page(
      "A few questions first",
      lead("You can skip any of them."),
      ...questions.fields,
      footer({ ...join, Back: go("instructions") }),
    ),
  };
  return { step: () => step, page: () => pages[step] };
}
