// What the TUI's user hears and sees, with a stand-in for Pi's screen.
import { afterEach, describe, expect, test, vi } from "vitest";
import { announce } from "../../adapters/pi/telling/announce.ts";
import { holdMessages } from "../../adapters/pi/telling/held-messages.ts";
import { pinOpeningNotices } from "../../adapters/pi/telling/notices.ts";

afterEach(() => vi.restoreAllMocks());

function tui({ queued = "", history = [] } = {}) {
  const handlers = [];
  const screen = { editor: "", widgets: new Map() };
  const ctx = {
    mode: "tui",
    sessionManager: { getBranch: () => history },
    abort: () => (screen.editor = [queued, screen.editor].filter(Boolean).join("\n\n")),
    ui: {
      getEditorText: () => screen.editor,
      setEditorText: (text) => (screen.editor = text),
      setWidget: (key, make) => screen.widgets.set(key, make?.({}, { fg: (_colour, text) => text }).render(200)),
    },
  };
  return {
    ctx,
    screen,
    pi: { on: (type, handle) => (handlers.push({ type, handle }), () => {}) },
    fire: (type) => handlers.forEach((handler) => handler.type === type && handler.handle({}, ctx)),
    aboveEditor: () => [...screen.widgets.values()].flat().join("\n").trim(),
  };
}

test.for([
  ["a quick reply", 5, true, "tui", false],
  ["a run of over a minute", 61, true, "tui", true],
  ["a long run with notify.bell off", 600, false, "tui", false],
  ["a long run over RPC", 600, true, "rpc", false],
])("the bell after %s", ([, seconds, bell, mode, rings]) => {
  const write = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  announce(
    { mode },
    {
      keeper: { onDecision: (listener) => void listener({ outcome: "finished", policy: "finish" }) },
      journal: () => ({ tallies: { request: { startedAt: Date.now() - seconds * 1000 } } }),
      settings: { current: () => ({ notify: { command: null, bell } }) },
    },
  );
  expect(write.mock.calls).toEqual(rings ? [["\u0007"]] : []);
});

describe("a follow-up behind a question", () => {
  function held(id) {
    const screen = tui({ queued: "Now publish." });
    const journal = { ending: { outcome: "asking" }, queued: [] };
    const ports = { host: { notify() {} }, session: { id, record: vi.fn() }, journal: () => journal };
    screen.screen.editor = "Use Post";
    holdMessages(screen.pi, screen.ctx, ports).abortAndHold(screen.ctx);
    const settle = (outcome) => ((journal.ending = { outcome }), screen.fire("agent_settled"));
    return { ...screen, ports, settle };
  }

  test("stays out of the editor until the task is finished, and never replaces what is being typed", () => {
    const { screen, aboveEditor, settle } = held("typing");
    settle("asking");
    settle("finished");
    expect([screen.editor, aboveEditor()]).toEqual(["Use Post", expect.stringContaining("Now publish.")]);

    screen.editor = "";
    settle("gave-up");
    expect(screen.editor).toBe("");
    settle("finished");
    expect([screen.editor, aboveEditor()]).toEqual(["Now publish.", ""]);
  });

  test("is on record when Pi quits, so that the next opening offers it", () => {
    const { fire, ports } = held("quit");
    fire("session_shutdown");
    expect(ports.session.record.mock.calls).toEqual([["stamina:queued", { version: 1, text: "Now publish." }]]);
  });

  test("outlasts a reload", () => {
    const reloaded = tui();
    holdMessages(reloaded.pi, reloaded.ctx, held("reloaded").ports);
    expect(reloaded.aboveEditor()).toContain("Now publish.");
  });
});

test("what is said as a session with history opens stays above the editor until the next run", () => {
  const { pi, ctx, fire, aboveEditor } = tui({ history: [{ type: "message" }] });
  pinOpeningNotices(pi, ctx)({ level: "warning", text: "Never sent: \u001b[2Jpublish" });
  expect(aboveEditor()).toBe("pi-stamina: Never sent: [2Jpublish");
  fire("agent_start");
  expect(aboveEditor()).toBe("");
  expect(pinOpeningNotices(pi, tui().ctx), "a new session has no history to hide it").toBeUndefined();
});
