/* The fixed counter of reference cycles has no twin, so it is held against other clocks. */
#include "arch/x86/cpu/cpuid.h"
#include "arch/x86/pmu/intel/intel.h"
#include "kernel/lib/clock.h"
#include "tests/x86/events/witness.h"

/*
 * It ticks in steps, of as many cycles as the crystal is slower: some 200 at the most. This share
 * of so many ticks has room for a step at each edge of two runs, and for a guest's exits.
 */
#define LONG_TICKS 400000
#define RATE_SHARE 256
#define FIRST_ROUNDS 1024
#define MOST_ROUNDS BIT(18)
/* A ratio is taken from so many ticks of the slower clock, and is then right to this share. */
#define SLOW_TICKS 8192
#define RATIO_SHARE 512
#define TRIES 128

#define MSR_CLOCK_MODULATION 0x19a
#define MODULATION_ON BIT(4)
#define MSR_THERM_STATUS 0x19c
#define THERM_HOT BIT(0)
#define THERM_FORCED BIT(2) /* by PROCHOT# or FORCEPR# */

#define WITH_BUS_RATIO (CORE_2 | NEHALEM | SANDY_BRIDGE | HASWELL | BROADWELL | SKYLAKE | ICE_LAKE)

static FINDING(ref_not_tsc, "ref-not-tsc", "reference cycles do not go at the rate of the TSC",
	       .remedy = "work out the CPU's frequency from APERF and MPERF", .vague = true,
	       .about = PART_ACCURACY);
static FINDING(ref_ratio_odd, "ref-ratio-odd",
	       "reference cycles are no multiple of the bus's or the crystal's cycles",
	       .remedy = "measure time with the TSC, and not with either event", .vague = true,
	       .about = PART_ACCURACY);

static struct counter *reference_or_skip(struct pmu *pmu)
{
	skip_unless(as_intel(pmu) && cpu_signature().vendor == VENDOR_INTEL,
		    "only Intel's counter is sure to have that clock");
	return first_or_skip(pmu, seen_to_count(pmu, pmu_counters_for(pmu, EVENT_REF_CYCLES) &
							     ~GENERAL_COUNTERS));
}

/* Many PAUSEs in a guest's kernel cause exits, at each of which a step may be gained or lost. */
static const struct workload *time_passer(const struct counter *counter)
{
	return counter->pmu->host_shared && counter->counting.rings == RING_KERNEL
		       ? counter->pmu->loop
		       : &workload_pauses;
}

/* How long a PAUSE takes goes by the model. */
static unsigned long rounds_for(struct counter *counter, u64 ticks)
{
	unsigned long rounds = FIRST_ROUNDS;

	while (rounds < MOST_ROUNDS &&
	       measure_in(counter, time_passer(counter), counter->counting.rings, rounds) < ticks)
		rounds *= 2;
	return rounds;
}

/* What a run adds to the count, and to the TSC. */
static s64 count_and_time(struct counter *counter, unsigned long rounds, s64 *ticks)
{
	u64 before = rdtsc(), count = measure_once(counter, &workload_pauses, rounds);

	*ticks = (s64)(rdtsc() - before);
	return (s64)count;
}

/* The counter stands still in the off periods of throttling, says Intel's note on the event. */
static bool is_throttled(void)
{
	u64 value;

	return (msr_try_read(MSR_CLOCK_MODULATION, &value) && value & MODULATION_ON) ||
	       (msr_try_read(MSR_THERM_STATUS, &value) && value & (THERM_HOT | THERM_FORCED));
}

CHECK(ref_rate, "count.ref-rate", "the fixed counter of reference cycles keeps pace with the TSC",
      .why = "Tools take the ratio of the two for the share of time that the CPU was awake.",
      .source = "Linux tools/perf/pmu-events/arch/x86, CPU_CLK_UNHALTED.REF_TSC",
      .finding = &ref_not_tsc, .needs = NEEDS_PMU)
{
	skip_unless(!pmu->host_shared, "a host may scale the TSC");
	skip_unless(clock_ticks(), "the TSC stands still: see cpu.clock");
	skip_unless(
		core_generation() != CORE_2,
		"by erratum W145, a Core 2 counts at its highest ratio, which the TSC need not");

	struct counter *counter = reference_or_skip(pmu);

	pmu_configure(counter, (struct counting){ EVENT_REF_CYCLES, RING_KERNEL, false, 0 });

	unsigned long rounds = rounds_for(counter, LONG_TICKS);

	for_each_attempt(AT_LEAST_ONCE) {
		s64 short_ticks, ticks, once = count_and_time(counter, 1, &short_ticks);
		s64 net = count_and_time(counter, 1 + rounds, &ticks) - once;

		ticks -= short_ticks;

		struct range range = AROUND(ticks, ticks / RATE_SHARE);

		skip_unless(net >= range.least || !is_throttled(),
			    "the CPU is throttled, which stops the counter but not the TSC");
		expect_within(counter, net, range, "in %lld ticks of the TSC it counted", ticks);
	}
}

struct clocks {
	struct counter *reference, *other;
	unsigned long rounds;
	s64 ratio; /* 0 if the other stood still */
};

/* Both for one ring, with a flag up. False if no counter has the other event. */
static bool configure_clocks(struct clocks *clocks, enum event event, enum ring ring)
{
	struct pmu *pmu = clocks->reference->pmu;
	counter_set set = seen_to_count(pmu, pmu_counters_for(pmu, event) & pmu_filterable(pmu));

	clocks->other = pmu_first(pmu, set);
	if (!clocks->other)
		return false;
	raise_a_flag(pmu, set);
	pmu_configure(clocks->reference, (struct counting){ EVENT_REF_CYCLES, ring, false, 0 });
	pmu_configure(clocks->other, (struct counting){ event, ring, false, 0 });
	clocks->rounds = rounds_for(clocks->other, SLOW_TICKS);
	return true;
}

static void take_ratio(void *context)
{
	struct clocks *clocks = context;
	struct counter *reference = clocks->reference, *other = clocks->other;

	pmu_write(reference, 0);
	pmu_write(other, 0);
	pmu_run(other->pmu, reference->bit | other->bit, time_passer(other), other->counting.rings,
		clocks->rounds);

	u64 ticks = pmu_read(other);

	clocks->ratio = ticks ? (s64)(pmu_read(reference) * RATIO_ONE / ticks) : 0;
}

CHECK(ref_ratio, "count.ref-ratio", "reference cycles are a whole or half multiple of bus cycles",
      .why = "One clock is made from the other, so this holds also where the TSC is no guide: in "
	     "a guest, and on a Core 2.",
      .source = "Intel SDM vol. 3, 18.17.5 and CPUID leaf 0x15; erratum W145",
      .finding = &ref_ratio_odd, .needs = NEEDS_PMU)
{
	skip_unless(core_generation() & WITH_BUS_RATIO, "this CPU's ratios are not known");

	struct clocks clocks = { .reference = reference_or_skip(pmu) };

	if_nothing_judged("no counter counts bus cycles");
	for (enum place place = IN_USER_MODE; place <= IN_NMI; place++) {
		if (!configure_clocks(&clocks, EVENT_BUS_CYCLES,
				      place == IN_NMI ? RING_KERNEL : RING_USER))
			return;
		for_each_attempt(AT_LEAST_ONCE) {
			if (place == IN_NMI)
				call_in_nmi(take_ratio, &clocks);
			else
				take_ratio(&clocks);

			s64 halves = MAX((2 * clocks.ratio + RATIO_ONE / 2) / RATIO_ONE, 2);
			s64 nearest = 1000 * halves / 2, margin = nearest / RATIO_SHARE + 1;

			/* As with a 24 MHz crystal under a TSC of 3.1 GHz. */
			skip_unless(4 * margin < 1000,
				    "at a ratio of %lld, the margins of two multiples meet",
				    halves / 2);
			expect_within(clocks.reference, 1000 * clocks.ratio / RATIO_ONE,
				      AROUND(nearest, margin),
				      "in %s, for 1000 bus cycles of %s it counted",
				      place_names[place], clocks.other->name);
		}
	}
}

/* Core cycles are fine enough to show a few counts; bus cycles are steady enough to show 1%. */
static bool compare_with(struct counter *reference, enum event event, unsigned long rounds)
{
	struct clocks clocks = { .reference = reference };

	if (!configure_clocks(&clocks, event, RING_USER))
		return true;

	s64 ratio = SPREAD((take_ratio(&clocks), clocks.ratio)).typical;

	return !ratio || expect_witness_agrees((struct comparison){
				 .name = event_names[EVENT_REF_CYCLES],
				 .witness = clocks.other,
				 .set = reference->bit,
				 .workload = &workload_pauses,
				 .rounds = rounds,
				 .tries = TRIES,
				 .tolerance = 2 * ratio / RATIO_ONE, /* a step at each edge */
				 .ratio = ratio,
				 .ratio_varies = event == EVENT_CYCLES,
			 });
}

CHECK(ref_starts, "count.ref-starts", "a start adds no reference cycles, and loses none",
      .why = "A profiler starts its counters at each switch of tasks, and divides core cycles by "
	     "these for the frequency.",
      .source = "Intel SDM vol. 3, 18.2.2", .finding = &restart_miscounts, .needs = NEEDS_PMU)
{
	struct counter *reference = reference_or_skip(pmu);

	if_nothing_judged("no counter counts another clock");
	if (compare_with(reference, EVENT_CYCLES, 2))
		compare_with(reference, EVENT_BUS_CYCLES, YIELD_ROUNDS);
}
