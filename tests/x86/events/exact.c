/* Model-specific events that have an exact answer, each on every counter that has it. */
#include "arch/x86/cpu/cpuid.h"
#include "tests/x86/events/subjects.h"

#define ROUNDS 128
#define FEW_ROUNDS 8
/* Where no source promises the last count: 1%, and what an interrupt adds. */
#define MARGIN(count) ((count) / 100 + 2)

/* Up to Zen 3 the mask's upper half is needed for doubles; later it selects a type of data. */
#define FLOPS_EVENT EVTSEL_CODE(ZEN_FLOPS, cpu_has(FEATURE_AMD_PERFMON_V2) ? 0x0f : 0xff)

FINDING(event_miscounts, "event-miscounts", "a model-specific event gives the wrong count",
	.why = "rr finds its place in a program by the count of conditional branches. KVM once "
	       "took AMD's event for those for one of Intel's, and counted stalls instead.",
	.remedy = "do not trust the event that the evidence names",
	.in_guest = "do not trust the event that the evidence names; give the guest the host's own "
		    "CPU model, and for event 0xd1 a host kernel with commit 5eb849322d7f",
	.source = "Linux 5eb849322d7f", .vague = true, .about = PART_ACCURACY);

FINDING(event_denied, "event-denied",
	"a model-specific event reads 0, while the counter counts others",
	.remedy = "allow the event in the host's PMU event filter, and give the guest the "
		  "host's own CPU model",
	.source = "Linux Documentation/virt/kvm/api.rst, KVM_SET_PMU_EVENT_FILTER", .vague = true,
	.about = PART_ACCURACY, .names_culprit = true);

static FINDING(merge_wrong, "merge-wrong", "a merged pair of counters does not count as one",
	       .remedy = "do not trust the event 0x003, retired floating-point operations, on the "
			 "pair that the evidence names",
	       .follows = "running-write-lost");

static struct range right_count(const struct pmu *pmu, enum quantity quantity, unsigned int rounds)
{
	s64 truth = (s64)rounds * answers[quantity].each_round;

	/* rr relies on this one to the last count. */
	if (quantity == CONDITIONAL_BRANCHES && pmu->exact & BIT(EVENT_BRANCHES))
		return AROUND(truth, 0);
	if (quantity == FAR_BRANCHES)
		return BETWEEN(truth - MARGIN(truth), MOST_COUNTS_A_FAR_BRANCH * truth);
	return AROUND(truth, MARGIN(truth));
}

static bool expect_answer(struct counter *counter, enum quantity quantity, u64 code,
			  const struct finding *finding)
{
	const struct answer *answer = &answers[quantity];

	pmu_configure(counter, (struct counting){ EVENT_RAW, RING_BOTH, false, code });
	for_each_attempt(EVERY_TIME) {
		s64 count = measure_net(counter, answer->workload, RING_KERNEL, ROUNDS);

		expect_within_else(!count && counter->pmu->host_shared ? &event_denied : finding,
				   counter, count, right_count(counter->pmu, quantity, ROUNDS),
				   "event %#llx, umask %#llx: %u %s counted as", FIELD(code, 7, 0),
				   FIELD(code, 15, 8), ROUNDS * answer->each_round, answer->name);
	}
	return attempts_held();
}

/* One short run, whose first event carries into every bit that can be written. */
static void expect_whole_answer(struct counter *counter, enum quantity quantity)
{
	const struct answer *answer = &answers[quantity];
	struct range range = right_count(counter->pmu, quantity, FEW_ROUNDS);
	u64 start = pmu_max_period(counter);

	if (range.least != range.most)
		range.most += MOST_AT_EDGES;
	if (counter->pmu->host_shared && is_access(quantity))
		range.most = FAR_FROM_WRAP;
	for_each_attempt(AT_LEAST_ONCE) {
		pmu_write(counter, start);
		pmu_run(counter->pmu, counter->bit, answer->workload, RING_KERNEL, FEW_ROUNDS);
		expect_within(counter, counter_signed(counter, pmu_read(counter) - start), range,
			      "from %#llx, %u %s counted as", start,
			      FEW_ROUNDS * answer->each_round, answer->name);
	}
}

static void expect_answers(struct pmu *pmu, enum quantity first, enum quantity last)
{
	if_nothing_judged("no such event of this CPU is known to be exact");

	counter_set set = as_evtsel(pmu) ? seen_to_count(pmu, pmu->usable & GENERAL_COUNTERS) : 0;

	for (enum quantity quantity = first; quantity <= last; quantity++) {
		const struct exact_event *event = exact_event_for(quantity);

		for_each_counter(counter, pmu, event ? set & event->counters : 0) {
			if (expect_answer(counter, quantity, event->code, NULL))
				expect_whole_answer(counter, quantity);
			pmu_reset(pmu);
		}
	}
}

#define EXACT_CHECK(function, name, what, story)                                        \
	CHECK(function, name, what, .why = (story), .finding = &event_miscounts,        \
	      .source = "Linux tools/perf/pmu-events/arch/x86; rr src/PerfCounters.cc", \
	      .needs = NEEDS_PMU)

EXACT_CHECK(branches, "event.branches", "each kind of branch has its exact count",
	    "rr replays a program by counting its conditional branches, with an event that differs "
	    "from model to model.")
{
	expect_answers(pmu, CONDITIONAL_BRANCHES, FAR_BRANCHES);
}

EXACT_CHECK(memory, "event.memory", "loads, stores and locked loads have their exact counts",
	    "They are one event with three unit masks, so they also show that the mask is obeyed.")
{
	expect_answers(pmu, RETIRED_LOADS, LOCKED_LOADS);
}

EXACT_CHECK(doubles, "event.floating-point", "operations on doubles have their exact count",
	    "Every figure of FLOPS that a profiler gives comes from this event.")
{
	skip_unless(exact_event_for(SCALAR_DOUBLES), "this CPU is not known to have the event");
	WITH_SSE(expect_answers(pmu, SCALAR_DOUBLES, SCALAR_DOUBLES));
}

/* The odd counter holds bits 63:48, which are read through the even one. */
static void expect_merged(struct counter *even, struct counter *odd)
{
	struct pmu *pmu = even->pmu;
	u64 truth = (u64)ROUNDS * answers[SCALAR_DOUBLES].each_round;

	start_merge(odd);
	if (!expect_answer(even, SCALAR_DOUBLES, FLOPS_EVENT, &merge_wrong))
		return;
	for_each_attempt(EVERY_TIME) {
		pmu_write(even, even->mask);
		pmu_write(odd, 0);
		pmu_run(pmu, even->bit, answers[SCALAR_DOUBLES].workload, RING_KERNEL, ROUNDS);
		expect_within(even, msr_read(even->read_register) - even->mask,
			      AROUND(truth, MARGIN(truth)),
			      "merged with %s, across the carry into bit 48, register %#x gained",
			      odd->name, even->read_register);
	}
}

CHECK(merge, "event.merge", "a pair of counters under AMD's Merge event counts as one of 64 bits",
      .why = "Zen can retire more floating-point operations in a cycle than one counter can add.",
      .source = "Linux arch/x86/events/amd/core.c, amd_is_pair_event_code()",
      .finding = &merge_wrong, .needs = NEEDS_PMU)
{
	skip_unless(core_generation() == ZEN, "only Zen has the Merge event");
	skip_unless(!pmu->host_shared, "KVM does not keep a guest's counters in pairs");

	counter_set set = seen_to_count(pmu, pmu->usable);

	for_each_counter(even, pmu, set & set >> 1) {
		if (even->index % 2 == 0)
			WITH_SSE(expect_merged(even, even + 1));
		pmu_reset(pmu);
	}
}
