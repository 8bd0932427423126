import { expect, test } from "vitest";
import { processesIn } from "../../../adapters/system/marked-processes.ts";

const LISTING = `  410   410 node pi-stamina run
  415   410 node helper.js MARK=1
  502   502 /bin/bash -c npm test
  503   502 node test.js MARK=1
`;

test("on macOS a process ends with its group, unless that is ours or ours is not known", () => {
  const groups = (ownPid) => processesIn(LISTING, ownPid).map(({ group }) => group);
  expect(groups(410)).toEqual([undefined, undefined, 502, 502]);
  expect(groups(999)).toEqual([undefined, undefined, undefined, undefined]);
});
