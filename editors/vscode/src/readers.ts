/** Who a prompt is rendered for: a host, or one of its subagents. */

import type { Choices } from "./protocol.ts";

export interface Reader {
  host: string;
  agent?: string;
  title: string;
}

const HOST_WITH_SUBAGENTS = "pi";

export function readersOf({ hosts, agents }: Choices): Reader[] {
  return hosts.flatMap(({ id, title }) => [
    { host: id, title },
    ...(id === HOST_WITH_SUBAGENTS ? agents : []).map((agent) => ({
      host: id,
      agent,
      title: `${title} › ${agent}`,
    })),
  ]);
}

/** The user's pick holds for the whole window, so a folder may not offer it. */
export function readerFor(choices: Choices, picked?: Reader): Reader {
  const readers = readersOf(choices);
  const find = (host?: string, agent?: string) =>
    readers.find((each) => each.host === host && each.agent === agent);
  return (
    find(picked?.host, picked?.agent) ??
    find(picked?.host) ??
    find(choices.default) ?? { host: choices.default, title: choices.default }
  );
}
