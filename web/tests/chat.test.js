import assert from "node:assert/strict";
import { test } from "node:test";
import { PHONE, stage } from "./support/browser.js";
import { becomes, focused } from "./support/eventually.js";
import { PURGING, STORY } from "./support/seeker.js";

const site = stage();

const MISFIT = "This didn't fit";

test("a quick reply sends its text, and the waiting indicator lasts until the answer", async (t) => {
  const seeker = await site.device(t);
  const wire = await seeker.wiretap();
  await seeker.begin();
  const delayed = [];
  wire.down = (frame) => frame.role !== "coach" || !delayed.push(frame);
  const choice = seeker.root.locator(".choices button").first();
  const text = await choice.textContent();
  await choice.click();
  await becomes(seeker.said, [text]);
  await seeker.root.locator(".waiting").waitFor();
  assert.equal(await choice.count(), 0);

  await becomes(() => delayed.length, 1);
  wire.inject(delayed[0]);
  await seeker.root.locator(".waiting").waitFor({ state: "hidden" });
});

test("a story is a card that says it is an illustration", async (t) => {
  const seeker = await (await site.device(t)).begin();
  await seeker.say(STORY);
  assert.match(await seeker.root.getByRole("figure").innerText(), /illustration, not a real person/);
});

test("a referral shows helplines that can be dialled", async (t) => {
  const seeker = await (await site.device(t)).begin();
  await seeker.say(PURGING);
  const call = seeker.replies.last().getByRole("link", { name: /^Call / });
  assert.match(await call.first().getAttribute("href"), /^tel:\+?\d+$/);
  assert.equal(await seeker.root.getByRole("figure").count(), 0);
});

test("markup and query syntax are shown as text", async (t) => {
  const seeker = await (await site.device(t)).begin();
  const texts = ["<img src=x onerror=alert(1)>", 'AND (title:"'];
  for (const text of texts) await seeker.say(text);
  assert.deepEqual(await seeker.said(), texts);
  assert.equal(await seeker.root.locator("img").count(), 0);
});

test("Enter that confirms a composition sends nothing", async (t) => {
  const seeker = await (await site.device(t)).begin();
  const input = await seeker.page.context().newCDPSession(seeker.page);
  await seeker.box.focus();
  await input.send("Input.imeSetComposition", { text: "にほん", selectionStart: 3, selectionEnd: 3 });
  await input.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key: "Enter", windowsVirtualKeyCode: 13 });
  await input.send("Input.insertText", { text: "日本" });
  // Safari's order: the composition has ended, and then comes key 229.
  await input.send("Input.dispatchKeyEvent", {
    type: "rawKeyDown",
    key: "Enter",
    windowsVirtualKeyCode: 229,
  });
  assert.equal(await seeker.box.inputValue(), "日本");

  await seeker.box.press("Shift+Enter");
  await seeker.box.pressSequentially("ok");
  await seeker.box.press("Enter");
  await becomes(seeker.said, ["日本\nok"]);
});

test("the limit is 4,000 code points, and a longer draft is kept, even over a reload", async (t) => {
  const seeker = await (await site.device(t)).begin();
  await seeker.send("🍎".repeat(4001));
  await seeker.sees("Too long by 1.");
  await seeker.page.reload();
  await seeker.hasReplies(1);
  assert.equal(await seeker.box.inputValue(), "🍎".repeat(4001));

  await seeker.say("🍎".repeat(4000));
  assert.deepEqual(await seeker.said(), ["🍎".repeat(4000)]);
});

test("the view follows new messages, unless the reader has scrolled back", async (t) => {
  const seeker = await (await site.device(t, PHONE)).begin();
  const transcript = seeker.root.locator("#transcript");
  const latestInView = () =>
    seeker.replies.last().evaluate((reply) => {
      const { top } = reply.getBoundingClientRect();
      return top > 0 && top < innerHeight - 120;
    });
  for (const text of [STORY, "Evenings are hard", STORY]) await seeker.say(text);
  await becomes(latestInView, true);
  await seeker.page.reload();
  await seeker.hasReplies(4);
  await becomes(latestInView, true);

  await transcript.evaluate(
    (node) =>
      new Promise((done) => {
        node.addEventListener("scrollend", done);
        node.scrollTo(0, 0);
      }),
  );
  const other = await seeker.newTab();
  await other.hasReplies(4);
  await other.say("I walk on Sundays");
  await seeker.hasReplies(5);
  assert.equal(await transcript.evaluate((node) => node.scrollTop), 0);
});

test("any reply but the greeting can be marked as not fitting, in every tab and over a reload", async (t) => {
  const seeker = await site.device(t);
  const wire = await seeker.wiretap();
  const seqs = [];
  wire.down = ({ role, seq }) => role !== "coach" || seqs.push(seq);
  await seeker.begin();
  await seeker.tap("I'm thinking about a change");
  await seeker.say(STORY);
  const other = await seeker.newTab();
  await other.hasReplies(3);
  const controls = (tab) =>
    tab.replies.evaluateAll((all) => all.map((li) => li.querySelector(".misfit")?.textContent));

  await seeker.button(MISFIT).first().click();
  await seeker.hasReplies(4);
  const { text, misfit } = wire.says().at(-1);
  assert.deepEqual([text, misfit], [MISFIT, seqs[1]]);
  await focused(seeker.box);
  const marked = [undefined, "Marked as not fitting", MISFIT, MISFIT];
  await becomes(() => controls(other), marked);
  await seeker.page.reload();
  await becomes(() => controls(seeker), marked);
  assert.ok(await seeker.button("Marked as not fitting").isDisabled());
});

test("a reply marked while offline is marked once, after a reload too", async (t) => {
  const seeker = await site.device(t);
  const wire = await seeker.wiretap();
  await seeker.begin();
  await seeker.tap("I'm thinking about a change");
  wire.up = () => false;
  await seeker.page.context().setOffline(true);
  await seeker.sees("You are offline");
  await seeker.button(MISFIT).click();
  await seeker.button(MISFIT).click({ force: true });
  assert.equal(await seeker.unsent.count(), 1);

  await seeker.page.context().setOffline(false);
  await seeker.page.goto("about:blank");
  wire.up = () => true;
  await seeker.visit();
  await seeker.button("Marked as not fitting").waitFor();
  await seeker.hasReplies(3);
});
