import os from "node:os";
import { expect, test } from "vitest";
import { openLab } from "../lab/index.ts";

test("the real Muse answers, and remembers after Pi restarts", { timeout: 600_000 }, async (t) => {
  t.skip(
    process.env.PI_STAMINA_LIVE_MUSE !== "1",
    "set PI_STAMINA_LIVE_MUSE=1 to spend two turns of your Muse account",
  );
  // Muse needs the user's own login. Pi's settings and sessions stay in the lab.
  const own = Object.entries(process.env).filter(([name]) =>
    /^(?:XDG_|MUSE_|META_API_KEY$|PI_MUSE_BINARY$)/.test(name),
  );
  const env = { ...Object.fromEntries(own), HOME: os.homedir() };
  const lab = await openLab(t, { model: "muse-code/muse-spark:low", env, timeoutMs: 280_000 });
  const word = `kestrel${Date.now() % 10_000}`;

  await lab.run({ prompt: `The code word is ${word}. Reply with exactly: Noted.` });
  expect([lab.exit, lab.stdout], lab.stderr).toEqual([0, expect.stringContaining("Noted")]);
  await lab.run({ prompt: "Reply with the code word and nothing else.", args: ["--continue"] });
  expect(lab.stdout, lab.stderr).toContain(word);
  expect(new Set(lab.entries("stamina:handoff").map(({ data }) => data.conversation.id)).size).toBe(1);
});
