// The door to what is laid out for a terminal. It loads the libraries that measure text.
export { lastLines } from "./report/layout.ts";
export { reportScreen } from "./report/screen.ts";
