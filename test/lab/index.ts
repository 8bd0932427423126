// The end-to-end lab: real Pi in a throw-away home, against a scripted model on loopback.
//
//   test.concurrent("a stalled run is finished", async (t) => {
//     const lab = await runLab(t, { mode: "rpc", steps: 4, agent: at(2, STALL) });
//     await lab.expectFinished();
//     expect(lab.requests("agent")[3].messages.at(-1).text).toContain("watchdog_answer");
//   });
//
// To act as the user, open the lab and drive it:
//
//   const lab = await openLab(t, { mode: "rpc", agent: at(2, { hang: "pings" }) });
//   await lab.start();
//   await lab.until(() => lab.requests().length === 3);
//   await lab.rpc({ type: "abort" });
//   await lab.expectClean();
//
// pi-stamina is loaded unless `stamina: false`. With `test.for`, `t` is the second argument. Outside vitest, use
// `withLab(scenario, async (lab) => …)`. Every process and folder is removed at the end; LAB_KEEP=1 keeps the folders.
// scenario.ts lists the options, and lab.ts what can be done and seen.
export { overflowError } from "./dialects/openai-completions.ts";
export {
  at,
  batch,
  firstOf,
  killPi,
  limited,
  loopsUntilWarned,
  rejectsNamelessCalls,
  SERVER_ERROR,
  STALL,
  usageLimit,
} from "./faults.ts";
export { Lab, openLab, runLab, withLab } from "./lab.ts";
export { CLI, PI, ROOT } from "./launch.ts";
export { bash, FINAL, NO_TASK, type Seen, selfCheck, stepCall, summarise, task, view, work } from "./model.ts";
export type { DialogAnswer, Mode, PiEvent, PiProcess } from "./pi-process.ts";
export { type Provider, type ProviderOptions, startProvider } from "./provider.ts";
export type { Launch, Scenario, Script } from "./scenario.ts";
export type { Api, Call, Exchange, Message, Reply, Request } from "./wire.ts";
