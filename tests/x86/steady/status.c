/* The registers that set, clear and show the flags, and GLOBAL_INUSE. */
#include "arch/x86/pmu/intel/intel.h"
#include "tests/x86/steady/bank.h"

#define MSR_GLOBAL_STATUS_SET 0x391
#define MSR_GLOBAL_INUSE 0x392
#define MSR_AMD_STATUS_SET 0xc0000303
#define INUSE_PMI BIT(63)
#define INUSE_COUNTERS LOW_BITS(FIRST_FIXED + 3)
/* The two freezes, and the flags of SGX, the uncore and the debug store. */
#define FURTHER_FLAGS (LOW_BITS(5) << 58)
/* Of those, what every CPU of version 4 can set (SDM vol. 4, IA32_PERF_GLOBAL_STATUS_SET). */
#define PROMISED_FLAGS (BIT(58) | BIT(59) | BIT(62))
/* Enough for a counter of instructions or of cycles to go well past the least period. */
#define RAISING_ROUNDS 12
#define CLEARS_FOR_A_RAISE 3

static FINDING(
	status_unsteady, "status-unsteady", "a status register does not always show what it should",
	.remedy = "find overflows by each counter's sign, and free counters by their selectors",
	.vague = true, .about = PART_OVERFLOW);

struct exercise {
	struct pmu *pmu;
	u32 set_register;
	u64 bits, judged;
	enum bank_state state;
	unsigned int tries, misses;
	/* The latest miss. */
	u32 msr;
	u64 written, seen, expected;
};

/* Write one register, and hold another against what that should make of it. Returns the latter. */
static u64 step(struct exercise *exercise, u32 msr, u64 value, u32 status, u64 expected)
{
	msr_write(msr, value);

	u64 seen = msr_read(status) & exercise->judged;

	if (seen == expected)
		return seen;
	exercise->misses++;
	exercise->msr = msr;
	exercise->written = value;
	exercise->seen = seen;
	exercise->expected = expected;
	return msr_read(status) & exercise->judged;
}

static bool goes_on(struct exercise *exercise)
{
	return exercise->misses < STEADY_MISSES &&
	       needs_another_try(exercise->tries++, 3 * STEADY_TRIES, exercise->misses);
}

static bool expect_steady(struct exercise *exercise, void (*function)(void *context),
			  enum bank_state state, const char *name)
{
	struct pmu *pmu = exercise->pmu;

	exercise->state = state;
	if (state == BUSY)
		call_in_nmi(function, exercise);
	else
		function(exercise);

	u64 wrong = exercise->seen ^ exercise->expected;

	return expect(pmu_first(pmu, wrong & -wrong & pmu->usable),
		      exercise->misses < STEADY_MISSES,
		      "bit %u of %s is wrong in %u of %u tries: after %#x = %#llx, expected %#llx, "
		      "saw %#llx",
		      (unsigned int)__builtin_ctzll(wrong), name, exercise->misses, exercise->tries,
		      exercise->msr, exercise->written, exercise->expected, exercise->seen);
}

static void set_and_clear(void *context)
{
	struct exercise *exercise = context;
	const struct evtsel_pmu *self = to_evtsel(exercise->pmu);
	u64 pattern = FIRST_PATTERN, flags = msr_read(self->global_status) & exercise->judged;

	while (goes_on(exercise)) {
		u64 set = next_pattern(&pattern) & exercise->bits;
		u64 clear = next_pattern(&pattern) & exercise->bits;

		flags = step(exercise, exercise->set_register, set, self->global_status,
			     flags | set);
		flags = step(exercise, self->global_clear, clear, self->global_status,
			     flags & ~clear);
	}
	msr_write(self->global_clear, exercise->bits);
}

/*
 * A guest's flag may rise late, and that of a counter on a slow clock may rise again. So only flags
 * that were seen to rise are judged, and a slow one only if it is to stay.
 */
static void overflow_and_clear(void *context)
{
	struct exercise *exercise = context;
	struct pmu *pmu = exercise->pmu;
	const struct evtsel_pmu *self = to_evtsel(pmu);
	counter_set set = exercise->bits;
	u64 pattern = FIRST_PATTERN, flags = 0;

	while (goes_on(exercise)) {
		u64 clear = next_pattern(&pattern) & pmu->usable;

		if (exercise->tries % CLEARS_FOR_A_RAISE == 1) {
			pmu_stop(pmu, set);
			pmu_acknowledge(pmu, set);
			for_each_counter(counter, pmu, set)
				pmu_write(counter, -pmu->min_period);
			pmu_start(pmu, set);
			pmu->loop->plain(RAISING_ROUNDS);
			if (exercise->state == AT_REST)
				pmu_stop(pmu, set);
			flags = msr_read(self->global_status) & set;
		}
		exercise->judged = flags & ~(clear & pmu->sticky_flags);
		flags = step(exercise, self->global_clear, clear, self->global_status,
			     flags & ~clear);
	}
}

static void expect_clears_steady(struct pmu *pmu, counter_set set)
{
	for_each_counter(counter, pmu, set) {
		pmu_claim_for_flag(counter);
		run_past_wrap(counter);
	}
	set &= pmu->ops->flags(pmu);
	skip_unless(set, "no flag can be raised: see overflow.flag");
	pmu_acknowledge(pmu, set);
	skip_unless(~pmu->ops->flags(pmu) & set, "the flags cannot be cleared: see overflow.flag");
	for (enum bank_state state = AT_REST; state <= BUSY; state++)
		if (!expect_steady(&(struct exercise){ pmu, .bits = set }, overflow_and_clear,
				   state, "GLOBAL_STATUS"))
			return;
}

/* Which of these flags can be raised? */
static u64 settable(const struct evtsel_pmu *self, u32 set_register, u64 flags)
{
	u64 found = 0;

	for (; flags; flags &= flags - 1) {
		u64 flag = flags & -flags;

		if (msr_try_write(self->global_clear, flag) && msr_try_write(set_register, flag))
			found |= msr_read(self->global_status) & flag;
		msr_try_write(self->global_clear, flag);
	}
	return found;
}

CHECK(status, "steady.status", "any flags can be set and cleared together, in any state",
      .why = "A handler clears the flags that it has read, and a hypervisor sets a guest's again "
	     "each time that it runs.",
      .source = "Intel SDM vol. 3, 18.2.4.1 and 18.2.4.2", .finding = &status_unsteady,
      .needs = NEEDS_PMU)
{
	struct intel_pmu *intel = as_intel(pmu);
	u32 msr = intel ? MSR_GLOBAL_STATUS_SET : MSR_AMD_STATUS_SET;

	skip_unless(as_evtsel(pmu) && pmu->ops->flags, "this PMU has no global status register");

	counter_set set = counters_or_skip(pmu);
	u64 bits = !intel || intel->version >= 4 ? settable(to_evtsel(pmu), msr, pmu->usable) : 0;

	/* Without a status-set register that works, only overflows raise the flags. */
	if (!bits) {
		expect_clears_steady(pmu, set);
		return;
	}
	msr_write(to_evtsel(pmu)->global_clear, bits);
	skip_unless(~pmu->ops->flags(pmu) & bits, "the flags cannot be cleared: see overflow.flag");
	/* A freeze would stop firmware's counters. */
	if (intel && !pmu->host_shared && pmu->usable == pmu->present)
		bits |= PROMISED_FLAGS | settable(&intel->evtsel, msr, FURTHER_FLAGS);
	for (enum bank_state state = AT_REST; state <= BUSY; state++) {
		struct exercise exercise = { pmu, msr, bits, .judged = bits };

		enter_state(pmu, set, state);
		if (!expect_steady(&exercise, set_and_clear, state, "GLOBAL_STATUS"))
			return;
	}
}

/* The counters come and go in turn. None is enabled that did not run before. */
static void use_and_free(void *context)
{
	struct exercise *exercise = context;
	struct pmu *pmu = exercise->pmu;
	u64 pattern = FIRST_PATTERN, fields = as_intel(pmu)->fixed_control;
	u64 used = msr_read(MSR_GLOBAL_INUSE) & exercise->judged;
	counter_set interrupting = 0;
	struct counter *counter = NULL;

	while (goes_on(exercise)) {
		if (!counter || !(counter = pmu_next(counter, exercise->bits)))
			counter = pmu_first(pmu, exercise->bits);

		bool in_use = next_pattern(&pattern) & BIT(0), interrupts = !(pattern & 0xe);
		u32 msr = counter->control_register;
		u64 value = (in_use ? counter->control : 0) | (interrupts ? EVTSEL_INT : 0) |
			    (in_use && pmu->running & counter->bit ? EVTSEL_EN : 0);

		if (!(counter->bit & GENERAL_COUNTERS)) {
			msr = MSR_FIXED_CTR_CTRL;
			fields &= ~((u64)FIXED_FIELD << FIXED_SHIFT(counter));
			value = fields |=
				(u64)((in_use ? FIXED_USR : 0) | (interrupts ? FIXED_PMI : 0))
				<< FIXED_SHIFT(counter);
		}
		interrupting = (interrupting & ~counter->bit) | (interrupts ? counter->bit : 0);
		used = (used & ~counter->bit & ~INUSE_PMI) | (in_use ? counter->bit : 0) |
		       (interrupting ? INUSE_PMI : 0);
		step(exercise, msr, value, MSR_GLOBAL_INUSE, used & exercise->judged);
	}
}

CHECK(in_use, "steady.in-use", "GLOBAL_INUSE follows counters that come and go, in any state",
      .why = "Whoever takes a busy counter for free spoils its owner's figures.",
      .source = "Intel SDM vol. 3, 18.2.4.3", .finding = &status_unsteady, .needs = NEEDS_PMU)
{
	struct intel_pmu *intel = as_intel(pmu);

	skip_unless(intel && intel->version >= 4, "this PMU has no GLOBAL_INUSE");

	counter_set set = counters_or_skip(pmu) & ~pmu->no_ring_filter;
	u64 bits = set & INUSE_COUNTERS & ~intel->overwritten;
	/* Firmware, or PEBS, may be using the PMI. */
	u64 judged = bits | (~msr_read(MSR_GLOBAL_INUSE) & INUSE_PMI);

	for (enum bank_state state = AT_REST; state <= BUSY && bits; state++) {
		struct exercise exercise = { pmu, .bits = bits, .judged = judged };

		if (!enter_state(pmu, set, state))
			pmu_configure_reference(pmu, set, RING_USER, false);
		if (!expect_steady(&exercise, use_and_free, state, "GLOBAL_INUSE"))
			return;
	}
}
