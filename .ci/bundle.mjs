// Joins the extension's files into dist/pi, since Pi's loader spends time on each file at every launch.
//
// Pi hands its own packages only to TypeScript, which it compiles and then runs with no code cache. JavaScript is left to
// Node, which is quicker, but would load a second copy of those packages. So the bundle is JavaScript, and a few lines of
// TypeScript pass it Pi's packages.
import { fileURLToPath } from "node:url";
import { build } from "rolldown";

const PIS_PACKAGE = /^@earendil-works\//;
const PASSED = 'globalThis[Symbol.for("pi-stamina.pi-packages.v1")]';
/** By convention, the id of a module that is no file starts with this. */
const VIRTUAL = "\0";
const ROOT = fileURLToPath(new URL("..", import.meta.url));
const isPackage = (name) => /^(?:node:|@|[a-z][\w-]+(?:\/|$))/.test(name);

export default async function bundle() {
  await build({
    cwd: ROOT,
    input: { extension: "./composition/extension.ts" },
    platform: "node",
    external: (name) => isPackage(name) && !PIS_PACKAGE.test(name),
    plugins: [passPisPackages()],
    output: {
      dir: "dist/pi",
      cleanDir: true,
      // Node keeps a module for as long as it runs. With the hash, `/reload` after an update still loads the new code.
      entryFileNames: "[name]-[hash].mjs",
      chunkFileNames: "[name]-[hash].mjs",
      comments: false,
      codeSplitting: { groups: [{ name: "launch", tags: ["$initial"] }] },
    },
  });
}

/** Makes the bundle take Pi's packages from a global, and writes `extension.ts`, which sets it and loads the bundle. */
function passPisPackages() {
  const names = new Set();
  return {
    name: "pass-pis-packages",
    resolveId: { filter: { id: PIS_PACKAGE }, handler: (name) => VIRTUAL + name },
    load(id) {
      if (!id.startsWith(VIRTUAL) || !PIS_PACKAGE.test(id.slice(1))) return undefined;
      names.add(id.slice(1));
      return `module.exports = ${PASSED}["${id.slice(1)}"];`;
    },
    generateBundle(_options, files) {
      const entry = Object.values(files).find(({ isEntry }) => isEntry);
      const sorted = [...names].sort();
      const source = [
        ...sorted.map((name, index) => `import * as package${index} from "${name}";`),
        "export default async function load(pi) {",
        `  ${PASSED} = { ${sorted.map((name, index) => `"${name}": package${index}`).join(", ")} };`,
        `  await (await import("./${entry.fileName}")).default(pi);`,
        "}\n",
      ].join("\n");
      this.emitFile({ type: "asset", fileName: "extension.ts", source });
    },
  };
}

/** Joins the command's files too: Node takes 60 ms more to load them one by one. */
async function bundleCommand() {
  await build({
    cwd: ROOT,
    input: { cli: "./composition/cli.ts" },
    platform: "node",
    external: isPackage,
    output: { dir: "dist", entryFileNames: "composition/cli.js", chunkFileNames: "cli/[name].js", comments: false },
  });
}

if (import.meta.main) await Promise.all([bundle(), bundleCommand()]);
