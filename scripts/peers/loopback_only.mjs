// With its telemetry turned off, promptfoo still reports that fact to its makers. Node loads this
// file first, so that no request or connection to another host is begun.
import { Socket } from "node:net";

function requireLoopback(host) {
  if (host !== "127.0.0.1") {
    throw new Error(`${host} is not loopback`);
  }
}

const send = globalThis.fetch;
globalThis.fetch = async (request, options) => {
  requireLoopback(new URL(request.url ?? request).hostname);
  return send(request, options);
};

// Every other client, with or without TLS, comes by here before it looks a name up.
const connect = Socket.prototype.connect;
Socket.prototype.connect = function (...parameters) {
  const [options] = parameters.flat();
  requireLoopback(options.host);
  return connect.apply(this, parameters);
};
