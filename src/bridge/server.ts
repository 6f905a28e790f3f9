import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { Context, Router } from 'zeromq';
import { InputError, getErrorMessage } from '../common/errors.ts';
import { isLocalEndpoint } from './endpoint.ts';
import { checkPasswords } from './password-check.ts';
import { MAX_MESSAGE_BYTES } from './protocol.ts';

/** A frame up to this size is read so that it gets an error reply. A larger one closes its connection. */
const MAX_FRAME_BYTES = 16 * MAX_MESSAGE_BYTES;
const MAX_UNREAD_REPLIES = 32_768;
const MAX_PASSWORD_BYTES = 255;
/** Per connection, inside libzmq. Beyond it TCP blocks the sender. */
const MAX_QUEUED_MESSAGES = 1;
/** zeromq.js resolves up to 512 receives in a row without returning to the event loop. */
const RECEIVE_SLICE_MS = 2;

/** `peer` identifies the connection. */
export type RequestHandler = (peer: string, frames: Buffer[]) => Promise<string>;

export interface AccessOptions {
  password?: string;
  onRejected(address: string): void;
}

/** The ROUTER socket. */
export class BridgeServer {
  private readonly socket: Router;
  private readonly authenticator?: { close(): void };
  private isReading = true;

  private constructor(socket: Router, authenticator?: { close(): void }) {
    this.socket = socket;
    this.authenticator = authenticator;
  }

  static async bind(endpoint: string, { password, onRejected }: AccessOptions): Promise<BridgeServer> {
    validateEndpoint(endpoint, password);
    // A context has one password handler, so a server with a password needs its own.
    const context = password ? new Context() : undefined;
    const authenticator = context && password ? await checkPasswords(context, password, onRejected) : undefined;
    const socket = new Router({
      ...(context && { context, plainServer: true }),
      ipv6: endpoint.includes('['),
      maxMessageSize: MAX_FRAME_BYTES,
      receiveHighWaterMark: MAX_QUEUED_MESSAGES,
      sendHighWaterMark: MAX_UNREAD_REPLIES,
      // A ROUTER drops rather than blocks, so with no timeout a send is done when the call returns.
      sendTimeout: 0,
      handover: true,
      tcpKeepalive: 1,
      linger: 500,
    });
    const server = new BridgeServer(socket, authenticator);
    try {
      // libzmq binds to addresses and interfaces, and looks up no host name.
      await socket.bind(endpoint.replace('tcp://localhost:', 'tcp://127.0.0.1:'));
    } catch (error) {
      server.close();
      throw toBindError(endpoint, error);
    }
    return server;
  }

  /** With `*` resolved to the bound port. */
  get endpoint(): string {
    return this.socket.lastEndpoint ?? '';
  }

  /** Replies to every message until the socket is closed. Requests overlap: none waits for another's answer. */
  async serve(handleRequest: RequestHandler, onError: (error: unknown) => void): Promise<void> {
    const { socket } = this;
    let sliceEnd = 0;
    for await (const [peer, ...frames] of socket) {
      if (!this.isReading) continue;
      handleRequest(peer.toString('latin1'), frames)
        .then((reply) => (socket.closed ? undefined : socket.send([peer, reply])))
        .catch(onError);
      if (performance.now() < sliceEnd) continue;
      await yieldToEventLoop();
      sliceEnd = performance.now() + RECEIVE_SLICE_MS;
    }
  }

  /** Requests in progress still get their replies. Later ones are dropped, and the EA asks the next engine. */
  stopReading(): void {
    this.isReading = false;
  }

  close(): void {
    this.socket.close();
    this.authenticator?.close();
  }
}

export function validateEndpoint(endpoint: string, password: string | undefined): void {
  if (!/^(tcp:\/\/.+:(\d{1,5}|\*)|ipc:\/\/.+)$/.test(endpoint) || Number(/:(\d+)$/.exec(endpoint)?.[1]) > 65_535) {
    throw new InputError(`"${endpoint}" is not an endpoint. Write it as tcp://127.0.0.1:5555.`, {
      code: 'invalid-endpoint',
    });
  }
  if (!password) {
    if (isLocalEndpoint(endpoint)) return;
    throw new InputError(
      `Other machines may be able to reach ${endpoint}, so it needs a password. Run "barwire install", set ` +
        'BARWIRE_PASSWORD or --password-file, or bind to 127.0.0.1. The password travels in clear: ' +
        'docs/running-live.md shows a tunnel.',
      { code: 'password-required' },
    );
  }
  if (Buffer.byteLength(password) > MAX_PASSWORD_BYTES)
    throw new InputError(`The password is longer than ZeroMQ allows. Shorten it to ${MAX_PASSWORD_BYTES} bytes.`, {
      code: 'password-too-long',
    });
}

function toBindError(endpoint: string, error: unknown): InputError {
  // Windows says EACCES for a port that it has reserved, or that another program holds exclusively.
  const hint = ['EADDRINUSE', 'EACCES'].includes((error as NodeJS.ErrnoException).code ?? '')
    ? 'Another program, perhaps another Barwire, has that port. Stop it, or choose another port with --bind'
    : 'Give --bind an IP address of this machine and a free port';
  return new InputError(
    `Cannot listen on ${endpoint}: ${getErrorMessage(error)}. ${hint}, as in tcp://127.0.0.1:5556.`,
    { code: 'listen-failed' },
  );
}
