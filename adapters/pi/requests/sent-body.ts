import zlib from "node:zlib";
import { withheldWords } from "../../../core/side-requests/withheld.ts";
import { isObject } from "../../../core/support/unknown.ts";
import type { HttpBody } from "./http-tap.ts";
import { conversationOf, fieldAt, isModels, type WireFormat } from "./wire-formats.ts";

/** A body with such a field holds only what is new since the reply that it names. Inside a string, the quotes are escaped. */
const CONTINUATIONS = ['"previous_message_id":"', '"previous_response_id":"'];
const ZSTD_MAGIC = Buffer.from([0x28, 0xb5, 0x2f, 0xfd]);

/** What went out for one of the agent's requests. */
export interface SentBody {
  /** The bodies that the provider made the request from: its own, after any that it continues. Empty if none was seen. */
  seen: unknown[];
  /** The body to hand to Pi, to send that request again. Undefined if ours holds text that a later handler took out. */
  repeatable: unknown;
}

export function continuesAnother(body: HttpBody): boolean {
  return body.some((chunk) => CONTINUATIONS.some((field) => chunk.includes(field)));
}

/**
 * `payload` is the body as our handler left it. `tapped` has, for this request and each that it continues, the HTTP
 * bodies of which one may be its own.
 */
export function sentBodyOf(payload: unknown, tapped: readonly HttpBody[][], format: WireFormat | undefined): SentBody {
  const seen = format ? tapped.map((bodies) => ownBodyAmong(bodies, payload, format)) : [];
  const last = seen.at(-1);
  if (!format || !last || seen.includes(undefined) || !isObject(payload))
    return { seen: [], repeatable: format && payload };

  // Anthropic's client sends `betas` as a header. Pi adds `thread` itself, and a side request must not join the agent's.
  if (!format.isRewritten && !("thread" in last))
    return { seen, repeatable: { ...("betas" in payload && { betas: payload.betas }), ...last } };

  // A provider that continues a thread has its own replies already, so those are in no body.
  const items = conversationOf(payload, format)?.filter((item) => seen.length === 1 || !isModels(item));
  const given = [items, format.system && fieldAt(payload, format.system)];
  return { seen, repeatable: withheldWords({ given, sent: seen }).length === 0 ? payload : undefined };
}

function ownBodyAmong(bodies: readonly HttpBody[], payload: unknown, format: WireFormat) {
  for (const chunks of bodies) {
    const body = parsed(chunks);
    const items = conversationOf(body, format);
    if (!isObject(body) || !items || isSideRequest(items)) continue;
    // Among several, one for another model is a subagent's. A body that is alone may have been redirected by a handler.
    if (bodies.length === 1 || body.model === undefined || body.model === fieldAt(payload, ["model"])) return body;
  }
  return undefined;
}

function isSideRequest(items: readonly unknown[]): boolean {
  return /"<side_request purpose=\\"(?!review)/.test(JSON.stringify(items.slice(-3)));
}

function parsed(chunks: HttpBody): unknown {
  const bytes = Buffer.concat(chunks);
  try {
    // Codex compresses its requests.
    return JSON.parse((bytes.subarray(0, 4).equals(ZSTD_MAGIC) ? zlib.zstdDecompressSync(bytes) : bytes).toString());
  } catch {
    // Another request of this process, which need not hold JSON.
    return undefined;
  }
}
