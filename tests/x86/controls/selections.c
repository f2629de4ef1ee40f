/*
 * One setting gives one count, on whichever counter and in whatever state it is written. A witness
 * gets the setting while the PMU rests; the others get it again and again while it is busy. All
 * count in user mode only, so that they see the same stretch however they were started.
 *
 * As in enables.c, a glance finds what is odd, and a long run without a write decides.
 */
#include "arch/x86/cpu/instructions.h"
#include "arch/x86/pmu/intel/intel.h"
#include "arch/x86/pmu/registers/selector_fields.h"
#include "arch/x86/workload/workload.h"
#include "tests/x86/controls/settings.h"
#include "tests/x86/steady/steady.h"

#define LONG_ROUNDS 256
/* Errata spoil a few counts in a hundred. A wrong bit selects another event, or none. */
#define DIFFERENT_SHARE 4
/* What is caused less than once in four rounds may be the run's ends, or a slow clock's ticks. */
#define DIFFERENT_LEAST (LONG_ROUNDS / 4)
/* Each setting has two, so that every counter is also written while the PMU is busy. */
#define WITNESSES 2
/* With each witness. Intel's PMU has more settings, and its fixed counters take time too. */
#define INTEL_TRIES 24
#define AMD_TRIES 96
#define IN_NMI_ONE_IN 3

static FINDING(selection_unsteady, "selection-unsteady",
	       "a selector does not always select what it reads",
	       .remedy = "count the event on two counters at once, and discard a run in which they "
			 "differ",
	       .vague = true, .about = PART_ACCURACY, .many_tries = true,
	       .follows = "enable-unsteady");

DECLARE_WORKLOAD_CODE(medley);

/* What a try needs of a counter, close at hand. */
struct slot {
	u32 read_register, control_register;
	u32 count;
	struct counter *counter;
};

struct trial {
	struct pmu *pmu;
	u64 selector;
	u64 before; /* another event, which each write replaces */
	unsigned int tries;
	struct slot slots[FIRST_FIXED], *end; /* the first is the witness's */

	/* Of this setting. */
	unsigned int misses;
	/* Of the latest miss. */
	const struct counter *culprit, *other;
	s64 culprits_count, others_count;
};

/* raise_a_flag(), for counters that run in user mode, at a fraction of its cost. */
static void raise_flags(struct pmu *pmu, counter_set running)
{
	struct counter *counter = pmu_first(pmu, running);

	if (!counter || !pmu->ops->flags)
		return;
	pmu_write(counter, -pmu->min_period);
	arch_run_user(pmu->loop->plain, pmu_rounds_for(counter, pmu->min_period));
}

static void add_slot(struct trial *trial, struct counter *counter)
{
	pmu_write(counter, 0);
	*trial->end++ =
		(struct slot){ counter->read_register, counter->control_register, 0, counter };
}

static void start(struct trial *trial, u64 code, counter_set set, struct counter *witness)
{
	struct pmu *pmu = trial->pmu;
	const u16 *codes = to_evtsel(pmu)->codes;

	pmu_reset(pmu);
	pmu_configure(witness, (struct counting){ EVENT_RAW, RING_USER, false, code });
	trial->selector = witness->control | EVTSEL_EN;
	trial->before =
		EVTSEL_USR |
		codes[code == codes[EVENT_INSTRUCTIONS] ? EVENT_BRANCHES : EVENT_INSTRUCTIONS];
	pmu_start(pmu, witness->bit);
	raise_flags(pmu, start_for_user_mode(pmu, set & ~witness->bit));
	trial->end = trial->slots;
	add_slot(trial, witness);
	for_each_counter(counter, pmu, set & ~witness->bit)
		add_slot(trial, counter);
}

/* Every other try finds the counters running. */
static void write_selectors(void *context)
{
	struct trial *trial = context;
	u64 before = trial->before | (trial->tries % 2 ? EVTSEL_EN : 0), selector = trial->selector;

	for (struct slot *slot = trial->slots + 1, *end = trial->end; slot < end; slot++) {
		msr_write(slot->control_register, before);
		msr_write(slot->control_register, selector);
	}
}

static inline u32 gain_of(struct slot *slot)
{
	u32 before = slot->count;

	slot->count = (u32)msr_read(slot->read_register);
	return slot->count - before;
}

static counter_set seem_to_differ(struct trial *trial)
{
	counter_set odd = 0;

	arch_run_user(medley_plain, 1);

	/* A slow clock may tick for one counter and not for the next. */
	u32 gain = gain_of(trial->slots), margin = gain / (2 * DIFFERENT_SHARE) + 1;

	for (struct slot *slot = trial->slots + 1, *end = trial->end; slot < end; slot++)
		if (gain_of(slot) - gain + margin > 2 * margin)
			odd |= slot->counter->bit;
	return odd;
}

static bool agree(const struct counter *one, const struct counter *other, s64 counts[2])
{
	u64 ones = pmu_read(one), others = pmu_read(other);

	arch_run_user(medley_plain, LONG_ROUNDS);
	counts[0] = counter_signed(one, pmu_read(one) - ones);
	counts[1] = counter_signed(other, pmu_read(other) - others);
	return in_range(counts[0] - counts[1],
			AROUND(0, MAX(counts[0], counts[1]) / DIFFERENT_SHARE + DIFFERENT_LEAST));
}

/* A witness that two or more contradict, and none supports, is the one to blame. */
static bool look_closer(struct trial *trial, counter_set odd)
{
	const struct counter *witness = trial->slots->counter, *last = NULL;
	unsigned int against = 0, others = (unsigned int)(trial->end - trial->slots - 1);
	s64 counts[2] = { 0 }, latest[2] = { 0 };

	for_each_counter(counter, trial->pmu, odd) {
		if (EVER(agree(counter, witness, counts)))
			continue;
		against++;
		last = counter;
		latest[0] = counts[0];
		latest[1] = counts[1];
	}
	for (struct slot *slot = trial->slots; slot < trial->end; slot++)
		gain_of(slot);
	if (!against)
		return true;

	bool outvoted = against == others && others > 1;

	trial->misses++;
	trial->culprit = outvoted ? witness : last;
	trial->other = outvoted ? last : witness;
	trial->culprits_count = latest[outvoted];
	trial->others_count = latest[!outvoted];
	return false;
}

static bool try_once(struct trial *trial)
{
	if (++trial->tries % IN_NMI_ONE_IN == 0) {
		call_in_nmi(write_selectors, trial);
		nmi_progress();
	} else {
		write_selectors(trial);
	}

	counter_set odd = seem_to_differ(trial);

	return !odd || look_closer(trial, odd);
}

static struct counter *next_in_turn(struct counter *counter, counter_set set)
{
	struct counter *next = pmu_next(counter, set);

	return next ? next : pmu_first(counter->pmu, set);
}

/* After a miss everything is written afresh for each try, so that no mishap counts twice. */
static bool expect_alike(struct pmu *pmu, u64 code, counter_set set, struct counter *witness)
{
	struct trial trial = { .pmu = pmu };
	unsigned int least = as_intel(pmu) ? INTEL_TRIES : AMD_TRIES;

	/* The host may use one of the counters that fit this event. */
	if (pmu->host_shared)
		set &= ~next_in_turn(witness, set)->bit;
	if (counter_count(set) < 2)
		return true;
	start(&trial, code, set, witness);
	while (trial.tries < least && try_once(&trial))
		;
	while (trial.misses && trial.misses < STEADY_MISSES &&
	       trial.tries < CLOSER_LOOK * STEADY_TRIES / 2) {
		start(&trial, code, set, witness);
		try_once(&trial);
	}
	if (trial.misses < STEADY_MISSES)
		return expectation_held();
	fail(NULL, trial.culprit,
	     "in %u of %u tries selector %#x = %#llx did not act as on %s: %u rounds counted %lld, "
	     "not %lld",
	     trial.misses, trial.tries, trial.culprit->control_register, trial.selector,
	     trial.other->name, LONG_ROUNDS, trial.culprits_count, trial.others_count);
	mark_if_rare(&selection_unsteady, trial.misses, trial.tries);
	return false;
}

CHECK(selections, "steady.selections",
      "an event with its masks counts alike on each counter, in whatever state it was selected",
      .why = "A scheduler gives an event whichever counter is free, often in an interrupt. A "
	     "selector that reads back rightly but counts another event gives plausible numbers.",
      .source = "Intel SDM vol. 3, 18.2.1.1; Linux arch/x86/events, the event constraints",
      .finding = &selection_unsteady, .needs = NEEDS_PMU)
{
	skip_unless(as_evtsel(pmu), "this PMU does not descend from the P6's");
	skip_unless(selectors_act_alone(pmu), "a selector of this PMU cannot be changed by itself");

	counter_set unfit = pmu->no_ring_filter | (as_intel(pmu) ? as_intel(pmu)->overwritten : 0);
	counter_set all = counters_or_skip(pmu) & GENERAL_COUNTERS & ~unfit;
	struct counter *witness = pmu_first(pmu, all);
	struct settings settings;

	if_nothing_judged("no two general counters can be set apart and run together");
	find_settings(pmu, &settings);
	for (const struct setting *it = settings.list; it < settings.list + settings.size; it++) {
		counter_set set = all & it->counters;

		for (unsigned int n = 0; set && n < WITNESSES; n++) {
			witness = next_in_turn(witness, set);
			if (!expect_alike(pmu, it->code, set, witness))
				return;
		}
	}
}
