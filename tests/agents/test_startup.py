"""The hook's shortcuts change nothing but the time."""

import subprocess
import sys
from pathlib import Path

import efm

PROGRAM = """
import sys
sys.path.append(sys.argv[1])
from efm.agents.startup import hasten
hasten()
from efm.core.quick import sqlite3
from efm.delivery import selection
assert "functools" not in sys.modules and "collections" not in sys.modules
assert selection.__file__.endswith("selection.py") and selection.__package__ == "efm.delivery"
db = sqlite3.connect(":memory:")
sql = "SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT 3"
assert len([(a, b) for a in db.execute(sql) for b in db.execute(sql)]) == 9
db.close()
from functools import partial
try:
    import efm.core.absent
except ModuleNotFoundError:
    print("done")
"""


def test_modules_and_sqlite_work_as_usual_without_functools():
    command = [sys.executable, "-EPS", "-c", PROGRAM, Path(efm.__file__).parents[1]]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert (done.stdout, done.stderr) == ("done\n", "")
