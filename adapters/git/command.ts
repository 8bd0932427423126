import { isUtf8 } from "node:buffer";
import { execFile } from "node:child_process";
import { SAFE_GIT_ENV, SAFE_GIT_OPTIONS } from "../../core/work.ts";

const MOST_SECONDS = 10;
const MOST_OUTPUT_BYTES = 1_000_000_000;
/** Output in large pieces, patterns as we write them, and errors in the words that we look for. */
const PLAIN_GIT_ENV = { GIT_FLUSH: "0", GIT_LITERAL_PATHSPECS: "0", LC_ALL: "C" };
/** A byte of a name that is not UTF-8 is held as this plus the byte: half a surrogate pair, which no real name has. */
const RAW_BYTE = 0xdc00;

export interface GitCall {
  input?: Uint8Array;
  env?: Record<string, string>;
  /** Exit code 1 is an answer, such as "there is no such commit", and gives empty output. */
  mayAnswerNo?: boolean;
}

/** Runs git in one folder and gives its output. Rejects with git's own words. */
export type RunGit = (args: readonly string[], call?: GitCall) => Promise<Buffer>;

/** The time that one look at a tree may take. */
export interface TimeLimit {
  /** Throws once the time is up. */
  msLeft(): number;
}

export function startTimeLimit(): TimeLimit {
  const endsAt = performance.now() + MOST_SECONDS * 1000;
  return {
    msLeft() {
      const ms = Math.ceil(endsAt - performance.now());
      if (ms <= 0) throw tooSlow();
      return ms;
    },
  };
}

/** Not through the process runner, which decodes output as text: file names and contents are bytes. */
export function gitIn(folder: string, limit?: TimeLimit): RunGit {
  return (args, { input, env, mayAnswerNo } = {}) =>
    new Promise((resolve, reject) => {
      const options = {
        env: { ...process.env, ...SAFE_GIT_ENV, ...PLAIN_GIT_ENV, ...env },
        encoding: "buffer",
        maxBuffer: MOST_OUTPUT_BYTES,
        timeout: limit?.msLeft(),
      } as const;
      const child = execFile("git", ["-C", folder, ...SAFE_GIT_OPTIONS, ...args], options, (error, stdout, stderr) => {
        if (!error || (mayAnswerNo && error.code === 1)) return resolve(stdout);
        if (error.code === "ENOENT") return reject(new Error("git was not found"));
        const words = /^(?:fatal|error): (.*)/m.exec(stderr.toString())?.[1];
        reject(error.killed ? tooSlow() : new Error(`git says: ${words ?? error.message}`));
      });
      // A git that fails may leave before it has read this, and its exit code then tells why.
      child.stdin?.on("error", () => {}).end(input);
    });
}

/** The fields of output that `-z` has separated. */
export function fieldsOf(output: Buffer): string[] {
  if (isUtf8(output)) return output.toString().split("\0").slice(0, -1);
  return output.toString("latin1").split("\0").slice(0, -1).map(decodeName);
}

/** Input for a command that takes `-z`. */
export function joinFields(fields: readonly string[]): Buffer {
  return Buffer.concat(fields.map((field) => Buffer.from(forDisk(`${field}\0`))));
}

/** A path from `fieldsOf`, as the file system takes it. */
export function forDisk(path: string): string | Buffer {
  if (path.isWellFormed()) return path;
  const bytesOf = (char: string): Buffer => Buffer.from(char.isWellFormed() ? char : [char.charCodeAt(0) - RAW_BYTE]);
  return Buffer.concat(Array.from(path, bytesOf));
}

function decodeName(latin1: string): string {
  const bytes = Buffer.from(latin1, "latin1");
  if (isUtf8(bytes)) return bytes.toString();
  return latin1.replace(/[\x80-\xff]/g, (char) => String.fromCharCode(RAW_BYTE + char.charCodeAt(0)));
}

function tooSlow(): Error {
  return new Error(`reading the tree took over ${MOST_SECONDS} seconds`);
}
