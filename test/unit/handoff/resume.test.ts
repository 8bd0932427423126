import { expect, test } from "vitest";
import { inside, note, reply, shell, summary, user, world } from "./world.ts";

const only = (text: string) => `<current_request>\n${text}\n</current_request>\n`;

test("a later turn is sent only its request, also after a restart and a compaction", async () => {
  const host = world();
  await host.ask("One");
  host.restart();
  expect(await host.ask("Two")).toBe(only("Two"));
  host.add(summary("All so far", null));
  expect(await host.ask("Three")).toBe(only("Three"));
  expect(host.conversations()).toBe("AAA");
});

test("another model's turns, commands, notes and queued messages are caught up on", async () => {
  const host = world();
  await host.ask("One");
  host.add(user("Two"), reply("By another"), shell("a.txt"), note("Nudge"), user("Three"));
  const prompt = await host.ask("Four");
  expect(inside("earlier_message", prompt)).toEqual(["Two", "By another"]);
  expect(inside("user_shell_command", prompt)).toEqual(["$ ls\na.txt"]);
  expect(inside("automatic_message", prompt)).toEqual(["Nudge"]);
  expect(inside("current_request", prompt)).toEqual(["Three", "Four"]);
});

test("missed turns that were compacted come as they were, and the summary only when they do not fit", async () => {
  const host = world();
  await host.ask("One");
  host.add(user("Two"), reply("By another"), summary("One and two", null));
  const few = await host.ask("Three");
  expect([inside("earlier_message", few), inside("earlier_summary", few)]).toEqual([["Two", "By another"], []]);
  for (let n = 0; n < 30; n++) host.add(user("More"), reply("Yes"));
  host.add(summary("Much", null));
  expect(inside("earlier_summary", await host.ask("Four"))).toEqual(["Much"]);
});

test("compacted turns come as the host's filters last sent them, and the summary stands in for any they never saw", async () => {
  const host = world();
  const sentForm = (message: any) =>
    message.text === "Unseen" ? undefined : message.text === "Dropped" ? null : { ...message, text: "[redacted]" };
  await host.ask("One");
  host.add(user("hunter2"), reply("Dropped"), summary("So far", null), user("Two"));
  const known = await host.turn(undefined, { sentForm });
  expect([inside("earlier_message", known), inside("earlier_summary", known)]).toEqual([["[redacted]"], []]);
  host.add(user("Unseen"), summary("More", null), user("Three"));
  const unknown = await host.turn(undefined, { sentForm });
  expect([inside("earlier_message", unknown), inside("earlier_summary", unknown)]).toEqual([[], ["More"]]);
});

test("compacted turns are left to the summary when a newer filter changes that", async () => {
  const host = world();
  await host.ask("One");
  host.add(user("Use hunter2"), reply("Yes"), summary("Used hunter2", null), user("Two"));
  const view = (messages: readonly any[]) =>
    messages.map((one) => ({ ...one, text: one.text.replace("hunter2", "X") }));
  const prompt = await host.turn(undefined, { view });
  expect([prompt.includes("hunter2"), inside("earlier_summary", prompt)]).toEqual([false, ["Used X"]]);
});

test("a turn that never arrived is sent again, and one that arrived and failed is only taken up", async () => {
  const host = world();
  await host.ask("One");
  await host.ask("Two", { fail: "Logged out", accepted: false });
  expect(await host.turn([{ fail: "Quota" }])).toBe(only("Two"));
  const prompt = await host.turn();
  expect(prompt).toMatch(/cut off.*approves nothing/s);
  expect(prompt).not.toContain("Two");
  expect(host.conversations()).toBe("AAAA");
});

type Host = ReturnType<typeof world>;
const entry = (host: Host, text: string) => host.session.branch().find((one) => "text" in one && one.text === text)!;

test.for<[string, (host: Host) => unknown]>([
  ["going back past a turn", (host) => host.session.moveTo(entry(host, "Two").parentId)],
  ["going back to just before a reply", (host) => host.session.moveTo(entry(host, "Second").parentId)],
  ["a fork", (host) => host.restart(host.session.branch(), "forked")],
  ["a move to another folder", (host) => host.restart(undefined, undefined, "/elsewhere")],
  ["a change of sandbox", (host) => (host.permissions = { sandbox: false, trustWorkspace: false })],
  ["a change of trust", (host) => (host.permissions = { sandbox: true, trustWorkspace: true })],
  ["a lost log", (host) => host.agent.memory.clear()],
  ["hiding a request", (host) => host.add({ kind: "edit", targetId: entry(host, "Two").id, text: null })],
  ["a crash before the acceptance was saved", (host) => host.restart(host.session.entries().slice(0, -2))],
])("a new conversation starts with a fresh fold after %s", async ([, change]) => {
  const host = world();
  await host.ask("One", { reply: "First" });
  await host.ask("Two", { reply: "Second" });
  change(host);
  const prompt = await host.ask("Three");
  expect(host.conversations()).toBe("AAB");
  expect(prompt).toMatch(/Use tabs.*One.*First/s);
});

test("the conversation resumes after a crash in mid-turn, and after a return to its branch", async () => {
  const host = world();
  await host.ask("One");
  host.restart(host.session.entries().slice(0, -1));
  expect(await host.ask("Two")).toBe(only("Two"));
  const leaf = host.session.branch().at(-1)!.id;
  host.session.moveTo(null);
  await host.ask("Elsewhere");
  host.session.moveTo(leaf);
  expect(await host.ask("Three")).toBe(only("Three"));
  expect(host.conversations()).toBe("AABA");
});

test.for(["refuse", { fail: "prompt is too long: 1100000 tokens > 1000000 maximum" }] as const)(
  "a conversation that answers %j is replaced within the turn, once",
  async (act) => {
    const host = world();
    await host.ask("One");
    expect(await host.ask("Two", act, { reply: "Fine" })).toMatch(/One.*Two/s);
    await host.ask("Three", act, act);
    expect(host.conversations()).toBe("AABBC");
  },
);

test("a turn that failed to start is not taken for the reply that the user went back from", async () => {
  const host = world();
  await host.ask("One", { reply: "Left behind" });
  host.session.moveTo(entry(host, "Left behind").parentId);
  await host.turn([{ fail: "Logged out", accepted: false }]);
  await host.turn();
  expect(host.conversations()).toBe("ABC");
});

test("records that are damaged or from a later release are passed over", async () => {
  const host = world();
  for (const data of [null, "x", { version: 2 }, { version: 1, conversation: 7 }]) {
    host.add({ kind: "record", type: "stamina:handoff", data });
  }
  expect(await host.ask("One")).toContain("Use tabs.");
});
