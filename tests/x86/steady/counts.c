/* Counters held against themselves, and against each other. */
#include "arch/x86/cpu/instructions.h"
#include "arch/x86/pmu/intel/intel.h"
#include "arch/x86/pmu/netburst/netburst.h"
#include "tests/x86/steady/steady.h"

#define SHORT_ROUNDS 32
/* One in a hundred of these rounds' instructions is more than A_LITTLE. */
#define LONG_ROUNDS 320
/* Some CPUs drop or add a count now and then: see EVERY_TIME. */
#define A_LITTLE 8
/* Two counters of time that one write starts differ by a few cycles, and by no share like this. */
#define TIME_CYCLES 64
#define TIME_SHARE 200

static FINDING(count_unsteady, "count-unsteady",
	       "a counter now and then miscounts a run that the others count rightly",
	       .remedy = "count on another counter, or take the median of several runs",
	       .vague = true, .about = PART_ACCURACY, .many_tries = true,
	       .follows = "register-unsteady");
static FINDING(twins_differ, "twins-differ", "two counters count one event differently",
	       .remedy = "compare only counts that come from the same counter", .vague = true,
	       .about = PART_ACCURACY, .follows = "count-unsteady");

struct run {
	struct pmu *pmu;
	counter_set set;
	enum place place;
	unsigned long rounds;
	s64 gains[MAX_COUNTERS];
};

/* A few events from here carry into every bit that can be written, and do not wrap. */
static u64 start_value(const struct counter *counter)
{
	return pmu_max_period(counter) - SHORT_ROUNDS / 2;
}

static void rewrite(u32 msr)
{
	if (msr)
		msr_write(msr, msr_read(msr));
}

static void set_up(struct run *run)
{
	for_each_counter(counter, run->pmu, run->set) {
		run->pmu->ops->configure(counter, &counter->counting);
		pmu_write(counter, start_value(counter));
	}
}

/* In the kernel these counters gain nothing, so writing what the controls hold changes nothing. */
static void start_and_rewrite(void *context)
{
	struct run *run = context;
	struct pmu *pmu = run->pmu;
	const struct netburst_pmu *netburst = as_netburst(pmu);

	pmu_start(pmu, run->set);
	for_each_counter(counter, pmu, run->set) {
		rewrite(counter->control_register);
		rewrite(netburst ? netburst->escr[counter->index].address : 0);
	}
	rewrite(run->set & ~GENERAL_COUNTERS ? MSR_FIXED_CTR_CTRL : 0);
	rewrite(netburst ? 0 : to_evtsel(pmu)->global_control);
}

static void run_in_kernel(void *context)
{
	struct run *run = context;

	pmu_run(run->pmu, run->set, run->pmu->loop, RING_KERNEL, run->rounds);
}

static s64 *count(struct run *run)
{
	struct pmu *pmu = run->pmu;

	set_up(run);
	if (run->place == IN_USER_MODE) {
		call_in_nmi(start_and_rewrite, run);
		arch_run_user(pmu->loop->plain, run->rounds);
		pmu_stop(pmu, run->set);
	} else if (run->place == IN_NMI) {
		call_in_nmi(run_in_kernel, run);
	} else {
		run_in_kernel(run);
	}
	for_each_counter(counter, pmu, run->set)
		run->gains[counter->index] =
			counter_signed(counter, pmu_read(counter) - start_value(counter));
	return run->gains;
}

static bool is_countable(const struct counter *counter)
{
	return workload_is_countable(counter->pmu->loop, counter->counting.event);
}

/* Do the counters see the same stretch of the run, with whatever disturbs it? */
static bool start_as_one(const struct run *run)
{
	return run->place == IN_USER_MODE || run->pmu->ops->flags;
}

static void find_usual(struct run *run, s64 usual[MAX_COUNTERS])
{
	s64 gains[MAX_COUNTERS][SPREAD_SIZE];

	for (unsigned int n = 0; n < SPREAD_SIZE; n++) {
		count(run);
		for_each_counter(counter, run->pmu, run->set)
			gains[counter->index][n] = run->gains[counter->index];
	}
	for_each_counter(counter, run->pmu, run->set)
		usual[counter->index] = spread_of(gains[counter->index]).typical;
}

static struct range undisturbed_gain(const struct run *run, const struct counter *counter,
				     s64 usual)
{
	if (!is_countable(counter))
		return BETWEEN(0, FAR_FROM_WRAP);
	return BETWEEN(usual - A_LITTLE, start_as_one(run) ? usual + A_LITTLE : FAR_FROM_WRAP);
}

/* A counter that gains its usual count is a witness that nothing has disturbed the run. */
static void expect_steady_counts(struct run *run, unsigned int least_tries)
{
	s64 usual[MAX_COUNTERS];
	unsigned int misses[MAX_COUNTERS] = { 0 };
	counter_set countable = 0;
	bool missed = false;

	for_each_counter(counter, run->pmu, run->set)
		countable |= is_countable(counter) ? counter->bit : 0;
	if (counter_count(countable) < 2)
		return;
	find_usual(run, usual);
	for (unsigned int tries = 0; needs_another_try(tries++, least_tries, missed);) {
		const s64 *gains = count(run);
		counter_set witnesses = 0, unusual = 0;

		nmi_progress();
		for_each_counter(counter, run->pmu, run->set) {
			if (gains[counter->index] == usual[counter->index])
				witnesses |= counter->bit & countable;
			else
				unusual |= counter->bit;
		}
		for_each_counter(counter, run->pmu, witnesses ? unusual : 0) {
			unsigned int i = counter->index;

			if (in_range(gains[i], undisturbed_gain(run, counter, usual[i])))
				continue;
			missed = true;
			if (++misses[i] < STEADY_MISSES)
				continue;
			fail(NULL, counter,
			     "%u of %u runs in %s were miscounted: from %#llx it counted %lld %s, "
			     "not %lld, while %s counted as usual",
			     misses[i], tries, place_names[run->place], start_value(counter),
			     gains[i], event_names[counter->counting.event], usual[i],
			     pmu_first(run->pmu, witnesses)->name);
			mark_if_rare(&count_unsteady, misses[i], tries);
			return;
		}
	}
	expectation_held();
}

/* Without the one that microcode writes. */
static counter_set fit_counters(struct pmu *pmu)
{
	return counters_or_skip(pmu) & ~(as_intel(pmu) ? as_intel(pmu)->overwritten : 0);
}

CHECK(counts, "steady.counts", "each of many short runs gives each counter the same count",
      .why = "Noise reaches all counters that run together. What strikes one of them alone is a "
	     "fault, however rare, and a median hides it.",
      .source = "Intel SDM vol. 3, 18.2.1.1", .finding = &count_unsteady, .needs = NEEDS_PMU)
{
	counter_set set = fit_counters(pmu);

	if_nothing_judged("no two counters have an event with a known count");
	for (enum place place = 0; place < NUMBER_OF_PLACES; place++) {
		struct run run = { pmu, .place = place,
				   .rounds = place == IN_NMI ? LONG_ROUNDS : SHORT_ROUNDS };

		pmu_reset(pmu);
		raise_a_flag(pmu, set);
		run.set = pmu_configure_reference(
			pmu, set, place == IN_USER_MODE ? RING_USER : RING_BOTH, false);
		expect_steady_counts(&run, STEADY_TRIES / (place == IN_NMI ? 4 : 2));
	}
}

/* A fixed counter is built apart, and only on some CPUs promised to agree to the last count. */
static s64 twins_margin(const struct counter *one, const struct counter *other, s64 count)
{
	enum event event = one->counting.event;
	bool alike = !((one->bit | other->bit) & ~GENERAL_COUNTERS);

	if (!is_countable(one))
		return TIME_CYCLES + count / TIME_SHARE;
	return alike || one->pmu->exact & BIT(event) ? 0 : A_LITTLE;
}

/* Each is held against the one in the middle, so that of three the odd one is named. */
static void expect_agreement(struct run *run)
{
	const struct counter *middle = NULL;

	count(run);
	for_each_counter(counter, run->pmu, run->set) {
		unsigned int above = 0, below = 0;

		for_each_counter(other, run->pmu, run->set) {
			above += run->gains[other->index] > run->gains[counter->index];
			below += run->gains[other->index] < run->gains[counter->index];
		}
		if (!middle && 2 * MAX(above, below) <= counter_count(run->set))
			middle = counter;
	}
	for_each_counter(counter, run->pmu, middle ? run->set & ~middle->bit : 0) {
		s64 its = run->gains[middle->index];

		expect_within(counter, run->gains[counter->index],
			      AROUND(its, twins_margin(counter, middle, its)),
			      "%s in %s: beside %s it counted",
			      event_names[counter->counting.event], place_names[run->place],
			      middle->name);
	}
}

/*
 * A host may have one counter too few for an event that fits only some of them: on AMD's family 15h
 * its watchdog holds one of the three for cycles (Linux amd_get_event_constraints_f15h()).
 */
static counter_set displaced_by_host(struct run *run)
{
	counter_set still = 0;

	if (!run->pmu->host_shared || counter_count(run->set) < 2)
		return 0;
	count(run);
	for_each_counter(counter, run->pmu, run->set)
		still |= run->gains[counter->index] ? 0 : counter->bit;
	return counter_count(still) == 1 ? still : 0;
}

CHECK(twins, "count.twins", "counters that count one event over the same stretch agree",
      .why = "No source says how many cycles a loop takes, but it takes as many for each counter. "
	     "A tool's ratios are wrong by as much as two counters differ.",
      .source = "Intel SDM vol. 3, 18.2.1.2 and 18.2.2", .finding = &twins_differ,
      .needs = NEEDS_PMU)
{
	static const enum event events[] = {
		EVENT_INSTRUCTIONS,	    EVENT_BRANCHES,	EVENT_CYCLES, EVENT_SLOTS,
		EVENT_CONDITIONAL_BRANCHES, EVENT_FP_OPERATIONS
	};
	counter_set set = fit_counters(pmu);

	if_nothing_judged("no two counters have the same event");
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		for (enum place place = IN_KERNEL; place <= IN_USER_MODE; place++) {
			struct run run = { pmu, .place = place, .rounds = MEASURE_ROUNDS };
			enum ring ring = place == IN_USER_MODE ? RING_USER : RING_KERNEL;
			struct counting counting = { events[i], ring, false, 0 };

			if (!start_as_one(&run) || !pmu->loop->yield[events[i]].least)
				continue;
			pmu_reset(pmu);
			raise_a_flag(pmu, set);
			for_each_counter(counter, pmu, set & pmu_counters_for(pmu, events[i]))
				run.set |= pmu_configure(counter, counting) ? counter->bit : 0;
			if (!workload_is_countable(pmu->loop, events[i]))
				run.set &= ~displaced_by_host(&run);
			if (counter_count(run.set) > 1)
				for_each_attempt(AT_LEAST_ONCE)
					expect_agreement(&run);
		}
}
