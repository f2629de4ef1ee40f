/*
 * Every counter is set for user mode with AnyThread, and its own thread stays in the kernel while
 * the sibling works in user mode. Noise can only add, so a count that falls short is a miss.
 */
#include "arch/x86/cpu/instructions.h"
#include "arch/x86/pmu/registers/selector_fields.h"
#include "tests/x86/controls/control_register.h"
#include "tests/x86/smt/smt.h"
#include "tests/x86/steady/steady.h"

/* The threads keep step, so a miss earns no more. Every other write finds the counters running. */
#define TRIES 48
#define ROUNDS 256
/* Noise does not pass for the bit's effect so often. */
#define MOST_MISSES_IF_ACTING (TRIES * 3 / 4)

static FINDING(any_thread_bit_wrong, "any-thread-bit-wrong",
	       "a counter's AnyThread bit does not always add the sibling's events",
	       .remedy = "leave the bit clear on that counter, and add up the two threads' counts",
	       .follows = "any-thread-ignored", .vague = true, .about = PART_ACCURACY);

struct trial {
	struct pmu *pmu;
	counter_set set;
	bool running;
	unsigned int misses[MAX_COUNTERS];
};

static void write_bits(void *context)
{
	struct trial *trial = context;
	struct pmu *pmu = trial->pmu;

	pmu_start(pmu, trial->running ? trial->set : 0);
	for_each_counter(counter, pmu, trial->set) {
		u64 bit = control_bits(counter, EVTSEL_ANY_THREAD, FIXED_ANY_THREAD);
		u64 value = msr_read(control_msr(counter));

		msr_write(control_msr(counter), value & ~bit);
		msr_write(control_msr(counter), value | bit);
	}
	pmu_stop(pmu, trial->set);
}

static void try_once(const struct smt_pair *pair, struct trial *trial, bool in_nmi)
{
	struct pmu *pmu = trial->pmu;

	if (in_nmi)
		call_in_nmi(write_bits, trial);
	else
		write_bits(trial);
	nmi_progress();
	smt_count_sibling(pair, trial->set, ROUNDS);
	for_each_counter(counter, pmu, trial->set) {
		s64 least = workload_events(pmu->loop, counter->reference_event, ROUNDS).least;

		trial->misses[counter->index] += pmu_read_signed(counter) < least / 2;
	}
}

/*
 * No source but the SDM shows the bit at work beside a ring filter. So a counter is held only to
 * what it has been seen to do, or a general one to what another has.
 */
static void judge(const struct trial *trial, const struct counter *counter)
{
	counter_set alike = counter->bit & GENERAL_COUNTERS ? GENERAL_COUNTERS : counter->bit;
	unsigned int misses = trial->misses[counter->index];
	bool seen = false;

	for_each_counter(other, trial->pmu, trial->set & alike)
		seen |= trial->misses[other->index] <= MOST_MISSES_IF_ACTING;
	if (!seen)
		note(counter, "with AnyThread it does not count the sibling's user mode");
	else if (!expect(counter, misses < STEADY_MISSES,
			 "after %u of %u writes of %#llx to %s %#x it missed the sibling's events",
			 misses, TRIES, msr_read(control_msr(counter)), control_name(counter),
			 control_msr(counter)))
		mark_if_rare(&any_thread_bit_wrong, misses, TRIES);
}

CHECK(any_thread_bits, "smt.any-thread-bits", "each counter's AnyThread bit acts, in any state",
      .why = "Top-down analysis before Ice Lake divides by the core's cycles, which a fixed "
	     "counter "
	     "with that bit gives.",
      .source = "Intel SDM vol. 3, 18.2.3", .finding = &any_thread_bit_wrong, .needs = NEEDS_PMU)
{
	struct smt_pair pair = smt_find_pair(pmu);

	skip_unless(as_intel(pmu) &&
			    selector_bits(pmu_first(pmu, pmu->present)) & EVTSEL_ANY_THREAD,
		    "this PMU has no AnyThread");

	counter_set set = seen_to_count(pmu, pair.free) & ~as_intel(pmu)->overwritten;
	struct trial trial = { .pmu = pmu };

	if_nothing_judged("AnyThread was not seen to act: see smt.any-thread");
	pmu_reset(pmu);
	raise_a_flag(pmu, set);
	trial.set = pmu_configure_reference(pmu, set, RING_USER, false);
	for (unsigned int tries = 0; tries < TRIES; tries++) {
		trial.running = tries & 1;
		try_once(&pair, &trial, tries & 2);
	}
	for_each_counter(counter, pmu, trial.set)
		judge(&trial, counter);
}
