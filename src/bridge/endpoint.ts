import { isIPv4 } from 'node:net';

export const DEFAULT_ENDPOINT = 'tcp://127.0.0.1:5555';

/** The user name in ZMTP's PLAIN handshake. */
export const PLAIN_USER = 'barwire';

/** Whether only programs on this machine can reach an endpoint bound there. */
export function isLocalEndpoint(endpoint: string): boolean {
  if (/^(ipc|inproc):\/\//.test(endpoint)) return true;
  const host = /^tcp:\/\/(.+):[^:]+$/.exec(endpoint)?.[1] ?? '';
  return host === 'localhost' || host === '[::1]' || (isIPv4(host) && host.startsWith('127.'));
}
