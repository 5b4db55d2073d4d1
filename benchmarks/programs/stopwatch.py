"""stopwatch.py RESULT_FILE COMMAND...: run the command, and write its status, time and memory.

A process starts with the peak memory of its parent, so the parent has to be this small one.
"""

import os
import sys
import time

result_file, *command = sys.argv[1:]
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
seconds = time.perf_counter() - start
peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
with open(result_file, "w") as result:
    print(os.waitstatus_to_exitcode(status), seconds, peak_bytes, file=result)
