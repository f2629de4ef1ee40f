/* What no event may depend on: that its counter has just been started, or the value it starts from.
 */
#include "arch/x86/pmu/intel/intel.h"
#include "tests/x86/events/witness.h"

/*
 * Each try starts all counters but one, so with four of them a fault that strikes one start in 256
 * shows in two runs of five. A fixed counter has only one event for all its starts, and Zen has
 * only three counters for FLOPs.
 */
#define TRIES 48
#define TRIES_IF_SCARCE 256
#define STARTS_IN_NMI 12
#define STARTS_AFTER_MISS 2048
/*
 * A restart leaves a guest's caches and predictors cold, which a control does not. So speculative
 * events may then fall on an edge of the run, where two counters need not agree.
 */
#define COLD_MARGIN 8
#define ROUNDS_BEYOND_MARGIN 24

static bool may_run_cold(const struct pmu *pmu, const struct subject *subject)
{
	return pmu->host_shared && !subject->has_answer && !event_is_time(subject->event);
}

/* Enough for an event or two, also where only every second round has one. */
static unsigned long few_rounds(const struct subject *subject)
{
	return subject->each_round ? 1 : 4;
}

static bool compare_with(struct counter *witness, const struct subject *subject, counter_set set)
{
	bool cold = may_run_cold(witness->pmu, subject);
	bool scarce =
		set & ~GENERAL_COUNTERS || !(as_intel(witness->pmu) && counter_count(set) > 2);

	return expect_witness_agrees((struct comparison){
		.name = subject->name,
		.witness = witness,
		.set = set & ~witness->bit,
		.workload = subject->workload,
		.rounds = cold ? ROUNDS_BEYOND_MARGIN : few_rounds(subject),
		.tries = (scarce ? TRIES_IF_SCARCE : TRIES) / 2,
		.tolerance = cold ? COLD_MARGIN : 0,
	});
}

static void expect_starts_harmless(struct pmu *pmu, const struct subject *subject)
{
	counter_set set = configure_subject(pmu, subject, RING_USER);
	struct counter *first = pmu_first(pmu, set);

	if (counter_count(set) > 1 && compare_with(first, subject, set))
		compare_with(pmu_next(first, set), subject, set);
}

CHECK(starts, "event.starts", "for each event, a counter just started agrees with one that runs on",
      .why = "No source says how often most events occur, but they occur as often for each "
	     "counter. A profiler starts its counters at each switch of tasks.",
      .source = "Intel SDM vol. 3, 18.2.1.1", .finding = &restart_miscounts, .needs = NEEDS_PMU)
{
	counter_set set = counters_or_skip(pmu);

	if_nothing_judged("no two counters have the same event");
	for_each_subject(pmu, set, expect_starts_harmless);
}

static FINDING(event_carry_lost, "event-carry-lost", "on one event, a counter loses a carry",
	       .remedy = "count the event that the evidence names from 0, and distrust a count "
			 "that is less than the one before",
	       .vague = true, .about = PART_ACCURACY, .many_tries = true,
	       .follows = "count-unsteady");

struct carries {
	struct pmu *pmu;
	const struct subject *subject;
	counter_set set;
	unsigned int starts, misses;
	const struct counter *culprit;
	u64 value;
};

/* The rounds vary, so that a count that has lost a low carry does not always end where it began. */
static void run_across_carries(void *context)
{
	struct carries *run = context;
	struct pmu *pmu = run->pmu;
	counter_set set = run->set;

	for (unsigned int n = 0; run->misses < STEADY_MISSES &&
				 run->starts < (run->misses ? STARTS_AFTER_MISS : STARTS_IN_NMI);
	     n++) {
		for_each_counter(counter, pmu, set)
			pmu_write(counter, before_carry(counter));
		pmu_run(pmu, set, run->subject->workload, RING_KERNEL,
			few_rounds(run->subject) + n % 2);
		for_each_counter(counter, pmu, set) {
			u64 value = pmu_read(counter);

			run->starts++;
			if (counter_signed(counter, value - before_carry(counter)) >= 0)
				continue;
			run->misses++;
			run->culprit = counter;
			run->value = value;
		}
	}
}

static void expect_carries(struct pmu *pmu, const struct subject *subject)
{
	struct carries run = { pmu, subject, .set = configure_subject(pmu, subject, RING_BOTH) };

	if (!run.set)
		return;
	call_in_nmi(run_across_carries, &run);
	if (!expect(run.culprit, run.misses < STEADY_MISSES,
		    "%s: %u of %u runs in %s lost a carry: from %#llx the count went back to %#llx",
		    subject->name, run.misses, run.starts, place_names[IN_NMI],
		    before_carry(run.culprit), run.value))
		mark_if_rare(&event_carry_lost, run.misses, run.starts);
}

CHECK(carries, "event.carry",
      "for each event, a count that carries into every bit does not go back",
      .why = "Some events add several to a counter in one cycle, so a carry that works for "
	     "instructions need not work for them.",
      .source = "Intel SDM vol. 3, 18.2.1.1", .finding = &event_carry_lost, .needs = NEEDS_PMU)
{
	for_each_subject(pmu, counters_or_skip(pmu), expect_carries);
}
