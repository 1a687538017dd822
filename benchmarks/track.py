"""What `@track` adds to an import and to a call, in CPU time. Run: python benchmarks/track.py"""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
from statistics import median

from datalineage import track
from datalineage.tracking.writer import writer

CALLS = 50_000
IMPORT = (
    "import time; {}; start = time.process_time(); from datalineage import track; print(time.process_time() - start)"
)


def import_time(before):
    command = [sys.executable, "-c", IMPORT.format(before)]
    return median(float(subprocess.check_output(command)) for _ in range(11))


def plain():
    pass


async def coroutine():
    pass


def in_a_row(function, calls):
    for _ in range(calls):
        function()


def awaited(function, calls):
    async def main():
        for _ in range(calls):
            await function()

    asyncio.run(main())


def apart(function, calls):
    for _ in range(calls):
        time.sleep(0.3)
        function()


def cost(drive, function, calls):
    """Seconds for each call: on the job's thread, and with the writer's too."""
    own, whole = time.thread_time(), time.process_time()
    drive(function, calls)
    own = time.thread_time() - own
    writer().wait(60)
    return own / calls, (time.process_time() - whole) / calls


def main():
    print(f"import, first thing     {import_time('pass') * 1e3:6.1f} ms")
    print(f"import, in a usual job  {import_time('import datetime, json, logging, pathlib, typing') * 1e3:6.1f} ms")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["DATALINEAGE_STORE"] = folder
        for name, drive, function, calls in (
            ("calls in a row", in_a_row, plain, CALLS),
            ("awaits in a row", awaited, coroutine, CALLS),
            ("calls far apart", apart, plain, 20),
        ):
            tracked = track(reads=["raw.orders"], writes=["mart.totals"])(function)
            pairs = zip(cost(drive, tracked, calls), cost(drive, function, calls), strict=True)
            own, whole = ((with_it - without) * 1e6 for with_it, without in pairs)
            print(f"{name:<23} {own:6.1f} µs each, {whole:.1f} µs with the writer's thread")


if __name__ == "__main__":
    main()
