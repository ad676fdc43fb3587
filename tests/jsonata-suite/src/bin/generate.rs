//! Prints random cases without their outcomes, one to a line: `generate SEED COUNT`.
//!
//! The grammar keeps clear of the differences that `docs/jsonata.md` lists.

use std::env;
use std::error::Error;

use asl_runtime::Value;

/// For each kind of text, what it may become: first where the depth is spent, then elsewhere.
/// `‹x›` stands for a text of kind `x`.
const GRAMMAR: &[(char, &[&str], &[&str])] = &[
    // Any expression.
    (
        'e',
        &["‹k›", "‹n›", "‹s›", "null", "true", "$v"],
        &[
            "‹p›",
            "‹p›",
            "‹p›",
            "‹n›",
            "‹s›",
            "‹b›",
            "‹a›",
            "‹a›",
            "‹o›",
            "(‹b› ? ‹e› : ‹e›)",
            "(‹e› ? ‹e›)",
            "($v := ‹e›; ‹e›)",
            "($v := ‹e›; $w := function($x) { [$x, $v] }; $v := ‹e›; $w(‹e›))",
            "(‹b› ? $v := ‹e›; $v)",
            "(‹e› ~> ‹f›)",
            "‹f›(‹e›)",
            "$lookup(‹p›, '‹k›')",
            "$type(‹e›)",
            "$reduce(‹a›, function($v, $x) { $append($x, ‹e›) })",
            "(‹e› ~> (‹f› ~> ‹f›))",
            "$append(?, ‹e›)(‹e›)",
        ],
    ),
    // A member's name.
    ('k', &["a", "b", "c", "n", "s"], &[]),
    // A path.
    (
        'p',
        &["‹k›", "a.‹k›", "b.‹k›"],
        &[
            "‹k›.‹t›",
            "a.‹t›.‹t›",
            "b.‹t›",
            "‹k›‹q›.‹t›",
            "(‹p›)‹q›",
            "‹p›‹q›",
            "$v.‹t›",
            "$$.‹t›.‹t›",
            "‹k›[].‹k›",
            "a.‹k›[]",
            "*.‹t›",
            "**.‹k›",
            "(‹p›^(n))",
            "(a^(>n, s).‹t›)",
            "(‹p›{s: ‹e›})",
            "a#$v.‹t›",
            "a@$v.b[$v.n <= n].‹t›",
            "a‹q›#$v.[$v, ‹e›]",
            "a.b.%.‹k›",
            "a.b[%.n > 1].‹k›",
            "(a.b).{'up': %.%.s, 'n': n}",
            "(a#$v{s: $v})",
            "$$.‹k›[‹k› ‹c› ‹i›].‹k›",
            "b.b[n ‹c› ‹i›]",
            "$l[‹k› ‹c› ‹i›].‹k›",
            "(a^(n)#$v.[$v])",
        ],
    ),
    // A comparison, and an operand that no context changes.
    ('c', &["=", "!=", "<", "<=", ">", ">="], &[]),
    ('i', &["1", "2", "'x'", "null", "$v.a", "$none"], &[]),
    // A later step.
    (
        't',
        &["‹k›"],
        &[
            "‹k›",
            "‹k›",
            "‹k›‹q›",
            "‹k›‹q›",
            "*",
            "(‹e›)",
            "[‹e›, ‹e›]",
            "{'x': ‹e›}",
            "$string()",
            "$",
        ],
    ),
    // A predicate.
    (
        'q',
        &["[0]", "[-1]", "[1]"],
        &[
            "[0]",
            "[n > ‹n›]",
            "[‹b›]",
            "[‹k›]",
            "[[0, 2]]",
            "[s = ‹s›]",
            "[‹n›]",
        ],
    ),
    // Mostly a number.
    (
        'n',
        &["0", "1", "2", "7", "2.5", "0.1", "(-3)", "n", "1234.567"],
        &[
            "(‹n› + ‹n›)",
            "(‹n› - ‹n›)",
            "(‹n› * ‹n›)",
            "(‹n› / 4)",
            "(‹n› % 3)",
            "(-‹n›)",
            "$count(‹e›)",
            "$sum(a.n)",
            "$max(‹p›.n)",
            "$min([‹n›, ‹n›])",
            "$average([‹n›, ‹n›])",
            "$length(‹s›)",
            "$floor(‹n›)",
            "$ceil(‹n›)",
            "$abs(‹n›)",
            "$round(‹n›)",
            "$round(‹n›, 1)",
            "$number($string(‹n›))",
            "$sqrt(‹n›)",
        ],
    ),
    // Mostly a string.
    (
        's',
        &["'x'", "'y'", "''", "'Ab, cd  é'", "'a-1-b22'", "s"],
        &[
            "(‹e› & ‹e›)",
            "$string(‹e›)",
            "$string(‹e›, true)",
            "$uppercase(‹s›)",
            "$trim(‹s›)",
            "$substring(‹s›, -2)",
            "$substring(‹s›, 1, 3)",
            "$substringBefore(‹s›, '-')",
            "$substringAfter(‹s›, 'b')",
            "$pad(‹s›, -6, '*.')",
            "$join(‹p›.s, '+')",
            "$replace(‹s›, ‹r›, '<$0$1>')",
            "$replace(‹s›, 'b', 'B', 1)",
            "$encodeUrlComponent(‹s›)",
            "$replace(‹s›, ‹r›, function($m) { $string($m.start) })",
            "$formatNumber(‹n›, '#,##0.00')",
            "$formatNumber(‹n›, '0.#%;(0.#%)')",
            "$formatInteger(‹n›, 'w')",
            "$formatInteger(‹n›, '#,#00;o')",
            "$formatBase(‹n›, 3)",
            "$fromMillis($floor(‹n›) * 86399999 + 1546300800000, '[FNn,3-3] [D1o] [MNn] [Y01] [X]-[W]-[w] [h]:[m][P] [Z]', '+0530')",
        ],
    ),
    // A regular expression.
    (
        'r',
        &[
            r"/\d+/",
            "/([a-c])(-)?/i",
            r"/\b\w/",
            r"/[^\s,-]+$/",
            r"/(.)\1/",
            "/a(?=-)|é/",
        ],
        &[],
    ),
    // Mostly a Boolean.
    (
        'b',
        &["true", "false", "(n > 1)"],
        &[
            "(‹e› = ‹e›)",
            "(‹e› != ‹e›)",
            "(‹n› < ‹n›)",
            "(‹s› >= ‹s›)",
            "(‹e› <= ‹e›)",
            "(‹b› and ‹e›)",
            "(‹e› or ‹b›)",
            "(‹n› in ‹e›)",
            "(‹s› in ‹a›)",
            "$exists(‹p›)",
            "$not(‹e›)",
            "$boolean(‹e›)",
            "$contains(‹s›, ‹r›)",
        ],
    ),
    // Mostly an array.
    (
        'a',
        &["[]", "[3, 1, 2]", "a", "c"],
        &[
            "[‹e›]",
            "[‹e›, ‹e›]",
            "[‹e›, [‹e›]]",
            "[1..3]",
            "[0, 1..$count(‹p›)]",
            "$append(‹e›, ‹e›)",
            "$reverse(‹a›)",
            "$sort(‹p›.n)",
            "$sort(a, function($l, $r) { $l.n < $r.n })",
            "$distinct(‹a›)",
            "$zip(‹a›, ‹a›)",
            "$keys(‹e›)",
            "$map(‹a›, ‹f›)",
            "$map(‹p›, ‹f›)[]",
            "$filter(‹a›, ‹f›)",
            "$filter(‹a›, ‹f›)[0]",
            "$spread(‹o›)",
            "$each(‹o›, ‹f›)",
            "$split(‹s›, ‹r›)",
            "$split(‹s›, '-')",
            "$match(‹s›, ‹r›).[match, index]",
        ],
    ),
    // Mostly an object.
    (
        'o',
        &["{}", "{'a': 1}", "$$"],
        &[
            "{'a': ‹e›, 'b': ‹e›}",
            "{'k' & ‹s›: ‹e›}",
            "$merge([‹o›, ‹o›])",
            "$merge([‹p›, {'n': ‹e›, 'z': ‹e›}])",
            "$sift(‹o›, ‹f›)",
            "($$ ~> |‹k›|{'n': $count(‹k›)}, 's'|)",
            "($$ ~> |a[n > 1].b|{'up': ‹s›}|)",
        ],
    ),
    // A function.
    (
        'f',
        &["$string", "$count", "$boolean"],
        &["function($v) { ‹e› }", "function($v, $i) { [$i, ‹e›] }"],
    ),
    // A document, and its parts.
    (
        'D',
        &[r#"{"a": [‹O›, ‹O›, ‹O›], "b": ‹O›, "c": ‹J›, "n": ‹N›, "s": ‹S›}"#],
        &[],
    ),
    ('L', &["[‹O›, ‹O›, ‹O›]", "[‹O›, ‹J›]"], &[]),
    (
        'O',
        &[r#"{"n": ‹N›, "s": ‹S›}"#],
        &[
            r#"{"a": ‹J›, "b": [‹O›, ‹O›], "n": ‹N›, "s": ‹S›}"#,
            r#"{"b": ‹O›, "c": ‹J›, "n": ‹N›, "s": ‹S›}"#,
        ],
    ),
    (
        'J',
        &["‹N›", "‹S›", "null", "false", "[]"],
        &["‹O›", "[‹J›]", "[‹J›, ‹J›]", "[‹N›, ‹N›]", "‹N›"],
    ),
    ('N', &["0", "1", "2", "3", "1.5", "-1"], &[]),
    ('S', &[r#""x""#, r#""y""#, r#""a-b""#], &[]),
];

/// A xorshift generator.
struct Random(u64);

fn main() -> Result<(), Box<dyn Error>> {
    let [seed, count] = [1, 2].map(|position| {
        env::args()
            .nth(position)
            .ok_or("usage: generate SEED COUNT")
    });
    let mut random = Random(seed?.parse::<u64>()?.wrapping_mul(0x9E37_79B9_7F4A_7C15) | 1);
    for id in 0..count?.parse::<u64>()? {
        let expression = Value::from(random.expand('e', 3));
        // More documents cost little, as an expression is compiled once.
        for document in 0..3 {
            let (data, list) = (random.expand('D', 3), random.expand('L', 2));
            println!(
                r#"{{"id": "{id}.{document}", "expr": {expression}, "data": {data}, "bindings": {{"v": [5, {{"a": 6}}], "l": {list}}}}}"#
            );
        }
    }
    Ok(())
}

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        usize::try_from(self.0 >> 33).unwrap_or(0) % bound
    }

    fn expand(&mut self, kind: char, depth: u32) -> String {
        let (_, leaves, branches) = GRAMMAR
            .iter()
            .find(|rule| rule.0 == kind)
            .expect("each kind has a rule");
        let choices = if depth == 0 || branches.is_empty() {
            leaves
        } else {
            branches
        };
        let mut pieces = choices[self.below(choices.len())].split('‹');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for (kind, rest) in pieces.filter_map(|piece| piece.split_once('›')) {
            text.extend(
                kind.chars()
                    .map(|kind| self.expand(kind, depth.saturating_sub(1))),
            );
            text.push_str(rest);
        }
        text
    }
}
