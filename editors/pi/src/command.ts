/** Finds `agents-lsp` without letting the project supply it, or any module that it imports. */

import { accessSync, constants, existsSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import path from "node:path";

export interface Command {
  file: string;
  env: NodeJS.ProcessEnv;
}

/** Throws an error whose message is meant for the user. */
export function findCommand(cwd: string): Command {
  const project = projectAround(real(cwd));
  const isOutside = (place: string): boolean =>
    path.isAbsolute(place) && !(project && (isWithin(place, project) || isWithin(real(place), project)));
  const outside = (list = ""): string[] => list.split(path.delimiter).filter(isOutside);

  const env: NodeJS.ProcessEnv = { ...process.env, PYTHONSAFEPATH: "1" };
  for (const [name, value] of Object.entries(env)) {
    if (/^(PATH|PYTHON(PATH|HOME|USERBASE|PYCACHEPREFIX))$/i.test(name)) {
      env[name] = outside(value).join(path.delimiter) || undefined;
    }
  }
  // The command runs in another folder, from which a relative path would name something else.
  const agentFolder = env.PI_CODING_AGENT_DIR;
  if (agentFolder && !agentFolder.startsWith("~")) env.PI_CODING_AGENT_DIR = path.resolve(agentFolder);

  const named = process.env.AGENTS_LSP_COMMAND ?? "";
  if (path.isAbsolute(named)) return { file: named, env };
  if (named !== path.basename(named))
    throw new Error("AGENTS_LSP_COMMAND must be a name or an absolute path");
  const name = named || "agents-lsp";
  const fileName = process.platform === "win32" && !path.extname(name) ? `${name}.exe` : name;
  const file = outside(process.env.PATH)
    .map((folder) => path.join(folder, fileName))
    .find((each) => isProgram(each) && isOutside(each));
  if (file) return { file, env };
  throw new Error(
    `\`${name}\` is not on the PATH outside this project. Install it, or set AGENTS_LSP_COMMAND to its path`,
  );
}

/** The outermost repository around `cwd`, or else `cwd`. Home and the folders above it are no project. */
function projectAround(cwd: string): string | undefined {
  const home = real(homedir());
  let project: string | undefined;
  for (
    let folder = cwd;
    !isWithin(home, folder) && folder !== path.dirname(folder);
    folder = path.dirname(folder)
  ) {
    if (folder === cwd || existsSync(path.join(folder, ".git"))) project = folder;
  }
  return project;
}

function isWithin(place: string, folder: string): boolean {
  const way = path.relative(folder, place);
  return way.split(path.sep)[0] !== ".." && !path.isAbsolute(way);
}

function real(place: string): string {
  try {
    return realpathSync.native(place);
  } catch {
    return place;
  }
}

function isProgram(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}
