/* A repository's configuration can name programs, and the agent can edit it. Every git command of ours goes with these. */

export const SAFE_GIT_OPTIONS = [
  "--no-pager",
  "--no-optional-locks",
  "-c",
  "core.fsmonitor=",
  "-c",
  "core.hooksPath=/dev/null",
];

export const SAFE_GIT_ENV = {
  // A partial clone fetches what it lacks, through a transport that it configures.
  GIT_NO_LAZY_FETCH: "1",
  GIT_ALLOW_PROTOCOL: "none",
  GIT_TERMINAL_PROMPT: "0",
  // Set when the host was started from a git hook, and they would point every command at that repository.
  GIT_DIR: undefined,
  GIT_WORK_TREE: undefined,
  GIT_COMMON_DIR: undefined,
  GIT_INDEX_FILE: undefined,
  GIT_OBJECT_DIRECTORY: undefined,
  GIT_CONFIG: undefined,
  PI_STAMINA_EMPTY: "",
};

export const LIST_CONFIG_KEYS = ["config", "--list", "--name-only", "-z"];

/**
 * `git status` runs a file's clean filter to compare it. Given what `LIST_CONFIG_KEYS` printed, these options blank
 * every filter. Undefined if they cannot.
 */
export function optionsWithoutFilters(configKeys: string): string[] | undefined {
  const filters = configKeys.split("\0").filter((key) => key.startsWith("filter."));
  // A name that is not UTF-8 would not be the same name when passed back.
  if (filters.some((key) => key.includes("\uFFFD"))) return undefined;
  // Unlike `-c`, this takes a name with an equals sign in it.
  return [...new Set(filters)].map((key) => `--config-env=${key}=PI_STAMINA_EMPTY`);
}
