/** Who a prompt is rendered for: a host, or one of its subagents. */

import type { Choices, PromptRequest } from "./protocol.ts";

export interface Reader extends PromptRequest {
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

/** For a code lens, which names its own host and event. */
export function readerAsked({ hosts }: Choices, request: PromptRequest): Reader {
  const host = hosts.find((each) => each.id === request.host)?.title ?? request.host;
  const steps = [
    request.agent,
    request.for?.length ? "after a read" : undefined,
    request.invoke && `${request.invoke} invoked`,
  ];
  return { ...request, title: [host, ...steps.filter(Boolean)].join(" › ") };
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
