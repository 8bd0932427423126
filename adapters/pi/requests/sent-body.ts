import zlib from "node:zlib";
import { isObject, shareWithheld, withheldWords } from "../../../core/index.ts";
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

/** Subagents and other extensions send bodies of the same form at the same time. Theirs have other words in them. */
function ownBodyAmong(bodies: readonly HttpBody[], payload: unknown, format: WireFormat) {
  const [ours, model] = [conversationOf(payload, format), fieldAt(payload, ["model"])];
  const candidates = bodies
    .map(parsed)
    .filter(isObject)
    .filter((body) => {
      const items = conversationOf(body, format);
      if (!items || isSideRequest(items)) return false;
      // A handler may have sent our request to another model.
      return body.model === undefined || body.model === model || shareWithheld({ given: ours, sent: items }) < 0.5;
    });
  if (candidates.length < 2) return candidates[0];
  const foreignShares = candidates.map((body) => shareWithheld({ given: conversationOf(body, format), sent: ours }));
  return candidates[foreignShares.indexOf(Math.min(...foreignShares))];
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
