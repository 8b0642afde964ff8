import type { JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { Boundary, isNarrow, moveWithArrows } from '../parts/basics.js';
import { Icon } from '../parts/icon.js';
import { useRemembered } from '../parts/remembered.js';
import { count, t } from '../words.js';
import { OfferPanel } from './offer-panel.js';
import type { Offer, Topic } from './offers.js';

const PAGE = 150;

interface OfferListProps {
  server: string;
  topic: Topic;
  label: string;
  offers: Offer[];
}

/** A list beside the chosen offer. In a narrow window they take turns. */
export function OfferList({ server, topic, label, offers }: OfferListProps): JSX.Element {
  const [words, setWords] = useState('');
  const [limit, setLimit] = useState(PAGE);
  const [key, setKey] = useRemembered(`${topic} ${server}`);
  const [opened, setOpened] = useState<boolean>();
  const frame = useRef<HTMLDivElement>(null);
  const matching = useMemo(() => {
    const wanted = words.toLowerCase().split(/\s+/);
    return offers.filter(({ name, title, description, address = '' }) => {
      const all = `${name} ${title} ${description} ${address}`.toLowerCase();
      return wanted.every((word) => all.includes(word));
    });
  }, [offers, words]);
  const chosen = offers.find((offer) => offer.key === key) ?? matching[0];
  const listed = matching.slice(0, limit);
  const tabStop = listed.find((offer) => offer === chosen) ?? listed[0];
  useLayoutEffect(() => {
    if (opened === undefined || !isNarrow()) return;
    frame.current?.querySelector<HTMLElement>(opened ? '.back' : '[aria-selected=true]')?.focus();
  }, [opened]);

  return (
    <div ref={frame} class={`split ${opened ? 'opened' : ''}`}>
      <div class="master">
        <input
          type="search"
          placeholder={t('Filter')}
          aria-label={t('Filter')}
          value={words}
          onInput={(event) => setWords(event.currentTarget.value)}
        />
        <div class="scroll">
          <div class="choices" role="listbox" aria-label={label} onKeyDown={moveWithArrows}>
            {listed.map((offer) => (
              <button
                key={offer.key}
                type="button"
                role="option"
                aria-selected={offer === chosen}
                tabIndex={offer === tabStop ? 0 : -1}
                onClick={() => {
                  setKey(offer.key);
                  setOpened(true);
                }}
              >
                <span class="line">
                  <span class="mono clip grow">{offer.name || offer.address}</span>
                  {offer.tokens && (
                    <span class="figure" title={t('~{count} tokens', { count: offer.tokens })}>
                      {count(offer.tokens)}
                    </span>
                  )}
                </span>
                <span class="muted clip">{(offer.address ?? offer.description).slice(0, 200)}</span>
              </button>
            ))}
          </div>
          {matching.length > limit && (
            <button type="button" class="more" onClick={() => setLimit(limit + PAGE)}>
              {t('Show more')}
            </button>
          )}
          {matching.length === 0 && <p class="muted none">{t('Nothing matches.')}</p>}
        </div>
      </div>
      <div key={chosen?.key} class="detail scroll">
        <button type="button" class="quiet back" onClick={() => setOpened(false)}>
          <Icon name="back" />
          {label}
        </button>
        <Boundary>{chosen && <OfferPanel server={server} offer={chosen} />}</Boundary>
      </div>
    </div>
  );
}
