#!/usr/bin/env python3
"""Write rule sets with texts of which nearly every line matches, as NAME.rules and NAME.txt.

    dense_rules.py OUT_DIR [--rules 2000] [--megabytes 20] [--seed 0]

`templates` has log templates with .* between their words. `intrusion` has signatures for binary payloads, and is for
--bytes. `numbers` is the opposite case: its rules' words occur all the time, and seldom match.
"""

import argparse
import itertools
import random
import string
from collections.abc import Callable
from pathlib import Path

# A pattern, and what makes a line for it.
Rule = tuple[str, Callable[[], bytes]]


def vocabulary(rng: random.Random, size: int) -> list[str]:
    words: dict[str, None] = {}
    while len(words) < size:
        syllables = (rng.choice("bcdfglmnprstvw") + rng.choice("aeiou") + rng.choice(("", "", *"nrst")) for _ in "123")
        words["".join(itertools.islice(syllables, rng.choice((1, 2, 2, 2, 3, 3))))] = None
    return list(words)


def zipf(count: int) -> list[float]:
    return list(itertools.accumulate(1 / (rank + 2) for rank in range(count)))


def templates(rng: random.Random, count: int) -> list[Rule]:
    words = vocabulary(rng, count // 2)
    weights = zipf(len(words))

    def parameter() -> str:
        number = rng.getrandbits(32)
        address = ".".join(map(str, number.to_bytes(4)))
        return rng.choice(("", "", f" {number % 9999}", f" {address}", f" 0x{number:x}", f" /var/{rng.choice(words)}"))

    def rule() -> Rule:
        own = rng.choices(words, cum_weights=weights, k=rng.randint(3, 9))

        def line() -> bytes:
            stamp = f"2026-03-{rng.randint(10, 28)} {rng.randint(10, 23)}:{rng.randint(10, 59)}:{rng.randint(10, 59)}"
            return f"{stamp} node{rng.randint(1, 400)} {' '.join(word + parameter() for word in own)}".encode()

        return ".*".join(own), line

    return [rule() for _ in range(count)]


def intrusion(rng: random.Random, count: int) -> list[Rule]:
    words = vocabulary(rng, count)

    def noise(least: int, most: int) -> bytes:
        """A quarter of it is zeros, as in real headers."""
        return rng.randbytes(rng.randint(least, most)).translate(bytes(64) + bytes(range(64, 256)))

    def token(length: int) -> bytes:
        return "".join(rng.choices(string.ascii_letters + string.digits, k=length)).encode()

    def rule() -> Rule:
        first, second, third = (word.encode() for word in rng.sample(words, 3))
        a, b = (rng.randbytes(rng.randint(2, 6)).replace(b"\n", b"\0") for _ in "ab")
        hex_a, hex_b = ("".join(f"\\x{byte:02x}" for byte in part) for part in (a, b))
        one, two, three, gap, run = (
            first.decode(),
            second.decode(),
            third.decode(),
            rng.randint(2, 12),
            rng.randint(32, 200),
        )
        kinds: list[Rule] = [
            (f"(?s)^.{{{gap}}}{hex_a}.{{0,32}}{hex_b}", lambda: noise(gap, gap) + a + noise(0, 32) + b),
            (f"(?s){hex_a}.{{{gap}}}{hex_b}", lambda: noise(0, 200) + a + noise(gap, gap) + b),
            (f"(?s){hex_a}.*{hex_b}\\x00[\\x01-\\x7f]", lambda: noise(0, 99) + a + noise(0, 200) + b + b"\0A"),
            (
                f"(?i)GET /{one}/{two}\\.php\\?[^ ]*{three}=",
                lambda: b"GET /%s/%s.php?id=7&%s=" % (first, second, third),
            ),
            (
                f"(?i){one}-{two}:[ \\t]*[^\\r]{{{run}}}",
                lambda: noise(0, 99) + b"%s-%s: " % (first, second) + token(run),
            ),
            (f"/{one}/[a-zA-Z0-9]{{{gap},40}}\\.(exe|dll|jar)", lambda: b"GET /%s/%s.jar " % (first, token(gap + 5))),
            (f"(?i)\\b{one}\\s+{two}\\b.{{0,100}}(select|union|exec)\\s", lambda: b"%s  %s 1 UNION " % (first, second)),
        ]
        pattern, start = rng.choice(kinds)
        return pattern, lambda: start() + noise(20, 600)

    return [rule() for _ in range(count)]


def numbers(rng: random.Random, count: int) -> list[Rule]:
    words = vocabulary(rng, count)

    def line() -> bytes:
        return (" ".join(rng.choices(words, k=10)) + (" 42" if rng.random() < 0.01 else "")).encode()

    return [(word + r"\s+\d+", line) for word in words]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--rules", type=int, default=2000)
    parser.add_argument("--megabytes", type=float, default=20)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    for make in (templates, intrusion, numbers):
        rng = random.Random(args.seed)
        rules = make(rng, args.rules)
        (args.out / f"{make.__name__}.rules").write_text("".join(pattern + "\n" for pattern, _ in rules))
        weights = zipf(len(rules))
        with (args.out / f"{make.__name__}.txt").open("wb") as text:
            while text.tell() < args.megabytes * 1e6:
                text.write(rng.choices(rules, cum_weights=weights)[0][1]() + b"\n")


if __name__ == "__main__":
    main()
