import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createTempDirectory } from '../../support/cli.ts';
import { spawnEngine } from '../../support/engine.ts';

/** `barwire serve` on one endpoint and data directory across restarts, with a client for its dashboard API. */
export class EngineProcess {
  readonly dataDirectory = createTempDirectory();
  readonly endpoint: string;
  private server?: Awaited<ReturnType<typeof spawnEngine>>;
  private url = '';
  private token = '';

  constructor(port: number) {
    this.endpoint = `tcp://127.0.0.1:${port}`;
  }

  get isRunning(): boolean {
    return this.server !== undefined;
  }

  get pid(): number {
    return this.server!.pid;
  }

  async start(): Promise<void> {
    this.server = await spawnEngine(this.dataDirectory, { bind: this.endpoint, http: ['--http', '0'] });
    this.url = /http:\/\/127\.0\.0\.1:\d+/.exec(this.server.stderr())![0];
    const tokenPath = join(this.dataDirectory, 'dashboard-token');
    this.token = existsSync(tokenPath) ? readFileSync(tokenPath, 'utf8').trim() : '';
  }

  async stop(signal: 'SIGKILL' | 'SIGTERM'): Promise<void> {
    await this.server!.stop(signal);
    this.server = undefined;
  }

  async request(method: 'GET' | 'POST', path: string) {
    const response = await fetch(this.url + path, { method, headers: { Authorization: `Bearer ${this.token}` } });
    return { ok: response.ok, body: await response.json() };
  }

  /** The dashboard's runs, newest first. */
  async getRuns(): Promise<{ id: number; position: number }[]> {
    const { ok, body } = await this.request('GET', '/api/runs');
    if (!ok) throw new Error(`GET /api/runs failed: ${JSON.stringify(body)}`);
    return body;
  }
}
