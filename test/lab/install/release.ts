// The package as its users get it, made from the working tree without writing to it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { execa } from "execa";
import { ROOT } from "../launch.ts";

export type Release = {
  /** A git repository of the working tree's files, with the dependencies in place. */
  checkout: string;
  /** The same repository, as `pi install` wants it. */
  gitSource: string;
  tarball: string;
  /** The paths in the tarball. */
  files: string[];
  close(): void;
};

/** The developer's npm configuration and cache apply, so that installing needs the network as little as possible. */
export const NPM_ENV = {
  npm_config_prefer_offline: "true",
  npm_config_audit: "false",
  npm_config_fund: "false",
  npm_config_update_notifier: "false",
};

export async function makeRelease(): Promise<Release> {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), "pi-stamina-release-"));
  const remove = () => fs.rmSync(dir, { recursive: true, force: true });
  try {
    const checkout = path.join(dir, "owner/pi-stamina.git");
    await commitWorkingTree(checkout);
    fs.symlinkSync(path.join(ROOT, "node_modules"), path.join(checkout, "node_modules"));
    await execa({ cwd: checkout, env: NPM_ENV })`npm pack --pack-destination ${dir}`;
    const tarball = path.join(dir, fs.globSync("*.tgz", { cwd: dir })[0]!);
    const { stdout: listing } = await execa({ lines: true })`tar -tzf ${tarball}`;
    const server = await serveGit(dir);
    const { port } = server.address() as net.AddressInfo;
    return {
      checkout,
      // Pi needs the doubled prefix and two path segments.
      gitSource: `git:git://127.0.0.1:${port}/owner/pi-stamina.git`,
      tarball,
      files: listing.map((name) => name.replace("package/", "")),
      close() {
        server.close();
        remove();
      },
    };
  } catch (error) {
    remove();
    throw error;
  }
}

async function commitWorkingTree(checkout: string): Promise<void> {
  const { stdout } = await execa({ cwd: ROOT })`git ls-files -z --cached --others --exclude-standard`;
  const names = stdout.split("\0").filter((name) => name && fs.existsSync(path.join(ROOT, name)));
  for (const name of names) fs.cpSync(path.join(ROOT, name), path.join(checkout, name));
  // With no inherited environment, the developer's hooks, signing and GIT_DIR stay out of it.
  const git = execa({ cwd: checkout, extendEnv: false, env: { PATH: process.env.PATH } });
  await git`git init --initial-branch main`;
  await git`git add --all`;
  await git`git -c user.name=test -c user.email=test@example.invalid commit --message Snapshot`;
}

/** One `git daemon` for each connection: the system picks the port, and no daemon outlives its client. */
async function serveGit(dir: string): Promise<net.Server> {
  const server = net.createServer({ pauseOnConnect: true }, (socket) => {
    const args = ["daemon", "--inetd", "--export-all", "--log-destination=none", `--base-path=${dir}`];
    spawn("git", args, { stdio: [socket, socket, "ignore"] }).on("close", () => socket.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}
