/** Finds a Python that can hold the server, or says why there is none. */

import { readdirSync } from "node:fs";
import path from "node:path";
import { isProgram, type SearchPath } from "./executable.ts";
import { type Command, run, type RunOptions } from "./subprocess.ts";

/** Python 3.11, as in pyproject.toml. */
export const OLDEST_MINOR = 11;
const WANTED = `Python 3.${OLDEST_MINOR} or later`;
const PROBE_TIMEOUT_MS = 30_000;
// Homebrew, python.org and MacPorts. An editor started from the Dock may lack them on its PATH.
const MAC_FOLDERS = ["/opt/homebrew/bin", "/usr/local/bin", "/opt/local/bin"];
const MAC_STUB = "/usr/bin/python3";

/** Throws an error whose message is written for the user. */
export async function findPython(searchPath: SearchPath, options: RunOptions): Promise<Command> {
  const probe = (command: Command) => run(command, { ...options, timeout: PROBE_TIMEOUT_MS });
  const tooOld = new Map<string, string>();
  let withoutVenv: string | undefined;
  for (const python of candidates(searchPath)) {
    // Without Apple's developer tools, the stub opens a dialog that offers them.
    const isStub = process.platform === "darwin" && python[0] === MAC_STUB;
    if (isStub && !(await probe(["/usr/bin/xcode-select", "--print-path"])).ok) continue;
    // Python 2 has no -I, and -V loads nothing. A Store alias or a shim with no Python behind it fails here.
    const { ok, lines } = await probe([...python, "-V"]);
    const [, version, major, minor] = /^Python ((\d+)\.(\d+)\S*)/m.exec(lines.join("\n")) ?? [];
    if (!ok || !version) continue;
    const named = `${version} (${python[0]})`;
    if (Number(major) < 3 || Number(minor) < OLDEST_MINOR) {
      if (!tooOld.has(version)) tooOld.set(version, named);
    } else if ((await probe([...python, "-I", "-c", "import ensurepip, venv"])).ok) {
      return python;
    } else {
      withoutVenv ??=
        `Python ${named} lacks the venv or ensurepip module. ` +
        `On Debian and Ubuntu, install the package python3.${Number(minor)}-venv.`;
    }
  }
  const seen = tooOld.size
    ? `Python is too old: found ${[...tooOld.values()].join(", ")}.`
    : "No Python was found on the PATH.";
  // On Windows an install changes the PATH, which a running editor does not see.
  const then = process.platform === "win32" ? ", and start VS Code again" : "";
  throw new Error(withoutVenv ?? `${seen} Install ${WANTED}${then}.`);
}

/** The likeliest first: the user's default Python, then those with a version in the name, newest first. */
export function candidates(searchPath: SearchPath, platform = process.platform): Command[] {
  const folders = new Set([...searchPath.folders, ...(platform === "darwin" ? MAC_FOLDERS : [])]);
  const pattern = platform === "win32" ? /^(py|python|python3(\.\d+)?)\.exe$/i : /^python(3(\.\d+)?)?$/;
  const files = [...folders]
    .flatMap((folder) => namesIn(folder, pattern).map((name) => path.join(folder, name)))
    .filter((file) => isProgram(file) && searchPath.allows(file));
  const isLauncher = (file: string) => path.basename(file).toLowerCase() === "py.exe";
  const rank = (file: string) => {
    // A Python from the Store may write to a private copy of the folder that it is given.
    if (/[\\/]WindowsApps[\\/]/i.test(file)) return 2;
    const minor = /3\.(\d+)/.exec(path.basename(file))?.[1];
    return isLauncher(file) ? -1 : minor ? 1 / Number(minor) : 0;
  };
  return files.sort((a, b) => rank(a) - rank(b)).map((file) => (isLauncher(file) ? [file, "-3"] : [file]));
}

function namesIn(folder: string, pattern: RegExp): string[] {
  try {
    return readdirSync(folder).filter((name) => pattern.test(name));
  } catch {
    return [];
  }
}
