export interface UsState {
  code: string;
  name: string;
  capital: string;
}

const STATES: [code: string, name: string, capital: string, ...aliases: string[]][] = [
  ['AL', 'Alabama', 'Montgomery', '阿拉巴马'],
  ['AK', 'Alaska', 'Juneau', '阿拉斯加'],
  ['AZ', 'Arizona', 'Phoenix', '亚利桑那'],
  ['AR', 'Arkansas', 'Little Rock', '阿肯色'],
  ['CA', 'California', 'Sacramento', '加利福尼亚', '加州'],
  ['CO', 'Colorado', 'Denver', '科罗拉多'],
  ['CT', 'Connecticut', 'Hartford', '康涅狄格'],
  ['DE', 'Delaware', 'Dover', '特拉华'],
  ['FL', 'Florida', 'Tallahassee', '佛罗里达'],
  ['GA', 'Georgia', 'Atlanta', '佐治亚', '乔治亚'],
  ['HI', 'Hawaii', 'Honolulu', '夏威夷'],
  ['ID', 'Idaho', 'Boise', '爱达荷'],
  ['IL', 'Illinois', 'Springfield', '伊利诺伊'],
  ['IN', 'Indiana', 'Indianapolis', '印第安纳'],
  ['IA', 'Iowa', 'Des Moines', '艾奥瓦', '爱荷华'],
  ['KS', 'Kansas', 'Topeka', '堪萨斯'],
  ['KY', 'Kentucky', 'Frankfort', '肯塔基'],
  ['LA', 'Louisiana', 'Baton Rouge', '路易斯安那'],
  ['ME', 'Maine', 'Augusta', '缅因'],
  ['MD', 'Maryland', 'Annapolis', '马里兰'],
  ['MA', 'Massachusetts', 'Boston', '马萨诸塞'],
  ['MI', 'Michigan', 'Lansing', '密歇根'],
  ['MN', 'Minnesota', 'Saint Paul', '明尼苏达'],
  ['MS', 'Mississippi', 'Jackson', '密西西比'],
  ['MO', 'Missouri', 'Jefferson City', '密苏里'],
  ['MT', 'Montana', 'Helena', '蒙大拿'],
  ['NE', 'Nebraska', 'Lincoln', '内布拉斯加'],
  ['NV', 'Nevada', 'Carson City', '内华达'],
  ['NH', 'New Hampshire', 'Concord', '新罕布什尔'],
  ['NJ', 'New Jersey', 'Trenton', '新泽西'],
  ['NM', 'New Mexico', 'Santa Fe', '新墨西哥'],
  ['NY', 'New York', 'Albany', '纽约'],
  ['NC', 'North Carolina', 'Raleigh', '北卡罗来纳'],
  ['ND', 'North Dakota', 'Bismarck', '北达科他'],
  ['OH', 'Ohio', 'Columbus', '俄亥俄'],
  ['OK', 'Oklahoma', 'Oklahoma City', '俄克拉何马', '俄克拉荷马'],
  ['OR', 'Oregon', 'Salem', '俄勒冈'],
  ['PA', 'Pennsylvania', 'Harrisburg', '宾夕法尼亚'],
  ['RI', 'Rhode Island', 'Providence', '罗得岛'],
  ['SC', 'South Carolina', 'Columbia', '南卡罗来纳'],
  ['SD', 'South Dakota', 'Pierre', '南达科他'],
  ['TN', 'Tennessee', 'Nashville', '田纳西'],
  ['TX', 'Texas', 'Austin', '得克萨斯', '德克萨斯', '得州'],
  ['UT', 'Utah', 'Salt Lake City', '犹他'],
  ['VT', 'Vermont', 'Montpelier', '佛蒙特'],
  ['VA', 'Virginia', 'Richmond', '弗吉尼亚'],
  ['WA', 'Washington', 'Olympia', '华盛顿'],
  ['WV', 'West Virginia', 'Charleston', '西弗吉尼亚'],
  ['WI', 'Wisconsin', 'Madison', '威斯康星'],
  ['WY', 'Wyoming', 'Cheyenne', '怀俄明'],
  ['DC', 'District of Columbia', 'Washington', '哥伦比亚特区', '华盛顿特区', 'Washington DC'],
  ['PR', 'Puerto Rico', 'San Juan', '波多黎各'],
  ['VI', 'Virgin Islands', 'Charlotte Amalie', '美属维尔京群岛'],
  ['GU', 'Guam', 'Hagåtña', '关岛'],
  ['AS', 'American Samoa', 'Pago Pago', '美属萨摩亚'],
  ['MP', 'Northern Mariana Islands', 'Saipan', '北马里亚纳群岛'],
];

/** Drops letter case, accents and punctuation, so that "Hawaiʻi" and "D.C." are found. */
export const folded = (text: string): string =>
  text
    .normalize('NFKD')
    .replace(/[^\p{L}\p{N}]|\p{Lm}/gu, '')
    .toLowerCase();

/** A state or territory by its code, or its English or Chinese name. */
export function findState(text: string): UsState | undefined {
  const wanted = folded(text).replace(/^美国/, '');
  const row = STATES.find(([code, name, , ...aliases]) =>
    [code, name, `${name} state`, ...aliases].some((spelling) =>
      [wanted, wanted.replace(/州$/, '')].includes(folded(spelling)),
    ),
  );
  return row && { code: row[0], name: row[1], capital: row[2] };
}
