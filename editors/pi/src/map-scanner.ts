/** Asks which map message the model is to have, and keeps the answer between requests. */

import { statSync } from "node:fs";
import type { ContextEvent, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Client } from "./client.ts";
import { tell } from "./warn.ts";

export type Message = ContextEvent["messages"][number];

export interface Note {
  customType: string;
  content: string;
  display: boolean;
}

/** What has happened that a scan should know of. */
export interface Occasion {
  request?: string;
  is_editing?: boolean;
}

/** As in pi_tools/maps/runtime.py. */
interface Scan {
  is_active: boolean;
  is_strict: boolean;
  watch: string[] | null;
  digest: string | null;
  keep: number | null;
  inject: string | null;
  display: boolean;
  notice: string | null;
  reminder: string | null;
}

const MAP = "project-map";
export const REMINDER = "project-map-reminder";

export class MapScanner {
  /** The reminders that the model has had since the user's prompt. */
  reminded: string[] = [];
  private last: Scan | undefined;
  private current: string | undefined;
  private watched: string[] = [];
  private stamp: string | undefined;

  constructor(private readonly client: Client) {}

  get isActive(): boolean {
    return this.last?.is_active ?? false;
  }

  get isStrict(): boolean {
    return this.last?.is_strict ?? false;
  }

  hasChanged(ctx: ExtensionContext): boolean {
    return this.stamp !== this.stampOf(ctx);
  }

  /** Makes the next request search the tree again. */
  invalidate(): void {
    this.stamp = undefined;
  }

  /** The messages to add to `outgoing`: the map, a reminder, both or neither. */
  async scan(ctx: ExtensionContext, outgoing: () => Message[], occasion: Occasion): Promise<Note[]> {
    const hasChanged = this.hasChanged(ctx);
    if (!hasChanged && !this.isActive) return [];
    const copies = copiesIn(outgoing());
    const scan = await this.client.ask<Scan>(ctx, "map_scan", {
      ...occasion,
      copies,
      window: ctx.model?.contextWindow,
      unchanged: hasChanged ? undefined : this.last?.digest,
      reminded: this.reminded,
    });
    if (scan?.watch) this.watched = scan.watch;
    if (!scan || scan.watch) this.stamp = this.stampOf(ctx);
    if (!scan) return [];
    this.last = scan;
    this.current = scan.inject ?? copies[scan.keep ?? -1];
    const notes: Note[] = [];
    if (scan.inject) notes.push({ customType: MAP, content: scan.inject, display: scan.display });
    if (scan.reminder) {
      notes.push({ customType: REMINDER, content: scan.reminder, display: false });
      this.reminded.push(scan.reminder);
    }
    // Without an interface, Pi displays no message.
    const notice = scan.display && !ctx.hasUI ? scan.inject : scan.notice;
    if (notice) tell(ctx, notice, "info");
    return notes;
  }

  /** The session keeps every copy, and the model gets only the first that is current. */
  withoutStaleCopies(messages: Message[]): Message[] {
    if (!this.last) return messages;
    const kept = messages.find((each) => isCopy(each) && textOf(each) === this.current);
    return messages.filter((each) => each === kept || !isCopy(each));
  }

  private stampOf(ctx: ExtensionContext): string {
    return [ctx.model?.contextWindow, ...this.watched.map(fileStamp)].join("\n");
  }
}

export function copiesIn(messages: Message[]): string[] {
  return messages.filter(isCopy).map(textOf);
}

export function textOf(message: Message): string {
  if (!("content" in message)) return "";
  if (typeof message.content === "string") return message.content;
  return message.content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
}

function isCopy(message: Message): boolean {
  return message.role === "custom" && message.customType === MAP;
}

function fileStamp(path: string): string {
  try {
    const found = statSync(path, { throwIfNoEntry: false });
    return found ? [found.ino, found.size, found.mtimeMs, found.ctimeMs].join() : "";
  } catch {
    return "";
  }
}
