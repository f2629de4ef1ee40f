#include "kernel/verdict.h"

#include "kernel/arch.h"
#include "kernel/diagnose/chain.h"
#include "kernel/diagnose/link_findings.h"
#include "kernel/log.h"
#include "kernel/selection.h"
#include "kernel/smp.h"
#include "kernel/verdict/failures.h"

static FINDING(nothing_counted, "nothing-counted",
	       "no counter was seen to count, so nothing can pass",
	       .remedy = "run pmu.alive on that CPU; if firmware has all its counters, add the "
			 "option takeover");

static FINDING(not_judged, "not-judged", "something that was asked for could not be judged",
	       .remedy = "the SKIP lines say why; leave it out, or choose other CPUs with cpus=");

static bool counted[MAX_CPUS];
/* The first CPU that took no part in the soak, plus one. */
static unsigned int left_out_of_soak;

void verdict_try_counting(struct cpu *cpu)
{
	unsigned int mark = cpu_fault_mark();

	if (!cpu->pmu || counted[cpu->number])
		return;
	counted[cpu->number] = chain_any_counts(cpu->pmu);
	pmu_reset(cpu->pmu);
	/* A fault is for the checks to report. */
	cpu_faulted_since(mark);
}

void verdict_select_checks(void)
{
	for (unsigned int number = 0; number < smp_listed(); number++) {
		struct cpu *cpu = smp_cpu(number);

		if (!options_choose_cpu(&options, number))
			continue;
		if (!cpu)
			selection_add("cpu.all-up");
		else if (cpu->pmu && pmu_drivable(cpu->pmu) && !counted[number])
			selection_add("pmu.alive");
	}
}

void verdict_take_result(const struct check *check, enum status status)
{
	if (status != STATUS_SKIPPED)
		selection_note_judged(check);
	for_each_cpu(cpu)
		if (check->run_when == RUN_ON_SOAK && cpu->evidence->status == STATUS_SKIPPED &&
		    !left_out_of_soak)
			left_out_of_soak = cpu->number + 1;
}

void verdict_experiment(struct cpu *cpu)
{
	evidence_clear(cpu->evidence, NULL);
	verdict_try_counting(cpu);
	if (cpu->pmu)
		failures_experiment(cpu->pmu);
}

/* Why a run without a failure is no pass, or NULL. */
static const struct finding *obstacle(struct text *seen)
{
	for (unsigned int number = 0; number < smp_listed(); number++) {
		struct cpu *cpu = smp_cpu(number);

		if (!options_choose_cpu(&options, number) || counted[number])
			continue;
		if (cpu && !cpu->pmu)
			return &no_pmu;
		text_add(seen, "cpu %u %s", number,
			 cpu ? "has no free counter that counts" : "did not start");
		return &nothing_counted;
	}

	const struct check *unjudged = selection_first_unjudged();

	if (unjudged)
		text_add(seen, "%s was skipped", unjudged->name);
	else if (left_out_of_soak)
		text_add(seen, "the soak judged nothing on cpu %u", left_out_of_soak - 1);
	else if (!log_total(STATUS_PASSED) && !log_total(STATUS_KNOWN) && !log_total(STATUS_FAILED))
		text_add(seen, "every check was skipped");
	return seen->length ? &not_judged : NULL;
}

void verdict_deliver(void)
{
	TEXT(seen, MAX_LINE);
	const struct finding *finding = obstacle(&seen);

	if (log_total(STATUS_FAILED)) {
		conclusion_print();
		/* For a reader that expects those failures. */
		if (finding)
			log_line("# untested: %s: %s", finding->id, finding->what);
		log_verdict(VERDICT_FAIL);
	}
	if (finding)
		log_conclusion("untested", finding->id, finding->what, seen.start,
			       finding_remedy(finding, arch_is_guest()));
	log_verdict(finding ? VERDICT_UNTESTED : VERDICT_PASS);
}
