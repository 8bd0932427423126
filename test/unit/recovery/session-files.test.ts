import fs from "node:fs";
import path from "node:path";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { piSessionFiles } from "../../../adapters/pi/session-files/index.ts";
import { MAX_LINE_BYTES } from "../../../adapters/pi/session-files/lines.ts";
import { skimResult } from "../../../adapters/pi/session-files/skim.ts";
import { inspect, FIXTURES, piCall, piLines, piResult, PLACES, saved, scratchFolder } from "./builders.ts";

const archive = piSessionFiles(PLACES);
const expected = Object.entries<any>(JSON.parse(fs.readFileSync(`${FIXTURES}/expected.json`, "utf8")));
const PUBLIC = path.resolve(import.meta.dirname, "../../../../shared/data/public-sessions");
const REQUEST = { role: "user", content: "Go." };

const eachEntry = (text: string, change: (entry: any) => string) =>
  text
    .trimEnd()
    .split("\n")
    .map((line) => change(JSON.parse(line)))
    .join("\n");

const FORMS: Record<string, [change: (text: string) => string, malformedLines?: number]> = {
  "as recorded": [(text) => text],
  "with a BOM": [(text) => `\uFEFF${text}`],
  "with CRLF": [(text) => text.replaceAll("\n", "\r\n")],
  "with blank lines": [(text) => `\n${text.replaceAll("\n", "\n \n\n")}`],
  "with a torn tail": [
    (text) => `${text}{"type":"message","id":"x","message":{"content":[{"type":"text","text":"a"}`,
    1,
  ],
  "with NUL bytes at the end": [(text) => text + "\0".repeat(5000), 1],
  "with NUL bytes before the last entry": [(text) => text.replace(/\n(?=[^\n]*\n$)/, "\n\0\0\0"), 1],
  "with the last entry fused onto a torn one": [
    (text) => text.replace(/\n(?=[^\n]*\n$)/, '\n{"type":"message","id":"a \\" {'),
    1,
  ],
  "with other spacing": [(text) => eachEntry(text, (entry) => JSON.stringify(entry, null, 1).replaceAll("\n", " "))],
  "with other key order": [
    (text) => eachEntry(text, (entry) => JSON.stringify(Object.fromEntries(Object.entries(entry).reverse()))),
  ],
  "in format 1": [
    (text) =>
      eachEntry(text, (entry) =>
        JSON.stringify(
          entry.type === "session"
            ? { ...entry, version: undefined }
            : { ...entry, id: undefined, parentId: undefined },
        ),
      ),
  ],
};

test.for(Object.entries(FORMS))(
  "the recorded crashes are read rightly %s",
  async ([, [change, malformedLines = 0]]) => {
    const folder = scratchFolder();
    for (const [name, wanted] of expected) {
      const found = await inspect(archive, saved(change(fs.readFileSync(`${FIXTURES}/${name}`, "utf8")), folder));
      const counts = Object.fromEntries(
        Object.entries(found).map(([key, value]) => [key, Array.isArray(value) ? value.length : value]),
      );
      const needsRecovery = wanted.turnCutOff || wanted.loose + wanted.unactedResults > 0;
      expect(counts, name).toMatchObject({ ...wanted, needsRecovery, live: 0, malformedLines });
      expect(
        found.loose.filter(({ abandoned }) => abandoned),
        name,
      ).toEqual([]);
    }
  },
);

test("real sessions that ended well need no recovery", async ({ skip }) => {
  if (!fs.existsSync(PUBLIC)) skip("../shared/data/public-sessions is absent");
  for (const name of fs.readdirSync(PUBLIC)) {
    expect(await inspect(archive, `${PUBLIC}/${name}`), name).toMatchObject({
      needsRecovery: false,
      interruptedCalls: [],
      malformedLines: 0,
    });
  }
});

describe("what is no session is refused by name", () => {
  test.for([
    ["an empty file", "", /is not a Pi session/],
    ["prose", "# Notes\n".repeat(100), /is not a Pi session/],
    ["other JSON lines", '{"type":"message"}\n', /is not a Pi session/],
    ["UTF-16", Buffer.from(`\uFEFF${piLines({}, REQUEST).join("\n")}`, "utf16le"), /is not a Pi session/],
    ["a later format", piLines({ version: 4 })[0], /format 4/],
  ] as const)("%s", async ([, content, message]) => {
    const file = saved(content);
    await expect(inspect(archive, file)).rejects.toThrow(message);
    await expect(inspect(archive, file)).rejects.toThrow(file);
  });

  test("a folder", () => expect(inspect(archive, FIXTURES)).rejects.toThrow("not a regular file"));

  test("a line over the limit", async () => {
    const file = saved(`${piLines({})[0]}\n`);
    fs.truncateSync(file, MAX_LINE_BYTES + 1000);
    await expect(inspect(archive, file)).rejects.toThrow("a line of more than 128 MiB");
  });
});

test("an agent whose call was lost to a bad line is still found", async () => {
  const recorded = fs.readFileSync(`${FIXTURES}/background-sigkill.jsonl`, "utf8");
  const found = await inspect(archive, saved(recorded.replace('"toolCall",', "")));
  expect(found).toMatchObject({
    malformedLines: 1,
    loose: [{ id: "c96a92c2-12c7-4d8", prompt: "", abandoned: false }],
  });
});

test("a line longer than one read comes through whole", async () => {
  const prompt = "é✓ ".repeat(900_000);
  const { loose } = await inspect(archive, saved(piLines({}, REQUEST, piCall("a", "Agent", { prompt })).join("\n")));
  expect(loose[0].prompt === prompt).toBe(true);
});

describe("skimming", () => {
  const parsesAll = {
    ...archive,
    read: (file, visitor) => archive.read(file, { ...visitor, readsResultsOf: () => true }),
  };
  const lookalikes = [
    '"toolName":"Agent"',
    '"isError":false,"timestamp":1}}',
    "Command aborted",
    "Agent ID: a1",
    '\\"',
    "\u2028",
    "\n",
  ];
  const text = fc
    .array(fc.oneof(fc.constantFrom(...lookalikes), fc.string({ unit: "binary" })), { maxLength: 4 })
    .map((parts) => `${"x".repeat(500)}\n${parts.join("")}`);
  const steps = fc.array(
    fc.tuple(fc.constantFrom("bash", "read", "Agent", "job_start", 'we"ird', "läs"), text, fc.boolean()),
    { minLength: 1, maxLength: 6 },
  );
  const tears = fc.array(fc.tuple(fc.nat(), fc.nat(1200), fc.constantFrom("", "\n", "\0\0")), { maxLength: 2 });

  test("it is used for a result as Pi writes one", () => {
    const line = fs
      .readFileSync(`${FIXTURES}/workflow-done.jsonl`, "utf8")
      .split("\n")
      .find((each) => each.includes('"toolResult"'))!;
    expect(skimResult(Buffer.from(line), () => false)).toMatchObject({
      kind: "result",
      tool: "SubagentWorkflow",
      text: "",
    });
  });

  test("it never changes what is found, in whole or in torn files", async () => {
    const folder = scratchFolder();
    const property = fc.asyncProperty(steps, tears, async (made, torn) => {
      const messages = made.flatMap(([tool, output, isError], n) => [
        piCall(`c${n}`, tool),
        piResult(`c${n}`, tool, output, { agentId: `a${n}`, id: `j${n}`, status: "background" }, isError),
      ]);
      const lines = piLines({}, REQUEST, ...messages).map((line) => `${line}\n`);
      for (const [which, length, filler] of torn) {
        const at = 1 + (which % (lines.length - 1));
        lines[at] = lines[at].slice(0, length) + filler;
        // The next line is lost too, which joins two results.
        if (which % 3 === 0) lines.splice(at + 1, 1);
      }
      const file = saved(lines.join(""), folder);
      expect(await inspect(archive, file)).toEqual(await inspect(parsesAll, file));
    });
    await fc.assert(property, { seed: 4, numRuns: 150 });
  });
});

describe("damage never stops the reader", () => {
  const recorded = fc.constantFrom(...expected.map(([name]) => fs.readFileSync(`${FIXTURES}/${name}`, "utf8")));

  test("random bytes anywhere after the header", async () => {
    const folder = scratchFolder();
    const property = fc.asyncProperty(
      recorded,
      fc.nat(),
      fc.nat(300),
      fc.uint8Array(),
      async (text, where, lost, junk) => {
        const start = text.indexOf("\n") + 1;
        const at = start + (where % (text.length - start));
        const file = saved(
          Buffer.concat([Buffer.from(text.slice(0, at)), junk, Buffer.from(text.slice(at + lost))]),
          folder,
        );
        expect((await inspect(archive, file)).malformedLines).toBeLessThanOrEqual(
          junk.filter((byte) => byte === 10).length + 1,
        );
      },
    );
    await fc.assert(property, { seed: 4, numRuns: 100 });
  });

  test("any value in any field", async () => {
    const folder = scratchFolder();
    const property = fc.asyncProperty(
      recorded,
      fc.integer({ min: 3, max: 17 }),
      fc.jsonValue({ maxDepth: 2 }),
      async (text, every, junk) => {
        let fields = 0;
        const spoil = (key: string, value: unknown) => (key && key !== "type" && ++fields % every === 0 ? junk : value);
        const [header, ...lines] = text.trimEnd().split("\n");
        const spoilt = lines.map((line) => JSON.stringify(JSON.parse(line, spoil)));
        expect((await inspect(archive, saved([header, ...spoilt].join("\n"), folder))).malformedLines).toBe(0);
      },
    );
    await fc.assert(property, { seed: 4, numRuns: 100 });
  });
});
