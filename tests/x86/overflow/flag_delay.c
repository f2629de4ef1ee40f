/* How soon the status register shows an overflow, and a write that clears it. */
#include "arch/x86/pc/hypervisor.h"
#include "arch/x86/pmu/evtsel.h"
#include "arch/x86/workload/workload.h"
#include "tests/x86/steady/bank.h"

/* More than the least period, in instructions and in cycles. */
#define ROUNDS 4
#define TRIES(state) ((state) == BUSY ? 2 * STEADY_TRIES / 3 : STEADY_TRIES / 12)
/* A count that is further from its aim has been disturbed, and does not correct the next. */
#define MOST_CORRECTION 4096

static FINDING(flag_late, "flag-late", "the status register lags behind an overflow or a write",
	       .remedy = "read the status register until two reads agree, or go by each counter's "
			 "sign",
	       .vague = true, .about = PART_OVERFLOW, .many_tries = true);

struct exercise {
	struct counter *counter;
	enum bank_state state;
	struct gate gate;
	u32 status, clear;
	s64 period, least_period;
	unsigned int tries, judged, late_rises, late_falls;
};

static inline bool flag_is_up(const struct exercise *exercise)
{
	return msr_read(exercise->status) & exercise->counter->bit;
}

static inline void correct_period(struct exercise *exercise, s64 excess)
{
	if (excess > -MOST_CORRECTION && excess < MOST_CORRECTION)
		exercise->period = MAX(exercise->period + excess, exercise->least_period);
}

/*
 * The counter wraps just before it is stopped. Once it reads as wrapped its flag is up, as
 * kvm-unit-tests' check_counter_overflow() has it. Returns whether it did, and the next read.
 */
static inline bool wrap_and_stop(struct exercise *exercise, u64 *status)
{
	const struct counter *counter = exercise->counter;
	u32 status_register = exercise->status, read_register = counter->read_register;

	counter->pmu->loop->gated(ROUNDS, &exercise->gate);

	u64 value = msr_read(read_register);

	*status = msr_read(status_register);

	s64 count = counter_signed(counter, value);

	correct_period(exercise, count - 1);
	return count >= 0;
}

/*
 * A guest's flag waits for the host's PMI, unless KVM counts the event itself: then it is up before
 * the guest goes on (kvm_pmu_incr_counter()). An RDMSR that reads -1 is such an event.
 */
static inline bool wrap_in_host(struct exercise *exercise, u64 *status)
{
	const struct counter *counter = exercise->counter;

	msr_write(exercise->gate.reg, exercise->gate.on);
	counter->pmu->loop->plain(ROUNDS);

	u64 value = msr_read(counter->read_register);

	*status = msr_read(exercise->status);
	msr_write(exercise->gate.reg, exercise->gate.off);

	s64 count = counter_signed(counter, value);

	correct_period(exercise, count + 1);
	return count == -1;
}

/* A flag that never rises, or never falls, is for other checks to report. */
static bool comes_to_be(const struct exercise *exercise, bool up)
{
	nmi_linger();
	return flag_is_up(exercise) == up;
}

static void try_flag(void *context)
{
	struct exercise *exercise = context;
	const struct counter *counter = exercise->counter;
	unsigned int misses = 0;

	while (misses < STEADY_MISSES &&
	       needs_another_try(exercise->tries, TRIES(exercise->state), misses)) {
		u64 status;

		exercise->tries++;
		msr_write(counter->write_register, -exercise->period & counter->mask);
		if (counter->pmu->host_shared ? wrap_in_host(exercise, &status)
					      : wrap_and_stop(exercise, &status)) {
			exercise->judged++;
			if (!(status & counter->bit))
				exercise->late_rises += comes_to_be(exercise, true);
		}
		msr_write(exercise->clear, counter->bit);
		if (flag_is_up(exercise))
			exercise->late_falls += comes_to_be(exercise, false);
		misses = MAX(exercise->late_rises, exercise->late_falls);
	}
}

static bool expect_no_delay(struct counter *counter, counter_set others, enum bank_state state)
{
	struct pmu *pmu = counter->pmu;
	struct exercise exercise = { counter, state, .status = to_evtsel(pmu)->global_status,
				     .clear = to_evtsel(pmu)->global_clear,
				     .least_period = (s64)shortest_period(pmu) };

	exercise.period = exercise.least_period;
	enter_state(pmu, others & -others, state);
	pmu_claim_for_flag(counter);
	pmu_preset(counter, FAR_FROM_WRAP);
	pmu->ops->gate(pmu, counter->bit, &exercise.gate);
	if (state == BUSY)
		call_in_nmi(try_flag, &exercise);
	else
		try_flag(&exercise);

	unsigned int misses = MAX(exercise.late_rises, exercise.late_falls);

	if (misses < STEADY_MISSES)
		return !exercise.judged || expectation_held();
	fail(NULL, counter, "in %u of %u tries%s, its flag in GLOBAL_STATUS %s", misses,
	     exercise.tries, state == BUSY ? " in an NMI" : "",
	     misses == exercise.late_rises
		     ? "was down in the first read after the wrap, and rose later"
		     : "was up in the first read after a write to GLOBAL_STATUS_RESET, and fell "
		       "later");
	mark_if_rare(&flag_late, misses, exercise.tries);
	return false;
}

#define TICKS_FOR(statement)          \
	({                            \
		u64 start_ = rdtsc(); \
		statement;            \
		rdtsc() - start_;     \
	})

/*
 * KVM counts what it emulates from Linux 5.17 on. With a mediated PMU it may leave RDMSR to the
 * hardware, which is then many times faster than CPUID.
 */
static bool host_counts_rdmsr(struct counter *counter)
{
	s64 all = workload_events(&workload_cpuid, EVENT_INSTRUCTIONS, YIELD_ROUNDS).least;

	pmu_claim(counter);
	return hypervisor_is_kvm() &&
	       MOSTLY(measure_net(counter, &workload_cpuid, RING_KERNEL, YIELD_ROUNDS) >= all) &&
	       MOSTLY(2 * TICKS_FOR(pmu_read(counter)) > TICKS_FOR(workload_cpuid.plain(1)));
}

CHECK(flag_delay, "steady.flag-delay",
      "a flag is up as soon as its counter has wrapped, and down as soon as it is cleared",
      .why = "A handler stops the counters and reads the status register once. A flag that is "
	     "still on its way is not served, and one that lingers is served twice.",
      .source = "Intel SDM vol. 3, 18.2.2; kvm-unit-tests x86/pmu.c", .finding = &flag_late,
      .needs = NEEDS_PMU)
{
	skip_unless(as_evtsel(pmu) && pmu->ops->flags, "this PMU has no global status register");

	/* The flag of a counter on a slow clock waits for that clock. */
	counter_set all = counters_or_skip(pmu) & ~pmu->sticky_flags, set = all;

	if (pmu->host_shared) {
		set &= pmu_counters_for(pmu, EVENT_INSTRUCTIONS);
		skip_unless(host_counts_rdmsr(first_or_skip(pmu, set)),
			    "the hypervisor is not seen to emulate and count a read of a counter");
	}
	if_nothing_judged("no counter could be made to wrap at the right moment");
	for_each_counter(counter, pmu, set)
		if (expect_no_delay(counter, all & ~counter->bit, AT_REST))
			expect_no_delay(counter, all & ~counter->bit, BUSY);
}
