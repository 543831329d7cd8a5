"""Make `efm/text/common_words.txt`: how common each stem is in code, in manuals and in plain English.

    python -m tools.common_words FOLDER...

The list in the package comes from the Python standard library, this project's dependencies, npm, Django,
react-admin, Bootstrap and Debian's manual pages. Each folder is one body of code or documentation, and all
count alike. Plain English comes from the default embedding model's vocabulary, which is in order of
frequency. No text is kept, only a number for each stem.
"""

import argparse
import gzip
import json
import math
import random
from collections import Counter, defaultdict
from pathlib import Path

from efm.providers import hub
from efm.text import words as wording

_KINDS = {".py", ".js", ".ts", ".tsx", ".scss", ".html", ".md", ".rst", ".txt", ".h", ".rs", ".1", ".7"}
_PASSAGE = 20  # words, about as many as a request or a small edit has
_FILES, _PASSAGES_PER_FILE = 1500, 40
_LEAST_SHARE = math.exp(-8.5)


def shares(folder):
    """The share of the folder's passages that have each stem."""
    dice, found, passages = random.Random(1), Counter(), 0
    files = sorted(path for path in folder.rglob("*") if Path(path.name.removesuffix(".gz")).suffix in _KINDS)
    for path in filter(Path.is_file, dice.sample(files, min(len(files), _FILES))):
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        words = list(filter(None, wording.tokens(data[:60_000].decode("ascii", "ignore"))))
        starts = range(0, len(words) - _PASSAGE, _PASSAGE)
        for start in dice.sample(starts, min(len(starts), _PASSAGES_PER_FILE)):
            found.update(set(map(wording.stem, words[start : start + _PASSAGE])))
            passages += 1
    return {stem: number / passages for stem, number in found.items()}


def english():
    """By Zipf's law, a word of rank r is one in 10 r, and half of all words are stop words."""
    tokenizer = Path(hub.cached(hub.DEFAULT_MODEL), hub.TOKENIZER)
    vocabulary = json.loads(tokenizer.read_text(encoding="utf-8"))["model"]["vocab"]
    words = [word for word in vocabulary if word.isascii() and word.isalpha() and len(word) > 1]
    found = Counter()
    for rank, word in enumerate(words, 1):
        found[wording.stem(word)] += 0.2 * _PASSAGE / (rank + 10) * math.exp(-rank / 8000)
    return found


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    folders = parser.parse_args(argv).folders
    total = Counter({stem: share / 2 for stem, share in english().items()})
    for folder in folders:
        total.update({stem: share / 2 / len(folders) for stem, share in shares(folder).items()})
    lines = defaultdict(str)
    for stem, share in sorted(total.items()):
        if share >= _LEAST_SHARE and stem[0].isalpha() and len(stem) > 1:
            lines[stem[0]] += f" {stem}:{max(round(-math.log(share)), 1)}"
    target = Path(wording.__file__).with_name("common_words.txt")
    target.write_text("\n".join(lines.values()) + "\n", encoding="ascii", newline="\n")


if __name__ == "__main__":
    main()
