import assert from "node:assert/strict";
import { test } from "node:test";
import { stage } from "./support/browser.js";
import { becomes } from "./support/eventually.js";
import { nginx } from "./support/nginx.js";
import { listen } from "./support/servers.js";

const site = stage();

async function tapped(t) {
  const seeker = await site.device(t);
  const wire = await seeker.wiretap();
  return { seeker: await seeker.begin(), wire };
}

test("a drop between say and ack leaves one message and one reply", async (t) => {
  const { seeker, wire } = await tapped(t);
  wire.down = ({ type }) => {
    if (type === "ack") wire.cut();
    if (type === "welcome") wire.down = () => true;
    return type === "welcome";
  };
  await seeker.say("I want to walk more");
  const [first, again] = wire.says();
  assert.deepEqual(again, first);

  await seeker.say("After lunch, maybe");
  await seeker.page.reload();
  await seeker.hasReplies(3);
  assert.deepEqual(await seeker.said(), ["I want to walk more", "After lunch, maybe"]);
});

test("a message lost on the way is sent again after a reload, with the same id", async (t) => {
  const { seeker, wire } = await tapped(t);
  wire.up = ({ type }) => type !== "say";
  await seeker.send("I want to walk more");
  await seeker.sees("Sending…");
  await becomes(() => wire.says().length, 1);
  wire.up = () => true;
  await seeker.page.reload();
  await seeker.hasReplies(2);
  assert.deepEqual(wire.says()[1], wire.says()[0]);
  assert.equal(await seeker.unsent.count(), 0);
  assert.equal((await seeker.stored()).length, 1, "only the token stays on the device");
});

test("what was written while offline arrives in order, without a reload", async (t) => {
  const seeker = await (await site.device(t)).begin();
  const context = seeker.page.context();
  const other = await (await site.device(t, { storageState: await context.storageState() })).visit();
  await other.hasReplies(1);

  await context.setOffline(true);
  await seeker.sees("You are offline");
  await seeker.send("four");
  await seeker.sees("Waiting to send");
  for (const text of ["one", "two", "three"]) await other.say(text);
  assert.deepEqual(await seeker.said(), []);

  await context.setOffline(false);
  await seeker.hasReplies(5);
  assert.deepEqual(await seeker.said(), ["one", "two", "three", "four"]);
  await becomes(other.log, await seeker.log());
});

test("two messages in one millisecond keep their order, also after a reload", async (t) => {
  const seeker = await (await site.device(t)).begin();
  await seeker.box.evaluate((box) => {
    const now = Date.now();
    Date.now = () => now;
    for (box.value of ["first", "second"]) box.form.requestSubmit();
  });
  await seeker.hasReplies(3);
  assert.deepEqual(await seeker.said(), ["first", "second"]);
  const log = await seeker.log();
  await seeker.page.reload();
  await becomes(seeker.log, log);
});

test("five reloads and a second tab show one greeting and the same chat", async (t) => {
  const seeker = await (await site.device(t)).visit();
  const early = await seeker.newTab();
  await seeker.begin();
  for (let i = 0; i < 5; i++) {
    await seeker.page.reload();
    await seeker.hasReplies(1);
  }
  const late = await seeker.newTab();
  await late.hasReplies(1);
  await late.say("Hello from another tab");
  for (const tab of [seeker, early]) await becomes(tab.log, await late.log());
});

test("with storage blocked the chat works for this visit, even over a reconnection", async (t) => {
  const seeker = await site.device(t);
  const wire = await seeker.wiretap();
  await seeker.page.addInitScript(() => {
    const get = () => {
      throw new DOMException("Access is denied", "SecurityError");
    };
    for (const name of ["localStorage", "sessionStorage"]) Object.defineProperty(window, name, { get });
  });
  await seeker.visit();
  await seeker.sees("This browser blocks storage");
  await seeker.begin();
  await seeker.say("one");
  await wire.cut();
  await seeker.say("two");
  assert.deepEqual(await seeker.said(), ["one", "two"]);
});

test("it works under /coach/ behind nginx, and asks for nothing outside that path", async (t) => {
  const seeker = await site.device(t);
  const proxy = await nginx(site.url);
  t.after(proxy.stop);
  const urls = [];
  for (const event of ["request", "websocket"]) seeker.page.on(event, (asked) => urls.push(asked.url()));
  await seeker.visit(`${proxy.url}coach/`);
  await seeker.begin();
  await seeker.say("Hello");
  assert.deepEqual(
    urls.filter((url) => !new URL(url).pathname.startsWith("/coach/")),
    [],
  );
});

test("when the proxy refuses the upgrade, it says that it cannot connect", async (t) => {
  const seeker = await site.device(t);
  const proxy = await nginx(site.url, { upgrades: false });
  t.after(proxy.stop);
  await seeker.visit(`${proxy.url}coach/`);
  await seeker.button("Start a private chat").click();
  await seeker.sees("Cannot connect");
  await seeker.button("Try now").waitFor();
});

test("with the server down, nginx logs nothing about a visitor", async (t) => {
  const { page } = await site.device(t);
  const server = await listen();
  await server.stop();
  const proxy = await nginx(`http://127.0.0.1:${server.port}/`);
  t.after(proxy.stop);
  const answer = await page.goto(`${proxy.url}coach/study/pilot?PROLIFIC_PID=5f3a`);
  assert.equal(answer.status(), 502);
  assert.doesNotMatch(proxy.errors(), /5f3a|client:/);
});

test("a connection that has gone silent is noticed and replaced", async (t) => {
  const seeker = await site.device(t);
  await seeker.page.clock.install();
  const wire = await seeker.wiretap();
  await seeker.begin();
  wire.up = ({ type }) => type === "hello";
  await seeker.page.clock.runFor(35_000);
  await becomes(() => wire.sent.map(({ type }) => type), ["hello", "ping", "hello"]);
});

test("a message refused for now is tried again, and the next does not overtake it", async (t) => {
  const { seeker, wire } = await tapped(t);
  wire.refuse("say", { code: "rate_limited", message: "Slow down a little.", retry_after_ms: 1500 });
  await seeker.send("first");
  await seeker.sees("Slow down a little.");
  await seeker.send("second");
  await seeker.hasReplies(3);
  assert.deepEqual(await seeker.said(), ["first", "second"]);
});

test("a message refused for good is not tried again, and its text can be edited", async (t) => {
  const { seeker, wire } = await tapped(t);
  wire.refuse("say", { code: "too_long", message: "That is too long." });
  await seeker.send("first");
  await seeker.sees("That is too long.");
  await seeker.say("second");
  await seeker.button("Edit").click();
  assert.equal(await seeker.box.inputValue(), "first");
  assert.equal(await seeker.unsent.count(), 0);
  assert.equal(wire.says().length, 2);
});

test("a refused hello shows the reason and is tried again", async (t) => {
  const seeker = await site.device(t);
  const wire = await seeker.wiretap();
  wire.refuse("hello", { code: "busy", message: "The coach is busy.", retry_after_ms: 1500 });
  await seeker.visit();
  await seeker.button("Start a private chat").click();
  await seeker.sees("The coach is busy.");
  await seeker.hasReplies(1);
});
