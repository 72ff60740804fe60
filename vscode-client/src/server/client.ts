/** Configures the language client for one run of the server. */
import * as vscode from "vscode";
import {
  CloseAction,
  ErrorAction,
  LanguageClient,
  MessageType,
  RevealOutputChannelOn,
  ShowMessageNotification,
  ShowMessageParams,
} from "vscode-languageclient/node";
import { childEnvironment } from "../python/programs";
import { serverSettings } from "../settings";
import { LANGUAGES } from "../supported";
import { plainMessage } from "../text";
import { FunctionReference, SHOW_NEIGHBOURS } from "./protocol";

export interface ClientOptions {
  python: string;
  folder: string;
  log: vscode.LogOutputChannel;
  onLensClick: (target: FunctionReference) => void;
  onLensesAsked: (document: vscode.TextDocument) => void;
  onCrash: () => void;
}

/** Logs its failures without announcing them: we show one message of our own, with a remedy. */
class QuietClient extends LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

function showMessage({ type, message }: ShowMessageParams): void {
  if (type === MessageType.Error) {
    void vscode.window.showErrorMessage(plainMessage(message));
  } else if (type === MessageType.Warning) {
    void vscode.window.showWarningMessage(plainMessage(message));
  } else {
    void vscode.window.showInformationMessage(plainMessage(message));
  }
}

export function createClient(options: ClientOptions): LanguageClient {
  const server = {
    command: options.python,
    args: ["-I", "-m", "hotlens_lsp", "--expect-trace"],
    options: { cwd: options.folder, env: childEnvironment(), windowsHide: true },
  };
  const client = new QuietClient("hotlens", "Hotlens", server, {
    documentSelector: LANGUAGES.map((language) => ({ scheme: "file", language })),
    initializationOptions: serverSettings,
    outputChannel: options.log,
    revealOutputChannelOn: RevealOutputChannelOn.Never,
    initializationFailedHandler: () => false,
    errorHandler: {
      error: () => ({ action: ErrorAction.Continue, handled: true }),
      closed: () => {
        options.onCrash();
        return { action: CloseAction.DoNotRestart, handled: true };
      },
    },
    middleware: {
      provideCodeLenses: (document, token, next) => {
        options.onLensesAsked(document);
        return next(document, token);
      },
      executeCommand: (command, args, next): unknown => {
        if (command !== SHOW_NEIGHBOURS) {
          return next(command, args);
        }
        options.onLensClick(args[0] as FunctionReference);
        return undefined;
      },
    },
  });
  client.onNotification(ShowMessageNotification.type, showMessage);
  return client;
}
