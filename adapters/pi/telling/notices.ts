import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { Text } from "@earendil-works/pi-tui";
import { oneLine } from "../../../core/index.ts";
import type { Audience, Notice } from "../../../ports/llm-host.ts";

const NOTICE = "stamina:notice";
const OPENING_WIDGET = "stamina-opening";
const LONGEST_LINE = 4000;
const COLOURS = { info: "dim", warning: "warning", error: "error" } as const;

export function registerNoticeRenderer(pi: ExtensionAPI): void {
  pi.registerEntryRenderer<Partial<Notice>>(NOTICE, ({ data }, _options, theme) => {
    const line = `pi-stamina: ${oneLine(String(data?.text), LONGEST_LINE)}`;
    return new Text(theme.fg(COLOURS[data?.level ?? "info"] ?? "dim", line), 1, 0);
  });
}

/**
 * A notice during a run, or of giving up on one, is kept in the transcript. It is an entry and not a message, because
 * `pi -p` prints the last message. Any other notice is only shown, so that opening a session leaves its file as it was.
 */
export function showNotice(pi: ExtensionAPI, ctx: ExtensionContext, audience: Audience, { level, text }: Notice): void {
  const line = oneLine(text, LONGEST_LINE);
  const isKept = !ctx.isIdle() || level === "error";
  if (audience !== "child" && !(isKept && ctx.mode === "tui")) show(ctx, [`pi-stamina: ${line}`], level);
  if (isKept) pi.appendEntry(NOTICE, { version: 1, level, text: line });
}

/**
 * The TUI draws a session's history after it has started the extensions, so what we say at that time scrolls off the
 * top. Returns a way to show such notices above the editor instead, until the next run starts. Undefined where there
 * is no need for it.
 */
export function pinOpeningNotices(pi: ExtensionAPI, ctx: ExtensionContext): ((notice: Notice) => void) | undefined {
  if (ctx.mode !== "tui" || !ctx.sessionManager.getBranch().some(({ type }) => type === "message")) return undefined;
  const pinned: Notice[] = [];
  const stopListening = pi.on("agent_start", () => {
    stopListening();
    if (pinned.length > 0) ctx.ui.setWidget(OPENING_WIDGET, undefined);
  });
  return (notice) => {
    pinned.push(notice);
    showAboveEditor(ctx, OPENING_WIDGET, pinned);
  };
}

/** The notices stay on the screen until the widget with this key is replaced or removed. */
export function showAboveEditor(ctx: ExtensionContext, key: string, notices: readonly Notice[]): void {
  ctx.ui.setWidget(key, (_tui, theme) => {
    const lines = notices.map(({ level, text }) =>
      theme.fg(COLOURS[level], `pi-stamina: ${oneLine(text, LONGEST_LINE)}`),
    );
    return new Text(lines.join("\n"), 1, 0);
  });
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
