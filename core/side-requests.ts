// The door to what a host needs for a summary or an opinion.
export { completionOf, outputLimitFor, tokensOfCancelled, wantsOneWord } from "./side-requests/answer.ts";
