import fs from "node:fs";
import { execa } from "execa";
import { expect, test } from "vitest";
import { at, CLI, firstOf, runLab, STALL } from "../lab/index.ts";

const QUESTION = "Should I use Postgres or SQLite?";

test("scan leads to the report of a run that asked, and replay decides as the run did, with nothing written", async (t) => {
  const lab = await runLab(t, { agent: firstOf(at(1, STALL), at(2, { text: QUESTION })) });
  const options = { cwd: lab.path("project"), env: lab.env, extendEnv: false };
  const command = async (...args: string[]) => (await execa(process.execPath, [CLI, ...args], options)).stdout;
  const folder = ["--session-dir", lab.path("sessions")];
  const state = () => [fs.readdirSync(lab.dir, { recursive: true }), lab.entries()];
  const before = state();

  const scan = await command("scan", ...folder);
  expect(scan).toMatch(/^asking [^]*To answer: pi-stamina resume --session [^]*1 waiting for your answer/);
  const [, told = ""] = /The question: pi-stamina (.*)/.exec(scan) ?? [];
  expect(await command(...told.split(" "))).toContain(QUESTION);
  expect(JSON.parse(await command("scan", "--json", ...folder))).toMatchObject([{ outcome: "asking" }]);
  expect(JSON.parse(await command("report", "--json", ...folder))).toMatchObject({ question: QUESTION, nudges: 1 });

  const replayed = JSON.parse(await command("replay", "--json", ...folder));
  const ruled = ({ policy, action }) => `${policy} ${action}`;
  expect(replayed.map(ruled)).toEqual(lab.entries("stamina:decision").map(({ data }) => ruled(data)));
  expect(lab.entries("message").find(({ id }) => id === replayed[0].entryId)?.message.content[0].text).toBe(STALL.text);
  expect(state()).toEqual(before);
});
