import { stemmer } from 'stemmer';

/** Words of one group stand in for each other: verbs, abbreviations, file types and common nouns. */
const SYNONYMS = `
get fetch retrieve obtain, search find lookup query discover, list enumerate, show display view, read load open,
create make generate build, create add new insert, write save store, write compose draft, delete remove erase drop,
clear reset, update edit modify change, set configure, run execute invoke, start launch begin, stop kill terminate cancel,
send post submit, move rename, copy duplicate clone, convert transform, merge combine join, check verify validate,
analyze analysis examine evaluate, calculate compute calc, summarize summary overview, recommend suggest advice,
scrape crawl extract, navigate visit browse, click press tap, fill type enter, draw plot visualize, track monitor,
buy purchase shop, book reserve, pay payment, compare diff difference, predict forecast, learn study, fix repair,
login signin authenticate auth, compress zip archive, rewrite rephrase paraphrase,
directory folder dir, document doc docs documentation, repository repo, database db sql, configuration config setting,
information info, message msg, application app, statistics stats, environment env, parameter param argument,
kubernetes k8s, javascript js, typescript ts, python py, markdown md, text txt, word docx, excel xlsx spreadsheet workbook,
powerpoint ppt pptx presentation slide, image picture photo img pic, video clip, audio sound voice speech,
chart graph plot diagram, website site webpage web, url link, web internet online, email mail inbox, phone telephone mobile,
issue bug ticket, error exception failure, task todo, note memo, event meeting appointment, calendar schedule agenda,
alert warning notification, reminder remind alarm, customer client, company business firm, employee staff, job career,
resume cv, location place, route direction navigation, nearby near around, coordinate latitude longitude,
bicycle bike cycling, car vehicle auto, train rail railway, flight airline plane, trip travel vacation journey tour,
hotel accommodation lodging, house home apartment property, restaurant dining, food meal dish, movie film,
song music track, paper article publication, research academic scholarly, news headline, trending popular hot,
latest recent newest, current now today, price cost, stock equity ticker, cryptocurrency crypto coin,
discount coupon deal promo, product item goods, law legal legislation, course class lesson, exercise workout fitness,
soccer football, math mathematics arithmetic, add sum plus, average mean, count number
`;

/** A word after the colon hints at the subjects before it, which is what a tool's description would name. */
const SUBJECTS = `
weather: rain snow sunny cloudy wind humidity temperature storm umbrella celsius fahrenheit,
finance stock: invest dividend earnings portfolio nasdaq shareholder etf,
crypto: bitcoin btc ethereum eth solana nft blockchain defi,
currency exchange: dollar usd euro eur yen jpy gbp yuan cny rmb,
travel: hotel flight itinerary destination sightseeing tourist resort airport,
food recipe: cook bake dinner lunch breakfast ingredient cuisine vegan vegetarian,
music: album playlist singer band lyrics chord,
sport: football soccer basketball baseball tennis hockey nba nfl league,
translate language: spanish french german chinese japanese korean italian russian,
health medical: symptom disease doctor drug patient treatment,
job: hire salary vacancy recruit employment internship,
calculate math: multiply divide subtract equation sqrt percentage factorial,
code: python javascript typescript java programming,
image: png jpg jpeg gif svg webp logo,
audio: mp3 wav podcast,
video: mp4 youtube,
file: pdf csv txt docx xlsx,
git: commit branch github gitlab,
database: postgres postgresql mysql sqlite mongodb,
map: route distance address,
time date: clock timezone timestamp
`;

const stems = (words: string): string[] => words.trim().split(/\s+/).map(stemmer);

function relate(pairs: [from: string[], to: string[]][]): ReadonlyMap<string, readonly string[]> {
  const related = new Map<string, string[]>();
  for (const [from, to] of pairs) {
    for (const term of from) related.set(term, [...(related.get(term) ?? []), ...to.filter((other) => other !== term)]);
  }
  return related;
}

export const synonyms = relate(SYNONYMS.split(',').map((group) => [stems(group), stems(group)]));

export const subjects = relate(
  SUBJECTS.split(',').map((line) => {
    const [subject = '', hints = ''] = line.split(':');
    return [stems(hints), stems(subject)];
  }),
);
