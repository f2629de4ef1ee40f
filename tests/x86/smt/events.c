/* Whose events does a thread's counter count? */
#include "arch/x86/cpu/cpuid.h"
#include "arch/x86/errata/affected.h"
#include "arch/x86/pmu/intel/intel.h"
#include "arch/x86/pmu/netburst/netburst.h"
#include "kernel/pmu/measure.h"
#include "tests/x86/smt/smt.h"

#define ROUNDS 2048
/* In percent. A resting thread does not enter user mode, so the truth is 0. */
#define MOST_FOREIGN_SHARE 5
/* In percent. The truth is 100, but some of these events are not exact. */
#define LEAST_FULL_SHARE 50

#define FEATURE_NO_ANY_THREAD FEATURE(CPUID_PERFMON, 0, EDX, 15)
/* From Sandy Bridge on. The second cannot occur while the LBR stack is off. */
#define ALL_LOADS EVTSEL_CODE(0xd0, 0x81)
#define LBR_INSERTS EVTSEL_CODE(0xcc, 0x20)

static FINDING(thread_leak, "smt-thread-leak", "a thread's counter counts its sibling's events",
	       .remedy = "counts and samples mix the two threads; turn SMT off, or keep the "
			 "sibling idle",
	       .breaks = PART_ACCURACY);

static FINDING(thread_blind, "smt-thread-blind",
	       "an event that should take in both threads counts only one",
	       .remedy = "count on each thread, and add the two");

static FINDING(any_thread_ignored, "any-thread-ignored",
	       "AnyThread does not add the sibling's events",
	       .remedy = "count on each thread, and add the two");

/* The threads take turns, so that each works while its sibling rests. */
static u64 count_own_work(const struct smt_pair *pair, struct counter *counter)
{
	u64 count = 0;

	for (unsigned int worker = 0; worker < THREADS; worker++) {
		if (worker == pair->thread)
			count = measure_in(counter, pair->pmu->loop, RING_USER, ROUNDS);
		smp_sync();
	}
	return count;
}

/* Then it also counts this thread's wait for its sibling. That is for ring.user to report. */
static bool counts_the_kernel(struct counter *counter, u64 own)
{
	return MOSTLY(measure_once(counter, counter->pmu->loop, ROUNDS) >= own / 2);
}

static void judge(const struct smt_pair *pair, struct counter *counter, const char *name,
		  bool independent)
{
	u64 own = SPREAD(count_own_work(pair, counter)).least;
	u64 siblings =
		SPREAD((smt_count_sibling(pair, counter->bit, ROUNDS), pmu_read(counter))).least;
	u64 share = own ? 100 * siblings / own : 0;

	if (pair->speaks)
		note(NULL, "%19s  %s  own work %6llu  sibling's work %6llu", name,
		     independent ? "TI" : "TS", own, siblings);
	if (!expect_else(own ? &miscount : &dead_counter, counter, own >= ROUNDS,
			 "%s: expected at least %u in its own thread, saw %llu", name, ROUNDS, own))
		return;
	if (!independent && share > MOST_FOREIGN_SHARE && counts_the_kernel(counter, own)) {
		if_nothing_judged("%s counts in the wrong ring: see ring.user", counter->name);
		return;
	}
	expect_else(independent ? &thread_blind : &thread_leak, counter,
		    independent ? share >= LEAST_FULL_SHARE : share <= MOST_FOREIGN_SHARE,
		    "%s: expected %s of the sibling's %llu, saw %llu", name,
		    independent ? "all" : "none", own, siblings);
}

static void judge_netburst(const struct smt_pair *pair)
{
	/* One for each group of counters. */
	static const enum netburst_row rows[] = { P4_INSTR_RETIRED, P4_GLOBAL_POWER_EVENTS,
						  P4_RETIRED_BRANCH_TYPE, P4_X87_FP_UOP };
	struct pmu *pmu = pair->pmu;

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		const struct netburst_event *event = &netburst_events[rows[i]];
		struct counter *counter = pmu_first(pmu, netburst_counters_for(pmu, event));

		if (!smt_both(pair, counter))
			continue;
		netburst_program(counter, netburst_setup_for(pmu, event, RING_USER));
		judge(pair, counter, event->name, event->thread_independent);
		pmu_reset(pmu);
	}
}

CHECK(thread_events, "smt.thread-events",
      "a thread-specific event counts its own thread, and a thread-independent one both",
      .why = "With one thread busy and the other at rest, a profile of the resting one must be "
	     "empty. On the Pentium 4 some events (TI) cannot tell the threads apart.",
      .source = "Intel SDM vol. 3, 18.16.4 and 18.2.3", .finding = &thread_leak, .needs = NEEDS_PMU)
{
	static const enum event events[] = { EVENT_INSTRUCTIONS, EVENT_BRANCHES };
	struct smt_pair pair = smt_find_pair(pmu);

	if (as_netburst(pmu)) {
		judge_netburst(&pair);
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		struct counter *counter = pmu_first(pmu, pmu_counters_for(pmu, events[i]));

		if (!smt_both(&pair, counter))
			continue;
		pmu_configure(counter, (struct counting){ .event = events[i], .rings = RING_USER });
		judge(&pair, counter, event_names[events[i]], false);
		pmu_reset(pmu);
	}
}

static void configure_raw(struct counter *counter, u64 code, enum ring rings)
{
	pmu_configure(counter, (struct counting){ EVENT_RAW, rings, false, code });
}

/* The resting thread runs a little too. A second counter, without the bit, says how much. */
CHECK(any_thread, "smt.any-thread", "with AnyThread a counter also counts the sibling's events",
      .why = "Per-core figures, such as those of top-down analysis before Ice Lake, rest on it.",
      .source = "Intel SDM vol. 3, 18.2.3", .finding = &any_thread_ignored, .needs = NEEDS_PMU)
{
	struct smt_pair pair = smt_find_pair(pmu);

	if (!as_intel(pmu) || as_intel(pmu)->version < 3 || cpu_has(FEATURE_NO_ANY_THREAD))
		skip("this PMU has no AnyThread");

	counter_set set = pmu_counters_for(pmu, EVENT_INSTRUCTIONS) & GENERAL_COUNTERS;

	if (!smt_both(&pair, counter_count(set) >= 2))
		return;

	struct counter *own = &pmu->counters[__builtin_ctzll(set)], *any = pmu_next(own, set);
	u64 code = as_evtsel(pmu)->codes[EVENT_INSTRUCTIONS];
	s64 work = workload_events(pmu->loop, EVENT_INSTRUCTIONS, ROUNDS).least;

	configure_raw(own, code, RING_BOTH);
	configure_raw(any, code | EVTSEL_ANY_THREAD, RING_BOTH);
	smt_count_sibling(&pair, own->bit | any->bit, ROUNDS);

	s64 added = (s64)(pmu_read(any) - pmu_read(own));

	if (pair.speaks)
		note(NULL, "the sibling ran at least %lld instructions; AnyThread added %lld", work,
		     added);
	expect(any, 100 * added >= LEAST_FULL_SHARE * work,
	       "expected AnyThread to add at least the sibling's %lld instructions, saw %lld", work,
	       added);
}

/* Both threads stream loads. Returns what the victim's counter gains. */
static u64 count_leak(const struct smt_pair *pair, struct counter *counter, bool victim,
		      bool source_counts)
{
	configure_raw(counter, victim ? LBR_INSERTS : ALL_LOADS, RING_USER);
	pmu_write(counter, 0);
	if (victim || source_counts)
		pmu_start(pair->pmu, counter->bit);
	smp_start_together(pair->sibling);
	arch_run_user(pair->pmu->loop->plain, ROUNDS);
	smp_sync();
	pmu_stop(pair->pmu, counter->bit);
	return pmu_read(counter);
}

/* Neither event is architectural, so the victim's must first be seen to stand still. */
CHECK(leak, "smt.ht-leak", "counting loads on one thread does not move the sibling's counter",
      .why = "From Sandy Bridge to Haswell an event that cannot occur read 139 million in ten "
	     "seconds, while the sibling counted loads on its counter of the same number.",
      .source = "S. Eranian and M. Dimakopoulou, LKML, 2014-06-04",
      .finding = &quirk_ht_leak.finding, .needs = NEEDS_PMU)
{
	struct smt_pair pair = smt_find_pair(pmu);

	if (!as_intel(pmu) || cpu_signature().vendor != VENDOR_INTEL)
		skip("this is not Intel's architectural PMU");

	struct counter *counter = pmu_first(pmu, pair.free & GENERAL_COUNTERS);

	for (unsigned int victim = 0; counter && victim < THREADS; victim++) {
		u64 alone = SPREAD(count_leak(&pair, counter, pair.thread == victim, false)).least;
		u64 leaked = SPREAD(count_leak(&pair, counter, pair.thread == victim, true)).least;
		bool source_counted = smp_exchange(pair.sibling, pmu_read(counter) >= ROUNDS / 2);

		if (pair.thread != victim)
			continue;
		if (!source_counted)
			if_nothing_judged("event 0xd0 with umask 0x81 counts no loads on this CPU");
		else if (alone)
			if_nothing_judged(
				"event 0xcc with umask 0x20 counts something on this CPU");
		else
			quirk_judge(&quirk_ht_leak, counter, leaked,
				    "%llu counts leaked from cpu %u", leaked, pair.sibling->number);
	}
}
