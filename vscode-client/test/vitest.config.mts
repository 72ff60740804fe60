import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

export default defineConfig({
  cacheDir: "../node_modules/.vite",
  resolve: {
    // Both load only inside VS Code. The language client takes its protocol types from this package.
    alias: {
      vscode: fileURLToPath(new URL("vscode.ts", import.meta.url)),
      "vscode-languageclient/node": "vscode-languageserver-protocol",
    },
  },
  test: { expect: { requireAssertions: true }, mockReset: true, unstubEnvs: true },
});
