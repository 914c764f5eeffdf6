import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

const PUBLIC = new URL("../public/", import.meta.url);

test("the widget is under 20,000 bytes, gzipped file by file", (t) => {
  // More than any one visit loads: the full page and the embedded view together.
  const files = readdirSync(PUBLIC, { recursive: true })
    .map((name) => new URL(name, PUBLIC))
    .filter((file) => statSync(file).isFile());
  const bytes = files.reduce((sum, file) => sum + gzipSync(readFileSync(file)).length, 0);
  t.diagnostic(`${bytes} bytes in ${files.length} files`);
  assert.ok(bytes < 20_000, `${bytes} bytes`);
});
