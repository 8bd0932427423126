import fs from "node:fs";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import { beforeAll, describe, expect, test } from "vitest";
import { ROOT } from "../lab/index.ts";
import { installAndRescue, piInstallAndRescue } from "../lab/install/install-and-rescue.ts";
import { makeRelease, type Release } from "../lab/install/release.ts";

const tool = execa({ cwd: ROOT, preferLocal: true, reject: false, all: true });
let release: Release;

beforeAll(async () => {
  release = await makeRelease();
  return release.close;
});

describe.concurrent("the package", { timeout: 300_000 }, () => {
  test("installs from a git URL: its imports, types, command and AI SDK example work, and it rescues a run", async () => {
    await expect(installAndRescue(`git+${pathToFileURL(release.checkout)}`)).resolves.toBeUndefined();
  });

  test("installs from a tarball: its imports, types, command and AI SDK example work, and it rescues a run", async () => {
    await expect(installAndRescue(release.tarball)).resolves.toBeUndefined();
  });

  test("rescues a run after `pi install` from a path", async () => {
    await expect(piInstallAndRescue(release.checkout)).resolves.toBeUndefined();
  });

  test("rescues a run after `pi install` from git, where nothing is built", async () => {
    await expect(piInstallAndRescue(release.gitSource)).resolves.toBeUndefined();
  });

  test("satisfies publint", async () => {
    const { exitCode, all } = await tool`publint run ${release.tarball} --strict`;
    expect(exitCode, all).toBe(0);
  });

  test("has types that resolve for every ESM consumer", async () => {
    const { exitCode, all } = await tool`attw ${release.tarball} --profile esm-only --no-definitely-typed`;
    expect(exitCode, all).toBe(0);
  });

  test("holds the sources, their build and the manual, and nothing else", () => {
    const manual = fs.readdirSync(`${ROOT}/docs`).map((name) => `docs/${name}`);
    const documents = ["CHANGELOG.md", "LICENSE", "README.md", ...manual, "package.json"].sort();
    const isSource = (name) => /^(ports|core|adapters|composition)\/.+(?<!\.test)\.ts$/.test(name);
    const sourceOf = (name) => name.replace(/^dist\/(.+?)\.(js|d\.ts)$/, "$1.ts");
    const unbundled = release.files.filter((name) => !/^dist\/(pi|cli)\//.test(name));
    const others = unbundled.filter((name) => !isSource(name));
    expect(release.files).toContain("dist/pi/extension.ts");

    expect(others.filter((name) => sourceOf(name) === name).sort()).toEqual(documents);
    expect(release.files).toEqual(expect.arrayContaining(unbundled.map(sourceOf)));
  });

  // An engine is used only when it is named, so that `npm test` never reaches for a socket or pulls an image unasked.
  test("installs and rescues a run in a clean Node container", async (t) => {
    t.skip(!process.env.DOCKER_HOST, "no container engine: set DOCKER_HOST to use one");
    const { GenericContainer, getContainerRuntimeClient } = await import("testcontainers");
    t.skip(!(await getContainerRuntimeClient().catch(() => false)), "no container engine answers");

    const names = fs.readdirSync(release.checkout).filter((name) => name !== "node_modules");
    const container = await new GenericContainer("node:24").withCommand(["sleep", "infinity"]).start();
    t.onTestFinished(async () => void (await container.stop()));
    await container.copyArchiveToContainer(
      execa("tar", ["-c", ...names], { cwd: release.checkout }).readable(),
      "/srv",
    );
    await container.copyFilesToContainer([{ source: release.tarball, target: "/tmp/package.tgz" }]);

    const scenario = "test/lab/install/install-and-rescue.ts";
    const { exitCode, output } = await container.exec(["node", "/srv/.ci/bootstrap.mjs", scenario, "/tmp/package.tgz"]);
    expect(exitCode, output).toBe(0);
  });
});
