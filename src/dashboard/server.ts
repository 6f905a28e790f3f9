import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { InputError, getErrorMessage } from '../common/errors.ts';
import type { Monitor } from '../engine/monitor.ts';
import { createRoutes } from './routes.ts';

const LOOPBACK = '127.0.0.1';
/** Long enough for event streams to end cleanly. */
const SHUTDOWN_TIMEOUT_MS = 400;

interface DashboardOptions {
  /** 0 selects a free port. */
  port: number;
  token: string;
  /** Shown on every page. */
  label?: string;
}

export interface Dashboard {
  /** Ends in a slash. */
  url: string;
  /** Holds the token in its fragment, which a browser never sends. Must not be logged. */
  signInUrl: string;
  close(): Promise<void>;
}

const LISTEN_ERROR_CAUSES: Record<string, string> = {
  EADDRINUSE: 'another program is using it',
  EACCES: 'the system has reserved it',
};

export async function startDashboard(monitor: Monitor, { port, token, label }: DashboardOptions): Promise<Dashboard> {
  const shutdown = new AbortController();
  const routes = createRoutes(monitor, token, label, shutdown.signal);
  const server = createServer(getRequestListener(routes.fetch, { overrideGlobalObjects: false }));
  try {
    await once(server.listen(port, LOOPBACK), 'listening');
  } catch (error) {
    const cause = LISTEN_ERROR_CAUSES[(error as NodeJS.ErrnoException).code ?? ''] ?? getErrorMessage(error);
    throw new InputError(`The dashboard cannot listen on port ${port}: ${cause}. Choose another with --http PORT.`, {
      code: 'listen-failed',
    });
  }
  const address = server.address() as AddressInfo;
  const url = `http://${address.address}:${address.port}/`;
  return {
    url,
    signInUrl: `${url}#token=${token}`,
    async close() {
      shutdown.abort();
      const shutdownTimer = setTimeout(() => server.closeAllConnections(), SHUTDOWN_TIMEOUT_MS);
      await new Promise((resolve) => server.close(resolve));
      clearTimeout(shutdownTimer);
    },
  };
}
