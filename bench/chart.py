"""Draws the README's chart from the table of the sixteen systems.

python3 bench/chart.py docs/performance.md > docs/speed.svg
"""

import math
import re
import sys
from pathlib import Path

ROW = re.compile(r"^\| (\w+) \| [^|]+ \| (cuDSS|hypre) ([\d,]+) \| ([\d,]+) \|", re.MULTILINE)
LEFT, DECADE, TOP, STEP = 100, 190, 64, 22
OURS, THEIRS = "#1f83c2", "#d55e00"


def place(milliseconds: float) -> float:
    return round(LEFT + DECADE * (math.log10(milliseconds) - 1), 1)


def text(x: float, y: float, words: str, anchor: str = "start", colour: str = "#222") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}">{words}</text>'


def main() -> None:
    found = ROW.findall(Path(sys.argv[1]).read_text())
    rows = [
        (name, peer, int(theirs.replace(",", "")), int(ours.replace(",", ""))) for name, peer, theirs, ours in found
    ]
    rows.sort(key=lambda row: row[3] / row[2])
    bottom = TOP + STEP * len(rows)
    font = 'font-family="sans-serif" font-size="13"'
    print(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 800 {bottom + 24}" {font}>')
    print('<rect width="100%" height="100%" fill="white"/>')
    print(text(LEFT, 20, "Set-up and solve with no options on an H100, on a logarithmic scale"))
    print(
        text(LEFT, 40, "● Headrace", colour=OURS),
        text(LEFT + 100, 40, "● the better of cuDSS and hypre", colour=THEIRS),
    )
    print(text(790, 40, "speed-up", "end"))
    for milliseconds, label in ((10, "10 ms"), (100, "100 ms"), (1000, "1 s"), (10_000, "10 s")):
        print(f'<path d="M{place(milliseconds)} {TOP - 12}V{bottom - 6}" stroke="#ddd"/>')
        print(text(place(milliseconds), bottom + 12, label, "middle"))
    for i, (name, peer, theirs, ours) in enumerate(rows):
        y = TOP + STEP * i
        print(f'<path d="M{place(ours)} {y}H{place(theirs)}" stroke="#bbb" stroke-width="2"/>')
        for time, colour in ((ours, OURS), (theirs, THEIRS)):
            print(f'<circle cx="{place(time)}" cy="{y}" r="5" fill="{colour}"/>')
        print(text(LEFT - 10, y + 4, name, "end"), text(place(theirs) + 10, y + 4, peer, colour=THEIRS))
        print(text(790, y + 4, f"{theirs / ours:.{int(theirs < 10 * ours)}f}×", "end"))
    print("</svg>")


if __name__ == "__main__":
    main()
