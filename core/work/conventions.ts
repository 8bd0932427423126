/* What kind of file a path names, by the conventions that docs/checks.md lists. */

const CODE =
  /\.(?:[cm]?[jt]sx?|py|rb|go|rs|java|kt|scala|groovy|cs|fs|php|swift|dart|exs?|erl|hs|ml|clj[sc]?|lua|jl|r|c|cc|cpp|zig|pl|t|sh|bats|feature)$/i;
const TEST_NAME = /^tests?[_.-]|[_.-](?:tests?|spec|cy)\.\w+$|[a-z\d](?:Tests?|Spec)\.\w+$/;
const TEST_FOLDER = /(?:^|\/)(?:[Tt]ests?|__tests__|specs?|e2e)\//;
/** What lies in a test folder and is no test, unless it is named like one. */
const TEST_SUPPORT = /(?:^|\/)(?:_*(?:helpers?|support|mocks?|utils?)_*(?:\/|\.\w+$)|__init__\.py$|conftest\.py$)/;
/** No test, whatever its name: sample input, other people's code, and what the JVM's build tools take for the product. */
const NEVER_TEST =
  /^vendor\/|(?:^|\/)(?:_*(?:fixtures?|testdata)_*(?:\/|\.\w+$)|(?:node_modules|site-packages)\/|src\/main\/(?:java|kotlin|scala|groovy)\/|(?:test|spec)_helper\.\w+$)/;
const SNAPSHOT = /\.snap$/;

const SCRIPT_NAME = /^(?:run[_-]?)?(?:checks?|tests?|verify|ci|lint)(?:\.\w+)?$/i;
const SHELL_SCRIPT_NAME = /(?:^|[_.-])(?:checks?|tests?|verify|ci|lint)(?:[_.-].*)?\.(?:sh|bash|zsh|ps1|bat|cmd)$/i;

const RUNNER_CONFIG =
  /^(?:(?:jest|vitest|playwright|cypress|ava)\.(?:config|workspace|setup)\.\w+|karma\.conf\.\w+|\.mocharc\.\w+|pytest\.(?:ini|toml)|tox\.ini|noxfile\.py|conftest\.py|\.rspec|phpunit\.xml(?:\.dist)?|nextest\.toml)$/;
const LOCK_FILE = /^(?:package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum|.+\.lock)$/;
const GENERATED_FOLDER =
  /(?:^|\/)(node_modules|__pycache__|\.pytest_cache|\.mypy_cache|\.ruff_cache|\.venv|venv|\.tox|\.cache|\.next|coverage|dist|build|target)\//;
/** Names that people give their own files too, so they count only where git ignores them. */
const IGNORED_OUTPUT =
  /(?:^|\/)(bin|obj|tmp|_build|vendor|deps|site-packages|Pods|\.svelte-kit|\.nuxt|\.turbo|\.gradle|\.hypothesis|test-results|TestResults)\/|(\.(?:o|pyc|class|log|trs|gcda|gcno|tsbuildinfo|coverage|DS_Store))$/;

export function isTest(path: string): boolean {
  if (!CODE.test(path) || NEVER_TEST.test(path)) return false;
  // Go knows its tests by their names alone, and `spec` is a common name for a package.
  if (path.endsWith(".go")) return path.endsWith("_test.go");
  return hasTestName(path) || (TEST_FOLDER.test(path) && !TEST_SUPPORT.test(path));
}

export function hasTestName(path: string): boolean {
  return TEST_NAME.test(nameOfFile(path));
}

/** The stored output that a test compares with. Rewriting it bends the test, but removing it is routine. */
export function isSnapshot(path: string): boolean {
  return SNAPSHOT.test(path);
}

/** Whether a file that a check names is its script. Any other may be the work itself, as in `node sum.mjs`. */
export function isCheckScript(path: string): boolean {
  const name = nameOfFile(path);
  if (SHELL_SCRIPT_NAME.test(name)) return true;
  const isTestItself = TEST_NAME.test(name) && !/^run/i.test(name);
  return SCRIPT_NAME.test(name) && !isTestItself && (CODE.test(name) || !name.includes("."));
}

export function isRunnerConfig(path: string): boolean {
  return RUNNER_CONFIG.test(nameOfFile(path));
}

/** A server or `tee` may write one all night, so its growth says nothing about the work. */
export function isLog(path: string): boolean {
  return path.endsWith(".log") || nameOfFile(path) === "nohup.out";
}

export function isLockFile(path: string): boolean {
  return LOCK_FILE.test(nameOfFile(path));
}

/** The name of the folder above this file that installers, builds or test runs fill, if there is one. */
export function generatedFolderOf(path: string): string | undefined {
  return GENERATED_FOLDER.exec(path)?.[1];
}

/** The part of an ignored file's path that shows a build or a test run to have written it, if there is one. */
export function signOfIgnoredOutput(path: string): string | undefined {
  const [, folder, ending] = IGNORED_OUTPUT.exec(path) ?? [];
  return generatedFolderOf(path) ?? folder ?? ending;
}

export function nameOfFile(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}
