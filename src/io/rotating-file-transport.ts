import { finished } from 'node:stream/promises';
import { createStream, type RotatingFileStream } from 'rotating-file-stream';
import Transport from 'winston-transport';

export interface RotationOptions {
  /** Ends in `.log`. Older files are `NAME1.log`, `NAME2.log` and so on. */
  path: string;
  maxFileBytes: number;
  maxFileCount: number;
  /** Called once for each series of consecutive write failures. */
  onError(error: Error): void;
}

/** JSON lines in rotating files. winston's own file transport drops lines when it rotates during a burst. */
export class RotatingFileTransport extends Transport {
  private readonly rotation: RotationOptions;
  private stream?: RotatingFileStream;
  private isFailing = false;

  constructor(rotation: RotationOptions) {
    super();
    this.rotation = { ...rotation };
  }

  override log(entry: object, next: () => void): void {
    // An error destroys the stream. Reopening it for the next entry resumes logging once the disk has space.
    if (!this.stream?.writable) this.stream = this.openStream();
    this.stream.write(`${JSON.stringify(entry)}\n`, (error) => (this.isFailing &&= Boolean(error)));
    next();
  }

  async flush(): Promise<void> {
    // `onError` reports a failure.
    if (this.stream) await finished(this.stream.end()).catch(() => {});
  }

  private openStream(): RotatingFileStream {
    const { path, maxFileBytes, maxFileCount, onError } = this.rotation;
    const getPath = (index: number | null): string => path.replace(/\.log$/, `${index ?? ''}.log`);
    const stream = createStream(getPath, { size: `${maxFileBytes}B`, rotate: maxFileCount - 1 });
    return stream.on('error', (error: NodeJS.ErrnoException) => {
      // A viewer on Windows can lock the file. Every attempt to rotate it would discard one older file.
      if (error.syscall === 'rename') this.rotation.maxFileBytes *= 2;
      if (!this.isFailing) onError(error);
      this.isFailing = true;
    });
  }
}
