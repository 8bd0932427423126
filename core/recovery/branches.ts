import type { Placement } from "../../ports/transcript.ts";

/** The shape of a session's tree, in little memory: nearly every entry is the child of the one before it. */
export interface Branches {
  add(entry: Placement): void;
  /** For each entry, in the order added, 1 when it leads to the leaf. The default leaf is the last entry. */
  active(leafId?: string | null): Uint8Array;
}

export function createBranches(): Branches {
  const ids: string[] = [];
  /** The parent's id, by index, of each entry that does not follow its parent. */
  const jumps = new Map<number, string | null>();

  return {
    add({ id, parentId }) {
      if (ids.length > 0 && parentId !== ids.at(-1)) jumps.set(ids.length, parentId);
      ids.push(id);
    },

    active(leafId) {
      const targets = new Set(jumps.values());
      const indexes = new Map<string, number>();
      if (targets.size > 0) ids.forEach((id, index) => targets.has(id) && indexes.set(id, index));

      const active = new Uint8Array(ids.length);
      let index = leafId === undefined ? ids.length - 1 : ids.lastIndexOf(leafId ?? "");
      while (index >= 0) {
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
