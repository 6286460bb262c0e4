//! The forms that programs are made of. `$` and a letter is a hole, which `Generator::fill` describes.

pub type Forms = &'static [&'static str];

#[rustfmt::skip]
pub const TARGETS: Forms = &[
    "s.v[0]", "s.v[1]", "s.v[2]", "s.v[3]", "local[$a]", "row[$r]", "row[$r]", "alias[$r]", "out[$o]", "s.pair.low",
    "s.mixed.word", "t.after[t.tid ^ 5]",
];

#[rustfmt::skip]
pub const WORD_LEAVES: Forms = &[
    "$l", "$l", "s.v[$m - 1]", "$k", "in[$n]", "in[t.tid + $n]", "in[@ * t.n + t.tid]", "(in + 100)[t.offset - int(@) * $m]",
    "u32(@)", "u32(t.tid)", "u32(t.n)", "t.before[(t.tid + $s) % THREADS]", "u32(s.bits.a)", "u32(s.bits.b)", "u32(s.bits.c)",
    "u32(s.mixed.tag)", "u32(s.mixed.half)", "s.pair.high", "u32(((const unsigned char*)row)[$r])",
    "load<u32>((const char*)alias + $r)", "u32(table[$a])", "t.keys[$m]", "t.keys[t.offset]", "__ldg(in + $n)",
    "((const Quad*)in)[t.tid].lane[$m - 1]",
];

#[rustfmt::skip]
pub const WORDS: Forms = &[
    "($e + $e)", "($e - $e)", "($e * $e)", "($e & $e)", "($e | $e)", "($e ^ $e)", "(~$e)", "(0 - $e)", "($e + $k)", "($e * $k)",
    "($e & $k)", "($e | $k)", "($e << $s)", "($e >> $s)", "($e << ($e & 31))", "u32(int($e) >> ($e & 31))", "u32(int($e) >> $s)",
    "($e / $du)", "($e % $du)", "u32(int($e) / $d)", "u32(int($e) % $d)", "u32(int($e) / -$d)", "($e / ($e | 1))",
    "($c ? $e : $e)", "u32($c)", "u32((signed char)$e)", "u32((short)$e)", "u32((unsigned char)$e)", "u32($w)",
    "u32($w >> 32)", "least<u32>($e, $e)", "u32(least<int>($e, $e))", "max($e, $e)", "rotate<$s>($e)", "fold($e, $w, $c)",
    "recurse($e, t.n % 4)", "dispatch($c, $e, $e)", "([&](u32 x) { return x + $e; })($e)", "u32(whole($f))", "u32(whole($g))",
    "u32($i)", "u32($i)", "in[($i) & 255]", "u32(__popc($e))", "u32(__clz($e))", "u32(__ffs($e))", "__umulhi($e, $e)",
    "($e % (t.keys[0] >> $s | 1))", "($e / (t.keys[1] | 1))", "u32(int($e) / (t.offset - 6))", "u32(int($e) % (t.length + 1))",
    "u32(int($e >> 1) % int($e | 1))", "whole_parts<u32>($e, $e | 1)", "u32(whole_parts<int>($e, $e >> 1 | 1))", "magnitude($e)",
    "($e * u32($c))", "u32((signed char)((signed char)$e * $m + (unsigned char)$e))", "u32((signed char)($e >> 8 * ($m - 1)))",
    "u32([](int x) { return x <$?=? $?-?$s ? $?-?$s : x > 9 ? 9 : x; }($i))", "u32([](int x) { return x < -3 ? -3 : x > $s ? $s : x; }($i))",
    "u32([](int x) { return x >$?=? 7 ? 7 : x < $?-?8 ? -8 : x; }($i))", "u32((unsigned char)(255 - (unsigned char)$e))",
    "($c ? s.v[0] : $c ? s.v[0] : $e)", "($c ? $c ? $e : s.v[1] : s.v[1])", "u32($c && !($c || $c || $c))",
    "u32(pow($m.5, 3.0) + 0.3)", "u32(expf($m.f) * logf(1$m.f))", "u32(atan2($m.0, cos(-$m.0)) * 100)",
];

#[rustfmt::skip]
pub const WIDE_LEAVES: Forms = &["s.w[0]", "s.w[1]", "s.mixed.wide", "u64(s.bits.d)", "u64($l)", "u64(int($l))", "u64(@)"];

#[rustfmt::skip]
pub const WIDES: Forms = &[
    "($w + $w)", "($w - $w)", "($w * $w)", "($w ^ $w)", "($w & $k)", "($w << $s)", "($w >> ($e & 63))", "u64(i64($w) >> $s)",
    "($w / $du)", "($w % $du)", "u64(i64($w) / $d)", "($w / ($w | 1))", "u64(i64($w) % (i64($e) + 1))", "(u64($e) * $e)",
    "u64(i64(int($e)) * int($e))", "u64(int($e))", "u64(i64($i) * $i)", "(u64($e) << 32 | $e)", "($c ? $w : $w)",
    "u64((unsigned __int128)$w * $w >> 64)", "u64((__int128(i64($w)) - i64($w)) >> $s)",
];

/// Below 2²¹, so that the three levels of [`SIGNEDS`] that fit in an expression cannot overflow.
#[rustfmt::skip]
pub const SIGNED_LEAVES: Forms = &[
    "t.tid", "t.n", "int(@)", "$s", "(-$s)", "(int($l % 1000) - 500)", "int((signed char)$l)", "int(s.bits.b)", "(t.tid * t.length)",
    "int(s.mixed.half)", "(int(@) * s.bits.b)",
];

#[rustfmt::skip]
pub const SIGNEDS: Forms = &[
    "($i + $i)", "($i - $i)", "($i + $s)", "($i * $m)", "($i * -$m)", "(-$i)", "($i / $m)", "($i % $s)", "($i >> $m)", "($i & $s)",
    "abs($i)", "min($i, $i)", "max($i, $i)", "($c ? $i : $i)", "($i / t.n)",
    "($i * t.n / t.n)",
];

pub const FLOAT_LEAVES: Forms =
    &["s.f[0]", "s.f[1]", "float($l % 4096)", "0.0f", "(-0.0f)", "1.0f", "2.0f", "0.$sf", "float($i)"];

#[rustfmt::skip]
pub const FLOATS: Forms = &[
    "($f + $f)", "($f - $f)", "($f * $f)", "($f / $f)", "($f / 4)", "(-$f)", "fabsf($f)", "fmaf($f, $f, $f)", "floorf($f)",
    "least($f, $f)", "($c ? $f : $f)", "float($g)", "float($w)", "float(int($e))", "float($c)", "floorf(float($i))", "($f / 3.7f - $f / -0.3f)",
    "(sqrtf(fabsf($f)) + sqrtf($f))", "(1 / $f - 1 / $f)", "($f / s.f[1] + $f / s.f[1] - $f / s.f[1])", "($f / t.length + $f / t.length)",
];

pub const DOUBLE_LEAVES: Forms = &["s.d", "double($f)", "$s.1", "double(int($l))"];
#[rustfmt::skip]
pub const DOUBLES: Forms = &[
    "($g + $g)", "($g * $g)", "($g - $g)", "($g / 8)", "double(i64($w))", "double($f)", "($g / $s.1)", "($g / s.d - $g / s.d)",
    "($g / (t.offset - 2))",
];

#[rustfmt::skip]
pub const COMPARISONS: Forms = &[
    "($e < $e)", "(int($e) <= int($e))", "(int($e) > 0)", "($e % 3 == 0)", "(($e & 4) != 0)", "(t.tid < $s)", "(t.n > $m)",
    "(i64($w) < i64($w))", "($i < $i)", "($i >= 0)", "($i + $m > $i)", "(int(@) == $m)", "($f < $f)", "(!($f >= $f))", "($g != $g)",
    "((signed char)$e == (signed char)$e)", "((signed char)($l >> 8) != (signed char)($l >> 8))", "(short($l >> 16) == short($l >> 16))",
    "(float($e % 32) < $s)", "(fabsf(float($i)) >= $m - 1)", "(($w & 0xffffffff) < $w >> 32)", "(i64($w) >> 32 <= $i)",
    "(($e >> $s & $m) != 0)", "(($i >> $s & $k) == 0)", "(($c ? t.n - 1 : t.n) < t.n)", "(t.tid == ($c ? t.tid + $m : t.tid))",
];

pub const CONNECTIVES: Forms = &["($c && $c)", "($c || $c)", "(!$c)", "($c != $c)"];

/// A total that all threads update has one operation, so that their order does not matter.
#[rustfmt::skip]
pub const STATEMENTS: Forms = &[
    "$l = $e;", "$l = $e + 1;", "$l += $e;", "$l -= $e;", "$l ^= $e;", "s.w[0] = $w;", "s.w[1] += $w;", "s.mixed.wide ^= $w;",
    "s.f[0] += $f;", "s.f[1] = $f;", "s.d -= $g;", "s.bits.a += $e;", "s.bits.b = int($e);", "s.bits.c ^= $e;", "s.bits.d = $w;",
    "s.mixed.tag += $e;", "s.mixed.half = short($e);", "exchange($l, $l);", "((unsigned char*)alias)[$r] = $e;",
    "s.pair = opaque(s.pair, &$l);", "*($c ? &$l : &$l) += $e;", "{ Mixed m = s.mixed; m.word = $e; if ($c) s.mixed = m; }",
    "{ Quad q = load<Quad>(in + 4 * (($n) % 32)); q.lane[1] += $e; memcpy(row + 4 * (($r) % 8), &q, sizeof q); }",
    "{ Quad& q = ((Quad*)row)[$m]; q.lane[0] = $e; q.lane[1] = $e; q.lane[3] += q.lane[2]; q.lane[2] = $e; }",
    "{ Pair& p = ((Pair*)out)[$a]; u32 low = p.low; $l = $e; p.low = p.high; p.high = low; }",
    "for (int k = 0; k < t.n; k++) { short half[2]; memcpy(half, &s.v[3], 4); half[$m % 2] ^= half[0] >> 1; memcpy(&s.v[3], half, 4); }",
    "{ u32 x = $e, y = $e; $l += x > y ? x / (y | 1) : y; $l ^= x > y ? x / (y | 1) : $?1 +? y; }",
    "{ u64 both = $w; memcpy(&s.pair, &both, 8); }", "memset(local + $m, $s, 4 * $m);",
    "atomicAdd(&totals->word[0], $e);", "atomicXor(&totals->word[1], $e);", "atomicMax(&totals->word[2], $e);",
    "atomicOr(&totals->word[3], 1u << $e % 32);", "atomicAdd(&totals->wide, $w);", "atomicAdd(&counts[$e % TOTALS], $e);",
    "{ u32 old = atomicAdd(&alias[$r], $e); $l ^= old; }", "{ u32 old = atomicExch(&t.after[t.tid ^ 5], $e); $l += old; }",
    "{ u32 old = atomicCAS(&row[$r], alias[$r], $e); $l += old; }",
];

/// Loops of many trips, as real kernels have them. `t.length` is below `OUTPUTS`.
#[rustfmt::skip]
pub const IDIOMS: Forms = &[
    "for (int k = $m - 1; k < t.length; k++) $l += in[t.tid + k * $m] * $e;",
    "for (int k = t.length; k > 0; k -= $m) out[k] = out[k - 1] + $e;",
    "for (const u32 *p = in + t.tid, *end = p + t.length; p != end; ++p) $l ^= *p + $e;",
    "for (u64 k = t.tid; k < u64(t.length) * 4; k += t.n) s.f[0] += float(in[k] & 255) * s.f[1];",
    "for (int k = 0; k < t.length; k++) out[k] += in[k * t.offset + $s] ^ $e;",
    "for ($?unsigned? int k = t.tid % 8; k < u64(t.keys[0]) * t.keys[1] % 97 $?+ t.length % 8?; k += $m) $l += in[k] * k;",
    "for (int k = t.offset - $m; k $?+ 1 ?<= i64(t.keys[1]) * t.n % 41 - 9; k++) $l ^= in[k + 8] + k;",
    "for ($?unsigned? int k = t.offset - $m; k < $?u64?($?-?(i64(t.keys[0]) << $s) + t.n); k++) { $l += k; if (k > 40) break; }",
    "for ($?unsigned? int k = 0; k $?* $m ?+ t.offset $?+ 3 ?< t.length; k += $m) out[k] += in[k * $m + t.offset] ^ k;",
    "for (int k = t.offset; t.length - k * (t.n + 1) > $m; k++) $l ^= in[t.length - k * (t.n + 1)];",
    "for (int k = $m; t.n + k < $?i64?(u64(t.keys[0]) * t.keys[1] % 61); k++) s.v[0] = s.v[0] * 3 + in[t.n + k];",
    "for ($?unsigned? int k = t.offset; k < t.length && k $?+ t.tid ?< t.n * 9; k++) out[k] ^= in[k + t.tid] + $e;",
    "for (int k = 0; k <= t.length; k += $m) { if (k $?- t.offset ?> t.tid) break; s.v[1] += in[k] * k; }",
    "for (u32 k = 0; k < u32(t.length); k++) { if (k + t.keys[1] >= 0 - u32(t.tid)) break; $l += in[k] ^ k; }",
    "{ int k = 0; do $l += in[k] + 1; while (++k < t.n - 3 && k + t.tid < t.length); }",
    "for (u32 k = t.tid % 8; k <= u32(t.length); k += $m) { out[k] ^= k * $k; row[$r] += out[t.length - k]; }",
    "for (int k = -t.length; k < t.offset; k++) s.w[1] += i64(k * t.n + $i) * in[128 + k * 2];",
    "{ int k = 0; while (k < t.length && (in[k] & 7) != $e % 8) k++; $l += k; }",
    "{ int k = 0; do out[k] ^= $e; while (++k < t.length); }",
    "{ u32 sums[2][3] = {}; for (int k = 0; k < t.n; k++) for (int a = 0; a < 2; a++) for (int b = 0; b < 3; b++) \
       sums[a][b] += in[k * t.length / 2 + a] * (alias[k + b] + $e); $l += sums[0][2] - sums[1][$m % 3]; }",
    "for (int a = 0; a < t.n; a++) for (int b = a; b < t.offset + $m; b++) out[a * 4 + b] += in[b * t.n + a] + out[b];",
    "{ u32 window[3] = {$e}; for (int k = 0; k < t.length; k++) { window[2] = window[1], window[1] = window[0], \
       window[0] = in[k + t.tid]; out[k] = window[0] - 2 * window[1] + window[2]; } }",
    "for (int a = 0; a < t.n; a++) { int b = a; for (; b <= t.offset + a * $m; b += $m) if (in[a + b] & 1) s.v[2] += in[b]; $l ^= b; }",
    "for (int a = 0; a < t.n; a++) { int b = -a; for (; b < t.offset; b++) if (b >= 0 && b + a < t.n) $l += in[b] * row[a]; $?$l ^= b;? }",
    "for (int a = 0; a < t.offset; a++) { int b = t.n; do s.v[0] = s.v[0] * 5 + alias[b]; while (--b > a * $m); }",
    "for (int k = 0; k < t.length % 29; k++) row[k] = alias[k] * 3 + $s;",
    "for (u32 k = $m - 1; k < u32(t.length) % 29; k++) alias[k] += row[k] ^ s.v[$m - 1];",
    "for (int k = t.length % 28; k >= 0; k--) { row[k] ^= alias[k] + k; $?alias[k] += row[k + $m];? }",
    "for (int k = t.tid % 2; k < 28; k += u32(t.n % 3 + 1)) { alias[k] = row[k] + 1; $?s.v[0] += row[k + $m];? }",
    "for (int k = 0; k < t.length % 28; k++) row[k + $m - 1] += row[k + $m - 1] >> 1;",
    "for (int k = 0; k < t.length % 14; k++) row[$r] += alias[k $?* 2?];",
    "for (int k = $m - 1; k < t.length % 29; k++) row[$m - 1] += row[k];",
    "for (int k = 0; k < t.length; k++) { row[$m] += alias[$m - 1]; row[$m + 4] ^= alias[$m]; }",
    "for (int k = 0; k < t.length % 14; k++) if (alias[k] & $m) row[2 * k] = alias[13 - k];",
    "for (int k = 0; k < t.length; k++) s.v[1] = s.v[1] * 3 + in[t.tid / 2 * 4 + t.offset % 2 + k] $?* out[k]?;",
    "for (u32 k = t.length; k > 0; k--) out[k - 1] = in[k + t.offset * 4 - 1] + $s;",
    "for (int k = 0; k < t.length; k++) s.v[2] += in[3 * k] * in[3 * k + 1] - in[3 * k + 2];",
    "for (u32 k = 0; k < u32(t.length); k++) s.v[3] = s.v[3] * 31 + ((const unsigned char*)alias)[k + 4u * t.n];",
    "for (u32 k = 0 - u32(t.n); k != u32(t.length) / 2; k++) s.v[0] += in[k + u32(t.n) $?+ t.offset?];",
    "for (int k = t.offset; k < t.length % 29; k++) { if ($?!?(k == t.offset)) alias[k % 8] = $e; $l += k; }",
    "for ($?unsigned? int k = 0; k < t.length % 29; k++) { if (k > 0) s.v[0] += row[k - 1]; row[k] ^= $e; }",
    "for (int k = t.n; k >= 0; k--) { if (k < t.n) out[k] += out[k + 1]; else $l = $e; $?if ($c) break;? }",
    "{ bool first = true; for (int k = 0; k < t.n; k++) { if (!first) out[k] = $e; first = false; $l ^= k; } }",
    "for (int a = 0; a < t.n; a++) { u32 x = in[a]; for (int b = 0; b < t.offset; b++) x ^= row[a + b]; out[a] += x; }",
    "for (int k = -3; k < t.length; k++) if (k - t.n >= 0 && t.tid > $s && k - t.n < t.offset - 1 $?&& t.n != $m?) $l += k;",
    "for (int k = -3; k < t.n; k++) { int at = k + $i; if (at < 0 || t.n > $m || at >= t.length - 20) continue; $l ^= in[at]; }",
    "{ u32* p = row; for (int k = 0; k < t.length % 8; k++) { p = (u32*)((char*)p + 4 * (t.offset - 1) * (t.offset > 0)); *p += $e; } }",
    "{ row[t.n] = $e; for (int k = 0; k < t.length; k++) { if ($c) row[t.n] = row[t.n] * 3 + k; $?if (k == $m) alias[$m] = k;? } }",
    "{ struct { u32 items[4], at; } q = {{$e}, 4}; for (int k = 0; k < t.length; k++) { if (q.at >= 4) q.items[2] += k, q.at = $m - 1; \
       out[k] += q.items[q.at++ % 4]; $?if ($c) memset(&q, 0, 4 * (t.n % 6));? } $l += q.at; }",
    "{ u32 *__restrict__ a = row + t.n, *__restrict__ b = alias + 16; for (int k = 0; k < t.offset; k++) a[k] += b[$m] + b[k], b[0]++; }",
    "for (int k = 0; k < t.n; k++) { u32 *__restrict__ a = row + k % 2 * 8; const u32* __restrict__ b = row + (k + 1) % 2 * 8; \
       a[0] += b[0]; a[1] ^= b[1] + b[0]; for (int j = 0; j < t.offset; j++) $?*a++ += *b++,? a[2] += b[j]; }",
    "{ u32* kept; { u32 *__restrict__ a = row, *__restrict__ b = alias; a[$m] += 1; kept = b; } *kept += 2; $l ^= row[0]; }",
    "{ u32* __restrict__ a = row + 16; a[1] = $s; { u32* __restrict__ b = t.n > 9 ? row : a + t.offset; b[0] += 3; } s.v[0] += a[1]; }",
];

/// These use the program's own classes and templates.
#[rustfmt::skip]
pub const CALLS: Forms = &[
    "{ u32 got = helper<$t, $m>($e, ARGUMENTS); $l += got; }",
    "{ Box<$t, $m> a($e + 1), b = a; b += Box<$t, $m>($e); u32 got = ($c ? a : b).mix(ARGUMENTS); $l ^= got; }",
    "{ Box<$t, $m> a($e + 1); Base b = a; Base& chosen = $c ? a : b; u32 got = chosen.mix(ARGUMENTS); $l += got; }",
    "{ auto a = Box<$t, $m>($e).changed($e); for (auto item : a.items) $l += item; }",
];

/// Threads part ways in these.
#[rustfmt::skip]
pub const BRANCHES: Forms = &[
    "if ($c) $b", "if ($c) $b else $b", "{ Restore guard($l); $b }", "if (t.offset & $m) $b else $b",
    "switch ($e % 5) { case 0: $b break; case 1: $b case 3: $b break; default: $b }",
    "{ bool taken = $c; if (taken) $b $b if (!taken) $b }", "do { $b if ($c) break; $b } while (false);",
    "if ($c) out[t.n] = $e; else if ($c) out[t.n] = s.v[0] + 1; else if ($c) { $b out[t.n] = s.v[0] + 1; }",
    "if (t.n == $m) row[t.n] = alias[1]; else if (t.offset == 1) { $?alias[1]++;? row[t.n] = alias[1]; }",
    "{ u32 old = row[t.n]; if ($c) row[t.n] = $e; else if ($c) { $?alias[$m] = old;? $l += row[t.n]; } s.v[1] += row[t.n]; }",
    "{ u32 x = $e; Pair p = s.pair; if ($c) { if (x > p.low || (x == p.low && $c)) p = {x, s.v[0]}; } s.pair = p; }",
    "if ($c) { $b alias[row[0] % 8] = $e; } else { $l = $e; alias[row[0] % 8] = $e; }",
];

#[rustfmt::skip]
pub const WARP_OPERATIONS: Forms = &[
    "$l += __shfl_xor_sync(~0u, $e, $s);", "$l ^= __shfl_down_sync(~0u, $e, $s);", "$l = __shfl_up_sync(~0u, $e, $m);",
    "$l -= __shfl_sync(~0u, $e, $e % 32);", "$l += __ballot_sync(~0u, $c);",
    "{ u32 got = __shfl_xor_sync(~0u, $e, $s); if ($c) $l += got; }",
    "{ bool in_group = $c; u32 group = __ballot_sync(~0u, in_group); if (in_group) $l += __shfl_sync(group, $e, __ffs(group) - 1); }",
    "for (int by = 16; by > 0; by /= 2) s.v[1] += __shfl_down_sync(~0u, s.v[1], by);",
    "{ tile[t.tid] = $e; __syncwarp(); $l += tile[t.tid ^ $s]; __syncwarp(); }",
];

#[rustfmt::skip]
pub const BARRIERS: Forms = &[
    "__syncthreads(), exchange(t.before, t.after);", "$l += __syncthreads_count($c);",
    "{ tile[t.tid] = $e; __syncthreads(); $l += tile[(t.tid + $s) % THREADS]; __syncthreads(); }",
    "{ tile[t.tid] = $e; __syncthreads(); u32 got = tile[$s]; __syncthreads(); tile[t.tid] = got + $e; __syncthreads(); \
       if ($c) $l += got ^ tile[0]; __syncthreads(); }",
    "{ tile[t.tid] = $e; __syncthreads(); for (int half = THREADS / 2; half; half /= 2) { if (t.tid < half) \
       tile[t.tid] += tile[t.tid + half]; __syncthreads(); } $l ^= tile[0]; __syncthreads(); }",
];

/// Conditions on which all threads of a warp agree, and of the block.
pub const WARP_WIDE: Forms = &["t.tid < 32", "t.tid / 32 == t.n % 2", "__any_sync(~0u, $c)"];
pub const BLOCK_WIDE: Forms = &["t.n > $m", "t.offset != $m", "in[$s] & 1", "t.length % 2"];

/// Loops whose counter `#` stays in `0..=8`: with the same trips in all threads, and with different ones.
#[rustfmt::skip]
pub const UNIFORM_LOOPS: Forms = &[
    "int # = 0; # < $m; #++", "int # = 0; # < 8; #++", "int # = 0; # < t.n; #++", "int # = t.offset; # < t.n; ++#",
    "int # = t.n; # >= 0; #--", "u32 # = 1; # <= u32(t.n); # += 2", "i64 # = 0; # != t.n; ++#", "int # = 1; # <= 8; # *= 2",
];
pub const DIVERGENT_LOOPS: Forms = &["int # = t.tid % 4; # < t.n; # += 3", "unsigned char # = 8; # > t.tid % 7; #--"];
pub const UNROLLING: &[&str] = &["", "", "", "", "#pragma unroll\n", "#pragma unroll 1\n", "#pragma unroll 3\n"];

pub const TYPES: Forms = &["unsigned char", "signed char", "short", "unsigned short", "u32", "u64"];
pub const INLINING: Forms = &["inline", "__forceinline__", "__noinline__"];

/// A program's own classes and templates. `$?text?` is there or not.
pub const DEFINITIONS: &str = "\
struct Base {
  $t a = $s; $?$t b = 1;? $t c;
  DEVICE Base(u32 x) : c(x) {}
  $?DEVICE Base(const Base& other) : a(other.a), c(other.c) {}?
  $?virtual? __device__ $x u32 mix(PARAMETERS) { a += $e; return c ^ a ^ $e; }
};
template <class T, int N> struct Box : Base {
  T items[N];
  DEVICE Box(u32 x) : Base(x >> $m) { for (int k = 0; k < N; k++) items[k] = T(x * $k >> k); }
  $?DEVICE ~Box() { items[0] = 0; }?
  template <class Other> DEVICE Box& operator+=(const Other& other) { for (T& item : items) item += u64(other.items[0]); return *this; }
  __device__ $x Box changed(u32 x) const { Box copy = *this; copy.items[x % N] ^= T(x); return copy; }
  DEVICE u32 mix(PARAMETERS) { return items[$e % N] + Base::mix(ARGUMENTS); }
};
";
