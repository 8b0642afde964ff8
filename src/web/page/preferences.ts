import { computed, effect, type ReadonlySignal, signal } from '@preact/signals';

interface Preference<Choice> {
  readonly value: Choice;
  toggle(): void;
}

/** One of two choices: the browser's, unless the user has picked the other. */
function preference<Choice extends string>(
  name: string,
  [first, second]: [Choice, Choice],
  prefersSecond: ReadonlySignal<boolean>,
): Preference<Choice> {
  const picked = signal([first, second].find((choice) => choice === localStorage.getItem(name)));
  const usual = computed(() => (prefersSecond.value ? second : first));
  return {
    get value() {
      return picked.value ?? usual.value;
    },
    toggle() {
      const next = this.value === first ? second : first;
      picked.value = next === usual.value ? undefined : next;
      if (picked.value) localStorage.setItem(name, next);
      else localStorage.removeItem(name);
    },
  };
}

const darkScheme = matchMedia('(prefers-color-scheme: dark)');
const prefersDark = signal(darkScheme.matches);
darkScheme.addEventListener('change', ({ matches }) => {
  prefersDark.value = matches;
});

export const language = preference('language', ['en', 'zh-CN'], signal(navigator.language.startsWith('zh')));
export const theme = preference('theme', ['light', 'dark'], prefersDark);

effect(() => {
  document.documentElement.lang = language.value;
  document.documentElement.dataset.theme = theme.value;
});
