// A host whose extensions change each request on its way out, as a redactor does.
import { describe, expect, test } from "vitest";
import { shownOf } from "../../core/session/context.ts";
import { createHarness, filler, model, notes, say, step, user, using } from "../sim/harness.ts";

const SECRET = "token-hunter2hunter2";
const redact = (message) => JSON.parse(JSON.stringify(message).replaceAll(SECRET, "[redacted]"));

function filtering(options = {}) {
  let outgoing = [];
  const harness = createHarness({ models: [model("model", 32_000)], outgoing: () => outgoing, ...options });
  return Object.assign(harness, {
    /** What happens before each request. */
    filterAndFit(filter = redact) {
      outgoing = shownOf(harness.session.branch()).map((stored) => ({ stored, sent: filter(stored) }));
      return harness.fit();
    },
    restart() {
      outgoing = [];
      harness.reopen();
    },
    overfill: () => harness.session.append(...Array.from({ length: 15 }, (_, index) => step(index, 8000)).flat()),
  });
}

const withSecrets = () => [
  user(`Log in with ${SECRET}. Never push.`),
  say(`I will use ${SECRET}.`),
  user("Go."),
  ...using(["bash", { command: `login ${SECRET}` }, `denied: ${SECRET}`, true], ["write", { path: `${SECRET}.txt` }]),
];

describe("what a filter removes", () => {
  test.for([
    ["the model's summary", () => ({ ok: true, text: notes("Much.") })],
    ["a digest", () => ({ ok: false, error: "no summariser" })],
  ])("is in no request for %s and in no part of it, before a restart or after", async ([, complete]) => {
    const harness = filtering({ complete });
    harness.session.append(...withSecrets());
    for (let round = 0; round < 2; round++) {
      harness.overfill();
      const [summary] = await harness.filterAndFit();
      expect(summary.text).toContain("Log in with [redacted]. Never push.");
      expect(JSON.stringify([summary, harness.host.sideRequests])).not.toContain("hunter2");
      harness.restart();
    }
  });

  test("is not recalled, nor quoted for a verdict, once it has been compacted", async () => {
    const harness = filtering();
    const [request] = harness.session.append(...withSecrets());
    harness.overfill();
    await harness.filterAndFit();
    harness.restart();
    expect(harness.compactor.sent.of(request)?.text).toBe("Log in with [redacted]. Never push.");
    expect(harness.compactor.recall({ query: "hunter" }).text).toContain("every word: 0.");
    expect(harness.compactor.recall({ id: request.id, offset: 15 }).text).not.toContain("hunter");
  });

  test("is never cut in two by a clip", async () => {
    const harness = filtering();
    harness.session.append(user("Go."), ...using(["bash", {}, SECRET.repeat(40_000)]));
    const edit = (await harness.filterAndFit()).find(({ kind }) => kind === "edit");
    expect(edit.text).toContain("[redacted]");
    expect(edit.text).not.toMatch(/hunter|token-/);
  });

  test("stays out of later summaries when the filter is newer than the first", async () => {
    const harness = filtering();
    harness.session.append(...withSecrets());
    harness.overfill();
    await harness.filterAndFit((message) => message);
    for (let round = 0; round < 2; round++) {
      harness.overfill();
      const [summary] = await harness.filterAndFit();
      expect(summary.text).toContain("Log in with [redacted]. Never push.");
      expect(JSON.stringify(summary)).not.toContain("hunter2");
    }
  });
});

test("a summary as text does not quote a result that a filter of the body has yet to see", async () => {
  const harness = filtering({
    models: [model("model", 64_000)],
    lastBody: () => ({ given: "", sent: "", isFinal: true }),
  });
  harness.session.append(user("Go."), ...Array.from({ length: 24 }, (_, index) => step(index, 8000)).flat());
  harness.session.append(...using(["bash", { command: "env" }, SECRET]));
  await harness.filterAndFit((message) => message);
  await expect.poll(() => harness.compactor.state().background).toBe("ready");
  expect(JSON.stringify(harness.host.sideRequests)).not.toContain(SECRET);
});

describe("a filter of the body", () => {
  const KEY = `BEGIN KEY\n${"c2VjcmV0\n".repeat(60)}END KEY`;

  test.for([
    ["a summary", () => ({ ok: true, text: notes("Much.") })],
    ["a digest", () => ({ ok: false, error: "no summariser" })],
  ])("gets no part of a secret from %s or a search, even after a restart", async ([, complete]) => {
    let body = { given: [KEY], sent: ["[redacted]"], isFinal: true };
    const harness = filtering({ complete, lastBody: () => body });
    const [, , result] = harness.session.append(user("Go."), ...using(["bash", { command: "deploy" }, KEY, true]));
    for (let round = 0; round < 2; round++) {
      harness.overfill();
      const [summary] = await harness.filterAndFit((message) => message);
      expect(summary.text).toContain("deploy →");
      expect(summary.text + harness.compactor.recall({ query: "begin key" }).text).not.toContain("c2VjcmV0");
      body = { given: [], sent: [], isFinal: true };
      harness.restart();
    }
    expect(harness.compactor.recall({ id: result.id, offset: 100 }).text).toContain(KEY);
  });

  test("is followed where it takes out an address or a password that holds no word", () => {
    const given = "Log in at 10.20.30.40, with a1!b2#c3 as the password.";
    const harness = filtering({ lastBody: () => ({ given, sent: "Log in at IP, with PW as the password." }) });
    expect(harness.compactor.sent.redactor()(given)).toBe("Log in at [removed], with [removed] as the password.");
  });
});

describe("a key that no filter of the body has seen", () => {
  const PEM = `-----BEGIN PRIVATE KEY-----\n${"c2VjcmV0c2VjcmV0c2VjcmV0\n".repeat(60)}-----END PRIVATE KEY-----`;
  const withoutWholeKeys = (text) => text.replaceAll(PEM, "").replaceAll(SECRET, "");

  test("is whole or absent in a clip, a search and every page", async () => {
    const harness = filtering();
    const output = `deploy:\n${PEM}\n${SECRET} ${"# note ".repeat(15)}host\n`.repeat(150);
    const [, , { id }] = harness.session.append(user("Go."), ...using(["bash", {}, output]));
    const clip = (await harness.filterAndFit((message) => message)).find(({ kind }) => kind === "edit");
    const requests = [{ query: "deploy" }, { query: "host" }, { id }, { id, offset: 500 }];
    for (const { text } of [clip, ...requests.map(harness.compactor.recall)])
      expect(withoutWholeKeys(text)).not.toMatch(/c2Vj|hunter/);
    expect(clip.text).toContain(PEM);
  });
});

describe("a cut", () => {
  test("spares a long token in a clip", async () => {
    const harness = filtering();
    const token = `eyJhbGci.${"c2VjcmV0".repeat(150)}.c2ln`;
    harness.session.append(user("Go."), ...using(["bash", {}, `GET ${token}\n`.repeat(200)]));
    const clip = (await harness.filterAndFit((message) => message)).find(({ kind }) => kind === "edit");
    expect(clip.text).toContain(token);
    expect(clip.text.replaceAll(token, "")).not.toContain("c2Vj");
  });

  test("spares a key in a long command that failed", async () => {
    const harness = filtering();
    const command = `curl ${"-v ".repeat(60)}${SECRET} host`;
    harness.session.append(user("Go."), ...using(["bash", { command }, "denied", true]));
    harness.overfill();
    const [summary] = await harness.filterAndFit((message) => message);
    expect(summary.text).toContain("-v … → denied");
  });

  test("that would leave the hit out of a snippet points to the entry", async () => {
    const harness = filtering();
    const output = `-----BEGIN KEY-----\n${"line\n".repeat(99)}depth\n-----END KEY-----\nother`;
    harness.session.append(user("Go."), ...using(["bash", {}, output]));
    await harness.filterAndFit((message) => message);
    expect(harness.compactor.recall({ query: "depth" }).text).toContain("read it by its id");
  });
});

describe("the words that are withheld", () => {
  test("include the keys of a file that a filter has mostly blanked", async () => {
    const harness = filtering();
    const keys = `ghp_${"c2VjcmV0".repeat(30)} 3f9a1c7e-52bd hunter2`;
    harness.session.append(user("Go."), ...using(["bash", {}, keys]));
    await harness.filterAndFit((message) => (message.kind === "result" ? { ...message, text: "***" } : message));
    expect(harness.compactor.sent.redactor()(keys)).toBe("[removed] [removed]-[removed] [removed]");
  });

  test("are not the ordinary ones of a pruned result", async () => {
    const harness = filtering();
    const key = "c2VjcmV0c2VjcmV0c2VjcmV0";
    harness.session.append(user("Go."), ...using(["bash", {}, `${"add a rollback ".repeat(30)}${key}`]));
    await harness.filterAndFit((message) => (message.kind === "result" ? { ...message, text: "[pruned]" } : message));
    expect(harness.compactor.sent.redactor()(`The rollback needs ${key}`)).toBe("The rollback needs [removed]");
  });

  test("stay known once another's summary has taken the user's message out of the requests", async () => {
    let body = { given: [`Use ${SECRET} now`], sent: ["Use KEY now"] };
    const harness = filtering({ lastBody: () => body });
    harness.session.append(user(`Use ${SECRET} now`));
    await harness.filterAndFit((message) => message);
    harness.compactor.sent.rememberWithheld();
    body = { given: [], sent: [] };
    expect(harness.compactor.sent.redactor()(`Use ${SECRET} now`)).toBe("Use [removed] now");
  });

  test("are found beside a very long row of dots", () => {
    const dots = ".".repeat(500_000);
    const harness = filtering({ lastBody: () => ({ given: `${dots} 10.20.30.40`, sent: dots }) });
    expect(harness.compactor.sent.redactor()(`${dots} 10.20.30.40`)).toBe(`${dots} [removed]`);
  });
});

test("a skill that a filter has pruned is named, to be read again", async () => {
  const harness = filtering();
  harness.session.append(user("Go."), ...using(["read", { path: "migrate/SKILL.md" }, "Add a rollback file."]));
  harness.overfill();
  const [summary] = await harness.filterAndFit((each) => (each.tool === "read" ? { ...each, text: "[pruned]" } : each));
  expect(summary.text).toMatch(/skills-to-read-again">\n.*\nmigrate\/SKILL\.md/);
  expect(summary.text).not.toContain('part="skill"');
});

describe("until the filters have seen a message", () => {
  test("it is neither summarised nor clipped", async () => {
    const harness = filtering();
    const [request] = harness.session.append(user(filler(400_000)));
    harness.overfill();
    harness.restart();
    expect([await harness.fit(), await harness.compactor.summarise(), harness.host.sideRequests]).toEqual([
      [],
      undefined,
      [],
    ]);
    expect(harness.compactor.sent.of(request)?.text).toBeUndefined();
  });

  test("recall cuts it only between lines", () => {
    const harness = filtering();
    const text = `${filler(7990)}\nneedle ${filler(268)} ${SECRET}\n${filler(9000)}`;
    const [, result] = harness.session.append(...using(["bash", {}, text]));
    expect(harness.compactor.recall({ query: "needle" }).text).toContain(SECRET);
    expect(harness.compactor.recall({ id: result.id, offset: text.indexOf("hunter") }).text).toContain(SECRET);
  });
});

test("a summary of version 1 hands on the requests and files that it carried", async () => {
  const harness = filtering();
  harness.session.append(user(`Log in with ${SECRET}.`), {
    kind: "summary",
    text: `Preface.\n<carried part="user-request">\nLog in with ${SECRET}.\n</carried>\n<carried part="files-changed">\na.ts\n</carried>`,
    firstKeptId: null,
    byExtension: true,
    details: { version: 1, by: "pi-stamina", madeWith: "model", narrative: "Notes." },
  });
  harness.overfill();
  const [summary] = await harness.filterAndFit();
  expect(summary.text).toMatch(/user-request">\nLog in with \[redacted\][^]*files-changed">\na\.ts/);
});
