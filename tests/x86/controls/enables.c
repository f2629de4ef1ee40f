/*
 * A random subset of the enable and ring bits makes just that subset count.
 *
 * A write that went wrong stays so until the next, and noise does not. So each try takes only a
 * glance at the counters, and a long run, with no write before it, decides about what looked odd.
 */
#include "arch/x86/cpu/instructions.h"
#include "arch/x86/pmu/intel/intel.h"
#include "arch/x86/pmu/registers/selector_fields.h"
#include "tests/x86/steady/steady.h"

#define LONG_ROUNDS 256
/* User mode cannot be entered from a handler, so each write that is made in one costs an NMI. */
#define IN_NMI_ONE_IN 8
/* No counter has this bit of a pattern. */
#define STOP_FIRST BIT(63)

static FINDING(enable_unsteady, "enable-unsteady",
	       "an enable or ring bit does not always act as it reads",
	       .remedy = "after a start or a stop, read the counter twice to see whether it moves, "
			 "and write the register again if that is wrong",
	       .vague = true, .about = PART_COUNTING, .many_tries = true,
	       .follows = "register-unsteady");

enum control {
	GLOBAL_CONTROL,
	FIXED_CONTROL,
	SELECTORS,
};

static const char *const control_names[] = { "GLOBAL_CTRL", "FIXED_CTR_CTRL", "selector" };

struct subject {
	enum control control;
	enum ring ring; /* in which the counters are watched */
	unsigned int tries;
};

/* What a try needs of a counter, close at hand. */
struct slot {
	u64 bit; /* of a pattern: it has the counter count */
	u32 read_register, control_register;
	u32 before;
	u32 event; /* a general counter's selector, without enable and ring bits */
	const struct counter *counter;
};

struct trial {
	struct pmu *pmu;
	struct subject subject;
	u64 pattern;
	u64 bits; /* those of all slots */
	u32 shared_register;
	u64 kept;   /* what that holds for other counters */
	u64 others; /* its bits for a ring that the CPU does not enter meanwhile */
	struct slot slots[MAX_COUNTERS], *end;

	unsigned int tries, misses[MAX_COUNTERS];
	bool missed;
	const struct slot *culprit;
};

/* Half of the writes find all counters stopped. */
static inline void write_shared(const struct trial *trial, u64 pattern)
{
	if (pattern & STOP_FIRST)
		msr_write(trial->shared_register, trial->kept);
	msr_write(trial->shared_register, trial->kept | (pattern & (trial->bits | trial->others)));
}

/* A counter that is not to count lacks either its enable bit or its ring's. */
static void write_selectors(const struct trial *trial, u64 pattern)
{
	u32 chance = pattern >> FIRST_FIXED;
	bool in_user_mode = trial->subject.ring == RING_USER;
	u32 ring = in_user_mode ? EVTSEL_USR : EVTSEL_OS;
	u32 all = EVTSEL_EN | ring | (in_user_mode ? 0 : chance & EVTSEL_USR);

	for (const struct slot *slot = trial->slots, *end = trial->end; slot < end; slot++) {
		u32 lacking = pattern & slot->bit ? 0 : chance & slot->bit ? EVTSEL_EN : ring;

		msr_write(slot->control_register, slot->event | (all & ~lacking));
	}
}

static inline void write_pattern(void *context)
{
	struct trial *trial = context;

	if (trial->subject.control == SELECTORS)
		write_selectors(trial, next_pattern(&trial->pattern));
	else
		write_shared(trial, next_pattern(&trial->pattern));
}

static void do_nothing(unsigned long unused)
{
}

/* In the kernel, the reads of the counters are all the work that they see. */
static u64 seem_to_count(struct trial *trial)
{
	struct slot *end = trial->end;
	u64 moved = 0;

	for (struct slot *slot = trial->slots; slot < end; slot++)
		slot->before = (u32)msr_read(slot->read_register);
	if (trial->subject.ring == RING_USER)
		arch_run_user(do_nothing, 0);
	for (struct slot *slot = trial->slots; slot < end; slot++)
		if ((u32)msr_read(slot->read_register) != slot->before)
			moved |= slot->bit;
	return moved;
}

/* Half of the least that the run causes is far more than a host adds at its ends. */
static bool counts(const struct trial *trial, const struct counter *counter)
{
	const struct workload *loop = trial->pmu->loop;
	u64 before = pmu_read(counter);

	workload_run(loop, trial->subject.ring == RING_USER, LONG_ROUNDS);
	return counter_signed(counter, pmu_read(counter) - before) >=
	       workload_events(loop, counter->reference_event, LONG_ROUNDS).least / 2;
}

static void look_closer(struct trial *trial, u64 odd)
{
	for (const struct slot *slot = trial->slots; slot < trial->end; slot++) {
		bool should_count = trial->pattern & slot->bit;

		if (!(odd & slot->bit) || EVER(counts(trial, slot->counter) == should_count))
			continue;
		trial->missed = true;
		if (++trial->misses[slot->counter->index] >= STEADY_MISSES && !trial->culprit)
			trial->culprit = slot;
	}
}

static void try_patterns(void *context)
{
	struct trial *trial = context;
	struct subject subject = trial->subject;

	while (!trial->culprit && needs_another_try(trial->tries, subject.tries, trial->missed)) {
		if (++trial->tries % IN_NMI_ONE_IN == 0 && subject.ring == RING_USER) {
			call_in_nmi(write_pattern, trial);
			nmi_progress();
		} else {
			write_pattern(trial);
		}

		u64 odd = seem_to_count(trial) ^ (trial->pattern & trial->bits);

		if (odd)
			look_closer(trial, odd);
	}
}

static void add_slot(struct trial *trial, const struct counter *counter)
{
	u64 bit = counter->bit;

	if (trial->subject.control == FIXED_CONTROL) {
		u64 kernel = (u64)FIXED_OS << FIXED_SHIFT(counter);
		u64 user = (u64)FIXED_USR << FIXED_SHIFT(counter);

		bit = trial->subject.ring == RING_USER ? user : kernel;
		trial->others |= user & ~bit;
		trial->kept &= ~((u64)FIXED_FIELD << FIXED_SHIFT(counter));
	}
	trial->bits |= bit;
	*trial->end++ = (struct slot){ bit, counter->read_register, counter->control_register,
				       .event = counter->control & ~(EVTSEL_OS | EVTSEL_USR),
				       .counter = counter };
}

static void start(struct trial *trial, counter_set set)
{
	struct pmu *pmu = trial->pmu;
	bool fixed = trial->subject.control == FIXED_CONTROL;

	pmu_reset(pmu);
	raise_a_flag(pmu, set);
	trial->shared_register = fixed ? MSR_FIXED_CTR_CTRL : to_evtsel(pmu)->global_control;
	trial->kept = fixed ? as_intel(pmu)->fixed_control : pmu->running & ~pmu->usable;
	trial->end = trial->slots;
	for_each_counter(counter, pmu, set) {
		pmu_claim(counter);
		pmu_write(counter, 0);
		add_slot(trial, counter);
	}
	pmu->used.ring_filter |= trial->subject.control != GLOBAL_CONTROL;
	pmu_start(pmu, set);
}

static void report(const struct trial *trial)
{
	const struct slot *slot = trial->culprit;
	enum control control = trial->subject.control;
	unsigned int misses = trial->misses[slot->counter->index];
	u32 msr = control == SELECTORS ? slot->control_register : trial->shared_register;

	fail(NULL, slot->counter,
	     "%u of %u writes to %s %#x did not act as written: with %#llx it %s in %s", misses,
	     trial->tries, control_names[control], msr, msr_read(msr),
	     trial->pattern & slot->bit ? "stood still" : "counted",
	     place_names[trial->subject.ring == RING_USER ? IN_USER_MODE : IN_KERNEL]);
	mark_if_rare(&enable_unsteady, misses, trial->tries);
}

static bool expect_bits_act(struct pmu *pmu, struct subject subject, counter_set set)
{
	struct trial trial = { pmu, subject, .pattern = FIRST_PATTERN };

	start(&trial, set);
	if (subject.ring == RING_USER)
		try_patterns(&trial);
	else
		call_in_nmi(try_patterns, &trial);
	if (!trial.culprit)
		return expectation_held();
	report(&trial);
	return false;
}

static counter_set governed_by(struct pmu *pmu, enum control control)
{
	if (control == GLOBAL_CONTROL)
		return to_evtsel(pmu)->global_control ? pmu->present : 0;
	if (control == FIXED_CONTROL)
		return ~GENERAL_COUNTERS;
	return selectors_act_alone(pmu) ? GENERAL_COUNTERS & ~pmu->no_ring_filter : 0;
}

CHECK(enables, "steady.enables",
      "each of many patterns of enable and ring bits has just its own counters count",
      .why = "A register can read back rightly and yet not act. A stop that is lost once charges "
	     "a task for all that run after it.",
      .source = "Intel SDM vol. 3, 18.2.1.1 and 18.2.2", .finding = &enable_unsteady,
      .needs = NEEDS_PMU)
{
	/* A bit makes a difference in every other pattern. Each try writes several selectors. */
	static const struct subject subjects[] = {
		{ GLOBAL_CONTROL, RING_KERNEL, 2 * STEADY_TRIES },
		{ FIXED_CONTROL, RING_KERNEL, 2 * STEADY_TRIES },
		{ FIXED_CONTROL, RING_USER, STEADY_TRIES },
		{ SELECTORS, RING_KERNEL, STEADY_TRIES / 2 },
		{ SELECTORS, RING_USER, STEADY_TRIES / 4 },
	};

	skip_unless(as_evtsel(pmu), "this PMU does not descend from the P6's");

	counter_set all = counters_or_skip(pmu) & ~(as_intel(pmu) ? as_intel(pmu)->overwritten : 0);

	if_nothing_judged("these counters have no enable bits of their own");
	for (size_t i = 0; i < ARRAY_SIZE(subjects); i++) {
		counter_set set = all & governed_by(pmu, subjects[i].control);

		if (set && !expect_bits_act(pmu, subjects[i], set))
			return;
	}
}
