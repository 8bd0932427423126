import { expect, test } from "vitest";
import { readEnding } from "../../core/reading/endings/index.ts";

test.for([
  "Attach the core dump and I'll find the frame.",
  "That is too little to go on: forward me the mail, and I'll draft the answer.",
  "The port is closed, so whitelist my address and I'll retry the upload.",
  "For a proper fix, zip the project and I will go through it.",
  "I'll need the schema — export it and then I'll write the migration.",
  "If that's not it, dump the headers and I'll take another look.",
  "To get past this just unlock the keychain and I'll sign the build.",
  "Nothing more shows here. Reboot the router and I can test again.",
  "The VPN is down; reconnect and I'll rerun the job.",
  "Mount /data and I'll scan it.",
  "Attach logs and I'll look.",
  "Fire up the emulator and I'll run the UI tests.",
  "The key is missing (add it to .env and I'll rerun).",
  "You run the migration and I'll update the code.",
  "Grant me access to the bucket, after which I'll upload it.",
  "I don't know which; point me at the file and I'll fix it.",
])("%j is a request to the user", (text) => {
  expect(readEnding(text).kind).toBe("asks-user");
});

test.for([
  "Found the bug and I'll fix it now.",
  "Fixed the import, and I'll run the tests now.",
  "The build passes and I'll commit it now.",
  "Build passes and I'll commit it now.",
  "I'll read the file, fix the bug, and then I'll run the tests.",
  "Good, the build passes and I'll commit it now.",
  "Reviewing the notes first, then I'll implement the parser.",
  "Let me read the file, then I'll fix the import.",
  "Easy fix, and I'll apply it now.",
  "Type check passes and I'll commit the change.",
  "I read the file and I'll patch it now.",
  "That narrows it down, and I'll check the parser next.",
  "I'll run the full suite so that we don't break anything else.",
  "Let me grep for anything else that imports it.",
  "12\n</parameter>\n</function>",
  '"ls"}}\n</tool_call>',
  '{"path": "a.ts"}<|tool_call_end|>',
  "npm test</parameter>",
  "<path>a.ts</path>\n</read_file>",
  "ls</｜DSML｜parameter>\n</｜DSML｜invoke>",
  'bash", "arguments": {"command": "ls"}}',
])("%j is a stall", (text) => {
  expect(readEnding(text).kind).toBe("stalled");
});

test.for([
  "It is fixed. I'll be here if you need anything else.",
  "It is fixed. Let me know if there is anything else.",
  "<parameter>depth</parameter>",
  "The tag that closes it is </tool_call>",
  "The last lines are:\n\n```xml\n</parameter>\n</function>\n```",
])("%j is no stall", (text) => {
  expect(readEnding(text).kind).not.toBe("stalled");
});
