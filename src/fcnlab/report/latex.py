"""Tables for LaTeX that need only ``booktabs``, and that fit the page whatever their size."""

import re
import unicodedata
from collections.abc import Iterator

import numpy as np
import pandas as pd

#: What a page of an ``article`` holds in small type: lines, and digits to a line.
LINES, DIGITS = 48, 81
#: The least width of the first column, and the space between columns, in digits.
FIRST, GAP = 15, 1.3
#: What stays on one line: an interval, a mean with its SD, a word, or a piece of a long word.
WHOLE = re.compile(r"\[[-+\d.]+, [-+\d.]+\]|[-\d.]+ ± [\d.]+|\S{1,13}(?!\S)|\S{1,9}[._:/]|\S{1,9}")
ACCENTS = "ACUTE|GRAVE|CIRCUMFLEX|TILDE|DIAERESIS|CARON|CEDILLA|RING ABOVE"
SIGNS = {sign: "\\" + sign for sign in "#$%&_{}"} | {
    "\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", '"': "''",
    "<": "$<$", ">": "$>$", "|": "$|$", "≤": r"$\le$", "≥": r"$\ge$", "±": r"$\pm$",
    "−": "$-$", "–": "--", "—": "---", "’": "'", "ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}",
}  # fmt: skip


def latex(table: pd.DataFrame, caption: str, notes: str) -> str:
    """One float, or several where the table is too wide or too long. The last has the notes."""
    if table.empty:
        return "% This run has nothing for this table.\n"
    cells = np.vstack([table.columns, table.to_numpy()])
    needs = np.vectorize(lambda cell: max(map(_width, WHOLE.findall(cell)), default=0.0))(cells)
    needs, lengths = needs.max(axis=0) + GAP, np.vectorize(_width)(cells[1:])
    least, blocks = max(FIRST, needs[0]), [[1]]
    for column in range(2, len(needs)):
        if least + needs[[*blocks[-1], column]].sum() > DIGITS:
            blocks.append([])
        blocks[-1].append(column)
    room, floats = max(LINES - (1.5 * _width(caption) + 1.1 * _width(notes)) / DIGITS, 10), []
    for block in blocks:
        first = np.clip(lengths[:, 0].max() + GAP, least, DIGITS - needs[block].sum())
        columns, widths = [0, *block], np.r_[first, needs[block]]
        shares = widths / widths.sum()
        # Words that move to the next line leave about a fifth of each line empty.
        lines = np.ceil(lengths[:, columns] / (0.8 * DIGITS * shares)).max(axis=1)
        pages = table.iloc[:, columns].groupby(lines.cumsum() // room)
        floats += [(rows, shares) for _, rows in pages]
    heads = [rf"\caption{{{_escaped(caption)}}}"]
    heads += [r"\addtocounter{table}{-1}\caption[]{Continued.}"] * len(floats)
    return "\n".join(
        line
        for place, (rows, shares) in enumerate(floats)
        for line in _float(rows, shares, heads[place], notes * (place == len(floats) - 1))
    )


def _float(table: pd.DataFrame, shares: np.ndarray, head: str, notes: str) -> Iterator[str]:
    def row(cells: pd.Index | tuple) -> str:
        return " & ".join(rf"\raggedright {_escaped(cell)}" for cell in cells) + r" \tabularnewline"

    widths = (rf"\dimexpr {share - 0.001:.3f}\linewidth-2\tabcolsep" for share in shares)
    yield from (r"\begin{table}[htbp]", head)
    yield r"\smallskip\footnotesize\setlength{\tabcolsep}{2pt}"
    yield r"\begin{tabular}{" + "".join(f"p{{{width}}}" for width in widths) + "}"
    yield from (r"\toprule", row(table.columns), r"\midrule")
    yield from map(row, table.itertuples(index=False))
    yield from (r"\bottomrule", r"\end{tabular}")
    yield from [rf"\par\smallskip\raggedright {_escaped(notes)}"] * bool(notes)
    yield "\\end{table}\n"


def _width(text: str) -> float:
    """Roughly how many digits take as much room."""
    return float(sum(map(_character_width, text)))


def _character_width(character: str) -> float:
    if _character(character).startswith("[U+"):
        return 10
    if character in " .,:;[]()ijl":
        return 0.65
    return 1 if character in "0123456789acefgorstz" else 1.15 if character in "bdhknpquvxy" else 1.7


def _escaped(text: str) -> str:
    """Text that pdfLaTeX prints as it is, and breaks between what :data:`WHOLE` keeps together."""
    parts = []
    for piece in WHOLE.finditer(text):
        escaped = "".join(map(_character, piece[0])).replace(" ", "~")
        is_cut = text[piece.end() :][:1].strip()
        parts.append(escaped + (r"\allowbreak{}" if is_cut else " "))
    return re.sub(r"(?<![\w-])-(?=\d)", "$-$", "".join(parts).rstrip())


def _character(character: str) -> str:
    """LaTeX's own fonts have accented Latin and small Greek letters. Others are given by number."""
    if character in SIGNS or character.isascii():
        return SIGNS.get(character, character)
    name = unicodedata.name(character, "")
    if re.fullmatch(rf"LATIN \w+ LETTER . WITH ({ACCENTS})", name):
        return character if character < "ƀ" else unicodedata.normalize("NFD", character)[0]
    if greek := re.fullmatch(r"GREEK SMALL LETTER (?!OMICRON)(\w+)", name):
        return f"$\\{greek[1].lower().replace('lamda', 'lambda')}$"
    return f"[U+{ord(character):04X}]"
