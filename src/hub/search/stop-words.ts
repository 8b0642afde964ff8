const words = (text: string): string[] => text.trim().split(/\s+/);

/** Grammar words, which say nothing about a tool. */
export const STOP_WORDS: ReadonlySet<string> = new Set(
  words(`
  a about above after again against also am an and another any anyone anything are aren as at be because been before
  being below between both but by can cannot could couldn did didn do does doesn doing don during each eg either else
  etc even ever every few for from further had has have having he hello her here hers hey hi him his how however i ie if
  in into is isn it its itself just kindly let ll may maybe me might mine more most much must my myself no nor not of on
  once only onto or other others our ours own per please quite rather re really same shall she should so some someone
  something such than thank thanks that the their theirs them then there these they this those though through thus to
  too under until upon us ve very via was wasn we were what whatever when where whether which while who whom whose why
  will with within without won would yet you your yours yourself
  的 了 吗 呢 吧 啊 呀 是 在 和 与 及 或 把 被 给 对 从 向 为 以 于 之 其 这 那 我 你 您 他 她 它 请 帮 也 都 就 还 又 很 并 等 个 些 有
  要 想 能 会 中 里 到 将 该 此 我们 你们 他们 我的 你的 这个 那个 这些 那些 一个 一下 一些 什么 怎么 怎样 怎么样 如何 哪些 哪个
  可以 能否 是否 帮我 帮忙 请问 麻烦 谢谢 然后 以及 或者 并且 而且 但是 因为 所以 如果 需要 想要 我想 我要 进行 通过 用于 根据 关于
`),
);

/** Words that requests and descriptions use whatever their subject. They count, but for little. */
export const WEAK_WORDS: readonly string[] = words(`
  able access all allow assist assistance available based best better certain currently detail detailed different easily
  easy enable ensure especially example find first get give given go going good great help helpful include including
  information interested know like look looking lot make many need new next now offer one out particular possible
  provide regarding related relevant return see show specific specifically specified support sure take tell thing think
  tool try two understand up use used useful user using various want way well wonder
`);
