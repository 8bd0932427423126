import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import { oneLine } from "../../../core/text/quoting.ts";
import type { Audience, Notice } from "../../../ports/llm-host.ts";

const NOTICE = "stamina:notice";
const LONGEST_LINE = 4000;
const COLOURS = { info: "dim", warning: "warning", error: "error" } as const;

export function registerNoticeRenderer(pi: ExtensionAPI): void {
  pi.registerEntryRenderer<Partial<Notice>>(NOTICE, ({ data }, _options, theme) => {
    const line = `pi-stamina: ${oneLine(String(data?.text), LONGEST_LINE)}`;
    return new Text(theme.fg(COLOURS[data?.level ?? "info"] ?? "dim", line), 1, 0);
  });
}

/**
 * What happens in a run, and giving up on one, stays in its transcript, as an entry and not a message: `pi -p` prints the last message.
 * What is said to a session at rest is only shown, so that opening one leaves its file as it was.
 */
export function showNotice(pi: ExtensionAPI, ctx: ExtensionContext, audience: Audience, { level, text }: Notice): void {
  const line = oneLine(text, LONGEST_LINE);
  const isKept = !ctx.isIdle() || level === "error";
  if (audience !== "child" && !(isKept && ctx.mode === "tui")) show(ctx, [`pi-stamina: ${line}`], level);
  if (isKept) pi.appendEntry(NOTICE, { version: 1, level, text: line });
}

/** Shows lines that are kept nowhere, such as the answer to a command. Their indentation stays. */
export function show(ctx: ExtensionContext, lines: readonly string[], level: Notice["level"] = "info"): void {
  const safe = lines.map((line) => (line.startsWith("  ") ? "  " : "") + oneLine(line, LONGEST_LINE + 20));
  showSafeLines(ctx, safe, level);
}

/** Like `show`, for lines that are laid out in columns and hold nothing that a terminal obeys. */
export function showSafeLines(ctx: ExtensionContext, lines: readonly string[], level: Notice["level"] = "info"): void {
  const text = lines.join("\n");
  if (ctx.hasUI) ctx.ui.notify(text, level);
  else process.stderr.write(`${text}\n`);
}
