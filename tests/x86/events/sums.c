/* A unit mask that is a set of bits counts the sum of what its bits count. */
#include "tests/x86/events/subjects.h"

#define ROUNDS 256
/* The counters see one stretch of user mode, but no source promises the last count. */
#define LAST_COUNTS 4

static FINDING(masks_do_not_add, "masks-do-not-add",
	       "two unit masks together do not count the sum of what each counts",
	       .remedy = "do not trust the event 0x029, dispatched loads and stores", .vague = true,
	       .about = PART_ACCURACY);

static struct counter *count_on_next(struct pmu *pmu, counter_set set, u64 code)
{
	struct counter *counter = pmu_first(pmu, set & ~pmu->configured);

	skip_unless(counter, "it takes three counters");
	pmu_configure(counter, (struct counting){ EVENT_RAW, RING_USER, false, code });
	return counter;
}

CHECK(sums, "event.sums", "Zen's dispatched loads and stores add up to the count of both",
      .why = "They are counted before they retire, so no workload knows how many there are.",
      .source = "Linux tools/perf/pmu-events/arch/x86/amdzen2/memory.json, ls_dispatch",
      .finding = &masks_do_not_add, .needs = NEEDS_PMU)
{
	skip_unless(core_generation() == ZEN, "only Zen's list says that the masks are added");

	counter_set set = counters_or_skip(pmu);
	struct counter *loads = count_on_next(pmu, set, ZEN_DISPATCHED_LOADS);
	struct counter *stores = count_on_next(pmu, set, ZEN_DISPATCHED_STORES);
	struct counter *both = count_on_next(pmu, set, ZEN_DISPATCHED_BOTH);

	if_nothing_judged("the event counts nothing: see event.places");
	for_each_attempt(AT_LEAST_ONCE) {
		for_each_counter(counter, pmu, pmu->configured)
			pmu_write(counter, 0);
		pmu_run(pmu, pmu->configured, answers[SOME_ACCESSES].workload, RING_USER, ROUNDS);

		u64 sum = pmu_read(loads) + pmu_read(stores);

		if (!sum && !pmu_read(both))
			break;
		expect_within(both, pmu_read(both), AROUND(sum, LAST_COUNTS),
			      "beside %llu loads and %llu stores it counted", pmu_read(loads),
			      pmu_read(stores));
	}
}
