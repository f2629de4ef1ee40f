/*
 * The interrupt bit acts, in whatever state it is written. steady.pmi and steady.quiet repeat the
 * overflow; this repeats the write, in a handler. As in enables.c, what looks odd is tried again
 * without a write.
 */
#include "arch/x86/cpu/instructions.h"
#include "tests/x86/controls/control_register.h"
#include "tests/x86/steady/steady.h"

/* For each counter: half with the bit set, and half of each while all counters run. */
#define TRIES 24
/* Enough for the usual skid. An NMI that is missed for being later fails nothing. */
#define GLANCE_SPINS 16

static FINDING(
	interrupt_bit_unsteady, "interrupt-bit-unsteady",
	"a counter's interrupt bit does not always act as it reads",
	.remedy = "set the bit once, before any counter runs, and leave it alone in handlers",
	.vague = true, .about = PART_PMI, .many_tries = true, .follows = "pmi-unsteady");

struct trial {
	struct counter *counter;
	counter_set all; /* the others run too, for user mode */
	bool interrupt, running;
	bool masks; /* a PMI has been seen to mask LVTPC, which no foreign NMI does */
	volatile unsigned int nmis;
};

static void count_pmi(void *context, uintptr_t pc, enum ring ring)
{
	struct trial *trial = context;

	trial->nmis += !trial->masks || arch_pmi_masked();
}

static void write_bit(void *context)
{
	struct trial *trial = context;
	struct counter *counter = trial->counter;
	struct pmu *pmu = counter->pmu;
	counter_set stopped = trial->running ? counter->bit : trial->all;

	pmu_stop(pmu, stopped);
	counter->counting.interrupt = trial->interrupt;
	pmu->ops->configure(counter, &counter->counting);
	pmu_start(pmu, stopped);
	if (trial->running)
		msr_write(control_msr(counter), msr_read(control_msr(counter)));
}

/* The counter runs on through the wait. Its flag stays up for the next write. */
static bool nmi_comes(struct trial *trial, u64 events_to_wrap, bool glance)
{
	struct counter *counter = trial->counter;
	struct pmu *pmu = counter->pmu;

	trial->nmis = 0;
	nmi_claim(count_pmi, trial);
	pmu_acknowledge(pmu, trial->all);
	arch_pmi_unmask();
	pmu_write(counter, -events_to_wrap);
	pmu->loop->plain(pmu_rounds_for(counter, pmu->min_period));
	if (trial->interrupt)
		nmi_await(&trial->nmis, 1);
	else if (glance)
		arch_spin(GLANCE_SPINS);
	else
		nmi_linger();
	arch_pmi_mask();
	nmi_release();
	nmi_progress();
	return trial->nmis;
}

/* Foreign NMIs do not follow each overflow, unless they also come without one. */
static bool acts(struct trial *trial)
{
	u64 period = shortest_period(trial->counter->pmu);

	return nmi_comes(trial, period, true) == trial->interrupt ||
	       EVER(nmi_comes(trial, period, false) == trial->interrupt) ||
	       (!trial->interrupt && MOSTLY(nmi_comes(trial, FAR_FROM_WRAP, false)));
}

static bool expect_bit_acts(struct counter *counter, counter_set all, bool masks)
{
	struct pmu *pmu = counter->pmu;
	struct trial trial = { .counter = counter, .masks = masks };
	unsigned int tries = 0, misses = 0;

	pmu_reset(pmu);
	pmu_configure_reference(pmu, counter->bit, RING_BOTH, true);
	pmu_write(counter, 0);
	trial.all = counter->bit | start_for_user_mode(pmu, all & ~counter->bit);
	while (misses < STEADY_MISSES &&
	       needs_another_try(tries, misses ? 4 * TRIES : TRIES, misses)) {
		trial.interrupt = tries & 1 || pmu->always_interrupts;
		trial.running = tries++ & 2;
		call_in_nmi(write_bit, &trial);
		misses += !acts(&trial);
	}
	if (misses < STEADY_MISSES)
		return expectation_held();
	fail(NULL, counter,
	     "%u of %u writes to %s %#x in a handler did not act as written: with %#llx, written "
	     "while the counters %s, %s overflow interrupted",
	     misses, tries, control_name(counter), control_msr(counter),
	     msr_read(control_msr(counter)), trial.running ? "ran" : "rested",
	     trial.interrupt ? "no" : "each");
	mark_if_rare(&interrupt_bit_unsteady, misses, tries);
	return false;
}

static bool delivery_masks(struct counter *counter)
{
	struct one_shot shot = one_shot_on(counter, RING_BOTH);

	return counter->pmu->mask_rule == DELIVERY_MASKS &&
	       EVER(one_shot_run(&shot) && shot.masked);
}

CHECK(interrupt_bits, "steady.interrupt-bits",
      "the interrupt bit acts when it is written in a handler, whether or not counters run",
      .why = "A driver that rotates its events does so in an interrupt, where a counter that "
	     "sampled may have to count, and the reverse.",
      .source = "Intel SDM vol. 3, 18.2.1.1 and 18.2.2", .finding = &interrupt_bit_unsteady,
      .needs = NEEDS_PMI)
{
	skip_unless(as_evtsel(pmu), "this PMU does not descend from the P6's");

	counter_set all = counters_or_skip(pmu) & ~(as_intel(pmu) ? as_intel(pmu)->overwritten : 0);
	counter_set set = seen_to_interrupt(pmu, all) & ~pmu->late;
	bool masks = set && delivery_masks(pmu_first(pmu, set));

	for_each_counter(counter, pmu, set)
		if (!expect_bit_acts(counter, all, masks))
			return;
}
