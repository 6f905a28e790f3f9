import { createButton } from './dom.ts';

const STORAGE_KEY = 'barwire-theme';
const systemIsDark = matchMedia('(prefers-color-scheme: dark)');
const root = document.documentElement;

/** Dispatched on `document`. Canvases cannot follow CSS variables, so charts redraw on it. */
export const THEME_CHANGED = 'theme-changed';

/** Browsers deny storage to some local files; the choice then lasts as long as the page. */
function getStorage(): Storage | undefined {
  try {
    return localStorage;
  } catch {
    return undefined;
  }
}

function applyTheme(theme: string): void {
  root.dataset.theme = theme;
  document.dispatchEvent(new Event(THEME_CHANGED));
}

/** Follows the system's theme, and returns the button that overrides it. */
export function initializeTheme(): HTMLButtonElement {
  const getSystemTheme = (): string => (systemIsDark.matches ? 'dark' : 'light');
  const applyPreferredTheme = (): void => applyTheme(getStorage()?.getItem(STORAGE_KEY) ?? getSystemTheme());
  const toggleTheme = (): void => {
    const theme = root.dataset.theme === 'dark' ? 'light' : 'dark';
    if (theme === getSystemTheme()) getStorage()?.removeItem(STORAGE_KEY);
    else getStorage()?.setItem(STORAGE_KEY, theme);
    applyTheme(theme);
  };
  systemIsDark.addEventListener('change', applyPreferredTheme);
  applyPreferredTheme();
  return createButton('◐', toggleTheme, {
    class: 'icon',
    'aria-label': 'Switch between light and dark',
    title: 'Light or dark',
  });
}

/** The current value of one of the theme's colours, as `#rrggbb`. */
export function getThemeColor(name: string): string {
  const value = getComputedStyle(root).getPropertyValue(`--${name}`).trim();
  // The minifier shortens colours, and callers append an opacity.
  return value.length === 4 ? value.replace(/\w/g, '$&$&') : value;
}
