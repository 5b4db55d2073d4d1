"""fork_floor.py JOBS [MODULE...]: the least that isolated checks cost.

Forks once for each check under ./checks, from a process that has numpy and the modules loaded.
It stores nothing.
"""

import gc
import importlib
import os
import sys
import traceback
from pathlib import Path

sys.path[:0] = [".", "checks"]
jobs = int(sys.argv[1])
for module in ["numpy.random", *sys.argv[2:]]:
    importlib.import_module(module)
plain = importlib.import_module("record")
plain.Check().close("warm-up", 1.0, 1.0)
gc.freeze()

statuses = []
names = sorted(path.stem for path in Path("checks").glob("check_*.py"))
for started, name in enumerate(names):
    if started >= jobs:
        statuses.append(os.wait()[1])
    if os.fork() == 0:
        try:
            plain.run(name)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
while len(statuses) < len(names):
    statuses.append(os.wait()[1])
print(statuses.count(0), "passed")
sys.exit(any(statuses))
