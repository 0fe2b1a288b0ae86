/** Finds programs. None comes from the workspace or the working folder, which a repository could supply. */

import { accessSync, constants, lstatSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";

const PROGRAM = "agents-lsp";

/** The folders in which programs may be looked up: those of the PATH that no workspace controls. */
export class SearchPath {
  readonly folders: string[];
  private readonly workspace: string[];

  constructor(workspace: string[], searchPath = process.env.PATH ?? "") {
    // A window on the home folder is no repository: the user's own programs and settings are in it.
    const roots = workspace.filter((root) => !holds(resolved(root), resolved(homedir())));
    this.workspace = roots.flatMap((root) => [root, resolved(root)]);
    this.folders = [...new Set(searchPath.split(path.delimiter))].filter((folder) => this.allows(folder));
  }

  /** For child processes, since a version manager's shim looks up further programs. */
  get environment(): NodeJS.ProcessEnv {
    const others = Object.entries(process.env).filter(([name]) => name.toUpperCase() !== "PATH");
    // An empty PATH would stand for the working folder.
    return { ...Object.fromEntries(others), PATH: this.folders.join(path.delimiter) || undefined };
  }

  allows(file: string): boolean {
    const spellings = [file, resolved(file)];
    return path.isAbsolute(file) && !this.workspace.some((root) => spellings.some((one) => holds(root, one)));
  }

  find(name: string): string | undefined {
    return this.folders
      .map((folder) => withExtension(path.join(folder, name)))
      .find((file) => isProgram(file) && this.allows(file));
  }
}

/** Nothing if the setting is empty and the PATH has none. A wrong setting throws a message for the user. */
export function findServer(setting: string, searchPath: SearchPath): string | undefined {
  const wanted = setting.trim().replace(/^~(?=[\\/])/, homedir);
  if (!wanted) return searchPath.find(PROGRAM);
  const isAbsolute = path.isAbsolute(wanted);
  if (isAbsolute && isProgram(withExtension(wanted))) return withExtension(wanted);
  const found = wanted === path.basename(wanted) && searchPath.find(wanted);
  if (found) return found;
  const fault = isAbsolute ? "no program is there" : "it must be an absolute path";
  throw new Error(
    `agentsLsp.serverPath is "${setting}", but ${fault}. Correct it, or clear it to search the PATH.`,
  );
}

export function isProgram(file: string): boolean {
  try {
    // The Microsoft Store's aliases can be run, but not followed.
    if (process.platform === "win32") return !lstatSync(file).isDirectory();
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

function withExtension(file: string): string {
  return process.platform === "win32" && !path.extname(file) ? `${file}.exe` : file;
}

function holds(folder: string, file: string): boolean {
  const relative = path.relative(folder, file);
  return relative.split(path.sep)[0] !== ".." && !path.isAbsolute(relative);
}

/** Without links, and in the letter case of the disk. */
function resolved(file: string): string {
  try {
    return realpathSync.native(file);
  } catch {
    return file;
  }
}
