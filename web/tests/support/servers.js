// The processes that the tests talk to. Each function gives `{ url, stop }`.
import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { eventually } from "./eventually.js";

export const BINARY =
  process.env.STAGECOACH_BIN ?? fileURLToPath(new URL("../../../target/debug/stagecoach", import.meta.url));

/** The full path of the first of these programs that is installed. */
export function program(...names) {
  const folders = [...process.env.PATH.split(delimiter), "/usr/sbin"];
  const found = names.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  if (!found) throw new Error(`${names[0]} is not on PATH; the browser tests need it`);
  return found;
}

export function stopper(child, folder) {
  const exited = once(child, "exit");
  const kill = () => child.kill();
  process.once("exit", kill);
  return async () => {
    process.off("exit", kill);
    kill();
    await exited;
    await rm(folder, { recursive: true, force: true });
  };
}

async function exported(data) {
  const { stdout } = await promisify(execFile)(BINARY, [
    "export",
    "--unmasked",
    "--data",
    data,
    "--out",
    "-",
  ]);
  return stdout
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

async function importStories(data, csv) {
  const file = join(data, "stories.csv");
  await writeFile(file, csv);
  await promisify(execFile)(BINARY, ["stories", "import", file, "--data", data]);
}

async function importChats(data, chats) {
  const file = join(data, "chats.jsonl");
  await writeFile(file, chats.map((chat) => JSON.stringify(chat)).join("\n"));
  await promisify(execFile)(BINARY, ["import", file, "--data", data]);
}

/** The real server, with an empty store and perhaps a study, given as its file's text. */
export async function stagecoach(study, more = []) {
  if (!existsSync(BINARY)) throw new Error(`${BINARY} is missing; run cargo build, or set STAGECOACH_BIN`);
  const data = await mkdtemp(join(tmpdir(), "stagecoach-"));
  const options = ["--listen", "127.0.0.1:0", "--data", data, "--no-rate-limit", ...more];
  if (study) {
    const file = join(data, "study.toml");
    await writeFile(file, study);
    options.push("--study", file);
  }
  const child = spawn(BINARY, ["serve", ...options], { cwd: data });
  const stop = stopper(child, data);
  let log = "";
  child.stderr.on("data", (chunk) => {
    log += chunk;
  });
  const lines = createInterface(child.stdout);
  const printed = [];
  const find = (pattern) => printed.join("\n").match(pattern)?.[0];
  const url = await new Promise((resolve) => {
    lines.on("close", resolve).on("line", (line) => {
      printed.push(line);
      const ready = find(/http:\/\/127\.0\.0\.1:\d+\//);
      if (ready) resolve(ready);
    });
  });
  const ownerLink = () =>
    eventually(() => find(/http\S+#join=\S+/) ?? assert.fail("no owner's link was printed"));
  if (url)
    return {
      url,
      stop,
      ownerLink,
      importStories: (csv) => importStories(data, csv),
      importChats: (chats) => importChats(data, chats),
      exported: () => exported(data),
    };
  await stop();
  throw new Error(`the server stopped before it was ready:\n${log}`);
}

export async function listen(handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  const stop = () => new Promise((done) => server.close(done).closeAllConnections());
  return { port: server.address().port, stop };
}

/** Another site, with one page and no policy. */
export async function plainSite(html) {
  const { port, stop } = await listen((_, response) => {
    response.setHeader("content-type", "text/html");
    response.end(html);
  });
  return { url: `http://localhost:${port}/`, stop };
}

/** Another site that embeds the widget, with hostile styles and the strictest policy that allows it. */
export async function hostSite(widget) {
  const { origin } = new URL(widget);
  const { port, stop } = await listen((request, response) => {
    if (request.url === "/site.css") {
      response.setHeader("content-type", "text/css");
      return response.end("* { font-size: 40px !important; color: #402 !important; letter-spacing: 2px }");
    }
    response.setHeader("content-type", "text/html");
    response.setHeader(
      "content-security-policy",
      `default-src 'none'; style-src 'self'; script-src ${origin}; frame-src ${origin}; ` +
        "require-trusted-types-for 'script'",
    );
    response.end(`<!doctype html><html lang="en"><title>A clinic</title>
      <meta name="viewport" content="width=device-width"><link rel="stylesheet" href="site.css">
      <script src="${widget}embed.js"></script>
      <main><h1>A clinic</h1><a href="#hours">Opening hours</a></main>`);
  });
  return { url: `http://localhost:${port}/`, stop };
}
