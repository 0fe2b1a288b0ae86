/**
 * The extension's own copy of the server: a virtual environment made from the wheel that it carries.
 *
 * All windows share the storage folder, without a lock. Each set-up fills a new folder, `TIME-RANDOM`, and ends
 * by recording the wheel's hash in it. A window claims the folder that it fills or runs with an empty file
 * beside it, `TIME-RANDOM.PID`, and no folder is removed while a claim's process lives.
 */

import { createHash, randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import path from "node:path";
import { isProgram, type SearchPath } from "./executable.ts";
import { findPython } from "./python.ts";
import { type Command, run, type RunOptions } from "./subprocess.ts";

const RECORD = "wheel.sha256";
const PYTHON = process.platform === "win32" ? "Scripts/python.exe" : "bin/python";
const PIP_OPTIONS = ["--no-input", "--no-user", "--prefer-binary", "--disable-pip-version-check"];

export interface Progress extends Pick<RunOptions, "signal" | "log"> {
  report: (step: string) => void;
}

export class OwnCopy {
  private readonly storage: string;
  private readonly wheelFolder: string;
  private filling?: string;

  constructor(storage: string, wheelFolder: string) {
    this.storage = storage;
    this.wheelFolder = wheelFolder;
  }

  /** Whether the user has had a copy set up, even if it is out of date or its Python is gone. */
  get exists(): boolean {
    return this.finished().length > 0;
  }

  get isCurrent(): boolean {
    return this.current() !== undefined;
  }

  /** Claims the best copy, and returns the command that runs it. One of another wheel is better than none. */
  use(): Command | undefined {
    const name = this.current() ?? this.runnable()[0];
    if (!name) return undefined;
    for (const other of namesIn(this.storage)) if (other !== this.filling) this.release(other);
    this.claim(name);
    return this.python(name, "-m", "agents_lsp");
  }

  /** Throws an error whose message is written for the user. Earlier copies are left as they are. */
  async install(searchPath: SearchPath, { report, ...progress }: Progress): Promise<void> {
    const wheel = this.wheel();
    if (!wheel) throw new Error('This build of the extension carries no server. Build it with "make vsix".');
    const name = (this.filling = `${Date.now().toString(36)}-${randomBytes(3).toString("hex")}`);
    const folder = path.join(this.storage, name);
    const options = { ...progress, cwd: this.storage, env: searchPath.environment };
    const step = async (title: string, command: Command, explain: (lines: string[]) => string) => {
      report(title);
      const { ok, lines } = await run(command, options);
      if (!ok) throw new Error(explain(lines));
    };
    try {
      mkdirSync(this.storage, { recursive: true });
      this.claim(name);
      mkdirSync(folder);
      report("Looking for Python");
      const python = await findPython(searchPath, options);
      await step(
        "Creating a virtual environment",
        [...python, "-I", "-m", "venv", folder],
        (lines) => `${python[0]} could not create a virtual environment: ${lastOf(lines)}`,
      );
      await step(
        "Installing with pip",
        this.python(name, "-X", "utf8", "-m", "pip", "install", ...PIP_OPTIONS, wheel),
        explainPip,
      );
      await step(
        "Checking the server",
        this.python(name, "-m", "agents_lsp", "--version"),
        (lines) => `pip ended well, but the server does not run: ${lastOf(lines)}`,
      );
      writeFileSync(path.join(folder, RECORD), hashOf(wheel));
    } catch (error) {
      await this.remove(name);
      this.release(name);
      throw error;
    } finally {
      this.filling = undefined;
    }
  }

  /** Removes older copies and what a cut-short set-up left, once there is a current copy. */
  async tidy(): Promise<void> {
    const current = this.current();
    if (!current) return;
    for (const name of namesIn(this.storage)) {
      const folder = name.split(".")[0] ?? name;
      const claims = namesIn(this.storage).filter((other) => other.startsWith(`${folder}.`));
      const isWanted = name === folder ? name === current || claims.some(isLive) : isLive(name);
      if (!isWanted) await this.remove(name);
    }
  }

  private current(): string | undefined {
    const wheel = this.wheel();
    const hash = wheel && hashOf(wheel);
    return hash && this.runnable().find((name) => this.recordOf(name) === hash);
  }

  private runnable(): string[] {
    return this.finished().filter((name) => isProgram(this.python(name)[0]));
  }

  /** The newest first. */
  private finished(): string[] {
    return namesIn(this.storage)
      .filter((name) => this.recordOf(name))
      .sort()
      .reverse();
  }

  private recordOf(name: string): string | undefined {
    try {
      return readFileSync(path.join(this.storage, name, RECORD), "utf8");
    } catch {
      return undefined;
    }
  }

  private wheel(): string | undefined {
    const name = namesIn(this.wheelFolder).find((each) => each.endsWith(".whl"));
    return name && path.join(this.wheelFolder, name);
  }

  /** With -I, neither the working folder nor PYTHONPATH can supply a module. */
  private python(name: string, ...args: string[]): Command {
    return [path.join(this.storage, name, PYTHON), "-I", ...args];
  }

  private claim(name: string): void {
    writeFileSync(path.join(this.storage, `${name}.${process.pid}`), "");
  }

  private release(name: string): void {
    rmSync(path.join(this.storage, `${name}.${process.pid}`), { force: true });
  }

  /** The record goes first, so that half a copy never passes for a whole one. What stays is tried next time. */
  private async remove(name: string): Promise<void> {
    const entry = path.join(this.storage, name);
    try {
      if (this.recordOf(name)) rmSync(path.join(entry, RECORD));
      await rm(entry, { recursive: true, force: true, maxRetries: 3 });
    } catch {
      // Windows refuses while a file is in use.
    }
  }
}

export function explainPip(lines: string[]): string {
  // Offline, pip's last word is that a package does not exist. The cause is in its warnings.
  const retry = lines.findLast((line) => /^WARNING: Retrying/.test(line));
  const error = lines.find((line) => /^error: /i.test(line))?.replace(/^error: /i, "") ?? lastOf(lines);
  if (!retry || !/satisfies|connection/i.test(error)) return `pip failed: ${error}`;
  const cause = /\[(?:Errno|WinError|SSL)[^\]]*\] ([^'"(]+)/.exec(retry) ?? /broken by '(\w+)/.exec(retry);
  return (
    `pip could not reach its package index (${cause?.[1]?.trim() ?? "no answer"}). ` +
    "Check the network, and pip's settings for a proxy or an index."
  );
}

function lastOf(lines: string[]): string {
  return lines.at(-1) ?? "it gave no reason.";
}

function hashOf(file: string): string {
  return createHash("sha256").update(readFileSync(file)).digest("hex");
}

function namesIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder) : [];
}

function isLive(claim: string): boolean {
  try {
    // Signal 0 only asks whether the process exists.
    return process.kill(Number(path.extname(claim).slice(1)), 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
