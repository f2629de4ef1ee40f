/* PERF_METRICS: four bytes, each a share of the slots that fixed counter 3 has counted. */
#include "arch/x86/cpu/cpuid.h"
#include "arch/x86/cpu/instructions.h"
#include "arch/x86/pmu/intel/intel.h"
#include "tests/pmucheck.h"

#define SHARES 4
#define WHOLE 0xff
/* Each share is rounded, when it is written and when it is read. */
#define ROUNDING 4
/* Beside so many slots, those of a short run move no share. */
#define SAVED_SLOTS BIT(32)

static FINDING(metrics_wrong, "metrics-wrong",
	       "PERF_METRICS does not hold the shares of the slots that were counted or restored",
	       .remedy = "count the top-down events on general counters, not through PERF_METRICS",
	       .vague = true, .about = PART_ACCURACY);

/* In the order in which Linux restores them. */
static u64 run_from(struct counter *slots, u64 count, u64 shares)
{
	struct pmu *pmu = slots->pmu;

	pmu_write(slots, count);
	msr_write(MSR_PERF_METRICS, shares);
	pmu_start(pmu, slots->bit | GLOBAL_METRICS);
	pmu->loop->plain(MEASURE_ROUNDS);
	pmu_stop(pmu, slots->bit | GLOBAL_METRICS);
	return msr_read(MSR_PERF_METRICS);
}

static void expect_restored(struct counter *slots, u64 saved)
{
	u64 seen = run_from(slots, SAVED_SLOTS, saved);

	for (unsigned int n = 0; n < SHARES; n++)
		expect_within(slots, (u8)(seen >> 8 * n), AROUND((u8)(saved >> 8 * n), ROUNDING),
			      "restored PERF_METRICS %#x = %#llx, and byte %u read",
			      MSR_PERF_METRICS, saved, n);
}

CHECK(metrics, "event.metrics", "PERF_METRICS has shares of a whole, and can be restored",
      .why = "Linux saves it with the slots at each switch of tasks, and writes both back.",
      .source = "Linux arch/x86/events/intel/core.c, icl_set_topdown_event_period()",
      .finding = &metrics_wrong, .needs = NEEDS_PMU)
{
	static const u64 saved[] = { 0x8f402010, 0x1020408f };
	struct intel_pmu *intel = as_intel(pmu);

	skip_unless(intel && intel->capabilities & CAPABILITY_METRICS &&
			    cpu_core_type() != CORE_TYPE_ATOM,
		    "this CPU has no PERF_METRICS");

	struct counter *slots =
		first_or_skip(pmu, seen_to_count(pmu, pmu->usable & BIT(SLOTS_COUNTER)));

	pmu_claim(slots);
	for_each_attempt(EVERY_TIME) {
		u64 shares = run_from(slots, 0, 0);
		unsigned int sum = 0;

		for (unsigned int n = 0; n < SHARES; n++)
			sum += (u8)(shares >> 8 * n);
		/* Linux's metrics divide by this sum, since it is only close to the whole. */
		if (!expect_within(slots, sum, AROUND(WHOLE, WHOLE / 8),
				   "PERF_METRICS %#x = %#llx: its shares add up to",
				   MSR_PERF_METRICS, shares))
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(saved); i++)
			expect_restored(slots, saved[i]);
	}
	pmu_write(slots, 0);
	msr_write(MSR_PERF_METRICS, 0);
}
