/** Generated text as read-only files. VS Code shows breadcrumbs for a file, but not for a content provider's text. */

import * as vscode from "vscode";

export class ReadOnlyFiles implements vscode.FileSystemProvider, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  readonly onDidChangeFile = this.changed.event;
  private readonly registration: vscode.Disposable;
  /** An editor reads a file again only if this has risen. */
  private mtime = Date.now();

  constructor(
    scheme: string,
    private readonly textOf: (uri: vscode.Uri) => Promise<string>,
  ) {
    this.registration = vscode.workspace.registerFileSystemProvider(scheme, this, { isReadonly: true });
  }

  refresh(uri: vscode.Uri): void {
    this.mtime++;
    this.changed.fire([{ type: vscode.FileChangeType.Changed, uri }]);
  }

  stat({ path }: vscode.Uri): vscode.FileStat {
    const type = path === "/" ? vscode.FileType.Directory : vscode.FileType.File;
    return { type, ctime: 0, mtime: this.mtime, size: 0 };
  }

  /** The BOM overrides the user's default encoding. A NUL would make the text a binary file. */
  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    return Buffer.from(`\ufeff${(await this.textOf(uri)).replaceAll("\0", "␀")}`);
  }

  readonly readDirectory = () => [];
  readonly watch = () => vscode.Disposable.from();
  readonly createDirectory = refuse;
  readonly writeFile = refuse;
  readonly delete = refuse;
  readonly rename = refuse;

  dispose(): void {
    this.registration.dispose();
    this.changed.dispose();
  }
}

function refuse(uri: vscode.Uri): never {
  throw vscode.FileSystemError.NoPermissions(uri);
}
