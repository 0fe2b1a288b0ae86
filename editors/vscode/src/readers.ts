/** Who a prompt is rendered for: a host, or one of its subagents. */

import { fileURLToPath } from "node:url";
import type { Choices, PromptRequest, Subject } from "./protocol.ts";
import { label } from "./words.ts";

export interface Reader {
  host: string;
  agent?: string;
  title: string;
}

export function readersOf({ hosts, subagents }: Choices): Reader[] {
  return hosts.flatMap(({ id, title }) => [
    { host: id, title },
    ...(subagents[id] ?? []).map((agent) => ({
      host: id,
      agent,
      title: `${title} › ${agent}`,
    })),
  ]);
}

/** For a code lens or a row of the tree, which names its own host and event. */
export function subjectOf({ hosts, start }: Choices, request: PromptRequest): Subject {
  const title = hosts.find((each) => each.id === request.host)?.title ?? request.host;
  const steps = [
    request.agent && `as the subagent ${request.agent}`,
    ...(request.for ?? []).map((uri) => `after reading ${label(fileURLToPath(uri), start)}`),
    request.invoke && `after invoking ${request.invoke}`,
  ];
  return { request, start, title, event: steps.filter(Boolean).join(", ") };
}
