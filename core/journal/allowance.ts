export { deadlineOf, isSpent, spendingOf, tightestPart as tightestAllowance } from "./budget.ts";
