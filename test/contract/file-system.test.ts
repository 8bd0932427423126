import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { describe, expect, test } from "vitest";
import { diskFiles } from "../../adapters/disk/file-system.ts";
import { fileSystemContract } from "../../adapters/fake/contracts/file-system.ts";
import { memoryFiles } from "../../adapters/fake/file-system.ts";
import { scratchFolder } from "../unit/recovery/builders.ts";

describe("files in memory", () => {
  for (const { name, run } of fileSystemContract(() => ({ files: memoryFiles(), folder: "/folder" }))) test(name, run);
});

describe("files on disk", () => {
  for (const { name, run } of fileSystemContract(() => ({ files: diskFiles, folder: scratchFolder() })))
    test(name, run);

  test("files and the folders made for them are private", async () => {
    const folder = scratchFolder();
    await diskFiles.writeText(`${folder}/made/file`, "text");
    expect([`${folder}/made`, `${folder}/made/file`].map((path) => fs.statSync(path).mode & 0o777)).toEqual([
      0o700, 0o600,
    ]);
  });

  test("a write replaces no pipe, and no link to one or to nothing", async () => {
    const folder = scratchFolder();
    execFileSync("mkfifo", [`${folder}/pipe`]);
    fs.symlinkSync("pipe", `${folder}/to-pipe`);
    fs.symlinkSync("missing", `${folder}/to-nothing`);
    for (const name of ["pipe", "to-pipe", "to-nothing"])
      await expect(diskFiles.writeText(`${folder}/${name}`, "text")).rejects.toThrow("not a regular file");
    expect(fs.readdirSync(folder, { withFileTypes: true }).map((each) => each.isFile())).toEqual([false, false, false]);
  });

  test("a pipe is refused and not waited on", async () => {
    const pipe = `${scratchFolder()}/pipe`;
    execFileSync("mkfifo", [pipe]);
    await expect(diskFiles.readTail(pipe, 10)).rejects.toThrow("not a regular file");
    await expect(diskFiles.readText(pipe, 10)).rejects.toThrow("not a regular file");
  });
});
