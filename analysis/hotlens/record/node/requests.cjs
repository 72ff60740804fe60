// Logs the requests that node:http serves, and the calls of node:http and fetch. Never a query or a header.
"use strict";

const { executionAsyncResource } = require("async_hooks");
const channels = require("diagnostics_channel");
const { hrtimeUs, onBeat } = require("./heartbeat.cjs");
const { Kind, NONE, eventOf, guarded, log, mark, texts, write } = require("./task_log.cjs");

const LONGEST_PATH = 300;
const WRITE_AFTER_US = 5000;
const OPTIONAL_PARTS = /[*?{(+]/;

const open = new Map(); // responses, each with its request's path
const templates = new WeakMap();
const subscribed = []; // a channel that nothing holds is collected
let writtenUs = 0;

function on(name, listener) {
  subscribed.push(channels.channel(name));
  channels.subscribe(name, guarded(listener));
}

// A proxy is given whole URLs, which may hold a password.
const pathOf = (target) => String(target).replace(/^\w+:\/\/[^/?#]*/, "").split(/[?#]/, 1)[0].slice(0, LONGEST_PATH);

// The path under which a router is mounted, and the template within it. Express gives the first only until
// the router is left, as by an error.
function routeOf(request, path) {
  if (templates.has(request)) return ["", templates.get(request)];
  const template = request.route?.path;
  if (typeof template !== "string") return undefined;
  if (request.baseUrl || OPTIONAL_PARTS.test(template)) return [pathOf(request.baseUrl ?? ""), template];
  const [parts, own] = [path, template].map((each) => each.split("/").filter(Boolean));
  return [["", ...parts.slice(0, Math.max(parts.length - own.length, 0))].join("/"), template];
}

function finish(response) {
  const route = routeOf(response.req, open.get(response));
  open.delete(response);
  log(Kind.RESPONSE, eventOf(response), route ? texts.numberOf(route.join(" ")) : NONE);
}

function followRequests(arrivals) {
  on("http.server.request.start", ({ request, response, socket }) => {
    const path = pathOf(request.url);
    const event = log(Kind.REQUEST, NONE, texts.numberOf(`${request.method} ${path}`));
    mark(response, event);
    mark(executionAsyncResource(), event); // the parser, which goes on to read the body
    open.set(response, path);
    const unreadUs = arrivals?.unreadUs(socket);
    if (unreadUs) log(Kind.ARRIVAL, event, unreadUs);
  });
  on("tracing:fastify.request.handler:start", ({ request, route }) => {
    if (typeof route.url === "string") templates.set(request.raw, route.url);
  });
  on("http.server.response.finish", ({ response, socket }) => {
    if (!open.has(response)) return;
    finish(response);
    arrivals?.answered(socket);
    // Whoever has had the last answer may stop the program before the next beat.
    if (open.size || hrtimeUs() < writtenUs + WRITE_AFTER_US) return;
    write();
    writtenUs = hrtimeUs();
  });
  // No channel tells that a client has hung up, and one more listener could set off Node's leak warning.
  onBeat(() => {
    for (const response of open.keys()) if (response.destroyed || response.req.socket?.destroyed) finish(response);
  });
}

function followCalls() {
  const call = (request, host, path) => mark(request, log(Kind.CALL, NONE, texts.numberOf(host + pathOf(path))));
  const answer = ({ request }) => log(Kind.ANSWER, eventOf(request));
  on("http.client.request.start", ({ request }) => call(request, request.getHeader("host") ?? request.host, request.path));
  on("http.client.request.error", answer);
  on("http.client.response.finish", (message) => {
    answer(message); // at its headers; the last answer counts
    message.response.once("end", guarded(() => answer(message)));
  });
  on("undici:request:create", ({ request }) => call(request, new URL(request.origin).host, request.path));
  for (const step of ["headers", "trailers", "error"]) on(`undici:request:${step}`, answer);
}

module.exports = (settings) => {
  followRequests(process.platform === "linux" ? require("./arrivals.cjs")(settings) : undefined);
  followCalls();
};
