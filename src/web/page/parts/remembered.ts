import { useState } from 'preact/hooks';

/** A choice that outlasts its component, and a reload of this tab. */
export function useRemembered<Choice extends string>(name: string): [Choice | undefined, (choice: Choice) => void] {
  const [choice, setChoice] = useState(() => (sessionStorage.getItem(name) ?? undefined) as Choice | undefined);
  const choose = (next: Choice): void => {
    sessionStorage.setItem(name, next);
    setChoice(next);
  };
  return [choice, choose];
}
