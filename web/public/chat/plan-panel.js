// What follows the server's `progress`: the "Your plan" panel, and the calendar button in the chat.
import { $, $dialog, actions, button, save, setText } from "../lib/dom.js";
import { exercises, noPlan, planCard, stageChoices, timeline } from "./plan-cards.js";
import { editPlan } from "./plan-editor.js";

const PAUSED = "Coaching is paused for now, because how you are matters more than any plan.";

/** The panel shows nothing while closed. @param {(text: string) => void} say */
export function planPanel(say) {
  const dialog = $dialog("panel");
  const body = $("progress");
  /** @type {CoachChat | undefined} */
  let chat;
  let online = false;
  /** The current plan's, if it has one and may be shown. */
  let calendar = "";

  const saveCalendar = () => save("plan.ics", "text/calendar", calendar);
  const offer = actions({
    async "Add to calendar"() {
      saveCalendar();
      return "Open plan.ics to add your plan.";
    },
  });

  /** @param {string} text */
  function send(text) {
    dialog.close();
    say(text);
  }

  /** @type {Reply} */
  function reply(text, className = "pill") {
    const node = button(text, () => send(text));
    return Object.assign(node, { className });
  }

  /** @param {Progress} progress */
  function draw(progress) {
    const { paused, plan, check_ins, worksheets } = progress;
    if (paused) $dialog("editor").close();
    const focused = body.querySelector(":focus");
    setText($("notice"), paused ? PAUSED : "");
    body.replaceChildren();
    if (!paused)
      body.append(
        plan ? planCard(plan, reply, () => editPlan(plan, send), saveCalendar) : noPlan(reply),
        check_ins.length ? timeline(check_ins, reply) : "",
        exercises(worksheets, reply),
        stageChoices(progress, reply),
      );
    if (focused) refocus(focused.textContent);
  }

  /** A redraw replaces every button. @param {string | null} label */
  function refocus(label) {
    const same = [...body.querySelectorAll("button")].find((node) => node.textContent === label);
    (same ?? body).focus({ preventScroll: true });
  }

  function refresh() {
    if (!dialog.open && !offer.isConnected) return;
    chat?.progress().then(
      (progress) => {
        calendar = (!progress.paused && progress.plan?.calendar) || "";
        offer.hidden = !calendar;
        if (dialog.open) draw(progress);
      },
      (problem) => dialog.open && setText($("notice"), problem),
    );
  }

  $("plan").onclick = () => {
    dialog.showModal();
    refresh();
  };
  $("back").onclick = () => dialog.close();
  $("editor").addEventListener("close", () => dialog.open && refocus("Edit"));
  dialog.onclose = () => {
    body.replaceChildren();
    setText($("notice"), "");
  };
  return {
    refresh,
    /** Moves the one calendar button to a message that agrees a plan. The next refresh may show it. @param {Element} item */
    offerCalendar(item) {
      offer.hidden = true;
      offer.lastElementChild?.replaceChildren();
      item.append(offer);
    },
    /** Asks again when the connection comes or goes. @param {typeof chat} current */
    follow(current) {
      chat = current;
      if (online === (chat?.status === "online")) return;
      online = !online;
      refresh();
    },
  };
}
