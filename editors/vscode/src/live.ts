/** What a live run can show of a prompt, and the words for it. */

import path from "node:path";
import type { LivePrompt, Subject } from "./protocol.ts";
import { about, label, occasion, tokens } from "./words.ts";

export interface Plan {
  subject: Subject;
  /** What is about to happen, to follow "This would run". */
  action: string;
}

export function planFor(followed: Subject): Plan {
  const { title, start, request } = followed;
  const folder = path.basename(start) || start;
  if (request.host === "cursor") {
    throw new Error(`${title} cannot be run. Pick another agent with "Agents: Choose Host or Subagent".`);
  }
  if (request.host !== "pi") return { subject: followed, action: `${title} in a guarded copy of ${folder}` };
  // A run of Pi ends at its first request.
  const subject = { ...followed, request: { uri: request.uri, host: request.host }, event: "" };
  return { subject, action: `${title} and the code of its extensions in ${folder}` };
}

/** The lines above the request. */
export function summaryOf(subject: Subject, { agent_version, drift, shares }: LivePrompt): string[] {
  // An older server tells none of this.
  if (!drift || !shares) return [occasion(subject)];
  const amounts = [
    `${about(shares.agent)} its own text`,
    `${about(shares.tools)} tool descriptions`,
    `${about(shares.repository)} this repository`,
    ...(shares.outside ? [`${about(shares.outside)} files outside it`] : []),
  ];
  const differences = drift.map(({ path: file, sent }) => {
    const name = label(file, subject.start);
    return sent ? `Drift: ${name} was sent, but not expected` : `Drift: ${name} was expected, but not sent`;
  });
  return [
    occasion({ ...subject, title: `${subject.title} ${agent_version ?? "(version unknown)"}` }),
    `${tokens(shares.agent + shares.tools + shares.repository + shares.outside)}: ${amounts.join(", ")}`,
    ...(drift.length ? differences : ["No drift: it sent the files that were expected"]),
  ];
}
