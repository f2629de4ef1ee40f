#include "kernel/check/expect_pmu.h"

#include "kernel/check/attempt.h"

#define LITTLE_SHARE 16

FINDING(miscount, "miscount", "a known workload gives the wrong count",
	.remedy = "do not trust counts of that event; compare another counter and another workload "
		  "with pmucheck stat",
	.breaks = PART_ACCURACY, .by_event = true, .is_link = true);

static const char *ring_name(enum ring ring)
{
	return ring == RING_BOTH ? "all rings" : ring == RING_USER ? "user mode" : "the kernel";
}

/* Whatever the check is about, it does not take away just a few events in a hundred. */
static bool is_a_little_short(s64 count, struct range right)
{
	return count < right.least && count > right.least - right.least / LITTLE_SHARE;
}

bool expect_known_counts(struct pmu *pmu, counter_set set, const struct workload *workload,
			 enum ring ring)
{
	s64 net[MAX_COUNTERS];

	for_each_attempt(EVERY_TIME) {
		measure_net_together(pmu, set, workload, ring, MEASURE_ROUNDS, net);
		for_each_counter(counter, pmu, set) {
			struct range right =
				measure_expected(counter, workload, ring, MEASURE_ROUNDS);
			s64 count = net[counter->index];

			expect_within_else(is_a_little_short(count, right) ? &miscount : NULL,
					   counter, count, right,
					   "%s in %s: %u rounds in %s counted",
					   event_names[counter->counting.event],
					   ring_name(counter->counting.rings), MEASURE_ROUNDS,
					   ring_name(ring));
		}
	}
	return attempts_held();
}

void expect_event_counts(struct pmu *pmu, enum event event)
{
	const struct workload *workload = pmu_workload(pmu, event);
	counter_set set = pmu_counters_for(pmu, event);

	skip_unless(set, "no free counter has the event %s", event_names[event]);
	skip_unless(workload, "this CPU has no instruction that is sure to cause %s",
		    event_names[event]);
	for_each_counter(counter, pmu, set) {
		if (pmu_configure(counter, (struct counting){ .event = event, .rings = RING_BOTH }))
			expect_known_counts(pmu, counter->bit, workload, RING_KERNEL);
		pmu_reset(pmu);
	}
}

struct counter *first_or_skip(struct pmu *pmu, counter_set set)
{
	skip_unless(set, "no counter here can do this");
	return pmu_first(pmu, set);
}

static bool counts(struct counter *counter)
{
	const struct workload *loop = counter->pmu->loop;
	s64 least = workload_events(loop, counter->reference_event, YIELD_ROUNDS).least;

	pmu_claim(counter);
	return EVER((s64)measure_once(counter, loop, YIELD_ROUNDS) >= least / 2);
}

/* In a long wait, a foreign NMI can come upon the overflow. */
static bool interrupts(struct counter *counter)
{
	struct one_shot shot = one_shot_on(counter, RING_BOTH);

	if (!one_shot_run(&shot))
		return mostly_interrupts_at_once(counter);
	return shot.skid <= counter->pmu->skid_limit || MOSTLY(one_shot_run(&shot));
}

static counter_set those_that(bool (*works)(struct counter *counter), struct pmu *pmu,
			      counter_set set, const char *why_not)
{
	set &= pmu_drivable(pmu);
	for_each_counter(counter, pmu, set) {
		if (!works(counter)) {
			if_nothing_judged("%s %s", counter->name, why_not);
			set &= ~counter->bit;
		}
		pmu_reset(pmu);
	}
	return set;
}

counter_set seen_to_count(struct pmu *pmu, counter_set set)
{
	return those_that(counts, pmu, set, "does not count: see pmu.alive");
}

counter_set seen_to_interrupt(struct pmu *pmu, counter_set set)
{
	return those_that(interrupts, pmu, set, "does not interrupt: see overflow.nmi");
}

bool expect_one_shot_else(const struct finding *finding, struct one_shot *shot)
{
	bool hit = one_shot_run(shot);

	if (!finding)
		finding = this_cpu()->evidence->default_finding;
	for_each_counter(counter, shot->pmu, shot->counters)
		expect_else(
			finding, counter, shot->seen & counter->bit,
			"expected an NMI after %llu events, saw none; wrapped: %s, other NMIs: %u",
			shot->distance, yes_no(pmu_wrapped(shot->pmu, counter->bit)), shot->empty);

	struct blame *blame = hit ? NULL : evidence_blame(finding);

	if (blame) {
		struct one_shot again = *shot;

		blame->unconfirmed = one_shot_run(&again);
	}
	return hit;
}
