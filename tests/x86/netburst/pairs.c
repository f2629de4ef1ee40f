/*
 * Counters held against their neighbours. No one write starts two CCCRs, but one write of an ESCR's
 * rings does start all the counters that listen to it. Whatever disturbs a run reaches them alike.
 */
#include "arch/x86/cpu/instructions.h"
#include "tests/x86/netburst/p4.h"
#include "tests/x86/steady/steady.h"

#define SHORT_ROUNDS 16
/* One in a hundred of these rounds' cycles is more than the write of an ESCR takes. */
#define LONG_ROUNDS 2048
#define LONG_TRIES 4
/* The two FSB ESCRs need not be equally far from the write that opens them. */
#define CYCLES_APART 64
/* instr_retired is not exact (SDM vol. 3, table 19-29), but it is not off by one in a thousand. */
#define INSTRUCTIONS_APART 8

static FINDING(pair_differs, "p4-pair-differs",
	       "two counters that listen to one event count it differently",
	       .remedy = "count on a third counter to tell which is wrong, and avoid that one",
	       .vague = true, .about = PART_ACCURACY, .many_tries = true,
	       .follows = "count-unsteady");

struct run {
	struct pmu *pmu;
	counter_set set;
	counter_set firsts;				/* the first counter on each ESCR */
	const struct counter *first[NETBURST_COUNTERS]; /* on each counter's */
	enum place place;
	unsigned long rounds;
	bool backwards;
	s64 gains[NETBURST_COUNTERS];
};

static void set_rings(const struct counter *counter, bool open)
{
	const struct netburst_pmu *self = container_of(counter->pmu, struct netburst_pmu, pmu);
	u32 value = self->escr[counter->index].value;

	msr_write(self->escr[counter->index].address, open ? value : value & ~ESCR_RINGS);
}

/* Each ESCR is open for all the time that those after it are. */
static void run_nested(void *context)
{
	struct run *run = context;
	const struct counter *order[NETBURST_COUNTERS];
	unsigned int n = 0;

	for_each_counter(counter, run->pmu, run->firsts)
		order[n++] = counter;
	for (unsigned int i = 0; i < n; i++)
		set_rings(order[run->backwards ? n - 1 - i : i], true);
	workload_run(run->pmu->loop, run->place == IN_USER_MODE, run->rounds);
	for (unsigned int i = 0; i < n; i++)
		set_rings(order[run->backwards ? i : n - 1 - i], false);
}

static s64 *count(struct run *run)
{
	struct pmu *pmu = run->pmu;

	pmu_start(pmu, run->set);
	for_each_counter(counter, pmu, run->set)
		run->gains[counter->index] = (s64)msr_read(counter->read_register);
	if (run->place == IN_NMI)
		call_in_nmi(run_nested, run);
	else
		run_nested(run);
	for_each_counter(counter, pmu, run->set)
		run->gains[counter->index] = counter_signed(
			counter, msr_read(counter->read_register) - run->gains[counter->index]);
	pmu_stop(pmu, run->set);
	nmi_progress();
	return run->gains;
}

/* The counter that this one is at odds with, or NULL. Counter 0 has no neighbour that works. */
static const struct counter *opponent(const struct run *run, const struct counter *counter)
{
	const struct counter *first = run->first[counter->index];
	const struct counter *other = pmu_next(pmu_first(run->pmu, counter->bit), run->firsts);
	s64 gain = run->gains[counter->index];

	if (first != counter)
		return gain == run->gains[first->index] ? NULL : first;
	if (!other || counter->counting.event != EVENT_CYCLES ||
	    other->counting.event != EVENT_CYCLES)
		return NULL;

	s64 excess = gain - run->gains[other->index];

	return (run->backwards ? -excess : excess) < -CYCLES_APART ? other : NULL;
}

static bool expect_agreement(struct run *run)
{
	unsigned int misses = 0;

	for (unsigned int tries = 0; needs_another_try(tries++, STEADY_TRIES / 2, misses);) {
		run->backwards = tries & 1;
		run->rounds = tries <= (misses ? CLOSER_LOOK : 1) * LONG_TRIES ? LONG_ROUNDS
									       : SHORT_ROUNDS;
		count(run);
		for_each_counter(counter, run->pmu, run->set) {
			const struct counter *other = opponent(run, counter);

			if (!other)
				continue;
			if (++misses < STEADY_MISSES)
				break;
			fail(NULL, counter,
			     "%u of %u runs in %s differ: it counted %lld %s, and %s counted %lld",
			     misses, tries, place_names[run->place], run->gains[counter->index],
			     event_names[counter->counting.event], other->name,
			     run->gains[other->index]);
			mark_if_rare(&pair_differs, misses, tries);
			return false;
		}
	}
	return expectation_held();
}

static s64 count_in(struct run *run, enum place place, const struct counter *counter)
{
	run->place = place;
	run->rounds = MEASURE_ROUNDS;
	return count(run)[counter->index];
}

/* What is wrong with all counters alike shows between the places. */
static void expect_same_in_handler(struct run *run, const struct counter *counter)
{
	for_each_attempt(AT_LEAST_ONCE) {
		s64 outside = count_in(run, IN_KERNEL, counter);

		expect_within(counter, count_in(run, IN_NMI, counter),
			      AROUND(outside, INSTRUCTIONS_APART),
			      "the same instructions, in an NMI's handler, counted");
	}
}

static void find_firsts(struct run *run)
{
	const struct netburst_pmu *self = as_netburst(run->pmu);

	for_each_counter(counter, run->pmu, run->set) {
		run->first[counter->index] = counter;
		for_each_counter(first, run->pmu, run->firsts)
			if (self->escr[first->index].address == self->escr[counter->index].address)
				run->first[counter->index] = first;
		run->firsts |= run->first[counter->index]->bit;
	}
}

P4_CHECK(pairs, "p4.pairs", "counters on one ESCR count alike, in each ring and in a handler",
	 .why = "Eleven of the counters have no event with a known count, so only a neighbour can "
		"tell that one of them is a little off.",
	 .source = "Intel SDM vol. 3, 18.15.1 and table 18-63", .finding = &pair_differs,
	 .needs = NEEDS_PMU)
{
	counter_set set = counters_or_skip(pmu);
	struct run run = { pmu, .set = pmu_configure_reference(pmu, set, RING_BOTH, false) };
	const struct counter *exact =
		pmu_first(pmu, run.set & pmu_counters_for(pmu, EVENT_INSTRUCTIONS));

	for_each_counter(counter, pmu, run.set)
		pmu_write(counter, 0);
	find_firsts(&run);
	skip_unless(run.set != run.firsts, "no two counters that count share an ESCR");
	for_each_counter(counter, pmu, run.firsts)
		set_rings(counter, false);
	for (run.place = 0; run.place < NUMBER_OF_PLACES; run.place++)
		if (!expect_agreement(&run))
			return;
	if (exact)
		expect_same_in_handler(&run, exact);
}
