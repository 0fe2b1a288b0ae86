/** The answers of the server's commands. Paths are absolute. */

/** Whose prompt to render, and after which event. */
export interface PromptRequest {
  /** A file or a folder, which says where the agent starts. */
  uri: string;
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

/** What a running agent sent. Its listings are part of `text`. */
export interface LivePrompt extends Prompt {
  agent_version?: string | null;
  /** The files that were sent and not expected, or the reverse. */
  drift?: { path: string; sent: boolean }[];
  /** Tokens, by who wrote them. */
  shares?: Record<"agent" | "tools" | "repository" | "outside", number>;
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
  hosts: Host[];
  /** By the host's id. */
  subagents: Record<string, string[] | undefined>;
}

export interface Host {
  id: string;
  title: string;
}

/** A prompt, and the words that name it. */
export interface Subject {
  request: PromptRequest;
  start: string;
  /** Of the host. */
  title: string;
  /** Such as "after reading src/a.ts". Empty for a plain start. */
  event: string;
}

/** What an agent has been told once it gets to a file, and what it has not. */
export interface Outline extends Subject {
  tokens: number;
  exact: boolean;
  hosts: Host[];
  groups: Group[];
  notes: string[];
}

export interface Group {
  id: string;
  title: string;
  tokens: number;
  rows: Row[];
}

export interface Row {
  label: string;
  path: string | null;
  kind: string;
  /** Of a skill, a command or a subagent. */
  name: string;
  /** With those of its children. */
  tokens: number;
  /** When it comes, or why it never does. */
  detail: string;
  /** Shows it as it would be sent. */
  request: PromptRequest | null;
  children: Row[];
}

export interface Changes {
  before: string;
  after: string;
  notes: string[];
}

export interface Comparison {
  hosts: string[];
  files: ComparedFile[];
  /** Rows of tokens, by the host's id. */
  totals: { title: string; tokens: Record<string, number> }[];
  notes: string[];
}

export interface ComparedFile {
  path: string;
  kind: string;
  /** `word` is the state, or "read". `showReason` is false where the word says as much. */
  hosts: Record<string, { word: string; tokens: number; reason: string; showReason: boolean }>;
}
