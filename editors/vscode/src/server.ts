/** The language server's process, and our own requests to it. */

import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import {
  CloseAction,
  ErrorAction,
  ExecuteCommandRequest,
  LanguageClient,
  State,
} from "vscode-languageclient/node";
import { DOCUMENT_SELECTOR } from "./documents.ts";
import { findServer, SearchPath } from "./executable.ts";
import { LensKeeper } from "./lensKeeper.ts";
import { OwnCopy } from "./ownCopy.ts";
import type { Changes, Choices, Comparison, LivePrompt, Outline, Prompt, PromptRequest } from "./protocol.ts";
import { ServerProcess } from "./serverProcess.ts";
import { pathSetting, ServerStatus } from "./serverStatus.ts";
import { searchPath, SetUp } from "./setUp.ts";
import type { Command } from "./subprocess.ts";
import { messageOf } from "./words.ts";

const RENDER_LIVE = "agentsLsp.renderLivePrompt";
/** The views need it. Version numbers do not tell the releases apart. */
const NEWEST_COMMAND = "agentsLsp.promptOutline";
const START_TIMEOUT_MS = 60_000;
/** A server that crashes again within this time is not restarted unasked. */
const CRASH_INTERVAL_MS = 180_000;
const OFFER = "The extension can set up its own copy, with Python and a few packages that pip downloads.";

function absence(): string {
  const passedOver = findServer("", new SearchPath([]));
  return passedOver
    ? `${passedOver} is in the workspace, so it runs only if agentsLsp.serverPath names it.`
    : "agents-lsp is not on the PATH.";
}

/** Leaves it to us to tell of a failed start, in one message that has the cause and no stack traces. */
class QuietClient extends LanguageClient {
  override error(message: string, data?: unknown, show?: boolean | "force"): void {
    if (this.isRunning()) super.error(message, data, show === "force" ? false : show);
    else this.outputChannel.debug(data ? `${message} ${messageOf(data)}` : message);
  }
}

export class Server {
  readonly output = vscode.window.createOutputChannel("agents-lsp", { log: true });
  private readonly changed = new vscode.EventEmitter<void>();
  /** Fires when earlier answers may be out of date. */
  readonly onDidChange = this.changed.event;
  readonly status = new ServerStatus(this.output);
  readonly lenses = new LensKeeper(() => this.client, this.onDidChange);
  private readonly copy: OwnCopy;
  private readonly setUp: SetUp;
  private client?: LanguageClient;
  private process?: ServerProcess;
  private lastCrash = 0;
  /** The last start or stop. Each waits for the one before, so two servers never run at once. */
  private transition?: Promise<void>;

  constructor(context: vscode.ExtensionContext) {
    const storage = path.join(context.globalStorageUri.fsPath, "server");
    this.copy = new OwnCopy(storage, context.asAbsolutePath("dist"));
    this.setUp = new SetUp(this.copy, this.output, this.status);
  }

  get isRunning(): boolean {
    return this.client?.state === State.Running;
  }

  get wasStarted(): boolean {
    return this.transition !== undefined;
  }

  /** Does nothing if a start was already tried. */
  start(): Promise<void> {
    return this.transition ?? this.restart();
  }

  restart(): Promise<void> {
    return (this.transition = this.disconnectAfter(this.transition).then(() => this.launch()));
  }

  stop(): Promise<void> {
    this.setUp.cancel();
    return this.disconnectAfter(this.transition);
  }

  /** Makes a fresh copy of the server, and restarts. */
  async setUpCopy(): Promise<void> {
    const result = await this.setUp.run();
    if (result === "cancelled") return;
    if (result !== "done") {
      this.status.report("set-up failed", result.failure);
      return;
    }
    await this.restart();
    const program = this.process?.child.spawnfile;
    if (!program || program === this.copy.use()?.[0]) return;
    const reason = pathSetting() ? "agentsLsp.serverPath names it" : "it is on the PATH";
    void vscode.window.showInformationMessage(`The copy is set up, but ${program} is used while ${reason}.`);
  }

  choices(uri: string): Promise<Choices> {
    return this.execute("agentsLsp.promptChoices", { uri });
  }

  outline(place: { uri: string; folder?: string; host?: string; agent?: string }): Promise<Outline> {
    return this.execute("agentsLsp.promptOutline", place);
  }

  render(request: PromptRequest): Promise<Prompt> {
    return this.execute("agentsLsp.renderPrompt", request);
  }

  compare(request: PromptRequest): Promise<Comparison> {
    return this.execute("agentsLsp.compare", request);
  }

  changes(request: PromptRequest & { revision: string }): Promise<Changes> {
    return this.execute("agentsLsp.promptChanges", request);
  }

  branches(uri: string): Promise<string[]> {
    return this.execute("agentsLsp.branches", { uri });
  }

  /** For Pi this runs the workspace's code. */
  renderLive(request: PromptRequest, token: vscode.CancellationToken): Promise<LivePrompt> {
    return this.execute(RENDER_LIVE, { ...request, trusted: vscode.workspace.isTrusted }, token);
  }

  private async execute<Answer>(
    command: string,
    argument: object,
    token?: vscode.CancellationToken,
  ): Promise<Answer> {
    await this.start();
    if (!this.client || !this.isRunning) {
      throw new Error(
        this.status.message ?? 'The agents-lsp server is not running. Run "Agents: Restart Server".',
      );
    }
    if (!this.offers(command)) throw new Error(this.status.message ?? `This agents-lsp lacks ${command}.`);
    const params = { command, arguments: [argument] };
    return (await this.client.sendRequest(ExecuteCommandRequest.type, params, token)) as Answer;
  }

  private offers(command: string): boolean {
    return !!this.client?.initializeResult?.capabilities.executeCommandProvider?.commands.includes(command);
  }

  /** The setting has the last word. Our own copy stands in for one on the PATH that is absent, broken or old. */
  private async launch(): Promise<void> {
    this.status.clear();
    try {
      const program = findServer(pathSetting(), searchPath());
      const hasStandIn = !pathSetting() && this.copy.exists;
      if (program) {
        await this.connect([program]).catch((error: unknown) => {
          if (!hasStandIn) throw error;
          this.output.warn(messageOf(error));
        });
      }
      if (this.offers(NEWEST_COMMAND)) return;
      if (hasStandIn) await this.launchCopy();
      if (this.status.message || this.offers(NEWEST_COMMAND)) return;
      if (this.isRunning) {
        const cure = pathSetting() ? "Update it, or clear agentsLsp.serverPath." : OFFER;
        const old = program ?? "The server";
        this.status.report(
          "out of date",
          `${old} is too old for the prompt views, though its checks work. ${cure}`,
        );
      } else {
        this.status.report("not set up", `${absence()} ${OFFER}`);
      }
    } catch (error) {
      this.status.report("server failed", messageOf(error));
    }
  }

  /** The user agreed to the first copy, so it is renewed without a question. */
  private async launchCopy(): Promise<void> {
    const result = this.copy.isCurrent ? "done" : await this.setUp.run();
    const command = this.copy.use();
    if (command) {
      await this.disconnectAfter();
      await this.connect(command);
      this.copy.tidy().catch((error: unknown) => this.output.warn(messageOf(error)));
    }
    if (typeof result === "object") this.status.report("set-up failed", result.failure);
  }

  private async connect(command: Command): Promise<void> {
    this.output.info(`Starting ${command.join(" ")}`);
    const process = (this.process = new ServerProcess(command, (line) => this.output.info(line)));
    const client = (this.client = this.createClient(process));
    const failure = await Promise.race([
      client.start().then(
        () => undefined,
        // If the process is ending, it has the better explanation.
        (error: unknown) => sleep(2000, messageOf(error)),
      ),
      process.ended,
      sleep(START_TIMEOUT_MS, "it did not answer within a minute", { ref: false }),
    ]);
    if (failure !== undefined) {
      await this.disconnectAfter();
      throw new Error(`The agents-lsp server (${command[0]}) did not start: ${failure}`);
    }
    void process.ended.then((cause) => {
      if (this.process === process) this.recover(`The agents-lsp server crashed: ${cause}`);
    });
  }

  private recover(crash: string): void {
    const isRepeat = Date.now() - this.lastCrash < CRASH_INTERVAL_MS;
    this.lastCrash = Date.now();
    if (isRepeat) {
      this.status.report("server failed", crash);
    } else {
      this.output.error(crash);
      void this.restart();
    }
  }

  private async disconnectAfter(transition?: Promise<void>): Promise<void> {
    await transition;
    const { client, process } = this;
    this.client = this.process = undefined;
    if (client?.isRunning())
      await client.dispose().catch((error: unknown) => this.output.warn(messageOf(error)));
    process?.child.kill();
  }

  private createClient({ child }: ServerProcess): LanguageClient {
    const client = new QuietClient(
      "agentsLsp",
      "agents-lsp",
      () => Promise.resolve({ reader: child.stdout, writer: child.stdin }),
      {
        documentSelector: DOCUMENT_SELECTOR,
        initializationOptions: { promptView: true, sourcesOnRequest: true },
        outputChannel: this.output,
        // Each failure ends with the process, where we see it.
        initializationFailedHandler: () => false,
        errorHandler: {
          error: () => ({ action: ErrorAction.Continue }),
          closed: () => {
            // A server that has only lost its streams would linger. One that is ending keeps its exit code.
            setTimeout(() => child.kill(), 2000);
            return { action: CloseAction.DoNotRestart, message: "The server closed the connection." };
          },
        },
        middleware: {
          provideCodeLenses: (document, token, next) => {
            this.lenses.noteRequest(document);
            return next(document, token);
          },
          // The client makes each server command an editor command, whose caller could claim trust.
          executeCommand: (name, values, next): unknown => (name === RENDER_LIVE ? null : next(name, values)),
        },
      },
    );
    client.onNotification("agentsLsp/didChange", () => this.changed.fire());
    client.onDidChangeState(({ newState }) => {
      void vscode.commands.executeCommand("setContext", "agentsLsp.running", newState === State.Running);
      this.lenses.forget();
      this.changed.fire();
    });
    return client;
  }
}
