/** The answers of the server's commands. Paths are absolute. */

/** Whose prompt to render, and after which event. */
export interface PromptRequest {
  host: string;
  agent?: string;
  /** The name of a skill or command, and what is typed after it. */
  invoke?: string;
  args?: string;
  /** The URIs of files that the model has read. */
  for?: string[];
}

export interface Prompt {
  host: string;
  text: string;
  tokens: number;
  exact: boolean;
  segments: Segment[];
  listed: Listing[];
  /** What the listings add to `tokens`. 0 if they are part of `text`. */
  listed_tokens: number;
  messages: Message[];
  skipped: Skip[];
  notes: string[];
}

export interface Segment {
  kind: string;
  path: string | null;
  /** The file whose ref brought this one in. */
  parent: string | null;
  /** In code points, like `end`. */
  start: number;
  end: number;
  tokens: number;
}

/** What the model is told about a skill, a command or a subagent before it is used. */
export interface Listing {
  kind: string;
  name: string;
  path: string;
  text: string;
  tokens: number;
}

/** Text that travels beside the system prompt. */
export interface Message {
  kind: string;
  text: string;
  tokens: number;
}

export interface Skip {
  path: string;
  reason: string;
}

export interface Choices {
  /** The folder that the agent starts in. */
  start: string;
  isInstructionFile: boolean;
  default: string;
  hosts: { id: string; title: string }[];
  /** By the host's id. */
  subagents: Record<string, string[] | undefined>;
}
