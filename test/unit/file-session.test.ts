import fs from "node:fs";
import os from "node:os";
import { expect, test } from "vitest";
import { fileSession } from "../../composition/library.ts";

const user = (text) => ({ kind: "user", text });
const said = (session) => session.branch().map(({ text }) => text);

function newPath(t) {
  const folder = fs.mkdtempSync(`${os.tmpdir()}/stamina-session-`);
  t.onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  return `${folder}/sessions/one.jsonl`;
}

async function saved(t, ...texts) {
  const session = await fileSession(newPath(t));
  session.append(...texts.map(user));
  return session;
}

test("a session is private, is only appended to, and opens again as it was", async (t) => {
  const session = await saved(t, "one", "two\u2028lines");
  const before = fs.readFileSync(session.path, "utf8");
  session.moveTo(session.branch()[0].id);
  session.append(user("three"));

  const again = await fileSession(session.path);
  expect([again.id, again.entries(), said(again)]).toEqual([session.id, session.entries(), ["one", "three"]]);
  expect(fs.readFileSync(session.path, "utf8").startsWith(before)).toBe(true);
  expect(fs.statSync(session.path).mode & 0o777).toBe(0o600);
});

test("opening a session writes nothing", async (t) => {
  const { path } = await fileSession(newPath(t));
  expect(fs.existsSync(path)).toBe(false);
});

test("a file that is cut at any byte opens with its whole lines, and goes on from there", async (t) => {
  const { path } = await saved(t, "één", "twee");
  const whole = fs.readFileSync(path);
  for (let length = 0; length <= whole.length; length++) {
    fs.writeFileSync(path, whole.subarray(0, length));
    const wholeLines =
      whole
        .subarray(0, length + 1)
        .toString()
        .split("\n").length - 1;
    (await fileSession(path)).append(user("next"));
    expect(said(await fileSession(path))).toEqual([...["één", "twee"].slice(0, Math.max(0, wholeLines - 1)), "next"]);
  }
});

test("a byte order mark, CRLF and blank lines read like a clean file", async (t) => {
  const { path } = await saved(t, "one", "two");
  fs.writeFileSync(path, `\uFEFF${fs.readFileSync(path, "utf8").replaceAll("\n", "\r\n\r\n")}`);
  expect(said(await fileSession(path))).toEqual(["one", "two"]);
});

test.for([
  ["someone's notes", () => "Buy milk.\n", /not written by fileSession/],
  ["a later version", (text) => text.replace('"version":1', '"version":2'), /later pi-stamina/],
  ["a line damaged in the middle", (text) => text.replace('"one"', '"one'), /damaged at or before line 3/],
])("%s is refused with the cause", async ([, change, cause], t) => {
  const { path } = await saved(t, "one", "two");
  fs.writeFileSync(path, change(fs.readFileSync(path, "utf8")));
  await expect(fileSession(path)).rejects.toThrow(cause);
});

test("of two sessions on one file, the one that is behind is refused", async (t) => {
  const first = await saved(t, "one");
  const second = await fileSession(first.path);
  first.append(user("two"));
  expect(() => second.append(user("other"))).toThrow(/One run at a time/);
  expect([said(second), said(await fileSession(first.path))]).toEqual([["one"], ["one", "two"]]);
});
