import assert from "node:assert/strict";
import type { LlmHost, SideRequest } from "../../../ports/llm-host.ts";
import type { ModelRef } from "../../../ports/transcript.ts";
import { casesOf, type ContractCase } from "./case.ts";

export interface LlmHostSubject {
  /** Its model must fail on the prompt "fail", never answer "hang", and repeat any other prompt. */
  host: LlmHost;
  /** A second model, where the host can switch. Without it, switching is not checked. */
  otherModel?: ModelRef;
}

const ask = (prompt: string): SideRequest => ({ system: "Repeat the prompt.", prompt, maxTokens: 100 });

export function llmHostContract(make: () => LlmHostSubject | Promise<LlmHostSubject>): ContractCase[] {
  return casesOf(make, {
    "the model has a name and a window"({ host }) {
      const { provider, id, window } = host.model();
      assert.ok(provider && id && window > 0);
    },

    async "a side request is answered with the model's text"({ host }) {
      const { usage: _optional, ...answer } = await host.complete(ask("héllo"), new AbortController().signal);
      assert.deepEqual(answer, { ok: true, text: "héllo" });
    },

    async "a failed side request resolves with its cause"({ host }) {
      const completion = await host.complete(ask("fail"), new AbortController().signal);
      assert.ok(!completion.ok && completion.error.length > 0);
    },

    async "an abort ends a side request"({ host }) {
      const stop = new AbortController();
      const completion = host.complete(ask("hang"), stop.signal);
      stop.abort();
      assert.equal((await completion).ok, false);
    },

    "a host that has made no request holds no last one"({ host }) {
      assert.ok(!host.holdsLastRequest?.());
    },

    async "a switch to an unknown model is refused, and changes nothing"({ host }) {
      // A copy, for a host may change the very object that it returned.
      const before = { ...host.model() };
      assert.ok(!(await host.switchModel?.({ provider: "nobody", id: "nothing" })));
      assert.deepEqual({ ...host.model() }, before);
    },

    async "a switch to a known model selects it, and so does the switch back"({ host, otherModel }) {
      if (!otherModel) return;
      const { provider, id } = host.model();
      assert.notDeepEqual([otherModel.provider, otherModel.id], [provider, id], "otherModel is selected already");
      assert.equal(await host.switchModel?.(otherModel), true);
      assert.deepEqual([host.model().provider, host.model().id], [otherModel.provider, otherModel.id]);
      assert.equal(await host.switchModel?.({ provider, id }), true);
      assert.deepEqual([host.model().provider, host.model().id], [provider, id]);
    },

    "a tool that nobody registered is not offered"({ host }) {
      assert.ok(!host.hasTool?.("no_such_tool"));
    },

    "notices and statuses are taken whatever they hold"({ host }) {
      assert.doesNotThrow(() => {
        host.notify({ level: "info", text: "two\nlines and \u001b[31m an escape" });
        host.status?.("contract", "text");
        host.status?.("contract", undefined);
      });
    },
  });
}
