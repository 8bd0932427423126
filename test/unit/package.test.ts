import fs from "node:fs";
import path from "node:path";
import { build, parseAst } from "vite";
import { expect, test } from "vitest";

const ROOT = path.resolve(import.meta.dirname, "../..");
const ENTRIES = ["library", "ai-sdk", "extension", "testing"].map((name) => `${ROOT}/composition/${name}.ts`);

test("classifyEnding alone bundles to under 100 kB", async (t) => {
  const entry = `${ROOT}/.cache/bundle-${process.pid}.ts`;
  fs.mkdirSync(path.dirname(entry), { recursive: true });
  fs.writeFileSync(entry, `export { classifyEnding } from "../composition/library.ts";`);
  t.onTestFinished(() => fs.rmSync(entry));

  const options = { ssr: entry, write: false, minify: false };
  const { output } = await build({
    configFile: false,
    logLevel: "error",
    root: ROOT,
    ssr: { noExternal: true },
    build: options,
  });
  const code = output.map((chunk) => chunk.code).join("\n");
  expect(code).toContain("function classifyEnding");
  expect(Buffer.byteLength(code)).toBeLessThan(100_000);
});

// `npm link` makes the command executable only once, and each build writes it anew.
const BUILT_COMMAND = `${ROOT}/dist/composition/cli.js`;
test.runIf(fs.existsSync(BUILT_COMMAND))("a build leaves the command executable", () => {
  expect(() => fs.accessSync(BUILT_COMMAND, fs.constants.X_OK)).not.toThrow();
});

test("every type that a public signature names is exported", () => {
  const exported = new Set(ENTRIES.flatMap((file) => exportsOf(file)));
  const missing = new Set();
  const needed = new Set(exported);
  for (const declaration of needed) {
    for (const name of typesNamedBy(declaration.node)) {
      const used = resolve(declaration.file, name);
      if (!used) continue;
      if (!exported.has(used) && used.isExported) missing.add(`${name} (${path.relative(ROOT, used.file)})`);
      needed.add(used);
    }
  }
  expect(needed.size).toBeGreaterThan(100);
  expect([...missing]).toEqual([]);
});

const modules = new Map();

/** A file's own declarations by name, and its imports and re-exports of our other files. */
function moduleOf(file) {
  if (modules.has(file)) return modules.get(file);
  const module = { declared: new Map(), links: [], stars: [] };
  modules.set(file, module);
  for (const statement of parseAst(fs.readFileSync(file, "utf8"), { lang: "ts" }).body) {
    const isExported = statement.type.startsWith("Export");
    const source = statement.source?.value;
    const from = source ? source.startsWith(".") && path.resolve(path.dirname(file), source) : file;
    if (statement.type === "ExportAllDeclaration") module.stars.push(from);
    for (const { imported, local, exported } of (from && statement.specifiers) || [])
      module.links.push({ name: (exported ?? local).name, from, original: (imported ?? local).name, isExported });
    const own = statement.declaration ?? statement;
    for (const node of own.declarations ?? [own]) {
      const known = module.declared.get(node.id?.name);
      if (node.id && (!known || node.type.startsWith("TS")))
        module.declared.set(node.id.name, { file, node, isExported });
    }
  }
  return module;
}

function resolve(file, name) {
  const { declared, links, stars } = moduleOf(file);
  const link = links.find((one) => one.name === name && (one.from !== file || one.original !== name));
  return (
    declared.get(name) ??
    (link ? resolve(link.from, link.original) : stars.map((star) => resolve(star, name)).find(Boolean))
  );
}

function exportsOf(file) {
  const { declared, links, stars } = moduleOf(file);
  const named = [...declared.values(), ...links].filter(({ isExported }) => isExported);
  return [
    ...named.map((one) => (one.node ? one : resolve(one.from, one.original))),
    ...stars.flatMap((star) => exportsOf(star)),
  ];
}

/** Leaves out the bodies of functions and the values of constants, which are no part of a signature. */
function typesNamedBy(node) {
  if (typeof node !== "object" || node === null || node.type === "BlockStatement") return [];
  const name =
    node.type === "TSTypeReference" ? node.typeName.name : node.type === "TSInterfaceHeritage" && node.expression.name;
  const inner = Object.entries(node).flatMap(([key, child]) => (key === "init" ? [] : typesNamedBy(child)));
  return name ? [name, ...inner] : inner;
}
