/* Whole counts. The other checks subtract two runs, which hides what each start adds or loses. */
#include "arch/x86/errata/conditions.h"
#include "arch/x86/pmu/evtsel.h"
#include "tests/x86/steady/steady.h"

#define ROUNDS 64
/* The two WRMSRs, what lies between them and the loop, and on AMD the entries to a guest. */
#define MOST_AT_EDGES 8
/* Where no source promises the last count. */
#define MOST_DROPPED 2

static FINDING(start_miscounts, "start-miscounts",
	       "a counter miscounts an event at its start, or across a carry",
	       .remedy = "start the counter from 0, and subtract the count of an empty run",
	       .vague = true, .about = PART_ACCURACY);

static struct range whole_count(const struct pmu *pmu, const struct workload *workload,
				enum event event)
{
	struct range range = workload_events(workload, event, ROUNDS);

	if (!workload_is_countable(workload, event))
		return BETWEEN((range.least + 1) / 2, FAR_FROM_WRAP);
	if (!(pmu->exact & BIT(event)))
		return BETWEEN(range.least - MOST_DROPPED, range.most + MOST_AT_EDGES);
	/* An Atom counts the entry to a guest, and the exit, as branches. */
	if (event == EVENT_BRANCHES && !(pmu->host_shared && on_other_atoms.holds()))
		return range;
	return BETWEEN(range.least, range.most + MOST_AT_EDGES);
}

struct whole_run {
	struct counter *counter;
	const struct workload *workload;
	s64 count;
};

/* The first event carries into every bit that can be written. */
static void run_across_carry(void *context)
{
	struct whole_run *run = context;
	struct counter *counter = run->counter;
	u64 start = pmu_max_period(counter);

	pmu_write(counter, start);
	pmu_run(counter->pmu, counter->bit, run->workload, RING_KERNEL, ROUNDS);
	run->count = counter_signed(counter, pmu_read(counter) - start);
}

static bool expect_whole_count(struct counter *counter, const struct workload *workload,
			       enum place place)
{
	struct whole_run run = { counter, workload, 0 };
	enum event event = counter->counting.event;

	for_each_attempt(AT_LEAST_ONCE) {
		if (place == IN_NMI)
			call_in_nmi(run_across_carry, &run);
		else
			run_across_carry(&run);
		expect_within(counter, run.count, whole_count(counter->pmu, workload, event),
			      "%s: from %#llx, %u rounds in %s counted", event_names[event],
			      pmu_max_period(counter), ROUNDS, place_names[place]);
	}
	return attempts_held();
}

CHECK(whole, "count.whole", "a short run across a carry gives its whole count, for each event",
      .why = "A profiler starts its counters at each switch of tasks, so what a start adds or "
	     "loses is multiplied by thousands a second.",
      .source = "kvm-unit-tests x86/pmu.c, adjust_events_range()", .finding = &start_miscounts,
      .needs = NEEDS_PMU)
{
	skip_unless(as_evtsel(pmu), "this PMU does not descend from the P6's");

	counter_set set = seen_to_count(pmu, pmu->usable);

	for (enum event event = 0; event < NUMBER_OF_EVENTS; event++) {
		const struct workload *workload =
			event == EVENT_RAW ? NULL : pmu_workload(pmu, event);

		for_each_counter(counter, pmu, workload ? set & pmu_counters_for(pmu, event) : 0) {
			if (pmu_configure(counter,
					  (struct counting){ event, RING_BOTH, false, 0 }) &&
			    expect_whole_count(counter, workload, IN_KERNEL))
				expect_whole_count(counter, workload, IN_NMI);
			pmu_reset(pmu);
		}
	}
}
