import type { Placement } from "../../ports/transcript.ts";

/** Ids are packed this many to a string: a million small strings that stay alive would double the heap. */
const IDS_PER_PACK = 512;

/** The shape of a session's tree, in little memory: nearly every entry is the child of the one before it. */
export interface Branches {
  add(entry: Omit<Placement, "at">): void;
  /** For each entry, in the order added, 1 when it leads to the leaf. The default leaf is the last entry. */
  active(leafId?: string | null): Uint8Array;
}

export function createBranches(): Branches {
  const packs: string[] = [];
  const unpacked: string[] = [];
  /** The parent's id, by index, of each entry that does not follow its parent. */
  const jumps = new Map<number, string | null>();
  let length = 0;
  let lastId: string | null = null;

  function indexesOf(wanted: ReadonlySet<string | null>): Map<string | null, number> {
    const indexes = new Map<string | null, number>();
    let index = 0;
    for (const pack of [...packs, unpacked.join("\n")]) {
      // Not JSON: its parser interns short strings, which takes hundreds of megabytes for millions of ids.
      for (const id of pack.split("\n")) {
        if (wanted.has(id)) indexes.set(id, index);
        index++;
      }
    }
    return indexes;
  }

  return {
    add({ id, parentId }) {
      if (length > 0 && parentId !== lastId) jumps.set(length, parentId);
      if (unpacked.push(/\n/.test(id) ? "" : id) === IDS_PER_PACK) packs.push(unpacked.splice(0).join("\n"));
      length++;
      lastId = id;
    },

    active(leafId = lastId) {
      const active = new Uint8Array(length);
      if (jumps.size === 0 && leafId === lastId) return active.fill(1);
      const indexes = indexesOf(new Set([leafId, ...jumps.values()]));
      for (let index = indexes.get(leafId) ?? -1; index >= 0;) {
        active[index] = 1;
        const parentId = jumps.get(index);
        if (parentId === null) break;
        // A parent that was lost to a bad line does not make all that came before it an abandoned branch.
        index = Math.min(index - 1, (parentId === undefined ? undefined : indexes.get(parentId)) ?? index);
      }
      return active;
    },
  };
}

/** For each of these entries, given in the order written, 1 when it leads to the leaf. */
export function activeAmong(entries: readonly Omit<Placement, "at">[], leafId: string | null): Uint8Array {
  // Most sessions never branch, and this look costs a fraction of packing their ids.
  const isStraight = entries.every((entry, index) => index === 0 || entry.parentId === entries[index - 1]?.id);
  if (isStraight && entries.at(-1)?.id === leafId) return new Uint8Array(entries.length).fill(1);
  const branches = createBranches();
  for (const entry of entries) branches.add(entry);
  return branches.active(leafId);
}
