import { Dealer } from 'zeromq';
import { InputError, getErrorMessage } from '../common/errors.ts';
import { PLAIN_USER } from './endpoint.ts';

export interface Reply {
  type: string;
  id: number | string | null;
  [field: string]: unknown;
}

export interface ClientOptions {
  password?: string;
  /** How long `request` waits for its reply. */
  timeoutMs?: number;
}

/** A DEALER that speaks the bridge's protocol as an expert advisor does: one request at a time. */
export class BridgeClient {
  private readonly socket: Dealer;
  private readonly endpoint: string;
  private lastId = 0;

  constructor(endpoint: string, { password, timeoutMs = 60_000 }: ClientOptions = {}) {
    const credentials = password ? { plainUsername: PLAIN_USER, plainPassword: password } : {};
    this.endpoint = endpoint;
    this.socket = new Dealer({
      linger: 0,
      sendTimeout: timeoutMs,
      receiveTimeout: timeoutMs,
      ipv6: endpoint.includes('['),
      ...credentials,
    });
    try {
      this.socket.connect(endpoint);
    } catch (error) {
      this.socket.close();
      throw new InputError(
        `Cannot connect to "${endpoint}": ${getErrorMessage(error)}. Write it as tcp://127.0.0.1:5555.`,
        { code: 'invalid-endpoint' },
      );
    }
  }

  /** Sends `message` under a new `id` and returns the reply to it, which may be of type `error`. */
  async request<Result = Reply>(message: { type: string; [field: string]: unknown }): Promise<Result> {
    const id = ++this.lastId;
    try {
      await this.socket.send(JSON.stringify({ ...message, id }));
      for (;;) {
        const [frame] = await this.socket.receive();
        const reply = JSON.parse(frame.toString()) as Reply;
        // Any other id answers a request that has timed out.
        if (reply.id === id) return reply as Result;
      }
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') throw error;
      throw new InputError(
        `No answer from ${this.endpoint}. Check that "barwire serve" runs there, and that both sides have the same ` +
          'password, or none.',
        { code: 'no-reply' },
      );
    }
  }

  close(): void {
    this.socket.close();
  }
}
