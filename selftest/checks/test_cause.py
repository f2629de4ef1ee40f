"""A failing run names its cause, a passing one has earned it, and the next step fits."""

import re

import pytest

from causes import assert_cause
from harness import BUILD, LONG, sim
from matrix import ROWS, fault_option

# One row for each fault and CPU that the default run can show.
MACHINES = list({(row.fault, row.cpu): row for row in ROWS if not row.options}.values())
# These fail checks all over the run.
FAR_REACHING = {("stop-lost", "skylake"), ("pic-write-lost", "ultrasparc2"),
                ("yonah-enable", "harpertown")}


def assert_reproduces(machine, run):
    again = sim(*machine, "--", *run.reproduce)
    assert again.status == 1 and again.causes, (run.reproduce, again)


@pytest.mark.parametrize("noise", [[], ["--noise", "--seed", 12]] if LONG else [[]],
                         ids=lambda noise: "noisy" if noise else "quiet")
@pytest.mark.parametrize("row", [row for row in MACHINES
                                 if LONG or (row.fault, row.cpu) in FAR_REACHING],
                         ids=lambda row: f"{row.fault}-{row.cpu}")
def test_the_whole_run_has_the_fault_as_its_one_cause(row, noise):
    machine = ["--cpu", row.cpu, "--smp", 2 if LONG else 1, fault_option(row), *noise]
    run = sim(*machine)
    assert_cause(row, run)
    assert_reproduces(machine, run)


@pytest.mark.parametrize("faults, checks", [
    (["dead-counter", "ring-ignored"], "ring.*,pmu.alive,count.instructions"),
    (["no-pmi", "rdpmc-open"], "overflow.nmi,nmi.once,rdpmc.*"),
    (["no-flag", "lbr-silent"], "overflow.*,lbr.records"),
    (["crosstalk", "double-pmi"], "count.independent,context.*,nmi.once"),
    (["pebs-silent", "bts-silent"], "pebs.records,bts.records"),
])
def test_two_independent_faults_are_both_named(faults, checks):
    run = sim("--smp", 1, *(f"--fault={fault}" for fault in faults), "--", f"only={checks}")
    assert set(run.causes) == set(faults), run


@pytest.mark.parametrize("cpu, spec, checks, cause", [
    ("zen4", "pmi-lost:PMC,number=0,one-in=4", "overflow.*,nmi.once,steady.pmi", "pmi-unsteady"),
    ("kvm-ice-lake", "read-truncated:FIXED_CTR,number=2,bit=5,one-in=32",
     "count.*,steady.counters", "register-unsteady"),
    ("zen2", "stuck-1:PERFEVTSEL,number=4,bit=14,one-in=32", "field.*,steady.controls",
     "register-unsteady"),
    ("harpertown", "write-truncated:PMC,bit=25,one-in=256",
     "samples.*,steady.counters,steady.flags,steady.vectors", "register-unsteady"),
])
def test_a_rare_fault_is_not_named_by_the_check_that_met_it_first(cpu, spec, checks, cause):
    machine = ["--cpu", cpu, "--smp", 1, "--mutant", spec]
    run = sim(*machine, "--", f"only={checks}")
    assert len(run.named("failed")) > 1 and list(run.causes) == [cause], run
    assert_reproduces(machine, run)


@pytest.mark.parametrize("cpu, fault, check", [("skylake", "one-at-a-time", "count.together"),
                                               ("ice-lake", "bdw-ring-filter", "errata.bdw-*")])
def test_a_count_that_is_right_alone_is_no_miscount(cpu, fault, check):
    run = sim("--cpu", cpu, "--smp", 1, "--fault", fault, "--", f"only={check},event.places")
    assert "miscount" in run.findings and list(run.causes) == [fault], run


def test_a_link_that_broke_on_the_way_is_reproduced_with_what_came_before():
    machine = ["--cpu", "harpertown", "--smp", 1, "--mutant", "bit-forced:PEBS_ENABLE,bit=0",
               "--noise"]
    checks = "only=overflow.flag,pebs.records,samples.ring"
    run = sim(*machine, "--", checks)
    assert run.results["overflow.flag"] == "passed" and list(run.causes) == ["no-flag"], run
    assert run.reproduce == [checks]


@pytest.mark.parametrize("fault, check", [("mask-ignored", "nmi.masked"),
                                          ("wide-write-ok", "write.too-wide")])
def test_a_wrong_event_is_not_put_down_to_what_cannot_miscount(fault, check):
    run = sim("--smp", 1, f"--fault={fault}", "--fault=loads-high", "--",
              f"only={check},event.memory")
    assert set(run.causes) == {fault, "event-miscounts"}, run


def test_a_wrong_count_does_not_hide_a_missing_interrupt():
    run = sim("--smp", 1, "--fault=overcount", "--fault=no-pmi", "--",
              "only=count.instructions,overflow.nmi")
    assert set(run.causes) == {"miscount", "no-pmi"}, run


def test_the_cause_stands_after_the_results_with_its_scope():
    run = sim("--fault", "dead-counter", "--", "only=pmu.alive,count.branches")
    assert re.search(r"^not ok 2 .*\n# cause: dead-counter: .* \(2 checks; cpu 0-1; counter 1\)\n"
                     r"#   seen: pmu.alive: cpu 0: counter 1: .*\n#   remedy: .*\n"
                     r"# reproduce: only=pmu.alive\n# checksum: .*\n# result: fail ",
                     run.stdout, re.M), run


def test_a_buffer_that_never_interrupts_is_not_the_cause_when_nothing_does():
    run = sim("--cpu", "alder-lake", "--fault", "no-pmi", "--", "only=bts.threshold,overflow.nmi")
    assert list(run.causes) == ["no-pmi"], run


@pytest.mark.parametrize("seed", (1, 2))
def test_foreign_nmis_do_not_pass_for_a_pmi_that_once_worked(seed):
    run = sim("--cpu", "k8", "--smp", 1, "--fault", "no-pmi", "--noise", "--seed", seed, "--",
              "only=nmi.*")
    assert list(run.causes) == ["no-pmi"] and "pmi-dies" not in run.findings, run


def test_counting_that_comes_and_goes_is_one_cause():
    machine = ["--fault", "hybrid-host", "--smp", 1]
    run = sim(*machine)
    assert list(run.causes) == ["counting-intermittent"] and "pin the vCPUs" in run.stdout, run
    assert_reproduces(machine, run)


def test_a_filtered_event_is_set_beside_those_that_work():
    run = sim("--fault", "cloud-filter", "--smp", 1, "--", "only=count.c*")
    assert list(run.causes) == ["events-filtered"], run
    assert re.search("these read 0: .*cache-misses.*; these count: instructions", run.stdout), run


@pytest.mark.parametrize("arguments, cause", [
    (["--fault", "dead-cpu", "--smp", 4, "--", "soak=1"], "dead-cpu"),
    (["--fault", "dead-cpu", "--smp", 4, "--", "only=count.cycles"], "dead-cpu"),
    (["--fault", "dead-pmu", "--require-pmu", "--", "only=cpu.*"], "dead-pmu"),
    (["--fault", "dead-pmu", "--require-pmu", "--", "only=nmi.self"], "dead-pmu"),
    (["--fault", "dead-pmu", "--", "event=r00c0", "soak=1"], "dead-pmu"),
])
def test_a_cpu_that_cannot_count_fails_whatever_is_selected(arguments, cause):
    run = sim(*arguments)
    assert run.status == 1 and list(run.causes) == [cause], run


@pytest.mark.parametrize("arguments, reason", [
    (["--fault", "dead-pmu", "--", "only=nmi.self", "skip=pmu.*"], "nothing-counted"),
    (["--fault", "dead-cpu", "--", "only=count.cycles", "skip=cpu.*"], "nothing-counted"),
    (["--cpu", "zen2", "--", "only=pebs.records,count.cycles"], "not-judged"),
    (["--fault", "esx-pmu-off"], "no-pmu"),
])
def test_what_was_not_judged_is_no_pass(arguments, reason):
    run = sim(*arguments)
    assert run.status == 77 and f"\n# untested: {reason}: " in run.stdout, run


def test_expecting_every_failure_of_a_dead_pmu_is_no_pass(tmp_path):
    (tmp_path / "expected").write_text("pmu.alive\n")
    run = sim("--fault", "dead-pmu", "--expect", tmp_path / "expected", "--", "only=cpu.*")
    assert run.status == 77, run


def test_a_pmu_that_is_listed_but_off_says_how_to_turn_it_on():
    run = sim("--fault", "esx-pmu-off", "--require-pmu")
    assert run.status == 1 and "the hypervisor has it turned off" in run.stdout, run
    assert "vpmc.enable" in run.stdout


@pytest.mark.parametrize("cpu", ["skylake", "pentium3"])
def test_a_lone_cpu_reports_its_own_hang(cpu):
    run = sim("--cpu", cpu, "--smp", 1, "--fault", "boot-cpu-hangs", "--",
              "only=nmi.sustained,write.width")
    assert run.results == {"nmi.sustained": "failed", "write.width": "skipped"}, run
    assert run.status == 1 and list(run.causes) == ["cpu-hangs"], run


def remedies(run):
    return " ".join(re.findall(r"^#   remedy: (.*)$", run.stdout, re.M))


def test_the_next_step_fits_the_machine():
    on = {cpu: remedies(sim("--cpu", cpu, "--smp", 1, "--fault", "overcount", "--",
                            "only=count.instructions"))
          for cpu in ("skylake", "kvm-intel", "niagara2")}
    assert "microcode" in on["skylake"] and "hypervisor" not in on["skylake"]
    assert "hypervisor" in on["kvm-intel"] and "microcode" not in on["kvm-intel"]
    assert "OpenBoot" in on["niagara2"] and "microcode" not in on["niagara2"]


def test_every_finding_has_a_next_step_of_its_own():
    entries = re.findall(r"^# list: finding (\S+):.*\n((?:#   .*\n)*)",
                         (BUILD / "catalogue.txt").read_text(), re.M)
    assert len(entries) > 100
    assert [name for name, fields in entries if "if it stays, send this log" in fields
            or re.findall("#   remedy.*", fields)[-1].count("microcode")] == []


@pytest.mark.parametrize("cpu, spec", [("kvm-amd", "stuck-1:PERFEVTSEL,bit=2"),
                                       ("skylake", "stuck-1:PERFEVTSEL,number=2,bit=30")])
def test_a_stuck_bit_is_not_blamed_on_firmware_or_the_counter(cpu, spec):
    run = sim("--cpu", cpu, "--smp", 1, "--mutant", spec, "--", "only=pmu.*,count.*")
    assert list(run.causes) == ["control-bit-wrong"], run


def test_hardware_is_not_said_to_emulate():
    run = sim("--cpu", "zen4", "--smp", 1, "--mutant", "pmi-lost:PMC,one-in=4", "--",
              "only=nmi.emulated")
    assert run.status == 1 and "kvm-emul-no-pmi" not in run.findings, run
