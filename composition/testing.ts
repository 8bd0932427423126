// A fake for each port, and the contract suites that both the fakes and the real adapters pass. Needs no test runner.
export * from "../adapters/fake/agent-cli.ts";
export * from "../adapters/fake/clock.ts";
export * from "../adapters/fake/companion.ts";
export * from "../adapters/fake/file-system.ts";
export * from "../adapters/fake/host-profile.ts";
export * from "../adapters/fake/host.ts";
export * from "../adapters/fake/process-runner.ts";
export * from "../adapters/fake/session-archive.ts";
export * from "../adapters/fake/session.ts";
export * from "../adapters/fake/work-loop.ts";
export * from "../adapters/fake/work-tree.ts";

export * from "../adapters/fake/contracts/agent-cli.ts";
export type { ContractCase } from "../adapters/fake/contracts/case.ts";
export * from "../adapters/fake/contracts/clock.ts";
export * from "../adapters/fake/contracts/companion.ts";
export * from "../adapters/fake/contracts/file-system.ts";
export * from "../adapters/fake/contracts/host-profile.ts";
export * from "../adapters/fake/contracts/llm-host.ts";
export * from "../adapters/fake/contracts/process-runner.ts";
export * from "../adapters/fake/contracts/session-archive.ts";
export * from "../adapters/fake/contracts/session-store.ts";
export * from "../adapters/fake/contracts/work-loop.ts";
export * from "../adapters/fake/contracts/work-tree.ts";
