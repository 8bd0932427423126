import assert from "node:assert/strict";
import type { FileSystem } from "../../../ports/file-system.ts";
import { casesOf, type ContractCase } from "./case.ts";

export interface FileSystemSubject {
  files: FileSystem;
  /** An empty folder that the checks may write in. */
  folder: string;
}

export function fileSystemContract(make: () => FileSystemSubject | Promise<FileSystemSubject>): ContractCase[] {
  return casesOf(make, {
    async "a write makes the folders above it, replaces the text and leaves nothing else"({ files, folder }) {
      await files.writeText(`${folder}/a/b/note.md`, "a longer first text");
      await files.writeText(`${folder}/a/b/note.md`, "naïve ✓");
      assert.equal(await files.readText(`${folder}/a/b/note.md`, 100), "naïve ✓");
      assert.equal((await files.list(`${folder}/a/b`)).length, 1);
    },

    async "an append makes the file, then adds to it"({ files, folder }) {
      await files.appendText(`${folder}/logs/log`, "one\n");
      await files.appendText(`${folder}/logs/log`, "two\n");
      assert.equal(await files.readText(`${folder}/logs/log`, 100), "one\ntwo\n");
    },

    async "what is missing is undefined or empty, and no error"({ files, folder }) {
      await files.writeText(`${folder}/file`, "text");
      for (const path of [`${folder}/none`, `${folder}/file/below`]) {
        assert.equal(await files.readText(path, 100), undefined);
        assert.equal(await files.readTail(path, 100), undefined);
        assert.equal(await files.info(path), undefined);
        assert.deepEqual(await files.list(path), []);
      }
      assert.deepEqual(await files.list(`${folder}/file`), []);
    },

    async "a BOM is not part of the text"({ files, folder }) {
      await files.writeText(`${folder}/file`, "\uFEFF{}");
      assert.equal(await files.readText(`${folder}/file`, 100), "{}");
    },

    async "a file over the limit, counted in bytes, is refused by name"({ files, folder }) {
      await files.writeText(`${folder}/large`, "ééé");
      assert.equal(await files.readText(`${folder}/large`, 6), "ééé");
      await assert.rejects(files.readText(`${folder}/large`, 5), /large/);
    },

    async "a folder is not read as a file"({ files, folder }) {
      await files.writeText(`${folder}/inner/file`, "text");
      await assert.rejects(files.readText(`${folder}/inner`, 100), /inner/);
      await assert.rejects(files.readTail(`${folder}/inner`, 100), /inner/);
    },

    async "a tail is the last bytes, or all of a shorter file"({ files, folder }) {
      await files.writeText(`${folder}/log`, "0123456789");
      await files.writeText(`${folder}/empty`, "");
      assert.equal(await files.readTail(`${folder}/log`, 4), "6789");
      assert.equal(await files.readTail(`${folder}/log`, 400), "0123456789");
      assert.equal(await files.readTail(`${folder}/empty`, 4), "");
    },

    async "a listing and a look tell files from folders"({ files, folder }) {
      await files.writeText(`${folder}/file`, "text");
      await files.writeText(`${folder}/inner/deep`, "text");
      const listed = (await files.list(folder)).map(({ name, kind }) => `${kind} ${name}`);
      assert.deepEqual(listed.sort(), ["file file", "folder inner"]);
      assert.equal((await files.info(`${folder}/file`))?.kind, "file");
      assert.equal((await files.info(`${folder}/inner`))?.kind, "folder");
    },
  });
}
