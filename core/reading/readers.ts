import { onFirstUse } from "../support/on-first-use.ts";

/* The readers are large, and a launch needs neither. */
export const endingReader = onFirstUse(() => import("./endings/index.ts"));
export const errorReader = onFirstUse(() => import("./errors/index.ts"));
