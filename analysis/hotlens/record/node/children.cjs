// Gives the profiler's flags to each Node that this thread starts, whatever its options and environment.
// Such a child needs no restart, so it keeps the pid and the IPC channel that its parent knows it by.
"use strict";

const children = require("child_process");
const path = require("path");

const isNode = (file) =>
  typeof file === "string" && (file === process.execPath || /^node(js)?(\.exe)?$/i.test(path.basename(file)));

module.exports = ({ flags, scratch, nodeOption }) => {
  const spawn = children.ChildProcess.prototype.spawn;
  children.ChildProcess.prototype.spawn = function (options) {
    if (!options || !isNode(options.file) || !Array.isArray(options.args) || options.windowsVerbatimArguments) {
      return spawn.call(this, options);
    }
    const [name, ...rest] = options.args;
    const envPairs = (options.envPairs || []).filter((pair) => !pair.startsWith("HOTLENS_RECORDING="));
    // Before Node 24, the permission model ends a program whose preload it may not read.
    const ownOptions = rest.slice(0, [...rest, ""].findIndex((word) => !/^-/.test(word)));
    const isConfined = ownOptions.some((word) => /^--(experimental-)?permission$/.test(word));
    if (isConfined) rest.unshift(`--allow-fs-read=${path.join(__dirname, "preload.cjs")}`);
    const result = spawn.call(this, {
      ...options,
      args: [name, ...flags, ...rest],
      envPairs: [...envPairs, `HOTLENS_RECORDING=${scratch}`],
    });
    this.spawnargs = options.args;
    return result;
  };

  // These show their arguments in errors, so their children get only what makes them restart.
  for (const name of ["spawnSync", "execFileSync"]) {
    children[name] = new Proxy(children[name], {
      apply(run, self, [file, words, options]) {
        if (!isNode(file) || !options || !options.env) return run.call(self, file, words, options);
        const NODE_OPTIONS = `${nodeOption} ${options.env.NODE_OPTIONS || ""}`;
        const env = { ...options.env, NODE_OPTIONS, HOTLENS_RECORDING: scratch };
        return run.call(self, file, words, { ...options, env });
      },
    });
  }
};
