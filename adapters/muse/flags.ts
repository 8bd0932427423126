import { oneLine } from "../../core/index.ts";

export const NO = /^(?:0|false|no|off|)$/i;
const YES = /^(?:1|true|yes|on)$/i;

/** Pi turns a switch on whatever its value, so `--muse-yolo=false` would lift the sandbox. */
export function isDeclined(flag: string, argv: readonly string[]): boolean {
  const joined = argv.filter((arg) => arg.startsWith(`${flag}=`)).map((arg) => arg.slice(flag.length + 1));
  return [...joined, ...wordsAfter(flag, argv)].some((value) => NO.test(value));
}

/** Pi takes the word after an extension's switch for its value. Throws where that would drop a prompt in silence. */
export function refuseSwallowedPrompt(argv: readonly string[]): void {
  for (const flag of ["--muse-yolo", "--muse-sandboxed"]) {
    const prompt = wordsAfter(flag, argv).find((word) => !YES.test(word) && !NO.test(word));
    if (prompt === undefined) continue;
    throw new Error(`Pi would drop the prompt "${oneLine(prompt, 40)}". Put it before ${flag}, or write ${flag}=true.`);
  }
}

function wordsAfter(flag: string, argv: readonly string[]): string[] {
  const options = argv.includes("--") ? argv.slice(0, argv.indexOf("--")) : argv;
  return options.filter((word, index) => options[index - 1] === flag && !/^[-@]/.test(word));
}
