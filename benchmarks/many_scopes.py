"""Writes and reads thousands of scopes with few file handles, and reports the peak memory.

python -m benchmarks.many_scopes
"""

import argparse
import resource
import tempfile

import psutil

from langchain_slowave import Slowave

FILE_HANDLES = 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scopes", type=int, default=2000)
    count = parser.parse_args().scopes
    resource.setrlimit(resource.RLIMIT_NOFILE, (FILE_HANDLES, FILE_HANDLES))
    claims = {f"user:{n}": f"My locker is number {n}." for n in range(count)}
    most_handles = 0
    with tempfile.TemporaryDirectory() as folder, Slowave(folder) as memory:
        for scope, claim in claims.items():
            memory.remember(claim, scope=scope)
            most_handles = max(most_handles, psutil.Process().num_fds())
        memory.close()
        for scope, claim in claims.items():
            found = memory.activate("Which locker is mine?", scope=scope)
            assert [item.content for item in found.memories] == [claim]
            most_handles = max(most_handles, psutil.Process().num_fds())
        assert memory.scopes() == sorted(claims)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{count} scopes written and read back under a limit of {FILE_HANDLES} file handles")
    print(f"most handles open: {most_handles}\npeak resident memory: {peak:.0f} MB")


if __name__ == "__main__":
    main()
