// The provider rejects a history that breaks its API's rules, such as a changed or parted thinking block.
import { expect, test } from "vitest";
import { NO_RETRIES, transcriptLines } from "../fixtures/extensions/index.ts";
import { at, batch, firstOf, openLab, STALL, usageLimit } from "../lab/index.ts";

/** An hour's limit, as each API states one. */
const LIMITS = {
  "anthropic-messages": {
    status: 429,
    error: "This request would exceed your account's rate limit.",
    headers: { "retry-after": "3600" },
  },
  "openai-responses": usageLimit(3600),
};

test.concurrent.for(["anthropic-messages", "openai-responses"] as const)(
  "a thinking model passes stalls, a cut stream, an overflow, a clip, compactions and a limit over %s",
  async (api, t) => {
    const thinking = "Let me see.";
    const lab = await openLab(t, {
      api,
      mode: "rpc",
      thinking: true,
      model: "medium",
      realWindow: 30_000,
      steps: 24,
      bytes: 12_000,
      piSettings: NO_RETRIES,
      agent: firstOf(
        at(2, { thinking, ...STALL }),
        at(3, { thinking }),
        at(4, { thinking, cut: true }),
        at(14, { thinking, ...batch(15, 4) }),
        at(23, LIMITS[api]),
      ),
    });
    await lab.start();
    const wait = await lab.until(() => transcriptLines(lab).find((line) => /limit on/.test(line)));
    await lab.rpc({ type: "set_model", provider: "mock", modelId: "small" });

    await lab.expectFinished();
    expect(lab.requests("agent").flatMap(({ reply }) => reply.status ?? [])).toEqual([400, 429]);
    expect(transcriptLines(lab).join()).toMatch(/nudged.*nudged.*outage.*Compacted.*Clipped.*Compacted/);
    expect(wait, "the stated reset is the end of the wait").toMatch(/in (1h|59m)/);
  },
);
