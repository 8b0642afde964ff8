// Made-up inputs of any size, the same on every run.
const WORDS = {
  en: `list create update delete search send read export invoice customer order ticket branch commit message channel
    calendar event file folder table query report payment account project the of for with by and returns given optional`,
  zh: '查询 创建 更新 删除 搜索 发送 读取 导出 发票 客户 订单 工单 分支 消息 日历 文件 表格 报告 支付 账户 项目 根据 指定 的 并 返回',
};
const SYLLABLES = 'ba ko mi ter lun sa dor ve pli nu gar tes'.split(' ');

function seeded(seed) {
  let state = seed + 1;
  return (count) => {
    state = (state * 48271) % 2147483647;
    return state % count;
  };
}

/** Common words, and one rare one in eight, so that the vocabulary grows with the text as a real one does. */
export function prose(language, length, seed) {
  const pick = seeded(seed);
  const words = WORDS[language].split(/\s+/);
  const piece = () => (language === 'zh' ? String.fromCharCode(0x4e00 + pick(2000)) : SYLLABLES[pick(12)]);
  const word = () => (pick(8) === 0 ? piece() + piece() + piece() : words[pick(words.length)]);
  if (language === 'en') return `${Array.from({ length }, word).join(' ')}.`;
  return Array.from({ length }, (_, at) => word() + (at % 6 === 5 ? '，' : '')).join('');
}

/** Text with line breaks and quotes, which JSON must escape. */
export function textOf(language, bytes) {
  const line = `"${prose(language, 14, 1)}"\n`;
  return line.repeat(Math.round(bytes / Buffer.byteLength(line)));
}

export const NEEDLE = { name: 'find_lighthouse', en: 'locate the nearest lighthouse', zh: '寻找最近的灯塔' };

/** About 800 bytes each, as in public servers. The last one is what searches look for. */
export function toolsOf(language, count) {
  return Array.from({ length: count }, (_, index) => {
    const field = (at) => ({ type: 'string', description: prose(language, 10, index * 5 + at) });
    const properties = { query: field(1), owner: field(2), cursor: field(3) };
    const isLast = index === count - 1;
    return {
      name: isLast ? NEEDLE.name : `${prose('en', 2, index).replace(/\W/g, '_')}${index}`,
      description: isLast ? NEEDLE[language] : prose(language, 50, index * 5),
      inputSchema: { type: 'object', properties, required: ['query'] },
    };
  });
}

export function check(right, what) {
  if (!right) throw new Error(`Wrong answer: ${what}`);
}
