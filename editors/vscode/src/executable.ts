/** Finds the server. Nothing is resolved against the working folder, which a workspace could supply. */

import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";

const PROGRAM = "agents-lsp";

/** Throws an error whose message is written for the user. */
export function findServer(setting: string, searchPath = process.env.PATH ?? ""): string {
  const wanted = setting.trim().replace(/^~(?=[\\/])/, homedir) || PROGRAM;
  const candidates = path.isAbsolute(wanted) ? [wanted] : onPath(wanted, searchPath);
  const found = candidates.flatMap(spellings).find(isProgram);
  if (found) return found;
  if (wanted === PROGRAM) {
    throw new Error(
      `${PROGRAM} is not on the PATH. Install it with "pipx install ." in a clone of ${PROGRAM}, ` +
        "or set agentsLsp.serverPath.",
    );
  }
  const fault = path.isAbsolute(wanted) ? "no program is there" : "it must be an absolute path";
  throw new Error(
    `agentsLsp.serverPath is "${setting}", but ${fault}. Correct it, or clear it to search the PATH.`,
  );
}

function onPath(name: string, searchPath: string): string[] {
  if (name !== path.basename(name)) return [];
  const folders = searchPath.split(path.delimiter).filter((folder) => path.isAbsolute(folder));
  return folders.map((folder) => path.join(folder, name));
}

function spellings(file: string): string[] {
  return process.platform === "win32" && !path.extname(file) ? [`${file}.exe`] : [file];
}

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
