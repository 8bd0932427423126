/** A file as it was at one moment. */
export interface FileVersion {
  /** The same for the same bytes. */
  id: string;
  /** As `stat` gives it: the kind of file, and its permissions. */
  mode: number;
  /** Its bytes are in the record, so it can be shown. */
  isStored: boolean;
  /** Why it cannot be put back, as in "it is over 10 MB". */
  notKept?: string;
}

/** A file at two moments. Null where there was none. Paths start at the tree's root, and `/` separates. */
export interface FileEdit {
  path: string;
  before: FileVersion | null;
  after: FileVersion | null;
}

export interface FileDifference {
  path: string;
  status: "added" | "modified" | "deleted" | "renamed";
  /** The path that a renamed file had. */
  from?: string;
  /** Absent for a binary file, and for one that is not stored. */
  lines?: { added: number; removed: number };
}

/** Null before the first commit, and on no branch. */
export interface TreePosition {
  commit: string | null;
  branch: string | null;
}

export interface TreeChanges {
  edits: FileEdit[];
  /** Those of the ignored files that are watched. Their bytes are never stored. */
  ignoredEdits: FileEdit[];
  /** How many commits are new. */
  commits: number;
  position: TreePosition;
}

export interface MarkOptions {
  /** The files that an earlier run of the task left and that were not kept, with the reason. They stay so. */
  notKept?: ReadonlyMap<string, string>;
  /** Whether a file is to be compared by its bytes, however large it is and even if it is ignored. */
  watches?: (path: string, isIgnored: boolean) => boolean;
  /** Files that are watched even if they do not exist yet. */
  expected?: readonly string[];
}

/**
 * The files of a repository, and a record of them that is kept elsewhere and outlasts the process. Only `restore`
 * writes to the repository, and nothing runs a program that it configures. Every method rejects with the cause.
 */
export interface WorkTree {
  /** Absolute. */
  readonly root: string;
  /** The working folder from the root, ending in `/`. Empty at the root. */
  readonly prefix: string;
  /**
   * Records the tree, in place of any earlier mark, and gives the files that it covers. Versions that were stored
   * before stay, and what was ignored at an earlier mark stays ignored.
   */
  mark(options?: MarkOptions): Promise<string[]>;
  /** What differs from the mark. What was ignored at the mark is left out, whatever the ignore rules say now. */
  changes(): Promise<TreeChanges>;
  /** Whether `changes` would give an edit or a commit. Quicker, as it can stop at the first. */
  hasChanges(): Promise<boolean>;
  position(): Promise<TreePosition>;
  /** The file as it is now, which this stores. */
  versionOf(path: string): Promise<FileVersion | null>;
  /** Undefined when the version is not stored. */
  textOf(version: FileVersion): Promise<string | undefined>;
  /** Finds the renames among the edits, and counts their lines. */
  compare(edits: readonly FileEdit[]): Promise<FileDifference[]>;
  /** A unified diff of the edits whose versions are stored. */
  patch(edits: readonly FileEdit[]): Promise<Uint8Array>;
  /**
   * Puts each file back to `before`. It first copies what it replaces into a new folder, `keptIn`, and touches no file
   * that it could not copy. `failures` says why a file was left.
   */
  restore(edits: readonly FileEdit[]): Promise<{ keptIn?: string; failures: { path: string; reason: string }[] }>;
}

export interface WorkTreePlace {
  cwd: string;
  /** The folder for the record. It is made when it is first needed. */
  store: string;
  /** Absolute paths that are the host's own, such as its sessions. They count as ignored. */
  leftOut?: readonly string[];
}

/** Gives the reason, as a clause, where the folder is in no repository that can be read. Never rejects. */
export type OpenWorkTree = (place: WorkTreePlace) => Promise<WorkTree | string>;
