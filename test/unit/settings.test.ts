import { toJsonSchema } from "@valibot/to-json-schema";
import * as v from "valibot";
import { describe, expect, test } from "vitest";
import { createStamina } from "../../composition/library.ts";
import { memoryFiles, memorySession, scriptedHost } from "../../composition/testing.ts";
import { defaultSettings, SECTIONS } from "../../core/settings/schema.ts";
import { piSettings } from "../../composition/pi-stamina/settings.ts";
import { PLACES } from "../sim/harness.ts";

const PATHS = {
  user: "/agent/stamina.json",
  project: "/project/.pi/stamina.json",
  old: "/agent/auto-compact-settings.json",
};

async function load(given) {
  const texts = Object.entries(given).map(([name, value]) => [
    PATHS[name],
    typeof value === "string" ? value : JSON.stringify(value),
  ]);
  const files = memoryFiles(Object.fromEntries(texts));
  const store = piSettings(files, PLACES, "/project");
  return { warnings: await store.load(), settings: store.current(), store, files };
}

test.for([{}, { user: "" }, { user: '\uFEFF\r\n{\r\n"$schema": "x"\r\n}\r\n' }])(
  "%j gives the defaults and no warning",
  async (files) => {
    expect(await load(files)).toMatchObject({ settings: defaultSettings(), warnings: [] });
  },
);

test("a bad value or an unknown key costs that key alone, with one warning that names it", async () => {
  const { settings, warnings } = await load({
    user: '{"watchdog":{"maxNudges":-1,"enabled":false,"typo":1,"__proto__":1},"waits":3,"other":{}}',
  });
  expect(settings).toEqual({ ...defaultSettings(), watchdog: { ...defaultSettings().watchdog, enabled: false } });
  expect(warnings.map((warning) => warning.match(/^\/agent\/stamina.json: ignored (\S+)/)[1])).toEqual([
    "watchdog.maxNudges",
    "watchdog.typo",
    "watchdog.__proto__",
    "waits",
    "other",
  ]);
});

test.for([
  [{ user: { compaction: { thresholdPercent: 90 } } }, false],
  [{ user: { compaction: { thresholdPercent: 90, economy: true } } }, true],
  [{ user: { compaction: { thresholdPercent: 900 } } }, true],
  [{ user: { compaction: { economy: true } }, project: { compaction: { thresholdPercent: 90 } } }, false],
  [
    { user: { compaction: { economy: false } }, project: { compaction: { thresholdPercent: 90, economy: true } } },
    false,
  ],
])("a threshold switches economy off unless its file asks for both: %j", async ([files, economy]) => {
  expect((await load(files)).settings.compaction.economy).toBe(economy);
});

describe("a project", () => {
  test("may switch off, lower a cap and choose how to compact", async () => {
    const project = {
      watchdog: { maxNudges: 1, bashTimeoutSeconds: 60 },
      waits: { enabled: false, maxHours: 0.5 },
      compaction: { strategy: "keep-bookends", thresholdPercent: 95 },
    };
    expect(await load({ project })).toMatchObject({ settings: project, warnings: [] });
  });

  test("may not switch on, raise a cap, loosen the sandbox or name a model", async () => {
    const user = { watchdog: { enabled: false, bashTimeoutSeconds: 60 }, compaction: { enabled: false } };
    const project = {
      watchdog: { enabled: true, maxNudges: 9, bashTimeoutSeconds: null },
      waits: { maxHours: 100, backoffSeconds: 0.001, fallbackModels: ["theirs/model"] },
      compaction: { enabled: true },
      muse: { sandbox: false, trustWorkspace: true },
    };
    const { settings, warnings } = await load({ user, project });
    expect(settings).toEqual((await load({ user })).settings);
    expect(warnings).toHaveLength(9);
  });
});

describe("an auto-compact-settings.json", () => {
  test("is the lowest layer, until a reset", async () => {
    const old = {
      autoCompactPercent: 80,
      autoCompactTokenLimit: 50_000,
      keepRecentPercent: 5,
      strategy: "summarize-all",
    };
    const { settings, store } = await load({ old, user: { compaction: { keepRecentPercent: 20 } } });
    expect(settings.compaction).toMatchObject({
      thresholdPercent: 80,
      thresholdTokens: null,
      keepRecentPercent: 20,
      strategy: "summarize-all",
    });
    await store.saveCompaction(defaultSettings().compaction);
    expect(store.current()).toEqual(defaultSettings());
  });

  test("gives its token limit where the percentage is 0", async () => {
    expect(
      (await load({ old: { autoCompactPercent: 0, autoCompactTokenLimit: 50_000 } })).settings.compaction
        .thresholdTokens,
    ).toBe(50_000);
  });
});

describe("saving", () => {
  test("keeps the rest of the file, and every one of several quick changes", async () => {
    const { store, files } = await load({ user: { waits: { maxHours: 1 }, future: true } });
    await Promise.all([store.saveCompaction({ debug: true }), store.saveCompaction({ thresholdPercent: 85 })]);
    expect(JSON.parse(files.contents.get(PATHS.user))).toEqual({
      version: 1,
      waits: { maxHours: 1 },
      future: true,
      compaction: { debug: true, thresholdPercent: 85 },
    });
  });

  test("never overwrites a file that does not parse", async () => {
    const { store, files, warnings } = await load({ user: "{ broken" });
    expect(warnings).toEqual([expect.stringContaining("/agent/stamina.json cannot be read")]);
    await expect(store.saveCompaction({ debug: true })).rejects.toThrow("cannot be read");
    expect(files.contents.get(PATHS.user)).toBe("{ broken");
  });
});

test("a bad setting given in code throws, naming the key", () => {
  expect(() => createStamina({ session: memorySession(), host: scriptedHost() }, { waits: { maxHours: -1 } })).toThrow(
    "waits.maxHours",
  );
});

test("the JSON Schema for editors is the one that validates (vitest -u rewrites it)", async () => {
  const schema = toJsonSchema(v.partial(v.strictObject({ $schema: v.string(), version: v.literal(1), ...SECTIONS })));
  await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot("../../docs/settings.schema.json");
});
