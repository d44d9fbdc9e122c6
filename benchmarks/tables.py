"""Reading CSV files of many shapes, beside pandas and pyarrow. Each read has a process of its own."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.common import main, show

READERS = {
    "manyview": "import manyview.io.reading as lib; read = lambda path: next(iter(lib.read(path).views.values()))",
    "pandas": "import pandas as lib; read = lambda path: lib.read_csv(path, index_col=0).to_numpy()",
    "pyarrow": "import pandas, pyarrow.csv as lib; read = lambda path: "
    "lib.read_csv(path, lib.ReadOptions(block_size=2**26)).to_pandas().set_index('id').to_numpy()",
}
MEASURE = """
import json, psutil, sys, time
before, start = psutil.Process().memory_info().rss, time.perf_counter()
values = read(sys.argv[1])
peak = 1024 * int(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])
print(json.dumps([time.perf_counter() - start, (peak - before) / values.nbytes]))
"""
SHAPES = [(200, 20_000), (200, 100_000), (200, 850_000), (5_000, 12_000), (850_000, 200), (2_000_000, 30)]
PATIENCE = 120  # seconds


def write(path, n_rows, n_columns):
    rng = np.random.default_rng(0)
    numbers = np.array([f"{number:.4f}" for number in rng.random(10_000)], dtype=object)
    with path.open("w") as file:
        file.write(",".join(["id", *(f"c{at}x" for at in range(n_columns))]) + "\n")
        for row in range(n_rows):
            file.write(f"r{row}x," + ",".join(numbers[rng.integers(10_000, size=n_columns)]) + "\n")


def shapes(readers=READERS, sizes=SHAPES):
    rows = {}
    for shape in sizes:
        row = rows["{:,} x {:,}".format(*shape)] = {}
        with TemporaryDirectory() as folder:
            write(path := Path(folder, "table.csv"), *shape)
            for name in readers:
                try:
                    found = subprocess.check_output(
                        [sys.executable, "-c", READERS[name] + MEASURE, path], timeout=PATIENCE
                    )
                except subprocess.SubprocessError:
                    found = "[null, null]"
                row[f"{name}, seconds"], row[f"{name}, arrays"] = json.loads(found)
    show("Seconds, and the peak of added memory as a multiple of the float64 array", rows)


if __name__ == "__main__":
    main(shapes)
