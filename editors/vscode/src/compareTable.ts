/** `compare` as an HTML table of files against agents. */

import type { ComparedFile, Comparison, Outline } from "./protocol.ts";
import { label } from "./words.ts";

const KINDS: Record<string, string | undefined> = {
  instructions: "Instructions",
  reference: "Brought in by refs",
  rule: "Rules",
  skill: "Skills",
  command: "Commands",
  subagent: "Subagents",
};
const LEGEND =
  "start: sent at the start. read: sent once the active file is read. " +
  "listed: the model is told of it, and gets the text on use. later: sent on some event. " +
  "never: not sent; where no reason is given, the agent does not look there. Figures are estimated tokens. " +
  "Totals are the repository's share, without the agent's own prompt or your personal files.";

export function compareTable(comparison: Comparison, outline: Outline): string {
  const { files, totals, notes } = comparison;
  // The outline has the agents that the repository uses first.
  const hosts = [...new Set([...outline.hosts.map((each) => each.id), ...comparison.hosts])].filter((id) =>
    comparison.hosts.includes(id),
  );
  const titleOf = (id: string) => outline.hosts.find((each) => each.id === id)?.title ?? id;
  const head = hosts.map((id) => `<th scope="col">${escaped(titleOf(id))}</th>`).join("");
  const sums = totals.map(({ title, tokens }) => {
    const cells = hosts.map((id) => `<td>${figure(tokens[id] ?? 0)}</td>`).join("");
    return `<tr class="total"><th scope="row">${escaped(title)}</th>${cells}</tr>`;
  });
  const groups = [...new Set(files.map((file) => file.kind))].map((kind) => {
    const own = files.filter((file) => file.kind === kind);
    const title = `${escaped(KINDS[kind] ?? kind)} <small>${own.length}</small>`;
    const rows = own.map((file) => fileRow(file, hosts, outline.start, titleOf)).join("");
    return `<tbody class="kind"><tr><th colspan="${hosts.length + 1}">${title}</th></tr></tbody>${rows}`;
  });
  const remarks = [...(files.length ? [] : ["No agent's file was found."]), ...notes, LEGEND];
  return (
    `<table><thead><tr><th scope="col">File</th>${head}</tr>${sums.join("")}</thead>${groups.join("")}</table>` +
    remarks.map((each) => `<p>${escaped(each)}</p>`).join("")
  );
}

function fileRow(
  file: ComparedFile,
  hosts: string[],
  start: string,
  titleOf: (id: string) => string,
): string {
  const reasons = new Map<string, string[]>();
  const cells = hosts.map((id) => {
    const { word: state = "never", tokens = 0, reason = "", showReason } = file.hosts[id] ?? {};
    if (showReason) {
      reasons.set(reason, [...(reasons.get(reason) ?? []), titleOf(id)]);
    }
    const amount = state === "never" ? "" : ` ${figure(tokens)}`;
    const tooltip = escaped(`${titleOf(id)}: ${reason || state}`);
    return `<td title="${tooltip}"><span class="${escaped(state)}">${escaped(state)}</span>${amount}</td>`;
  });
  const why = [...reasons].map(
    ([reason, titles]) => `<small>${escaped(`${titles.join(", ")}: ${reason}`)}</small>`,
  );
  const link = `<a href="#" data-path="${escaped(file.path)}">${escaped(label(file.path, start))}</a>`;
  const below = why.length ? `<tr><td colspan="${hosts.length + 1}">${why.join("")}</td></tr>` : "";
  return `<tbody class="file"><tr><th scope="row">${link}</th>${cells.join("")}</tr>${below}</tbody>`;
}

function figure(count: number): string {
  return count.toLocaleString("en-US");
}

function escaped(text: string): string {
  return text.replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`);
}
