import { connect } from 'node:net';
import { formatTime } from '../market/time.ts';
import { getPackageVersion } from '../io/package-files.ts';
import { findEnginePassword, readSecretFile, type BridgePassword } from '../bridge/secrets.ts';
import { isEngineRunning } from '../io/directory-lock.ts';
import { JournalFile } from '../persistence/journal-file.ts';
import { JournalReader } from '../persistence/journal-reader.ts';
import { describePasswordMismatch } from './bridge-password.ts';
import type { DiagnosticResult } from './check-terminal.ts';

// ZeroMQ is imported lazily, so that `doctor` can report that it fails to load.

export interface EngineAddress {
  endpoint: string;
  host: string;
  port: number;
}

const PROBE_TIMEOUT_MS = 5000;
/** The opening of a ZMTP 3 greeting. The answer's bytes 12 to 31 name its security mechanism. */
const ZMTP_SIGNATURE = Buffer.from([0xff, 0, 0, 0, 0, 0, 0, 0, 1, 0x7f, 3]);
const MECHANISM_RANGE = { start: 12, end: 32 };

/** ZeroMQ reports no connection errors, so this greets over TCP as the EA does. Returns the mechanism or the failure. */
function probeEndpoint({ host, port }: EngineAddress): Promise<'refused' | 'unknown-protocol' | 'null' | 'plain'> {
  return new Promise((resolve) => {
    let received = Buffer.alloc(0);
    let isConnected = false;
    const socket = connect({ host, port, timeout: PROBE_TIMEOUT_MS }, () => {
      isConnected = true;
      socket.write(ZMTP_SIGNATURE);
    });
    const closeSocket = (): void => void socket.destroy();
    socket.on('timeout', closeSocket).on('error', closeSocket);
    socket.on(
      'data',
      (bytes: Buffer) => (received = Buffer.concat([received, bytes])).length >= MECHANISM_RANGE.end && closeSocket(),
    );
    socket.on('close', () => {
      if (received[0] !== ZMTP_SIGNATURE[0] || received.length < MECHANISM_RANGE.end)
        resolve(isConnected ? 'unknown-protocol' : 'refused');
      else
        resolve(
          received.toString('latin1', MECHANISM_RANGE.start, MECHANISM_RANGE.end).startsWith('PLAIN')
            ? 'plain'
            : 'null',
        );
    });
  });
}

/** The version of the engine that answers a ping, or undefined if none does. */
async function fetchEngineVersion(endpoint: string, password?: string): Promise<string | undefined> {
  const { BridgeClient } = await import('../bridge/client.ts');
  const client = new BridgeClient(endpoint, { password, timeoutMs: PROBE_TIMEOUT_MS });
  try {
    const { version } = await client.request({ type: 'ping' });
    return typeof version === 'string' ? version : undefined;
  } catch {
    return undefined;
  } finally {
    client.close();
  }
}

const createResult = (status: DiagnosticResult['status'], text: string, name = 'Engine'): DiagnosticResult => ({
  status,
  name,
  text,
});

/** Explains why the engine does not accept the password in a terminal's file. */
function describeRejection(terminalPath: string, acceptedPassword?: BridgePassword): string {
  const hint = `Put the one that "serve" was given in ${terminalPath}`;
  if (!readSecretFile(terminalPath)) {
    return `It asks for a password. ${acceptedPassword ? `Run "barwire install" to write it to ${terminalPath}` : hint}`;
  }
  const explanation = acceptedPassword
    ? describePasswordMismatch(terminalPath, acceptedPassword.source)
    : `"serve" was started with another --password-file, BARWIRE_PASSWORD or --data, or before the password changed. Restart it. Otherwise: ${hint}`;
  return `It refused the password. ${explanation}`;
}

/** Connects as each terminal's EA would, with the password in its file. With no terminal, uses the engine's own. */
export async function checkEngine(
  address: EngineAddress,
  dataDirectory: string,
  terminalPaths: string[],
): Promise<DiagnosticResult[]> {
  const { endpoint } = address;
  const unknownProtocol = createResult(
    'FAIL',
    `What answers at ${endpoint} is not a Barwire engine. Give "serve --bind" and the EA another port.`,
  );
  const describeVersion = (version: string, suffix = ''): DiagnosticResult => {
    const text = `Version ${version} answers at ${endpoint}${suffix}.`;
    if (version === getPackageVersion()) return createResult('ok', text);
    return createResult('check', `${text} This is ${getPackageVersion()}: restart "barwire serve".`);
  };
  const enginePassword = findEnginePassword(dataDirectory);
  // These would lock an EA out at the engine's next start.
  const mismatches = terminalPaths.flatMap((path) =>
    enginePassword && readSecretFile(path) !== enginePassword.value
      ? createResult('FAIL', describePasswordMismatch(path, enginePassword.source), 'Password')
      : [],
  );

  const probeResult = await probeEndpoint(address);
  if (probeResult === 'unknown-protocol') return [unknownProtocol];
  if (probeResult === 'refused') {
    return [
      createResult('FAIL', `Nothing listens at ${endpoint}. Run "barwire serve", and leave it running.`),
      ...mismatches,
    ];
  }
  if (probeResult === 'null') {
    const version = await fetchEngineVersion(endpoint);
    if (!version) return [unknownProtocol];
    const hint = `${enginePassword ? 'Restart' : 'Run "barwire install", then restart'} "barwire serve".`;
    const warning = createResult(
      'check',
      `The engine asks for none, so any user of this computer can connect. ${hint}`,
      'Password',
    );
    return [describeVersion(version), warning, ...mismatches];
  }

  const passwords = [enginePassword?.value, ...terminalPaths.map(readSecretFile)];
  const [ownVersion, ...versions] = await Promise.all(
    passwords.map(async (password) => password && fetchEngineVersion(endpoint, password)),
  );
  const rejections = terminalPaths.flatMap((path, index) =>
    versions[index] ? [] : createResult('FAIL', describeRejection(path, ownVersion ? enginePassword : undefined)),
  );
  if (rejections.length > 0) return rejections;
  const version = versions[0] ?? ownVersion;
  if (version) return [describeVersion(version, ', and accepts the password')];
  return [createResult('FAIL', 'It asks for a password. Set BARWIRE_PASSWORD to the one that "serve" was given.')];
}

/** A connected run in the journal is the only end-to-end evidence. */
export function checkCharts(dataDirectory: string): DiagnosticResult[] {
  const name = 'Live charts';
  if (!isEngineRunning(dataDirectory)) {
    return [{ status: 'check', name, text: 'Unknown: that engine has another data directory. Name it with --data.' }];
  }
  const file = JournalFile.openExisting(dataDirectory);
  try {
    const runs = new JournalReader(file).listOpenRuns().filter(({ mode }) => mode === 'live');
    if (runs.length === 0) {
      return [
        { status: 'check', name, text: 'None yet. Drag Expert Advisors > Barwire from the Navigator to a chart.' },
      ];
    }
    return runs.map(({ id, state, instrument, account, lastBarTime }) => {
      const chart = `${instrument.symbol} ${instrument.timeframe} on ${account} (run ${id})`;
      const lastBar = lastBarTime ? `; last bar ${formatTime(lastBarTime)}` : '';
      return state === 'connected'
        ? { status: 'ok', name, text: `${chart} is connected${lastBar}.` }
        : {
            status: 'check',
            name,
            text: `${chart} is disconnected${lastBar}. Is its terminal open, with the EA on it?`,
          };
    });
  } finally {
    file.close();
  }
}
