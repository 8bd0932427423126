import fs from "node:fs";
import path from "node:path";
import { describe, test } from "vitest";
import { memoryWorkTree, workTreeContract } from "../../composition/testing.ts";
import { repository } from "../unit/work/repository.ts";

async function withGit() {
  const { root, open, commit } = repository();
  const at = (name) => path.resolve(root, name);
  return {
    tree: await open(),
    commit,
    ignore: (paths) => fs.writeFileSync(at(".git/info/exclude"), paths.join("\n")),
    read: (name) => (fs.existsSync(at(name)) ? fs.readFileSync(at(name), "utf8") : undefined),
    write(files) {
      for (const [name, text] of Object.entries(files)) {
        fs.mkdirSync(path.dirname(at(name)), { recursive: true });
        if (text === null) fs.rmSync(at(name));
        else fs.writeFileSync(at(name), text);
      }
    },
  };
}

function withFake() {
  const tree = memoryWorkTree();
  return {
    tree,
    commit: () => tree.commit(),
    read: (name) => tree.contents.get(name) ?? tree.replaced.get(name),
    ignore(paths) {
      tree.ignored.clear();
      for (const name of paths) tree.ignored.add(name);
    },
    write(files) {
      for (const [name, text] of Object.entries(files)) {
        if (text === null) tree.contents.delete(name);
        else tree.contents.set(name, text);
      }
    },
  };
}

describe.for([
  ["git", withGit],
  ["the fake", withFake],
])("%s", ([, make]) => {
  for (const { name, run } of workTreeContract(make)) test(name, run);
});
