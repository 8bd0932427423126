// Usage: node .ci/bootstrap.mjs <arguments for node>
// Makes sure of a recent Node, the dependencies and the bundle, then runs that Node with the arguments. It is plain
// JavaScript without dependencies, because it runs before they are there. Its own output goes to stderr.
import { spawn, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const CACHED_NODE = path.join(ROOT, ".cache/node");
const OLDEST_NODE = readJson("package.json").engines.node.replace(">=", "");

const node = isRecent(process.versions.node) ? process.execPath : cachedNode();
process.env.PATH = path.dirname(node) + path.delimiter + process.env.PATH;
if (!dependenciesAreCurrent()) {
  setUp("Installing the dependencies", "npm", ["ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"]);
}
setUp(undefined, node, [".ci/bundle.mjs"]);

const child = spawn(node, process.argv.slice(2), { cwd: ROOT, stdio: "inherit" });
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill(signal));
child.on("exit", (code) => process.exit(code ?? 1));

function isRecent(version) {
  return version.localeCompare(OLDEST_NODE, "en", { numeric: true }) >= 0;
}

function cachedNode() {
  const file = path.join(CACHED_NODE, "bin/node");
  const cached = spawnSync(file, ["--print", "process.versions.node"], { encoding: "utf8" });
  if (cached.status === 0 && isRecent(cached.stdout.trim())) return file;

  const problem = `pi-stamina needs Node ${OLDEST_NODE} or newer, and this is Node ${process.versions.node}.`;
  if (spawnSync("micromamba", ["--version"]).status !== 0) {
    fail(`${problem}\nInstall a newer Node, or install micromamba and this command will fetch one into .cache/.`);
  }
  fs.rmSync(CACHED_NODE, { recursive: true, force: true });
  const create = ["create", "--yes", "--quiet", "--prefix", CACHED_NODE, "--override-channels", "--channel"];
  setUp(`${problem} Fetching Node 24 into .cache/`, "micromamba", [...create, "conda-forge", "nodejs=24"]);
  return file;
}

/** Compares the lockfile with npm's record of what it installed. Optional packages may be for other platforms. */
function dependenciesAreCurrent() {
  const record = "node_modules/.package-lock.json";
  if (!fs.existsSync(path.join(ROOT, record))) return false;
  const installed = readJson(record).packages;
  return Object.entries(readJson("package-lock.json").packages).every(([name, { version, optional }]) =>
    name in installed ? installed[name].version === version : name === "" || optional,
  );
}

function setUp(what, command, args) {
  if (what) console.error(`${what}...`);
  const { status, error } = spawnSync(command, args, { cwd: ROOT, stdio: ["ignore", 2, 2] });
  if (status !== 0) fail(`Set-up failed: ${command} ${args.join(" ")}${error ? `\n${error.message}` : ""}`);
}

function readJson(name) {
  return JSON.parse(fs.readFileSync(path.join(ROOT, name), "utf8"));
}

function fail(message) {
  console.error(message);
  process.exit(1);
}
