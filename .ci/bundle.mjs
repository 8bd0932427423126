// Joins the extension's files into dist/pi, since Pi's loader spends time on each file at every launch.
// The output is named .ts: only then does Pi hand it Pi's own packages, and not a second copy of them.
import { fileURLToPath } from "node:url";
import { build } from "rolldown";

export default async function bundle() {
  await build({
    cwd: fileURLToPath(new URL("..", import.meta.url)),
    input: { extension: "./composition/extension.ts" },
    platform: "node",
    external: (name) => /^(?:node:|@|[a-z][\w-]+(?:\/|$))/.test(name),
    output: {
      dir: "dist/pi",
      cleanDir: true,
      entryFileNames: "[name].ts",
      chunkFileNames: "[name]-[hash].ts",
      comments: false,
      codeSplitting: { groups: [{ name: "launch", tags: ["$initial"] }] },
    },
  });
}

if (import.meta.main) await bundle();
