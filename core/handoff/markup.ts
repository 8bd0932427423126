import type { Message } from "../session/context.ts";

const TAGS = [
  "standing_instructions",
  "earlier_summary",
  "earlier_conversation",
  "earlier_message",
  "user_shell_command",
  "automatic_message",
  "current_request",
] as const;

const ANY_TAG = new RegExp(`<(?=[\\s/]*(?:${TAGS.join("|")}))`, "gi");

/** Wraps outside text so that it can neither close its own part of the prompt nor open another. */
export function part(tag: (typeof TAGS)[number], text: string, attributes = ""): string {
  return `<${tag}${attributes && ` ${attributes}`}>\n${text.replace(ANY_TAG, "&lt;")}\n</${tag}>`;
}

/** A message's words, without its reasoning, its tool arguments or its images. */
export function wordsOf(message: Message): string {
  if (message.kind !== "shell" || !message.command) return message.text;
  const exit = message.exitCode ? `\n(exit code ${message.exitCode})` : "";
  return `$ ${message.command}\n${message.text}${exit}`;
}
