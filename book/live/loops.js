// The browser has no Numba, and in NumPy a chapter's thousands of fits would take hours. So the
// loops of hmmref.engine that run once a step stand here again, under their own names and with their
// tuples spread out. Their comments are there. A table is flat: entry (t, j) is at t * N + j.
const TINY = 1e-300, MAX_ERROR = 1e260, POSITIVE_FROM = 1e-100, RESCALE_BELOW = 1e-30, SHIFT_BEYOND = 1e4;

function checked(r, table, N) {
  if (r < 0 || r * N >= table.length) throw new RangeError("the emission's scores name a row that their table does not have");
  return r * N;
}

function propagate(x, A, result) {
  const N = x.length;
  for (let j = 0; j < N; j++) {
    let sum = 0;
    for (let i = 0; i < N; i++) sum += x[i] * A[i * N + j];
    result[j] = sum;
  }
}

const vectors = (count, N) => Array.from({ length: count }, () => new Float64Array(N));

function forward(A, ends, positive, B, shifts, rows, from, to, filtered) {
  const N = ends.length / 2;
  const [alpha, error, next] = vectors(3, N);
  let totalError = 1 / POSITIVE_FROM, logScale = 0;
  next.set(ends.subarray(0, N));
  for (let t = from; t < to; t++) {
    const row = checked(rows[t], B, N);
    if (shifts.length) logScale += shifts[rows[t]];
    if (t > from) propagate(alpha, A, next);
    for (let j = 0; j < N; j++) alpha[j] = next[j] * B[row + j];
    if (!positive) {
      propagate(error, A, next);
      totalError = 0;
      for (let j = 0; j < N; j++) {
        if (alpha[j] <= TINY) alpha[j] = 0;
        totalError += error[j] = next[j] * B[row + j] + 1;
      }
    }
    let mass = 0;
    for (let j = 0; j < N; j++) mass += alpha[j];
    if (!(totalError < MAX_ERROR * mass)) return NaN;
    if (filtered.length) for (let j = 0; j < N; j++) filtered[t * N + j] = alpha[j] / mass;
    if (mass < RESCALE_BELOW) {
      for (let j = 0; j < N; j++) {
        alpha[j] /= mass;
        error[j] /= mass;
      }
      logScale += Math.log(mass);
    }
  }
  let mass = 0, endError = 1;
  for (let j = 0; j < N; j++) {
    mass += alpha[j] * ends[N + j];
    endError += error[j] * ends[N + j];
  }
  return endError < MAX_ERROR * mass ? logScale + Math.log(mass) : NaN;
}

function backward(At, ends, B, rows, from, to, table, pairs) {
  const N = ends.length / 2;
  const [beta, onward] = vectors(2, N);
  beta.set(ends.subarray(N));
  for (let t = to - 1; t >= from; t--) {
    let mass = 0;
    for (let i = 0; i < N; i++) mass += table[t * N + i] * beta[i];
    if (pairs.length && t < to - 1) {
      for (let j = 0; j < N; j++) {
        const share = onward[j] / mass;
        for (let i = 0; i < N; i++) pairs[j * N + i] += share * table[t * N + i];
      }
    }
    for (let i = 0; i < N; i++) {
      table[t * N + i] = (table[t * N + i] * beta[i]) / mass;
      onward[i] = (mass < RESCALE_BELOW ? beta[i] / mass : beta[i]) * B[rows[t] * N + i];
    }
    propagate(onward, At, beta);
  }
}

function forward_each(A, ends, positive, B, shifts, rows, bounds, first, last, table, results) {
  for (let k = first; k < last; k++) results[k] = forward(A, ends, positive, B, shifts, rows, bounds[k], bounds[k + 1], table);
  return results.subarray(first, last).includes(NaN);
}

function smooth_each(A, At, pairs, ends, positive, B, shifts, rows, bounds, first, last, table, results) {
  const redo = forward_each(A, ends, positive, B, shifts, rows, bounds, first, last, table, results);
  for (let k = first; k < last; k++) {
    if (!Number.isNaN(results[k])) backward(At, ends, B, rows, bounds[k], bounds[k + 1], table, pairs);
  }
  return redo;
}

function sum_gammas(A, gamma, rows, bounds, ends, sums) {
  const N = ends.length / 2;
  for (let k = 0; k < bounds.length - 1; k++) {
    for (let j = 0; j < N; j++) {
      ends[j] += gamma[bounds[k] * N + j];
      ends[N + j] += gamma[(bounds[k + 1] - 1) * N + j];
    }
  }
  for (let t = 0; t < rows.length; t++) for (let j = 0; j < N; j++) sums[rows[t] * N + j] += gamma[t * N + j];
}

function viterbi(logA, logEnds, logB, rows, psi, path) {
  const N = logEnds.length / 2;
  const [delta, next] = vectors(2, N);
  let shift = 0;
  next.set(logEnds.subarray(0, N));
  for (let t = 0; t < rows.length; t++) {
    for (let j = 0; t > 0 && j < N; j++) {
      let from = 0;
      for (let i = 1; i < N; i++) if (delta[i] + logA[i * N + j] > delta[from] + logA[from * N + j]) from = i;
      psi[t * N + j] = from;
      next[j] = delta[from] + logA[from * N + j];
    }
    const row = checked(rows[t], logB, N);
    let best = -Infinity;
    for (let j = 0; j < N; j++) best = Math.max(best, (delta[j] = next[j] + logB[row + j]));
    if (Math.abs(best) > SHIFT_BEYOND) {
      if (best === -Infinity) return best;
      for (let j = 0; j < N; j++) delta[j] -= best;
      shift += best;
    }
  }
  for (let j = 0; j < N; j++) delta[j] += logEnds[N + j];
  const best = Math.max(...delta);
  for (let t = rows.length - 1, state = delta.indexOf(best); t >= 0; state = psi[t-- * N + state]) path[t] = state;
  return shift + best;
}

function viterbi_each(logA, logEnds, logB, rows, bounds, first, last, path, results, psi) {
  for (let k = first; k < last; k++) {
    const steps = [bounds[k], bounds[k + 1]];
    results[k] = viterbi(logA, logEnds, logB, rows.subarray(...steps), psi, path.subarray(...steps));
  }
}

function draw(sums, row, width, uniform) {
  const target = uniform * sums[row * width + width - 1];
  let first = 0;
  for (let count = width, half; count > 1; count -= half) {
    half = count >> 1;
    if (sums[row * width + first + half - 1] <= target) first += half;
  }
  return first;
}

function _draw_each(sums, rows, uniforms, draws) {
  const width = sums.shape[1];
  for (let t = 0; t < rows.length; t++) draws[t] = draw(sums, rows[t], width, uniforms[t]);
}

function _walk(start, A, uniforms, path) {
  for (let t = 0; t < path.length; t++) path[t] = draw(t ? A : start, t ? path[t - 1] : 0, start.length, uniforms[t]);
}

const loops = { forward_each, smooth_each, sum_gammas, viterbi_each, _draw_each, _walk };

// The loop works in place, on the memory of NumPy's arrays.
export function run(name, ...values) {
  const buffers = values.map(value => value.getBuffer?.());
  try {
    return loops[name](...buffers.map((buffer, i) => (buffer ? Object.assign(buffer.data, { shape: buffer.shape }) : values[i])));
  } finally {
    for (const buffer of buffers) buffer?.release();
  }
}
