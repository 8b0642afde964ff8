import type { RefObject } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

export const isAtEnd = ({ scrollHeight, scrollTop, clientHeight }: Element): boolean =>
  scrollHeight - scrollTop - clientHeight < 24;

/** Keeps a scrolling element at its end while its child grows, unless the user has scrolled up. */
export function useFollow(): RefObject<HTMLDivElement> {
  const ref = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = ref.current;
    if (!element?.firstElementChild) return;
    let following = true;
    let last = 0;
    element.addEventListener('scroll', () => {
      following = isAtEnd(element) || (following && element.scrollTop >= last);
      last = element.scrollTop;
    });
    const observer = new ResizeObserver(() => following && element.scrollTo(0, element.scrollHeight));
    observer.observe(element.firstElementChild);
    return () => observer.disconnect();
  }, []);
  return ref;
}
