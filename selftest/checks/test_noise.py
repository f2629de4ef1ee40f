"""No false alarm and no miss on a noisy machine. `make soak` runs the long version."""

import functools
import itertools
import os
import random

import pytest

from harness import BUILD, LONG, pmusim, sim
from machines import HEALTHY, most_cpus
from matrix import ROWS, assert_caught, row_name, run_row

RUNS = int(os.environ.get("PMUCHECK_RUNS", 10000)) if LONG else len(HEALTHY)
NOISY_RUNS = list(zip(itertools.cycle(HEALTHY), range(1, RUNS + 1)))[::1 if LONG else 2]
NOISY_ROWS = ROWS if LONG else random.Random(1).sample(ROWS, 30)


@functools.cache
def image(cpu):
    arch = pmusim("--cpu", cpu, "--smp", 1, "--print-arch").stdout.strip()
    return BUILD / f"pmucheck-{arch}.elf"


@pytest.mark.parametrize("cpu, seed", NOISY_RUNS)
def test_noise_raises_no_false_alarm(cpu, seed):
    # Two CPUs in every fifth pass over the models; one is enough for most checks.
    cpus = 2 if (seed - 1) // len(HEALTHY) % 5 == 1 else 1
    run = pmusim("--cpu", cpu, "--smp", most_cpus(cpu, cpus), "--noise", "--seed", seed, image(cpu))
    assert run.verdict == "pass", run


@pytest.mark.parametrize("seed", (1, 2, 3) if LONG else (1,))
@pytest.mark.parametrize("row", NOISY_ROWS, ids=row_name)
def test_noise_hides_no_fault(row, seed):
    assert_caught(row, run_row(row, "--noise", "--seed", seed), noisy=True)


@pytest.mark.parametrize("seed", range(1, 9))
def test_a_held_pmi_does_not_spoil_the_next_round(seed):
    run = sim("--cpu", "harpertown", "--smp", 1, "--noise", "--seed", seed, "--",
              "only=pebs.status-bit,pebs.threshold,pebs.lbr-freeze", "repeat=20")
    assert (run.status, len(run.named("passed"))) == (0, 3), run


def test_a_foreign_nmi_does_not_stand_in_for_a_missing_pmi():
    run = sim("--cpu", "kvm-ice-lake", "--smp", 1, "--noise", "--mutant",
              "bits-swapped:FIXED_CTR_CTRL,bit=7,other=11,when=nmi", "--",
              "only=steady.interrupt-bits")
    assert list(run.causes) == ["interrupt-bit-unsteady"], run


@pytest.mark.parametrize("seed", range(1, 4))
def test_foreign_nmis_do_not_keep_a_soak_alive(seed):
    run = sim("--smp", 1, "--fault", "no-pmi", "--noise", "--seed", seed,
              "--sim-arg=--foreign-nmis=1000000", "--", "soak=1", "period=3000000")
    assert run.status == 1 and list(run.causes) == ["no-pmi"], run
