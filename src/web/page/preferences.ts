import { effect, type Signal, signal } from '@preact/signals';

/** One of two choices: the browser's, until the user picks. */
function preference<Choice extends string>(name: string, choices: [Choice, Choice], second: boolean): Signal<Choice> {
  const usual = choices[second ? 1 : 0];
  const chosen = signal(choices.find((choice) => choice === localStorage.getItem(name)) ?? usual);
  effect(() => (chosen.value === usual ? localStorage.removeItem(name) : localStorage.setItem(name, chosen.value)));
  return chosen;
}

export const language = preference('language', ['en', 'zh-CN'], navigator.language.startsWith('zh'));
export const theme = preference('theme', ['light', 'dark'], matchMedia('(prefers-color-scheme: dark)').matches);

effect(() => {
  document.documentElement.lang = language.value;
  document.documentElement.dataset.theme = theme.value;
});
