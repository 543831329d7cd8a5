"""Every kind of fault that users of similar tools have reported has tests: `pytest -m fault` runs them."""

import re
from collections import Counter
from pathlib import Path

# How many distinct faults of each kind have been reported.
REPORTED = {
    "Merge": 4,
    "Damage": 1,
    "Index": 1,
    "Hooks": 3,
    "Install": 5,
    "Encoding": 1,
    "Paths": 2,
    "Rules": 2,
    "Noise": 3,
    "Stale": 2,
    "Evidence": 1,
    "Junk": 3,
    "Poison": 1,
    "Secrets": 2,
    "Search": 2,
    "Vectors": 1,
    "Merging": 1,
    "Report": 1,
}


def test_each_kind_has_a_test_for_each_report():
    sources = "".join(path.read_text(encoding="utf-8") for path in Path(__file__).parent.rglob("test_*.py"))
    marked = Counter(re.findall(r'mark\.fault\("(\w+)"\)', sources))
    assert not Counter(REPORTED) - marked
    assert marked.keys() == REPORTED.keys()
