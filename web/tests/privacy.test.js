import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { stage } from "./support/browser.js";
import { becomes } from "./support/eventually.js";
import { STORY } from "./support/seeker.js";

const site = stage();

test("nothing is stored or sent until the seeker has been told and has chosen", async (t) => {
  const seeker = await site.device(t);
  const wire = await seeker.wiretap();
  await seeker.visit();
  for (const fact of ["a bot, for adults", "not medical care", "no person is watching", "until deleted"]) {
    await seeker.sees(fact);
  }
  const size = (name) => seeker.button(name).evaluate((node) => [node.offsetWidth, node.offsetHeight]);
  assert.deepEqual(await size("private chat"), await size("shared chat"));
  assert.deepEqual([wire.sent, await seeker.stored()], [[], []]);

  await seeker.begin("shared");
  assert.deepEqual(wire.sent, [
    { type: "hello", research: true, after: 0, locale: "en-US", time_zone: "UTC" },
  ]);
  await seeker.sees("Shared with researchers");
});

test("consent can be given and withdrawn, and every tab shows it", async (t) => {
  const seeker = await (await site.device(t)).begin();
  const other = await seeker.newTab();
  await other.sees("Private chat");
  await seeker.choose("Share with researchers", "Share");
  await other.sees("Shared with researchers");
  await other.choose("Make this chat private", "Make private");
  await seeker.sees("Private chat");
  await seeker.page.reload();
  await seeker.sees("Private chat");
});

test("the download holds the whole chat, with its story marked", async (t) => {
  const seeker = await (await site.device(t)).begin();
  await seeker.say("Café at 9 🍎");
  await seeker.say(STORY);
  const [download] = await Promise.all([seeker.page.waitForEvent("download"), seeker.choose("Download")]);
  const text = await readFile(await download.path(), "utf8");
  assert.equal(download.suggestedFilename(), "stagecoach-chat.txt");
  assert.match(text, /Coach: .*You: Café at 9 🍎.*An illustration/s);
  assert.ok(text.includes(await seeker.root.locator("blockquote").last().textContent()));
});

test("deleting clears every tab and the device, and the token is refused", async (t) => {
  const seeker = await (await site.device(t)).begin();
  await seeker.say("My secret is marzipan");
  const storageState = await seeker.page.context().storageState();
  const other = await seeker.newTab();
  await other.hasReplies(2);
  await other.box.fill("More marzipan");

  await seeker.choose("Delete this chat", "Cancel");
  await seeker.choose("Delete this chat", "Delete");
  await seeker.sees("has been deleted");
  for (const tab of [seeker, other]) {
    await tab.button("Start a private chat").waitFor();
    assert.doesNotMatch(await tab.page.content(), /marzipan/);
    await becomes(tab.stored, []);
  }

  const stale = await (await site.device(t, { storageState })).visit();
  await stale.sees("no longer exists");
  assert.deepEqual(await stale.stored(), []);
  await stale.begin();
});

test("a deletion that did not happen says so, and the chat stays", async (t) => {
  const seeker = await site.device(t);
  const wire = await seeker.wiretap();
  await seeker.begin();
  wire.refuse("erase", { code: "storage_failed", message: "The store failed." });
  await seeker.choose("Delete this chat", "Delete");
  await seeker.sees("The store failed.");
  await seeker.button("Cancel").click();
  await seeker.say("Still here");
});

test("forgetting clears every tab and the device, and leaves the chat on the server", async (t) => {
  const seeker = await (await site.device(t)).begin();
  await seeker.say("My secret is marzipan");
  const storageState = await seeker.page.context().storageState();
  const other = await seeker.newTab();
  await other.hasReplies(2);

  await seeker.choose("Forget on this device", "Forget");
  for (const tab of [seeker, other]) {
    await tab.button("Start a private chat").waitFor();
    assert.doesNotMatch(await tab.page.content(), /marzipan/);
    await becomes(tab.stored, []);
  }
  const kept = await (await site.device(t, { storageState })).visit();
  await becomes(kept.said, ["My secret is marzipan"]);
});
