import assert from "node:assert/strict";
import type { SessionStore } from "../../../ports/session-store.ts";
import { casesOf, type ContractCase } from "./case.ts";

export interface SessionStoreSubject {
  session: SessionStore;
  /** Stores a message from the user, as the harness would. */
  say(text: string): void;
  /** Makes an earlier entry the leaf. Leave it out where sessions cannot branch. */
  moveTo?(id: string): void;
}

export function sessionStoreContract(make: () => SessionStoreSubject | Promise<SessionStoreSubject>): ContractCase[] {
  const said = (entries: ReturnType<SessionStore["branch"]>): string[] =>
    entries.flatMap((entry) => (entry.kind === "user" ? [entry.text] : []));

  return casesOf(make, {
    "the branch runs from oldest to newest, each entry the child of the one before"(subject) {
      for (const text of ["one", "two", "three"]) subject.say(text);
      const branch = subject.session.branch();
      assert.deepEqual(said(branch), ["one", "two", "three"]);
      assert.deepEqual(
        branch.map(({ parentId }) => parentId),
        [null, ...branch.slice(0, -1).map(({ id }) => id)],
      );
      assert.equal(new Set(branch.map(({ id }) => id)).size, branch.length);
    },

    "an entry is the same object on every read"(subject) {
      subject.say("one");
      const entry = subject.session.branch().at(-1);
      subject.say("two");
      assert.ok(entry && subject.session.branch().includes(entry) && subject.session.entries().includes(entry));
    },

    "the entries are all that was written, in that order"(subject) {
      subject.say("one");
      subject.session.record("test:record", {});
      subject.say("two");
      assert.deepEqual(
        subject.session
          .entries()
          .slice(-3)
          .map(({ kind }) => kind),
        ["user", "record", "user"],
      );
      assert.deepEqual(said(subject.session.entries()), ["one", "two"]);
    },

    "a record becomes the leaf, with its data"({ session }) {
      session.record("test:record", { version: 1, list: [1, 2] });
      assert.partialDeepStrictEqual(session.branch().at(-1), {
        kind: "record",
        type: "test:record",
        data: { version: 1, list: [1, 2] },
      });
    },

    "an abandoned branch leaves the branch and stays among the entries"(subject) {
      if (!subject.moveTo) return;
      subject.say("one");
      const fork = subject.session.branch().at(-1)?.id ?? "";
      subject.say("two");
      assert.deepEqual(said(subject.session.branch()), ["one", "two"]);
      subject.moveTo(fork);
      subject.say("three");
      assert.deepEqual(said(subject.session.branch()), ["one", "three"]);
      assert.deepEqual(said(subject.session.entries()), ["one", "two", "three"]);
    },
  });
}
