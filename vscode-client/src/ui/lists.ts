/** What the lists of the side bar have in common. */
import * as vscode from "vscode";
import { messageOf } from "../failures";
import { OpenedTrace } from "../server/protocol";
import { Server } from "../server/server";
import { plain, printable } from "../text";
import { onDidEditSource } from "./sourceEdits";

export interface Row extends vscode.TreeItem {
  children?: Row[];
}

export interface Listing {
  items: Row[];
  message?: string;
}

export function treeItem<Details extends Partial<Row>>(label: string, details: Details): Row & Details {
  return Object.assign(new vscode.TreeItem(printable(label)), details);
}

export function createList(
  server: Server,
  viewId: string,
  list: (server: Server, trace: OpenedTrace) => Listing | Promise<Listing>,
  sourceChanged?: typeof onDidEditSource,
): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  let latestLoad = 0;
  const load = async (): Promise<Listing> => {
    try {
      return server.active ? await list(server, server.active.trace) : { items: [] };
    } catch (error) {
      return { items: [], message: messageOf(error) };
    }
  };
  const view: vscode.TreeView<Row> = vscode.window.createTreeView<Row>(viewId, {
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getTreeItem: (item) => item,
      getChildren: async (parent) => {
        if (parent) {
          return parent.children;
        }
        const thisLoad = ++latestLoad;
        const { items, message } = await load();
        if (thisLoad === latestLoad) {
          view.message = message && plain(message);
        }
        return items;
      },
    },
  });
  const triggers = sourceChanged ? [server.onDidChange, sourceChanged] : [server.onDidChange];
  return vscode.Disposable.from(view, changed, ...triggers.map((trigger) => trigger(() => changed.fire())));
}
