import type { Clock } from "../../ports/clock.ts";
import type { EntryOf } from "../../ports/transcript.ts";
import type { Compactor } from "../compaction/compactor.ts";
import { classifyProviderError, type ProviderFault } from "../reading/errors/index.ts";

type Reply = EntryOf<"reply">;

export interface HttpResponse {
  status?: number;
  headers?: Record<string, string>;
}

/**
 * The failed requests since the last progress. A host may ask about one twice, before its own compaction and when the
 * run stops, so each is read, counted and learnt from once.
 */
export interface Rejections {
  /** The response to the request in flight, which can say more than the error's text. Undefined forgets it. */
  responded(response: HttpResponse | undefined): void;
  /** Undefined unless the reply is a provider's error. */
  faultOf(reply: Reply): ProviderFault | undefined;
  /** Whether making room may cure it. If so, the compactor has been told. */
  isAboutSize(reply: Reply): boolean;
  /** Rejections for size. */
  inARow(): number;
  /** Counts a try at making room that gained nothing, and returns how many there have been. */
  countGainless(): number;
  progressed(): void;
}

export function createRejections(clock: Clock, compactor: Compactor): Rejections {
  let response: HttpResponse | undefined;
  let latest: { reply: Reply; fault: ProviderFault; aboutSize: boolean } | undefined;
  let inARow = 0;
  let gainless = 0;

  function read(reply: Reply): typeof latest {
    if (reply.stop !== "error") return undefined;
    if (latest?.reply === reply) return latest;
    // An error that arrives inside a stream follows a 200, which says nothing about it.
    const http = (response?.status ?? 400) >= 400 ? response : undefined;
    const fault = classifyProviderError({
      message: reply.error ?? "",
      now: clock.now(),
      provider: reply.model?.provider,
      ...http,
    });
    const aboutSize = fault.kind === "overflow" || (inARow === 0 && compactor.suspects(fault));
    if (aboutSize) {
      inARow++;
      compactor.rejected(fault);
    }
    return (latest = { reply, fault, aboutSize });
  }

  return {
    responded: (latestResponse) => void (response = latestResponse),
    faultOf: (reply) => read(reply)?.fault,
    isAboutSize: (reply) => read(reply)?.aboutSize ?? false,
    inARow: () => inARow,
    countGainless: () => ++gainless,
    progressed: () => void (inARow = gainless = 0),
  };
}
