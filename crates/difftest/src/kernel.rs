//! Generates kernels with what Csmith lacks: loop nests over arrays, classes, templates, shared memory, barriers, warp
//! operations, atomics and aliasing. They are free of undefined behaviour and of races by construction.

use fastrand::Rng;

pub const PRELUDE: &str = include_str!("kernel.h");

/// `alias` starts up to four words into the thread's row of 32.
const ROW_REACH: u32 = 28;
/// Every loop counter is in `0..=LOOP_LIMIT`.
const LOOP_LIMIT: u32 = 8;
const MAX_LOOP_NEST: usize = 3;
const INTERESTING: [u32; 12] = [0, 1, 2, 3, 7, 31, 32, 255, 0x8000, 0x7fff_ffff, 0x8000_0000, 0xffff_ffff];

/// A struct named `P{seed}`, and the statement that checks it.
pub fn program(seed: u64) -> (String, String) {
    let mut generator = Generator { rng: Rng::with_seed(seed), counters: Vec::new() };
    let mut text = format!("struct P{seed} {{\n  static constexpr int warp = {};\n", generator.rng.u32(..1 << 18));
    for phase in ["first", "second", "third"] {
        let parameters = "State& s, const u32* __restrict__ in, u32* row, u32* alias, u32* totals, Thread t";
        text += &format!("  static HD void {phase}({parameters}) {{\n{}  }}\n", generator.statements(3, 5));
    }
    (text + "};\n", format!("check<P{seed}>({seed});"))
}

struct Generator {
    rng: Rng,
    /// Those of the enclosing loops.
    counters: Vec<String>,
}

impl Generator {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.usize(..choices.len())]
    }

    /// Fills in `$e` (32 bits), `$w` (64 bits), `$c` (a condition), `$l` (something to assign to), `$k` (a constant),
    /// `$d` (a divisor), `$s` (a shift), `$r`, `$a`, `$n` (indices into the row, a local array, the input) and `$b` (a block).
    fn fill(&mut self, template: &str, depth: u32) -> String {
        let mut pieces = template.split('$');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let inner = depth.saturating_sub(1);
            text += &match piece.as_bytes()[0] {
                b'e' => self.word(inner),
                b'w' => self.wide(inner),
                b'c' => self.condition(inner),
                b'l' => self.target(),
                b'k' => self.constant(),
                b'd' => [self.rng.u32(2..20), 1 << self.rng.u32(1..20), self.rng.u32(2..1 << 30)][self.rng.usize(..3)]
                    .to_string(),
                b's' => self.rng.u32(1..32).to_string(),
                b'r' => self.index(ROW_REACH),
                b'a' => self.index(8),
                b'n' => self.index(192),
                _ => format!("{{\n{}}}", self.statements(inner, 3)),
            };
            text += &piece[1..];
        }
        text
    }

    fn constant(&mut self) -> String {
        format!(
            "{}u",
            if self.rng.bool() { INTERESTING[self.rng.usize(..INTERESTING.len())] } else { self.rng.u32(..) }
        )
    }

    /// Mostly affine in the loop counters, which is what the loop passes look for.
    fn index(&mut self, limit: u32) -> String {
        if self.rng.u32(..6) == 0 {
            return format!("s.v[{}] % {limit}", self.rng.u32(..4));
        }
        let (mut text, mut room) = (String::new(), limit - 1);
        for counter in &self.counters {
            let stride = self.rng.u32(..=(room / LOOP_LIMIT).min(4));
            room -= stride * LOOP_LIMIT;
            match stride {
                0 if limit == 8 && self.rng.bool() => return format!("{counter} % 8"),
                0 => {}
                _ => text += &format!("{counter} * {stride} + "),
            }
        }
        format!("{text}{}", self.rng.u32(..=room))
    }

    fn target(&mut self) -> String {
        #[rustfmt::skip]
        let targets = [
            "s.v[0]", "s.v[1]", "s.v[2]", "s.v[3]", "s.local[$a]", "row[$r]", "row[$r]", "alias[$r]", "s.pair.low",
            "s.mixed.word", "t.after[t.tid ^ 5]",
        ];
        let template = self.pick(&targets);
        self.fill(template, 0)
    }

    fn word(&mut self, depth: u32) -> String {
        #[rustfmt::skip]
        let leaves = [
            "$l", "$l", "$l", "$k", "in[$n]", "in[t.tid + $n]", "u32(t.tid)", "u32(t.n)", "t.before[(t.tid + $s) % THREADS]",
            "u32(s.bits.a)", "u32(s.bits.b)", "u32(s.bits.c)", "u32(s.mixed.tag)", "u32(s.mixed.half)", "s.pair.high",
            "u32(((const unsigned char*)row)[$r])", "load<u32>((const char*)alias + $r)",
        ];
        #[rustfmt::skip]
        let operations = [
            "($e + $e)", "($e - $e)", "($e * $e)", "($e & $e)", "($e | $e)", "($e ^ $e)", "(~$e)", "(0 - $e)", "($e + $k)",
            "($e * $k)", "($e & $k)", "($e << $s)", "($e >> $s)", "($e << ($e & 31))", "u32(int($e) >> ($e & 31))",
            "u32(int($e) >> $s)", "($e / $du)", "($e % $du)", "u32(int($e) / $d)", "u32(int($e) % $d)", "u32(int($e) / -$d)",
            "($e / ($e | 1))", "($c ? $e : $e)", "u32($c)", "u32((signed char)$e)", "u32((short)$e)", "u32((unsigned char)$e)",
            "u32($w)", "u32($w >> 32)", "least<u32>($e, $e)", "u32(least<int>($e, $e))", "rotate<$s>($e)", "fold($e, $w, $c)",
            "recurse($e, t.n % 4)", "dispatch($c, $e, $e)", "[&](u32 x) { return x + $e; }($e)",
            "u32(float($e % 1000) * float($e % 1000) + 0.5f)", "u32(int(double(int($e)) / 4))",
        ];
        if !self.counters.is_empty() && self.rng.u32(..8) == 0 {
            return format!("u32({})", self.counters[self.rng.usize(..self.counters.len())]);
        }
        let template = if depth == 0 || self.rng.u32(..5) == 0 { self.pick(&leaves) } else { self.pick(&operations) };
        self.fill(template, depth)
    }

    fn wide(&mut self, depth: u32) -> String {
        #[rustfmt::skip]
        let leaves = ["s.w[0]", "s.w[1]", "s.mixed.wide", "u64(s.bits.d)", "u64($l)", "u64(int($l))"];
        #[rustfmt::skip]
        let operations = [
            "($w + $w)", "($w - $w)", "($w * $w)", "($w ^ $w)", "($w << $s)", "($w >> ($e & 63))", "u64(i64($w) >> $s)",
            "($w / $du)", "($w % $du)", "u64(i64($w) / $d)", "(u64($e) * $e)", "u64(i64(int($e)) * int($e))", "u64(int($e))",
            "(u64($e) << 32 | $e)", "($c ? $w : $w)", "u64((unsigned __int128)$w * $w >> 64)",
        ];
        let template = if depth == 0 { self.pick(&leaves) } else { self.pick(&operations) };
        self.fill(template, depth)
    }

    fn condition(&mut self, depth: u32) -> String {
        #[rustfmt::skip]
        let simple = [
            "($e < $e)", "(int($e) <= int($e))", "(int($e) > 0)", "($e % 3 == 0)", "(($e & 4) != 0)", "(t.tid < $s)",
            "(t.n > 4)", "(i64($w) < i64($w))",
        ];
        let template = if depth > 0 && self.rng.u32(..4) == 0 {
            self.pick(&["($c && $c)", "($c || $c)", "(!$c)"])
        } else {
            self.pick(&simple)
        };
        self.fill(template, depth)
    }

    fn statements(&mut self, depth: u32, most: u32) -> String {
        (0..self.rng.u32(1..=most)).map(|_| self.statement(depth) + "\n").collect()
    }

    fn statement(&mut self, depth: u32) -> String {
        #[rustfmt::skip]
        let simple = [
            "$l = $e;", "$l = $e;", "$l += $e;", "$l += $e;", "$l ^= $e;", "s.w[0] = $w;", "s.w[1] += $w;", "s.mixed.wide ^= $w;",
            "s.bits.a += $e;", "s.bits.b = int($e);", "s.bits.c ^= $e;", "s.bits.d = $w;", "s.mixed.tag += $e;",
            "s.mixed.half = short($e);", "exchange($l, $l);", "((unsigned char*)alias)[$r] = $e;", "s.pair = opaque(s.pair, &$l);",
            "{ Quad q = load<Quad>(in + 4 * (($n) % 32)); q.lane[1] += $e; memcpy(row + 4 * (($r) % 8), &q, sizeof q); }",
            "{ Mixed m = s.mixed; m.word = $e; if ($c) s.mixed = m; }", "*($c ? &$l : &$l) += $e;", "accumulate<0>(totals, $e);",
            "accumulate<1>(totals, $e);", "accumulate<2>(totals, $e);", "accumulate<3>(totals, 1u << $e % 32);",
        ];
        #[rustfmt::skip]
        let compound = [
            "if ($c) $b", "if ($c) $b else $b", "{ Restore guard($l); $b }", "if ($c && $c && $c) return;",
            "switch ($e % 5) { case 0: $b break; case 1: $b case 3: $b break; default: $b }",
        ];
        match self.rng.u32(..10) {
            0..3 if depth > 0 && self.counters.len() < MAX_LOOP_NEST => self.repeat(depth),
            3..5 if depth > 0 => {
                let template = self.pick(&compound);
                self.fill(template, depth)
            }
            5 if !self.counters.is_empty() => {
                let template = self.pick(&["if ($c) continue;", "if ($c && $c) break;"]);
                self.fill(template, 2)
            }
            _ => {
                let template = self.pick(&simple);
                self.fill(template, 3)
            }
        }
    }

    fn repeat(&mut self, depth: u32) -> String {
        let counter = format!("i{}", self.counters.len());
        let pragma = self.pick(&["", "", "", "#pragma unroll\n", "#pragma unroll 1\n", "#pragma unroll 3\n"]);
        #[rustfmt::skip]
        let heads = [
            "int @ = 0; @ < 4; @++", "int @ = 0; @ < 8; @++", "int @ = 0; @ < t.n; @++", "int @ = 0; @ < t.n; @++",
            "int @ = t.n; @ >= 0; @--", "u32 @ = 1; @ <= u32(t.n); @ += 2", "int @ = t.tid % 4; @ < t.n; @ += 3",
            "i64 @ = 0; @ != t.n; ++@", "unsigned char @ = 8; @ > t.tid % 7; @--", "int @ = 1; @ <= 8; @ *= 2",
        ];
        let head = self.pick(&heads).replace('@', &counter);
        self.counters.push(counter);
        let body = self.fill("$b", depth);
        self.counters.pop();
        format!("{pragma}for ({head}) {body}")
    }
}
