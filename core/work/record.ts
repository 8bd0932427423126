import * as v from "valibot";
import type { FileSystem } from "../../ports/file-system.ts";

const MOST_BYTES = 500_000_000;

const strings = v.array(v.string());
const Version = v.nullable(
  v.object({ id: v.string(), mode: v.number(), isStored: v.boolean(), notKept: v.optional(v.string()) }),
);
const Edits = v.array(v.object({ path: v.string(), before: Version, after: Version }));
const Position = v.object({ commit: v.nullable(v.string()), branch: v.nullable(v.string()) });
const Concerns = v.array(v.object({ path: v.string(), reason: v.string() }));

const TaskChanges = v.object({
  edits: Edits,
  ignoredEdits: Edits,
  /** Edits of files that the user has changed since, with a list for each time that the task was resumed. */
  handedOver: v.array(Edits),
  /** What changed between the end of one run and the start of the next. */
  usersFiles: strings,
  commits: v.number(),
  position: Position,
});
/** What a task has changed, over all of its runs. */
export type TaskChanges = v.InferOutput<typeof TaskChanges>;

const ChangedFile = v.object({
  path: v.string(),
  status: v.picklist(["added", "modified", "deleted", "renamed"]),
  from: v.optional(v.string()),
  notKept: v.optional(v.string()),
});

const WorkRecord = v.object({
  version: v.literal(1),
  /** When each `run` and `resume` of the task started, in epoch ms. The tree's mark is that of the last. */
  runs: v.array(v.number()),
  root: v.string(),
  /** Where the task began. */
  start: Position,
  /** The last run's. They are only read here, never run. */
  check: v.optional(v.string()),
  protect: strings,
  /** What the task had changed when its last run started. */
  earlier: TaskChanges,
  /** A run before the last has no end on record, so some of its edits may be the user's. */
  hasCrashed: v.boolean(),
  /** HEAD moved between two runs. */
  hasUsersCommits: v.boolean(),
  /** Absent while the last run is live, and after it has crashed. */
  end: v.optional(
    v.object({
      at: v.number(),
      task: TaskChanges,
      files: v.array(ChangedFile),
      lookAt: Concerns,
    }),
  ),
});
/** What is kept of a task's work, beside the tree's mark and its copies of files. */
export type WorkRecord = v.InferOutput<typeof WorkRecord>;

const AtFailedCheck = v.object({ version: v.literal(1), edits: Edits });

/** The files of a task's folder that the core writes. A read gives undefined for one that is missing. */
export function recordIn(folder: string, files: FileSystem) {
  async function read<Schema extends v.GenericSchema>(name: string, schema: Schema) {
    const text = await files.readText(`${folder}/${name}`, MOST_BYTES);
    if (text === undefined) return undefined;
    const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), schema), text);
    if (!parsed.success) throw new Error(`${folder}/${name} cannot be read`);
    return parsed.output as v.InferOutput<Schema>;
  }
  const write = (name: string, data: unknown) => files.writeText(`${folder}/${name}`, JSON.stringify(data));

  return {
    read: () => read("record.json", WorkRecord),
    write: (record: WorkRecord) => write("record.json", record),
    /** The task's edits as the latest failed check left them. */
    readAtFailure: async () => (await read("failed-check.json", AtFailedCheck))?.edits,
    writeAtFailure: (edits: TaskChanges["edits"]) => write("failed-check.json", { version: 1, edits }),
  };
}
