// One script, played through `run` and through `staminaAgent`.
import { isLoopFinished } from "ai";
import { staminaAgent } from "../../../composition/ai-sdk.ts";
import { createStamina, memorySession } from "../../../composition/library.ts";
import { manualClock } from "../../../composition/testing.ts";
import { anyTool, call, scriptedModel } from "../ai-sdk/script.ts";

export const NOTES = `## Goal\nDo the work.\n## Done\nSome steps.\n## Next\nThe other steps.`;
const usualSide = (purpose) => ({ summary: NOTES, verdict: "STALLED", loop: "STUCK" })[purpose] ?? "OK";
const purposeOf = (text) => /^<side_request purpose="(\w+)"/.exec(text)?.[1];

/**
 * `script(text, index)` answers each of the agent's requests, and `side(purpose)` the others: with words, an error to
 * throw, or `{ text, tool, args, stop, isFree }`. Every reply costs a dollar, unless it `isFree`: then it has no usage.
 * `work(args, signal)` is the tool of that name, and the one named `toolName`.
 */
function scene({ script, side = usualSide, work = ({ n }) => `did ${n}`, clock = manualClock(), ...options }) {
  const log = { requests: [], sideRequests: [], ran: [], notices: [] };
  const session = options.session ?? memorySession({ now: () => clock.now() });
  return {
    ...options,
    ...log,
    clock,
    session,
    notify: ({ text }) => void log.notices.push(text),
    work: (args, signal) => (log.ran.push(args.n), work(args, signal)),
    async answer(text, lastText) {
      const purpose = purposeOf(lastText);
      const index = purpose ? log.sideRequests.push({ purpose, text }) : log.requests.push(text) - 1;
      const reply = await (purpose ? side(purpose) : Array.isArray(script) ? script[index] : script(text, index));
      if (reply instanceof Error) throw reply;
      const id = `call-${session.entries().length}`;
      return typeof reply === "string" ? { text: reply } : { id, tool: reply.args && "work", ...reply };
    },
  };
}

function underRun(given) {
  const made = scene(given);
  const { session, clock, notify, window = 200_000, settings, toolKinds } = made;
  const host = { model: () => ({ provider: "mock", id: "main", window }), notify };
  const stamina = createStamina({ session, clock, host, toolKinds }, settings);
  async function request(messages) {
    const whole = JSON.stringify(messages.map(({ text, calls }) => [text, calls]));
    const { text, id, tool, args, stop, isFree } = await made.answer(whole, messages.at(-1).text);
    const usage = isFree ? undefined : { input: Math.ceil(whole.length / 4), output: 10, cost: 1 };
    return { text, calls: args && [{ id, tool, args }], stop, usage };
  }
  const runTool = async ({ args }, { signal }) => ({ text: await Promise.resolve(made.work(args, signal)) });
  return {
    ...made,
    reportNow: stamina.report,
    go: (prompt, more) => stamina.run({ prompt, request, runTool, ...more }),
  };
}

const underAgent = (mode) => (given) => {
  const made = scene(given);
  const { session, clock, notify, window = 200_000, settings, toolKinds } = made;
  async function reply({ prompt }) {
    const { text, id, tool, args, stop, isFree } = await made.answer(
      JSON.stringify(prompt),
      prompt.at(-1).content[0]?.text,
    );
    return { parts: args ? call(id, args, tool) : text, finish: stop, isFree };
  }
  const work = anyTool((args, { abortSignal }) => made.work(args, abortSignal));
  const agent = staminaAgent(
    {
      model: scriptedModel(reply, { side: reply }),
      tools: { work, [made.toolName ?? "work"]: work },
      stopWhen: isLoopFinished(),
      onError() {},
    },
    { window, session, clock, notify, settings, toolKinds, price: { input: 0, output: 100_000 } },
  );
  async function go(prompt, { signal: abortSignal, ...more } = {}) {
    const result = await (prompt ? agent[mode]({ prompt, abortSignal, ...more }) : agent.resume());
    for await (const part of (prompt && result.stream) || [])
      if (part.type === "error" && !part.error.statusCode) throw part.error;
    return agent.report();
  }
  return { ...made, reportNow: agent.report, go };
};

export const WAYS_IN = [
  ["run", underRun],
  ["staminaAgent's generate", underAgent("generate")],
  ["staminaAgent's stream", underAgent("stream")],
];
