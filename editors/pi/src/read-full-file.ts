/** Reads a whole text file, or says why not. test/read-full-cases.json holds this and Python to one rule. */

import { constants as buffers } from "node:buffer";
import { constants, type Stats } from "node:fs";
import { open, stat } from "node:fs/promises";

export interface Budget {
  /** With no known window, everything fits. */
  window: number | null;
  reserve: number;
  used: number;
}

export const USUAL_RESERVE = 16_384;
const UNITS_A_TOKEN = 4;
/** No UTF-16 unit takes more than three bytes. */
const MOST_BYTES_A_UNIT = 3;
const CHUNK_BYTES = 256 * 1024;
const IN_PARTS = "Use read with offset and limit, or search it";
const CAUSES: Record<string, string> = {
  ENOENT: "it does not exist",
  ENOTDIR: "it does not exist",
  EACCES: "permission is denied",
  EPERM: "permission is denied",
  ELOOP: "its links form a loop",
  ERR_ENCODING_INVALID_ENCODED_DATA: "it is not UTF-8",
  ERR_INVALID_ARG_VALUE: "that is not a valid path",
};

export function tokensIn(units: number): number {
  return Math.ceil(units / UNITS_A_TOKEN);
}

/** Throws an error whose message completes "Cannot read the file: ...". */
export async function readWhole(file: string, budget: Budget, signal?: AbortSignal): Promise<string> {
  try {
    const text = await readText(file, budget, signal);
    signal?.throwIfAborted();
    return text;
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    throw new Error(signal?.aborted ? "the read was cancelled" : (CAUSES[code] ?? message), { cause: error });
  }
}

async function readText(file: string, budget: Budget, signal?: AbortSignal): Promise<string> {
  // Merely opening a device can act on it. Should a pipe take the file's place, the flag averts a wait.
  demandRegular(await stat(file));
  const handle = await open(file, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const stats = await handle.stat();
    demandRegular(stats);
    demandRoom(Math.ceil(stats.size / MOST_BYTES_A_UNIT), budget);

    // The size is only a hint, since a file can grow: what has been read is what counts.
    const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
    const buffer = Buffer.alloc(CHUNK_BYTES);
    let text = "";
    for (;;) {
      signal?.throwIfAborted();
      const { bytesRead } = await handle.read(buffer, 0, buffer.length, null);
      const part = decoder.decode(buffer.subarray(0, bytesRead), { stream: bytesRead > 0 });
      if (part.includes("\0")) throw new Error("it holds NUL bytes, so it is not UTF-8 text");
      demandRoom(text.length + part.length, budget);
      text += part;
      if (bytesRead === 0) return text;
    }
  } finally {
    await handle.close();
  }
}

function demandRegular(stats: Stats): void {
  if (!stats.isFile()) throw new Error(stats.isDirectory() ? "it is a folder" : "it is not a regular file");
}

function demandRoom(units: number, { window, reserve, used }: Budget): void {
  const tokens = tokensIn(units);
  const room = window === null ? Infinity : Math.max(0, window - reserve - used);
  if (window !== null && tokens > room) {
    throw new Error(
      `it does not fit. It takes an estimated ${figure(tokens)} tokens or more, and ${figure(room)} are left ` +
        `(a window of ${figure(window)}, less ${figure(reserve)} reserved and ${figure(used)} used). ${IN_PARTS}`,
    );
  }
  if (units > buffers.MAX_STRING_LENGTH) throw new Error(`it is longer than a string can be. ${IN_PARTS}`);
}

export function figure(count: number): string {
  return count.toLocaleString("en-US");
}
