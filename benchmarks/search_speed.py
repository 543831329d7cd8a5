"""Cold `efm search`, as a multiple of `python -c pass`.

Embedding 100,000 entries takes most of half an hour, and a scan costs the same whatever the numbers are:
`--random-vectors` stores those instead. The query is embedded by the real model either way.
"""

import argparse
import json
import tempfile

import numpy as np

from benchmarks.harness import Bench, table
from efm.core.project import Project
from efm.index.vectors import Space
from efm.providers.chain import embedders
from efm.store import Store

QUERIES = {
    "identifier": "parse_known_args",
    "question": "why does the socket timeout raise an exception on close?",
    "common words": "return file object",
    "pasted error": (
        'Traceback (most recent call last): File "src/logging/handlers.py", line 73, in emit '
        "if self.shouldRollover(record): File src/codecs.py, line 377, in write data, consumed = "
        "self.encode(object, self.errors) ValueError: I/O operation on closed file while handling the message"
    ),
}


def store_random_vectors(root):
    store = Store(Project(root))
    (embedder,), _ = embedders(store.project, store.config)
    space, size = Space(store.project, embedder), len(embedder.query("any text"))
    if space.file.dimensions != size:
        space.resize(size)
    keys = store.read(lambda index: {key for (key,) in index.db.execute("SELECT text_key FROM entries")})
    if missing := sorted(keys.difference(space.file.keys())):
        space.file.append(missing, np.random.default_rng(1).standard_normal((len(missing), size), np.float32))


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", metavar="DIR")
    parser.add_argument("--entries", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=15)
    parser.add_argument("--random-vectors", action="store_true")
    options = parser.parse_args(argv)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options.work or scratch)
        project = bench.project(options.entries, "search-random" if options.random_vectors else None)
        if options.random_vectors:
            store_random_vectors(project)
        bench.run(project, "sync")

        def timed(query, mode):
            timing = bench.command(project, "search", query, "--mode", mode, "--json", runs=options.runs)
            answer = json.loads(timing.output)
            if answer["mode"] != mode or not answer["hits"]:
                raise SystemExit(f"{mode} search did not answer {query!r}: {answer['reason']}")
            return timing

        rows = [[name, timed(query, "keyword"), timed(query, "hybrid")] for name, query in QUERIES.items()]
        table([f"`efm search`, {options.entries:,} entries", "keyword", "hybrid"], rows)


if __name__ == "__main__":
    main()
