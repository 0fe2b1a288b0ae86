/** The answers of the server's commands. Paths are absolute. */

export interface Prompt {
  host: string;
  text: string;
  tokens: number;
  exact: boolean;
  segments: Segment[];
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
  /** Pi's subagents. */
  agents: string[];
}
