"""Tables for LaTeX that need only ``booktabs``, and that fit the page whatever their size."""

import re
import unicodedata
from collections.abc import Iterator

import numpy as np
import pandas as pd

#: What a page of an ``article`` holds in small type: lines, and characters to a line.
LINES, CHARACTERS = 44, 80
#: The first column gets at least this many characters, and no other needs more than that.
FIRST, WIDEST = 20, 12
ACCENTS = "ACUTE|GRAVE|CIRCUMFLEX|TILDE|DIAERESIS|CARON|CEDILLA|RING ABOVE"
SIGNS = {sign: "\\" + sign for sign in "#$%&_{}"} | {
    "\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}", '"': "''", "\n": " ",
    "<": "$<$", ">": "$>$", "|": "$|$", "≤": r"$\le$", "≥": r"$\ge$", "±": r"$\pm$",
    "−": "$-$", "–": "--", "—": "---", "’": "'", "ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}",
}  # fmt: skip


def latex(table: pd.DataFrame, caption: str, notes: str) -> str:
    """One float, or several where the table is too wide or too long. The last has the notes."""
    if table.empty:
        return "% This run has nothing for this table.\n"
    lengths = table.map(len).to_numpy()
    headings = [max(map(len, heading.split())) for heading in table]
    needs = np.minimum(np.maximum(lengths.max(axis=0), headings) + 1, WIDEST)
    others = np.arange(1, len(needs))
    splits = (np.array_split(others, count) for count in others)
    blocks = next(
        each for each in splits if all(needs[b].sum() <= CHARACTERS - FIRST for b in each)
    )
    floats = []
    for block in blocks:
        first = np.clip(lengths[:, 0].max(), FIRST, CHARACTERS - needs[block].sum())
        columns, widths = [0, *block], np.r_[first, needs[block]]
        widths = widths * CHARACTERS / widths.sum()
        # Words that move to the next line leave about a quarter of each line empty.
        lines = np.ceil(lengths[:, columns] / (0.75 * widths)).max(axis=1)
        room = max(LINES - len(caption + notes) // CHARACTERS, 10)
        floats += [
            (rows, widths) for _, rows in table.iloc[:, columns].groupby(lines.cumsum() // room)
        ]
    captions = [caption] + [f"{caption.partition('. ')[0].rstrip('.')}, continued."] * len(floats)
    return "\n".join(
        line
        for place, (rows, widths) in enumerate(floats)
        for line in _float(
            rows, widths / CHARACTERS, captions[place], notes * (place == len(floats) - 1)
        )
    )


def _float(table: pd.DataFrame, widths: np.ndarray, caption: str, notes: str) -> Iterator[str]:
    def row(cells: pd.Index | tuple) -> str:
        return " & ".join(rf"\raggedright {_escaped(cell)}" for cell in cells) + r" \tabularnewline"

    columns = "".join(
        rf"p{{\dimexpr {width - 0.001:.3f}\linewidth-2\tabcolsep}}" for width in widths
    )
    yield r"\begin{table}[htbp]"
    yield rf"\caption{{{_escaped(caption)}}}"
    yield r"\smallskip\footnotesize\setlength{\tabcolsep}{2pt}"
    yield rf"\begin{{tabular}}{{{columns}}}"
    yield from (r"\toprule", row(table.columns), r"\midrule")
    yield from map(row, table.itertuples(index=False))
    yield from (r"\bottomrule", r"\end{tabular}")
    yield from [rf"\par\smallskip\raggedright {_escaped(notes)}"] * bool(notes)
    yield "\\end{table}\n"


def _escaped(text: str) -> str:
    """Text that pdfLaTeX prints as it is. A long name may break, and an interval may not."""
    pieces = re.split(r"(?<=[\w.:/-]{12}[._:/])|(?<=\w{20})", str(text))
    escaped = r"\allowbreak{}".join("".join(map(_character, piece)) for piece in pieces)
    escaped = re.sub(r"(\[[\d.]+,) ", r"\1~", escaped)
    return re.sub(r"(?<![\w-])-(?=\d)", "$-$", escaped)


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
