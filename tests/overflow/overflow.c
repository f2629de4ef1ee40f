/* The links of the overflow chain that come before the NMI, each alone. */
#include "kernel/lib/clock.h"
#include "tests/pmucheck.h"

static FINDING(
	early_overflow, "early-overflow", "an overflow is flagged at the wrong event",
	.certain = true,
	.remedy =
		"do not rely on the exact place of an overflow, as record-and-replay debuggers do",
	.breaks = PART_TIMING);

static FINDING(pmi_always, "pmi-always", "a counter interrupts although it is told not to",
	       .remedy = "mask the PMI, or start counters that only count far from their wrap",
	       .breaks = PART_TIMING);

CHECK(wraps, "overflow.wraps", "a counter wraps to zero and goes on counting",
      .why = "What a counter has gained since its wrap is the first part of the next period.",
      .source = "Intel SDM vol. 3, 18.8.1.1", .finding = &saturates, .needs = NEEDS_PMU)
{
	for_each_counter(counter, pmu, pmu_drivable(pmu)) {
		unsigned long rounds = pmu_rounds_for(counter, 4ULL * ONE_SHOT_PERIOD);
		s64 most = workload_events(pmu->loop, counter->reference_event, rounds).most;

		pmu_claim(counter);
		for_each_attempt(EVERY_TIME) {
			run_past_wrap(counter);
			expect_within(counter, pmu_read_signed(counter),
				      BETWEEN(2 * ONE_SHOT_PERIOD, 2 * most),
				      "preset -%u and caused at least %u events: saw",
				      ONE_SHOT_PERIOD, 4 * ONE_SHOT_PERIOD);
		}
		pmu_reset(pmu);
	}
}

CHECK(flag, "overflow.flag", "a wrap sets the counter's flag and no other, and the flag clears",
      .why = "A handler reloads only the counters whose flags it finds. Without the flag it "
	     "reloads none, and sampling ends after one NMI.",
      .source = "Intel SDM vol. 3, 18.2.2", .finding = &no_flag, .needs = NEEDS_PMU)
{
	skip_unless(pmu->ops->flags, "this PMU has no overflow flags");
	for_each_counter(counter, pmu, pmu_drivable(pmu)) {
		pmu_claim_for_flag(counter);
		pmu_preset(counter, FAR_FROM_WRAP);
		pmu_run(pmu, counter->bit, pmu->loop, RING_KERNEL, YIELD_ROUNDS);
		expect_else(&early_overflow, counter, !pmu_flagged(counter),
			    "expected no flag at %lld, saw one", pmu_read_signed(counter));

		counter_set before = pmu->ops->flags(pmu);

		run_past_wrap(counter);
		expect(counter, (pmu->ops->flags(pmu) & pmu->usable & ~before) == counter->bit,
		       "at %lld past the wrap: expected flag %#llx, saw %#llx",
		       pmu_read_signed(counter), counter->bit, pmu->ops->flags(pmu));
		pmu_acknowledge(pmu, counter->bit);
		expect_else(
			&flag_stuck, counter, !pmu_flagged(counter),
			"expected the flag to be clear after the write that clears it, saw it set");
		pmu_reset(pmu);
	}
}

/* Preset the counter so that the same run ends at `end`, and see whether that sets the flag. */
static void expect_flag_at(struct counter *counter, u64 events, s64 end)
{
	pmu_preset(counter, events - end);
	pmu_run(counter->pmu, counter->bit, counter->pmu->loop, RING_KERNEL, MEASURE_ROUNDS);

	s64 reached = pmu_read_signed(counter);
	bool flag_seen = pmu_flagged(counter);
	const struct finding *finding = flag_seen == (reached >= 0) ? &miscount
					: flag_seen		    ? &early_overflow
								    : &no_flag;

	expect_else(finding, counter, reached == end && flag_seen == (end >= 0),
		    "preset -%llu, ran %llu events: expected %lld and %s, saw %lld and %s",
		    events - end, events, end, end >= 0 ? "the flag" : "no flag", reached,
		    flag_seen ? "the flag" : "no flag");
}

CHECK(exact, "overflow.exact", "the flag is clear just before the wrap, and set just after it",
      .why = "Where counts are exact, so is the moment of the overflow. Debuggers that run a "
	     "program to its n-th branch depend on that.",
      .source = "kvm-unit-tests x86/pmu.c, check_counter_overflow()", .finding = &early_overflow,
      .needs = NEEDS_PMU)
{
	if_nothing_judged("this PMU has no overflow flags, or does not promise exact counts");
	for_each_counter(counter, pmu, pmu->ops->flags ? pmu_drivable(pmu) : 0) {
		if (!(pmu->exact & BIT(counter->reference_event)))
			continue;
		pmu_claim(counter);
		for_each_attempt(AT_LEAST_ONCE) {
			u64 events = measure_once(counter, pmu->loop, MEASURE_ROUNDS);

			/* A host counts the instruction that stops the counter by hand: stay clear.
			 */
			expect_flag_at(counter, events, -2 - (s64)pmu->early);
			expect_flag_at(counter, events, 1);
		}
		pmu_reset(pmu);
	}
}

static unsigned long nmis_from_wrap(struct counter *counter)
{
	arch_pmi_unmask();
	return NMIS_DURING(run_past_wrap(counter));
}

CHECK(quiet, "overflow.quiet", "an overflow raises no NMI unless the counter is set to interrupt",
      .why = "Counters that only count share the PMI with those that sample. Their overflows "
	     "would be NMIs that no handler claims.",
      .source = "Intel SDM vol. 3, 18.2.1.1", .finding = &pmi_always, .needs = NEEDS_PMI)
{
	skip_unless(!pmu->always_interrupts, "this PMU interrupts on every overflow");

	counter_set set = seen_to_interrupt(pmu, pmu->usable);

	for_each_counter(counter, pmu, set) {
		pmu_claim(counter);

		struct strays strays = STRAYS(1, nmis_from_wrap(counter));

		expect(counter, !strays_exceed(strays), "expected no NMI, saw " STRAYS_FORMAT,
		       STRAYS_ARGS(strays));
		pmu_reset(pmu);
	}
}

static unsigned int one_shot_nmis(struct one_shot *shot)
{
	bool came = one_shot_run(shot);

	return came + shot->empty;
}

CHECK(as_nmi, "overflow.nmi", "an overflow raises an NMI",
      .why = "An Athlon 64 took no NMI at all under a profiler that worked on its neighbour. KVM "
	     "without its in-kernel irqchip does the same, and nothing tells the guest.",
      .source = "Intel SDM vol. 3, 10.5.1; LKML, 2008-11-13, 'Oprofile [still] doesn't work'",
      .finding = &no_pmi, .needs = NEEDS_PMI)
{
	for_each_counter(counter, pmu, pmu_drivable(pmu)) {
		struct one_shot shot = one_shot_on(counter, RING_BOTH);
		u64 start = clock_now();

		if (!expect_one_shot(&shot) || !foreign_nmis_in(clock_now() - start).expected)
			continue;

		/* A foreign NMI may have come upon the overflow, so there must be more than those.
		 */
		struct strays nmis = STRAYS(STRAY_TRIES, one_shot_nmis(&shot));

		expect(counter, !strays_fall_short(nmis),
		       "expected an NMI for each overflow, saw " STRAYS_FORMAT, STRAYS_ARGS(nmis));
	}
}
