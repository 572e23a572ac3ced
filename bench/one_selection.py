"""Runs one selection on generated data; prints its seconds, features and peak memory."""

import json
import re
import resource
import sys
import time
import warnings
from pathlib import Path

from datasets import gaussian

import nbfast


def peak_bytes() -> int:
    if sys.platform == "linux":  # where getrusage would also count the parent's memory
        return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


shape, options = json.loads(sys.argv[1])
X, y = gaussian(*shape)
warnings.simplefilter("ignore", nbfast.RadiusWarning)
start = time.perf_counter()
found = nbfast.select_features(X, y, n_jobs=1, **{"method": "radius", **options})
print(json.dumps([time.perf_counter() - start, found.features, peak_bytes()]))
