import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { format } from "node:util";
import { expect, test, vi } from "vitest";
import { resolveSettings } from "../../core/settings/layers.ts";
import { defaultSettings } from "../../core/settings/schema.ts";

const ROOT = path.resolve(import.meta.dirname, "../..");
const PAGES = [
  "README.md",
  ...fs.readdirSync(`${ROOT}/docs`).flatMap((name) => (name.endsWith(".md") ? `docs/${name}` : [])),
];
const read = (page) => fs.readFileSync(`${ROOT}/${page}`, "utf8");
const blocks = (page, language) =>
  [...read(page).matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\``, "gm"))].map((match) => match[1]);

/** The examples for the AI SDK leave the model and the tools to the reader. */
const SDK_PRELUDE = `
  import { anyTool, call, DONE, scriptedModel, STALL } from "${ROOT}/test/unit/ai-sdk/script.ts";
  const [model, tools] = [scriptedModel([STALL, call("a"), DONE]), { work: anyTool(() => "ok") }];
`;
const RUN_PRELUDE = `
  const replies = [{ calls: [{ id: "a", tool: "bash", args: {} }] }, { text: "All done. The tests pass." }];
  const [askModel, useTool] = [() => replies.shift(), () => "ok"];
`;
const SNIPPETS = ["docs/library.md", "docs/ai-sdk.md"].flatMap((page) =>
  blocks(page, "ts").map((code, index) => [page, index + 1, code]),
);

test.for(SNIPPETS)("%s: snippet %i prints what it says", async ([, , code], t) => {
  const folder = fs.mkdtempSync(`${os.tmpdir()}/stamina-snippet-`);
  fs.symlinkSync(`${ROOT}/node_modules`, `${folder}/node_modules`);
  fs.cpSync(`${ROOT}/test/fixtures/crashed-sessions/bash-sigkill.jsonl`, `${folder}/session.jsonl`);
  const prelude = code.includes("staminaAgent") ? SDK_PRELUDE : code.includes("useTool") ? RUN_PRELUDE : "";
  fs.writeFileSync(`${folder}/snippet.ts`, prelude + code.replace("npm test", "true"));
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  // The snippets name their files by relative paths.
  process.chdir(folder);
  t.onTestFinished(() => (process.chdir(ROOT), log.mockRestore(), fs.rmSync(folder, { recursive: true })));

  await import(`${folder}/snippet.ts`);
  const promised = code.match(/(?<=^\/\/ ).*/gm);
  expect(log.mock.calls.map((values) => format(...values))).toEqual(expect.arrayContaining(promised));
});

test("the settings shown are valid, and every setting is listed with its default", () => {
  for (const json of ["docs/settings.md", "docs/waits.md"].flatMap((page) => blocks(page, "json")))
    resolveSettings(JSON.parse(json));
  const table = read("docs/settings.md").replace(/ +/g, " ");
  for (const [section, values] of Object.entries(defaultSettings())) {
    for (const [key, value] of Object.entries(values))
      expect(table).toContain(`| \`${section}.${key}\` | \`${JSON.stringify(value)}\` |`);
  }
});

test("every link leads to a file, and to a heading in it", () => {
  const anchors = (page) =>
    read(page)
      .match(/(?<=^#+ ).*/gm)
      .map((title) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      );
  const broken = PAGES.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].flatMap(([link, file, anchor]) => {
      const target = file ? path.join(path.dirname(page), file) : page;
      return fs.existsSync(`${ROOT}/${target}`) && (!anchor || anchors(target).includes(anchor))
        ? []
        : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});
