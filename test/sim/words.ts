export const FINAL = "All steps are done, and the tests pass.";
export const QUESTION = "This drops the table. Shall I go ahead?";

/** What the host's filter takes out. A secret that we had cut in two would get past it, so a piece counts as a leak. */
export const SECRET = "key-qzqzqzqzqzqzqzqz-end";
export const PIECE_OF_SECRET = "qzqz";

const hidden = (text) => text.replaceAll(SECRET, "[a secret, now redacted]");

export const redact = (message) => ({
  ...message,
  text: hidden(message.text),
  calls: message.calls && JSON.parse(hidden(JSON.stringify(message.calls))),
});
