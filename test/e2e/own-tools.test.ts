import { expect, test } from "vitest";
import { say } from "../fixtures/extensions/index.ts";
import { openLab, runLab } from "../lab/index.ts";

const OURS = ["stamina_recall", "watchdog_answer", "compaction_continue_state"];
/** `/tools N` leaves N tools of its own active. `/without NAME` switches one off, as a plan mode does. */
const MANY_TOOLS = `export default (pi) => {
  const names = Array.from({ length: 130 }, (_, index) => "tool" + index);
  for (const name of names)
    pi.registerTool({ name, description: name, defaultActive: false, parameters: { type: "object", properties: {} }, execute() {} });
  const without = (unwanted) => pi.getActiveTools().filter((name) => !unwanted.includes(name));
  pi.registerCommand("tools", { handler: async (count) => pi.setActiveTools([...without(names), ...names.slice(0, count)]) });
  pi.registerCommand("without", { handler: async (name) => pi.setActiveTools(without([name])) });
};`;

test.concurrent("our tools are offered only beside others and within 128, and one that was switched off stays off", async (t) => {
  const lab = await openLab(t, { mode: "rpc", prompt: null, args: ["--no-builtin-tools"] });
  await lab.start({ extensions: [lab.write("many.js", MANY_TOOLS)] });
  const offered = [];
  for (const command of [
    "/tools 0",
    "/tools 125",
    "/tools 127",
    "/tools 128",
    "/tools 130",
    "/without watchdog_answer",
  ]) {
    await say(lab, command);
    await say(lab, "Hello.");
    offered.push(OURS.filter((name) => lab.requests().at(-1).tools.includes(name)));
  }

  await lab.expectClean();
  expect(offered).toEqual([[], OURS, [OURS[0]], [], OURS, [OURS[0], OURS[2]]]);
});

test.concurrent("a provider with a lower limit gets the request again without them", async (t) => {
  const tooMany = { status: 400, error: "Too many tools: at most 5 are allowed." };
  const lab = await runLab(t, { steps: 2, agent: (_seen, _lab, { tools }) => tools.length > 5 && tooMany });
  await lab.expectFinished();
  expect(lab.requests("agent").filter(({ reply }) => reply.status)).toHaveLength(1);
});
