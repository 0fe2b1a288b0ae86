/** One run of the server's program. We start it ourselves, to be able to say why it ended. */

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import path from "node:path";
import { createInterface } from "node:readline";
import type { Command } from "./subprocess.ts";

export class ServerProcess {
  readonly child: ChildProcessWithoutNullStreams;
  /** Resolves to the cause, as the end of a sentence. */
  readonly ended: Promise<string>;

  constructor([program, ...args]: Command, log: (line: string) => void) {
    // Not in the workspace: Windows and version managers look for programs in the working folder.
    this.child = spawn(program, [...args, "serve"], { cwd: path.dirname(program), windowsHide: true });
    let lastWords = "";
    createInterface(this.child.stderr).on("line", (line) => {
      log(line);
      if (line.trim()) lastWords = `: ${line.trim().slice(0, 300)}`;
    });
    this.ended = new Promise((resolve) => {
      this.child.on("error", (error: NodeJS.ErrnoException) =>
        resolve(error.code === "ENOENT" ? "its interpreter is missing" : error.message),
      );
      this.child.on("close", (code, signal) =>
        resolve(signal ? `it was ended by ${signal}` : `it ended with exit code ${String(code)}${lastWords}`),
      );
    });
  }
}
