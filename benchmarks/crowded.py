"""What default threading costs programs that fill the cores and know nothing of each other."""

import subprocess
import sys
import time

import numpy as np

import cgbthresh

TURN_SECONDS, N_TURNS, START_SECONDS = 0.25, 24, 2


def count_calls(n, start):
    """With default threads and with one, in turns that all the programs take together."""
    rng, out = np.random.default_rng(0), np.zeros(n)
    arguments, counts = rng.uniform(0.2, 0.8, (5, n)) + np.c_[[0, 1, 6, 1, 0]], [0, 0]
    time.sleep(max(0, start - time.time()))
    while (turn := int((time.time() - start) / TURN_SECONDS)) < N_TURNS:
        cgbthresh.threshold(*arguments, out=out, threads=(None, 1)[turn % 2])
        counts[turn % 2] += 1
    return counts


def cost(n, n_programs):
    """The time of a call with default threads, as a multiple of that with one."""
    command = sys.executable, __file__, str(n), str(time.time() + START_SECONDS)
    programs = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(n_programs)]
    counts = [list(map(int, each.communicate()[0].split())) for each in programs]
    by_default, serial = np.sum(counts, axis=0)
    return serial / by_default


if __name__ == "__main__":
    print(*count_calls(int(sys.argv[1]), float(sys.argv[2])))
