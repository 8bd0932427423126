import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { fileSession } from "../../composition/library.ts";
import { manualClock } from "../../composition/testing.ts";
import { agentOn, call, DONE, sent } from "./ai-sdk/script.ts";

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

/** Runs until it is killed, inside a tool that blocks its event loop. */
const HOLDER = `
  import { createStamina, fileSession } from "${new URL("../../composition/library.ts", import.meta.url).href}";
  const host = { model: () => ({ provider: "a", id: "b", window: 200_000 }) };
  await createStamina({ session: await fileSession(process.argv[1]), host }).run({
    prompt: "Go.",
    request: () => ({ calls: [{ id: "a", tool: "deploy", args: {} }] }),
    runTool() {
      console.log("deploying");
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 60_000);
    },
  });
`;

test("a session that another process runs is running and refuses a second run, until that process is killed", async (t) => {
  const path = newPath(t);
  const holder = spawn(process.execPath, ["--input-type=module", "-e", HOLDER, path]);
  t.onTestFinished(() => holder.kill("SIGKILL"));
  await once(holder.stdout, "data");

  const { agent, model, outcome } = agentOn([DONE], {}, { session: await fileSession(path) });
  const before = fs.readFileSync(path, "utf8");
  expect(outcome()).toBe("running");
  await expect(agent.resume()).rejects.toThrow(/one at a time/);
  expect(() => agent.session.append(user("Meanwhile."))).toThrow(/in use/);
  expect(fs.readFileSync(path, "utf8")).toBe(before);

  holder.kill("SIGKILL");
  await once(holder, "exit");
  expect(outcome()).toBe("crashed");
  await agent.resume();
  expect([outcome(), sent(model.requests[0])]).toEqual(["finished", expect.stringMatching(/interrupted.*deploy/)]);
  expect(fs.readdirSync(dirname(path))).toEqual(["one.jsonl"]);
});

test("a second opener sees how the first run ended, and can then run", async (t) => {
  const reply = Promise.withResolvers();
  const first = agentOn([reply.promise], {}, { session: await saved(t, "Hello.") });
  const running = first.agent.generate({ prompt: "Go." });
  const second = agentOn([DONE], {}, { session: await fileSession(first.agent.session.path) });
  expect(second.outcome()).toBe("running");
  reply.resolve("Één is done.");
  await running;

  expect(second.outcome()).toBe("finished");
  await second.agent.generate({ prompt: "And now?" });
  expect(sent(second.model.requests[0])).toContain("Één is done.");
  expect((await fileSession(first.agent.session.path)).entries()).toHaveLength(second.agent.session.entries().length);
});

test("a stream that nobody reads any more gives way to a call that has opened the file anew", async (t) => {
  const [path, clock] = [newPath(t), manualClock()];
  const first = agentOn([call("a"), call("b"), DONE], {}, { session: await fileSession(path), clock });
  await first.agent.stream({ messages: [{ role: "user", content: "Go." }] });
  const second = agentOn([DONE], {}, { session: await fileSession(path), clock });
  await expect(second.agent.resume()).rejects.toThrow(/one at a time/);

  await clock.advance(3000);
  await second.agent.generate({ messages: [{ role: "user", content: "Go." }] });
  expect([first.outcome(), second.outcome()]).toEqual(["finished", "finished"]);
  expect(fs.readdirSync(dirname(path))).toEqual(["one.jsonl"]);
});

test("a file that 0.2.0 wrote opens whole, and its killed run goes on", async (t) => {
  const path = newPath(t);
  fs.cpSync(new URL("../fixtures/release-0.2/file-session.jsonl", import.meta.url), path);
  const [header, ...entries] = fs
    .readFileSync(path, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const session = await fileSession(path);
  expect([session.id, session.entries()]).toEqual([header.id, entries]);

  const { agent, model, ran } = agentOn([DONE], {}, { session, window: 16_000 });
  expect(agent.report()).toMatchObject({ outcome: "crashed", turns: 11, nudges: 1, waits: 1, compactions: 1 });
  await agent.resume();
  expect(sent(model.requests[0])).toMatch(/Never touch main.*"signature":"abc".*interrupted.*deploy/);
  expect([ran, agent.report().outcome]).toEqual([[], "finished"]);
});
