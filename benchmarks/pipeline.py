"""The pipeline's time and memory, as multiples of `python -c pass`.

python -m benchmarks.pipeline --work DIR --entries 10000 100000
"""

import argparse
import itertools
import json
import shutil

import numpy as np

from benchmarks import corpus
from benchmarks.harness import Bench, table
from efm.core.project import Project
from efm.index.reader import discard
from efm.index.vectors import Space
from efm.providers.chain import embedders
from efm.store import Store


def place_random_vectors(root):
    """Stands in for hours of embedding. No timed step does more or less work for a vector's values."""
    store = Store(Project(root))
    chain, reasons = embedders(store.project, store.config)
    if not chain:
        raise SystemExit(f"There is no embedder: {'; '.join(reasons)}")
    space = Space(store.project, chain[0])
    space.resize(chain[0].documents(["size"], None).shape[1])
    keys = store.read(lambda index: [key for (key,) in index.db.execute("SELECT text_key FROM entries")])
    shape = len(keys), space.file.dimensions
    space.file.append(keys, np.random.default_rng(0).standard_normal(shape, dtype=np.float32))


def measure(bench, entries, runs, embed):
    root = bench.project(entries, name="pipeline")
    if not embed:
        place_random_vectors(root)
    bench.run(root, "sync")
    project = Project(root)
    fresh = itertools.islice(corpus.entries(1000, seed=2), 4, None, 5)

    def forget():
        discard(project)
        for folder in (project.cache("upkeep"), project.rules):
            shutil.rmtree(folder, ignore_errors=True)

    def save():
        bench.run(root, "add", "-", stdin=json.dumps(next(fresh)))

    def pipeline(**options):
        timing = bench.command(root, "pipeline", "--json", **options)
        if '"failed"' in timing.output:
            raise RuntimeError(timing.output)
        return timing

    return [
        pipeline(before=forget, runs=runs),
        pipeline(before=save, runs=2 * runs + 1),
        pipeline(runs=2 * runs + 1),
        bench.command(root, "evolve", runs=1),
        bench.command(root, "reason", runs=1),
    ]


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", required=True, help="a scratch folder, kept between runs")
    parser.add_argument("--entries", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--embed", action="store_true", help="real vectors in place of random ones")
    options = parser.parse_args(argv)
    bench = Bench(options.work)
    columns = [measure(bench, entries, options.runs, options.embed) for entries in options.entries]
    names = [
        "Pipeline, from the log and vectors alone",
        "Pipeline after one save",
        "Pipeline with nothing to do",
    ]
    rows = [
        [name, *timings, f"{timings[-1].seconds / timings[0].seconds:.1f}"]
        for name, *timings in zip([*names, "`efm evolve`", "`efm reason`"], *columns, strict=True)
    ]
    table(["", *(f"{entries:,} entries" for entries in options.entries), "Growth"], rows)


if __name__ == "__main__":
    main()
