import { writeFileSync } from 'node:fs';
import { generateSettingsReference } from './settings-reference.ts';

for (const [path, content] of Object.entries(generateSettingsReference())) writeFileSync(path, content);
