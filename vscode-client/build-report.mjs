/**
 * Prints the report's script and style sheet as JSON, for `python3 dev.py generate`.
 *
 * They are committed, so that the Python package installs without Node, and so they must hold only our own code.
 */
import process from "node:process";
import { build } from "esbuild";

/** The trace view's modules count only for what the report uses of them, which must need no package. */
const onlyWhatIsUsed = {
  name: "only-what-is-used",
  setup(builder) {
    builder.onResolve({ filter: /./ }, async ({ path, kind, resolveDir, pluginData }) => {
      if (pluginData || kind !== "import-statement" || path.endsWith(".css")) {
        return undefined;
      }
      if (!path.startsWith(".")) {
        return { path, external: true, sideEffects: false };
      }
      return { ...(await builder.resolve(path, { kind, resolveDir, pluginData: true })), sideEffects: false };
    });
  },
};

const { outputFiles, metafile } = await build({
  entryPoints: ["webview/report/main.ts"],
  outdir: "unwritten",
  write: false,
  metafile: true,
  bundle: true,
  minify: true,
  lineLimit: 400,
  format: "iife",
  target: ["chrome122", "firefox122", "safari17"],
  banner: Object.fromEntries(
    ["js", "css"].map((kind) => [kind, "/* Written by `python3 dev.py generate` from vscode-client/webview/report. */"]),
  ),
  plugins: [onlyWhatIsUsed],
});
const packages = Object.values(metafile.outputs).flatMap(({ imports }) => imports.map(({ path }) => path));
if (packages.length) {
  throw new Error(`The report's script must not use a package, and uses ${packages.join(", ")}.`);
}
process.stdout.write(JSON.stringify(Object.fromEntries(outputFiles.map(({ path, text }) => [path.split(".").at(-1), text]))));
