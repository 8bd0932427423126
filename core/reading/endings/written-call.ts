/** A tool call that a model wrote as text instead of making it. */
export interface WrittenCall {
  /** The reply up to the call. */
  before: string;
  /** In a code block, where it may as well be an illustration. */
  fenced: boolean;
}

const CALL_TAG = String.raw`(?:[\w-]{1,20}:)?(?:tool[_-]?(?:calls?|use|code)|function(?:_calls?)?|invoke|use_mcp_tool)`;
const TOOL = String.raw`(?:bash|shell|read|write|edit|grep|(?:read|write|edit|list|search)_(?:to_)?files?|execute_command|apply_(?:diff|patch))`;
/** Every repetition is bounded, so a search of the whole reply is linear. */
const OPENER = new RegExp(
  [
    String.raw`<${CALL_TAG}(?:=| name=|>\s{0,40}(?:[{<[]|$|[\w.]{1,40}(?:[\n<({]| \{)))`,
    String.raw`<${TOOL}(?:>\s{0,40}<\w| (?:path|command)=)|(?<=^|\n)<${TOOL}>`,
    String.raw`<[|｜] ?(?:tool[_▁ ]?calls?|python_tag|DSML|function|start\|>assistant|channel\|>commentary)`,
    String.raw`(?<=^|\n)(?:print\()?default_api\.\w`,
    String.raw`\[TOOL_(?:CALLS?|REQUEST)\]|\bto=(?:functions|container|browser)\.\w|(?<=^|\n)\[(?:Tool call|Calling tool|tool_use)\b`,
    String.raw`(?<=^|\n)(?:functions\.\w{1,40}(?::\d{1,4})? ?[({]|(?:call:)?${TOOL} ?(?:\(\s{0,9}(?:\{|\w{1,20} ?[=:])|\{)|Action: ?\w{1,40}\nAction Input:|\*\*\* Begin Patch)`,
    String.raw`\{\s{0,40}"(?:tool_calls|function_call|tool_call|tool_uses)"|(?<=^|\n)\{ ?"(?:command|cmd)" ?:`,
    String.raw`\{\s{0,40}(?:"(?:type|id)": ?"[\w-]{1,60}",\s{0,40}){0,2}(?:"function": ?\{\s{0,40})?"(?:name|tool|tool_name|function|action|recipient_name)": ?"[\w.-]{1,60}",\s{0,40}"(?:arguments|parameters|params|args|input|tool_input|action_input|command|path)"`,
  ].join("|"),
  "g",
);
const CLOSER = new RegExp(String.raw`</(?:${CALL_TAG}|${TOOL})>|[|｜]>|[}\])](?:\n\n| [A-Za-z]|[.,] |\.$)|\n\x60{3}`);
/** A tag that closes a call. One with a word and a space before it is only being talked about. */
const LAST_TAG = new RegExp(
  String.raw`(?<!\p{L}:? )</((?:[|｜]DSML[|｜])?(?:${CALL_TAG}|${TOOL}|(?:[\w-]{1,20}:)?parameter|arg_value))>$`,
  "u",
);
const LAST_TOKEN = /(?<!\p{L}:? )(?:<[|｜]tool[_▁ ]?calls?[\w▁ ]{0,12}end[|｜]>|<\|call\|>|\[\/TOOL_CALLS?\])$/u;
const JSON_TAIL = /^[^{]{0,80}"(?:arguments|parameters)": ?\{[^]*\}\s{0,9}\}\]?$/;
const CLOSED_END = /(?:[>}\]]|["'}]\)|\*\*\* End Patch);?$/;

/** Finds the call with which a reply ends. One that is followed by prose, or quoted, is only being talked about. */
export function findWrittenCall(reply: string): WrittenCall | undefined {
  const fenced = reply.endsWith("```");
  const fence = fenced ? reply.lastIndexOf("```", reply.length - 6) : 0;
  if (fence < 0) return undefined;
  const text = fenced ? reply.slice(fence, -3).trimEnd() : reply;
  const starts = Array.from(text.matchAll(OPENER), ({ index }) => index).filter((start) => !isQuoted(text, start));
  const [first] = starts;
  if (first === undefined) return !fenced && hasLostItsStart(text) ? { before: "", fenced } : undefined;
  if (fenced) {
    const opensBlock = /^```[\w-]*[\s[]*$/.test(text.slice(0, first));
    return opensBlock ? { before: reply.slice(0, fence), fenced } : undefined;
  }
  const cutOff = !CLOSER.test(text.slice(starts.at(-1))) && !/[?？]$/.test(text);
  return cutOff || CLOSED_END.test(text.slice(-20)) ? { before: text.slice(0, first), fenced } : undefined;
}

/** Some servers take the start of a call for their own, fail to parse the rest, and pass that on as text. */
function hasLostItsStart(text: string): boolean {
  const end = text.slice(-80);
  const tag = LAST_TAG.exec(end)?.[1];
  // In an answer that is XML, the last tag closes one that was opened.
  return tag ? !text.includes(`<${tag}>`) : LAST_TOKEN.test(end) || JSON_TAIL.test(text);
}

function isQuoted(text: string, start: number): boolean {
  const line =
    text
      .slice(Math.max(0, start - 80), start)
      .split("\n")
      .at(-1) ?? "";
  return line.startsWith("> ") || /["'“]$/.test(line) || line.split("`").length % 2 === 0;
}
