"""Everything that the checker says, in English and Chinese."""

from hmmref.plot.language import Phrases

PHRASES: Phrases = {
    "comma": (", ", "、"),
    "passed": (
        "✓ {name} is right on all {tried} inputs (checked: {parts}).",
        "✓ {name} 在全部 {tried} 组输入上都正确（检查了 {parts}）。",
    ),
    "failed": ("✗ {name} is not right yet.", "✗ {name} 还不对。"),
    "blank": (
        "✗ {name} still has a blank. Replace the ... and run the cell again:\n    {line}",
        "✗ {name} 还有空没填。请把 ... 换成你的代码，再运行一次：\n    {line}",
    ),
    "unfinished": (
        "✗ {name} did not finish on this input:\n{given}\n\n"
        "Does each while loop change what its condition tests? The checker stopped it here:\n"
        "    {line}",
        "✗ {name} 在这组输入上没能运行结束：\n{given}\n\n"
        "是不是有死循环？请检查每个 while 的条件是否终会不成立。检查器在这一行中止了它：\n"
        "    {line}",
    ),
    "likely": ("Likely mistake: {mistake}", "可能的错误：{mistake}"),
    "unknown": (
        "This matches no single mistake that the checker knows. Work that input by hand, and "
        "compare each step with your code.",
        "这与检查器认识的任何一种错误都不吻合。请手算这组输入，再与代码逐步对照。",
    ),
    "input": ("The simplest input on which it fails:", "出错的输入中，最简单的一组是："),
    "cell": (
        "The first wrong cell is {cell}: you have {found}, and it should be {right}.",
        "第一个出错的格子是 {cell}：你的结果是 {found}，应为 {right}。",
    ),
    "value": (
        "Your {cell} is {found}, and it should be {right}.",
        "你算出的 {cell} 是 {found}，应为 {right}。",
    ),
    "no counts": (
        "The row {cell} has no counts. Any distribution will do there, but you have {found}.",
        "{cell} 这一行没有任何计数，取任何一个分布都可以，而你的结果是 {found}。",
    ),
    "paths": (
        "Your path:   {yours}\nA best path: {best}\nThey first differ at path[{step}].",
        "你的路径：{yours}\n最优路径：{best}\n两者从 path[{step}] 开始不同。",
    ),
    "not states": ("(the states are 0 to {last})", "（状态应是 0 到 {last} 的整数）"),
    "raised": ("Your code raised {error}", "你的代码抛出了异常 {error}"),
    "changed": ("After the call, this had changed: {names}.", "调用之后，{names} 被改动了。"),
    "none": (
        "It returned None. Is there a blank left, or no return statement?",
        "函数返回了 None。是还有空没填，还是漏写了 return？",
    ),
    "not numbers": (
        "It returned {found}, which is not made of numbers.",
        "函数返回了 {found}，这不是由数组成的结果。",
    ),
    "missing": ("The answer has no {part}.", "返回值里缺少 {part}。"),
    "shape": (
        "Your {part} has shape {found}, and should have shape {shape}.",
        "你的 {part} 形状是 {found}，应为 {shape}。",
    ),
    "state by time": (
        "Your {part} has shape {found}, which is state × time. Put time first: shape {shape}.",
        "你的 {part} 形状是 {found}，即“状态 × 时间”。请把时间放在第一维，形状应为 {shape}。",
    ),
    "returns": ("It should return {form}.", "应当返回{form}。"),
}

RETURNS: Phrases = {
    "joint": ("one number, P(O, Q)", "一个数，即 P(O, Q)"),
    "forward": ("the whole table alpha, T × N", "整张 alpha 表（T × N）"),
    "backward": ("the whole table beta, T × N", "整张 beta 表（T × N）"),
    "posteriors": (
        "gamma (T × N), with or without xi ((T − 1) × N × N)",
        " gamma（T × N），可以再加上 xi（(T − 1) × N × N）",
    ),
    "viterbi": (
        "a path of T states, with or without its probability",
        "由 T 个状态组成的路径，可以再加上它的概率",
    ),
    "log_viterbi": (
        "a path of T states, with or without its log probability",
        "由 T 个状态组成的路径，可以再加上它的对数概率",
    ),
    "log_sum_exp": ("one number", "一个数"),
    "log_forward": ("the whole table of log alpha, T × N", "整张 log alpha 表（T × N）"),
    "count": ("pi (N), A (N × N) and B (N × M)", " pi（N）、A（N × N）和 B（N × M）"),
}
RETURNS["reestimate"] = RETURNS["count"]

MISTAKES: Phrases = {
    "transposed": (
        "the transitions are transposed. A[i, j] is the move from i to j: a row is where you are, "
        "a column is where you go.",
        "转移的方向弄反了（转置）。A[i, j] 是从 i 到 j：行是出发的状态，列是到达的状态。",
    ),
    "B transposed": (
        "B is transposed. Its rows are states and its columns are symbols: B[j, obs[t]].",
        "B 被转置了。它的行是状态，列是符号，应写作 B[j, obs[t]]。",
    ),
    "first emission": (
        "the first emission is left out. The first state emits obs[0], like every other.",
        "漏掉了第一次发射。第一个状态和其他状态一样，也要发射观测，即 obs[0]。",
    ),
    "last emission": (
        "the last emission is not counted. T steps have T − 1 moves, but T emissions.",
        "最后一次发射没有计入。T 个时刻只有 T − 1 次转移，却有 T 次发射。",
    ),
    "no start": ("the start probabilities pi are left out.", "漏掉了初始概率 pi。"),
    "extra move": (
        "there is a move before the first observation. pi is already the distribution of the "
        "state that emits obs[0].",
        "第一个观测之前多做了一次转移。pi 本身就是发射 obs[0] 的那个状态的分布。",
    ),
    "off by one": (
        "the observation is off by one step. A move is followed by the observation of the step "
        "that it arrives at, and you use the one before.",
        "观测错开了一个时刻。转移之后发射的，应是到达时刻的观测，而你用了前一个。",
    ),
    "symbols from 1": (
        "1 is subtracted from the symbols. They already count from 0.",
        "把符号减了 1。obs 本来就是从 0 开始编号的。",
    ),
    "states from 1": (
        "the states count from 1. In code they count from 0.",
        "状态是从 1 开始编号的。代码里应从 0 开始。",
    ),
    "no emissions": (
        "the emission probability is missing from the recursion.",
        "递推时漏乘了发射概率。",
    ),
    "wrong emitter": (
        "the wrong state emits. After a move from i to j, the emission comes from j.",
        "发射观测的状态弄错了。从 i 转移到 j 之后，发射观测的是 j。",
    ),
    "max for sum": (
        "a maximum in place of the sum. That keeps only the best term, and all of them count.",
        "把求和写成了求最大值。这样只留下了最大的一项，而每一项都应当算上。",
    ),
    "sum for max": (
        "a sum in place of the maximum. That is the forward algorithm; Viterbi keeps only the "
        "best way into each state.",
        "把求最大值写成了求和。那是前向算法；维特比算法对每个状态只保留最优的来路。",
    ),
    "last term only": (
        "only the last term of the sum survives. Is there an = where you need +=?",
        "求和只剩下了最后一项。是不是把 += 写成了 =？",
    ),
    "stops early": (
        "the loop stops one step early. A range leaves out its end point.",
        "循环少走了一步。range 不包含终点。",
    ),
    "scaled": (
        "each row is divided by its sum. That gives the filtered probabilities; alpha is the "
        "joint probability, before dividing.",
        "每一行都除以了该行之和，得到的是滤波概率。alpha 是联合概率，不需要归一化。",
    ),
    "beta start": (
        "beta does not start at 1. Nothing is left to observe after the last step, so the last "
        "row is all 1s.",
        "beta 没有从 1 开始。最后一个时刻之后没有观测需要解释，所以最后一行应全为 1。",
    ),
    "own emission": (
        "beta includes the observation of its own step, so it does not start at 1. It covers "
        "only the later ones.",
        "beta 把本时刻的观测也算了进去，因而没有从 1 开始。它只负责此后的观测。",
    ),
    "reversed": (
        "the result runs backwards in time. Reverse it before you return it.",
        "结果的时间顺序是倒的。返回之前请把它反转过来。",
    ),
    "not normalised": (
        "the rows are not normalised. The proportions are right, but each distribution must "
        "sum to 1.",
        "没有正确地归一化。比例是对的，但每个分布之和必须为 1。",
    ),
    "wrong axis": (
        "the division runs along the wrong axis. Divide each row by its own sum: "
        "sum(axis=1, keepdims=True).",
        "归一化的方向错了。每一行应除以本行之和：sum(axis=1, keepdims=True)。",
    ),
    "filtered": (
        "gamma ignores beta. That is filtering, which sees only the past.",
        "gamma 没有用到 beta。这是滤波，只看到了过去的观测。",
    ),
    "xi factor": (
        "a factor of xi is missing or misplaced. After the move to j come both B[j, obs[t + 1]] "
        "and beta[t + 1, j].",
        "xi 少乘或错乘了一个因子。转移到 j 之后，既要乘 B[j, obs[t + 1]]，也要乘 beta[t + 1, j]。",
    ),
    "xi product": (
        "xi is a product of two gammas. Neighbouring states are not independent.",
        "把 xi 算成了两个 gamma 的乘积。相邻的状态并不独立。",
    ),
    "no backtracking": (
        "no backtracking. You take the largest delta at each step, but those are the ends of "
        "different paths. Follow the back-pointers from the best last state.",
        "没有回溯。你在每个时刻都取了最大的 delta，可它们是不同路径的终点。"
        "应从最优的终点出发，沿回溯指针往回走。",
    ),
    "successors": (
        "no backtracking. You store the best state to go to, and return a row of that table. "
        "Store the best state to have come from, and follow those pointers back.",
        "没有回溯。你记下的是下一步最好去哪里，再直接返回表中的一行。"
        "应当记下上一步最好从哪里来，再沿指针往回走。",
    ),
    "greedy": (
        "greedy decoding. You commit to a state at each step, but a later observation can change "
        "the best choice. Keep one survivor for every state.",
        "这是贪心解码。你每一步都定下一个状态，可后来的观测会改变最佳选择。"
        "应为每个状态各保留一条幸存路径。",
    ),
    "posterior": (
        "posterior decoding. The most probable state at each step is not the most probable path.",
        "这是后验解码。每一步概率最大的状态连起来，不等于概率最大的路径。",
    ),
    "pointer row": (
        "the back-pointers are read one step off. path[t] is in row t + 1 of psi.",
        "回溯指针错开了一个时刻。path[t] 要到 psi 的第 t + 1 行去查。",
    ),
    "fixed pointer": (
        "every back-pointer is read from the last state's column. Move to each state as you "
        "find it.",
        "回溯时总在查终点状态的那一列。每找到一个状态，就应当改查它的指针。",
    ),
    "last state": (
        "backtracking always starts from state 0. Start from the largest entry of the last delta.",
        "回溯总是从状态 0 开始。应从最后一个时刻 delta 最大的状态开始。",
    ),
    "logarithm": (
        "you return logarithms. This exercise asks for plain probabilities.",
        "返回的是对数。这道题要的是概率本身。",
    ),
    "no logarithm": (
        "you return plain probabilities. This exercise asks for their logarithms.",
        "返回的是概率本身。这道题要的是它的对数。",
    ),
    "base": (
        "the logarithms have another base. Use natural ones, np.log.",
        "对数的底不对。请用自然对数 np.log。",
    ),
    "unlogged": (
        "plain probabilities are added where logarithms belong. Take the log of pi, A and B.",
        "该加对数的地方加了概率本身。pi、A、B 都要取对数。",
    ),
    "logs multiplied": (
        "logarithms are multiplied. A product of probabilities is a sum of logarithms.",
        "把对数乘在了一起。概率相乘，对应的是对数相加。",
    ),
    "logs added": (
        "logarithms are added, which multiplies the probabilities. To add probabilities, use "
        "log-sum-exp.",
        "把对数直接相加，等于把概率相乘。要把概率相加，得用 log-sum-exp。",
    ),
    "log zero": (
        "log 0 is taken to be 0, which makes the impossible certain. It is -np.inf.",
        "把 log 0 当成了 0，不可能的事就成了必然的事。它应是 -np.inf。",
    ),
    "floor": (
        "a small number stands in for 0, so the impossible becomes possible. Let log 0 be -np.inf.",
        "用一个很小的数代替了 0，不可能的事就变得可能了。让 log 0 等于 -np.inf 即可。",
    ),
    "underflow": (
        "underflow. Somewhere you form the probability itself, and it is beyond the range of "
        "floats. Stay in logarithms, and subtract the largest before any exp.",
        "下溢。某一步算出了概率本身，而它超出了浮点数的范围。"
        "请全程使用对数，取 exp 之前先减去最大值。",
    ),
    "lost state": (
        "one state underflows. Scaling a whole row protects its leader, but a state far behind "
        "becomes 0 and never recovers. Use a separate log-sum-exp for each cell.",
        "有一个状态下溢了。整行一起缩放只能保住领先者，远远落后的状态会变成 0，再也追不回来。"
        "请对每一格单独做 log-sum-exp。",
    ),
    "shift": (
        "the largest value is subtracted, but never added back.",
        "减去了最大值，最后却没有加回来。",
    ),
    "all impossible": (
        "when every entry is -inf, subtracting the largest gives NaN. Return -np.inf first.",
        "各项都是 -inf 时，减去最大值会得到 NaN。这时应直接返回 -np.inf。",
    ),
    "empty row": (
        "a row with no counts is not a distribution. Do not divide 0 by 0: make the row "
        "uniform, or keep the old one.",
        "没有计数的那一行不是一个分布。不要用 0 除以 0：可以取均匀分布，或保留原来的值。",
    ),
    "denominator": (
        "A's denominator counts the last step, from which no move is made, so the rows are not "
        "normalised.",
        "A 的分母算上了最后一个时刻，可那之后并没有转移，所以各行没有归一化。",
    ),
    "all starts": (
        "pi is estimated from every step. Only the first step of a sequence is a start.",
        "pi 用到了所有时刻。只有每条序列的第一个时刻才算起点。",
    ),
    "joined": (
        "the sequences are joined end to end. No move leads from one to the next.",
        "把各条序列首尾相接了。上一条的末尾到下一条的开头并没有发生转移。",
    ),
    "one sequence": (
        "only one of the sequences is counted. Add up the counts of all before you divide.",
        "只统计了其中一条序列。应先把所有序列的计数加起来，再做除法。",
    ),
    "repeats": (
        "repeats are counted once. Both = and += with an array of indices write each cell only "
        "once: use += in a loop, or np.add.at.",
        "重复出现的只算了一次。用 = 赋值，或对下标数组用 +=，每格都只写一次；"
        "请在循环里用 +=，或改用 np.add.at。",
    ),
    "pseudocounts": (
        "1 is added to the counts. That is often wise, but this exercise asks for plain "
        "maximum likelihood.",
        "给计数加了 1。这往往是明智的，但这道题要的是不加伪计数的极大似然估计。",
    ),
    "not updated": (
        "part of the model comes back as it went in. Update all of pi, A and B.",
        "模型有一部分原样返回了。pi、A、B 都要更新。",
    ),
    "changes input": (
        "the function changes its inputs, so the caller's data is spoilt. Work on a copy: "
        "x = pi is not one, and x *= y then overwrites pi.",
        "函数改动了传入的参数，调用者的数据就被破坏了。请在副本上计算："
        "x = pi 并不复制，接着写 x *= y 就会改掉 pi。",
    ),
}
