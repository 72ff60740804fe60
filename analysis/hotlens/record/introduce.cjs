// Loaded into each recorded Node process, because its log does not say which program wrote it.
try {
  const fs = require("fs");
  let script = process.argv[1] || "";
  try {
    script = fs.realpathSync(script);
  } catch (_) {
    // It is no file, as with --eval.
  }
  const startedMs = Date.now() - 1000 * process.uptime();
  const facts = JSON.stringify({ script, arguments: process.argv.slice(1), startedMs });
  fs.writeFileSync(require("path").join(process.env.HOTLENS_RECORDING, process.pid + ".json"), facts, { flag: "wx" });
} catch (_) {
  // A worker, or a process that outlives the recording. The program must run all the same.
}
