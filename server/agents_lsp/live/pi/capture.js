// A Pi extension that writes the first request to answer.json beside it, and ends Pi. It loads first and
// replaces the provider's transport, so it sees every other extension's changes and nothing is sent.
import { ChildProcess } from "node:child_process";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { streamSimpleOpenAICompletions } from "@earendil-works/pi-ai";

const NO_ANSWER = 3;
const NOWHERE = { baseUrl: "about:blank", apiKey: "dummy" };
const API = "openai-completions";
const scratch = process.env.AGENTS_LSP_SCRATCH;
const question = JSON.parse(fs.readFileSync(path.join(scratch, "question.json"), "utf8"));

export default function (pi) {
  keepProcessesInReach();
  logReads();
  const callers = traceRegistrations();
  if (question.standIn) registerStandIn(pi, ...question.standIn);

  let hasStarted = false;
  let isIntercepted = false;
  const streamSimple = (model, context, request) => {
    if (!hasStarted) throw new Error("agents-lsp lets no request through");
    return streamSimpleOpenAICompletions({ ...model, ...NOWHERE, api: API, compat: {} }, context, {
      ...request,
      async onPayload(draft) {
        isIntercepted = true;
        try {
          const payload = (await request.onPayload?.(draft, model)) ?? draft;
          const tools = pi.getAllTools().map(({ name, sourceInfo }) => ({
            name,
            extension: sourceInfo.path,
            callers: callers.get(name) ?? [],
          }));
          const { provider, id, contextWindow } = model;
          const answer = { payload, tools, model: { provider, id, contextWindow } };
          fs.writeFileSync(path.join(scratch, "answer.json"), JSON.stringify(answer));
        } catch (error) {
          fail(error);
        }
        process.exit(0);
      },
    });
  };
  const intercept = (model) => pi.registerProvider(model.provider, { ...NOWHERE, api: model.api, streamSimple });

  pi.on("session_start", (_event, context) => intercept(context.model));
  pi.on("model_select", (event) => intercept(event.model));
  pi.on("agent_start", (_event, context) => {
    hasStarted = true;
    intercept(context.model); // Another extension may have registered the provider since.
  });
  pi.on("before_provider_request", () => {
    if (!isIntercepted) fail("Error: an extension sends requests its own way, so Pi was stopped before one left");
  });
}

function fail(reason) {
  fs.writeSync(2, `${reason}\n`);
  process.exit(NO_ANSWER);
}

function registerStandIn(pi, provider, id) {
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const model = { id, name: id, reasoning: false, input: ["text"], cost, contextWindow: 1e6, maxTokens: 4096 };
  pi.registerProvider(provider, { ...NOWHERE, api: API, models: [model] });
}

/** Children stay in Pi's process group, and the group ends if agents-lsp is killed outright. */
function keepProcessesInReach() {
  const spawn = ChildProcess.prototype.spawn;
  ChildProcess.prototype.spawn = function (options) {
    return spawn.call(this, Object.assign(options, { detached: false }));
  };
  const parent = process.ppid;
  setInterval(() => process.ppid === parent || process.kill(0, "SIGKILL"), 500).unref();
}

/** Names only. agents-lsp withholds the text of those that hold credentials. */
function logReads() {
  const log = fs.openSync(path.join(scratch, "reads.jsonl"), "a");
  const seen = new Set();
  const readers = [
    [fs, ["readFileSync", "readFile", "openSync", "open", "createReadStream"]],
    [fs.promises, ["readFile", "open"]],
  ];
  for (const [holder, names] of readers) {
    for (const name of names) {
      holder[name] = new Proxy(holder[name], {
        apply(read, self, values) {
          const file = values[0] instanceof URL ? fileURLToPath(values[0]) : values[0];
          if (typeof file === "string" && !seen.has(file) && !/\.[cm]?[jt]s$/.test(file)) {
            seen.add(file);
            fs.writeSync(log, `${JSON.stringify(path.resolve(file))}\n`);
          }
          return Reflect.apply(read, self, values);
        },
      });
    }
  }
  syncBuiltinESMExports();
}

/**
 * Pi credits a tool to the wrapper, and has no hook for registrations. It does keep them in a Map,
 * and the stack at that moment names the wrapped package.
 */
function traceRegistrations() {
  const callers = new Map();
  const set = Map.prototype.set;
  Map.prototype.set = function (key, value) {
    if (typeof key === "string" && isRegistration(value) && !callers.has(key)) set.call(callers, key, stackFiles());
    return set.call(this, key, value);
  };
  return callers;
}

function isRegistration(value) {
  return typeof value === "object" && value && Object.hasOwn(value, "definition") && "sourceInfo" in value;
}

function stackFiles() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Object.assign(Error, { stackTraceLimit: 100, prepareStackTrace: (_error, sites) => sites });
  const files = new Error().stack.map((site) => site.getFileName() ?? "");
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return [...new Set(files)].map((file) => (file.startsWith("file:") ? fileURLToPath(file) : file));
}
