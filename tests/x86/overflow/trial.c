#include "tests/x86/overflow/trial.h"

#include "arch/x86/pc/hypervisor.h"
#include "arch/x86/pmu/evtsel.h"
#include "kernel/pmu/overflow_timeout.h"

/* Between two looks at the counter. */
#define STEP_ROUNDS 4
/* Eight times what rr allows on any Intel CPU from the Core 2 on (pmu_configs). */
#define TOO_LATE 1000

const char *const company_names[] = { "alone", "beside another counter", "beside another's flag" };

enum place overflow_trial_places(void)
{
	return nmi_self_arrives() ? NUMBER_OF_PLACES : IN_NMI;
}

/*
 * The host's PMI ends the guest's run, and KVM injects the guest's before the next
 * (__kvm_perf_overflow()). A host that takes the CPU away passes time, but no branches.
 */
bool lateness_is_bounded(const struct pmu *pmu)
{
	return pmu->mask_rule == DELIVERY_MASKS && (!pmu->host_shared || hypervisor_is_kvm());
}

static void run_step(const struct overflow_trial *trial)
{
	workload_run(trial->counter->pmu->loop, trial->place == IN_USER_MODE, STEP_ROUNDS);
}

/* NetBurst raises its PMI only at the event after the wrap. */
static inline bool is_past_wrap(const struct counter *counter)
{
	return pmu_read_signed(counter) > 0;
}

/* Go on until something has come about. False if it never does. */
#define RUN_UNTIL(trial, condition)                                           \
	({                                                                    \
		struct overflow_timeout timeout_ = overflow_timeout_after(0); \
		bool met_;                                                    \
		while (!(met_ = (condition)) && !nmi_storming() &&            \
		       overflow_timeout_left(&timeout_, STEP_ROUNDS))         \
			run_step(trial);                                      \
		met_;                                                         \
	})

static void launch(struct overflow_trial *trial)
{
	struct pmu *pmu = trial->counter->pmu;

	pmu_start(pmu, trial->counter->bit);
	workload_run(pmu->loop, trial->place == IN_USER_MODE, trial->rounds);
}

/* After the overflow's own NMI the PMI stays as delivery left it: no second one is due. */
static void take_nmi(void *context, uintptr_t pc, enum ring ring)
{
	struct overflow_trial *trial = context;
	bool due = trial->interrupt && trial->unmasked && !trial->arrived;

	if (trial->to_launch) {
		trial->to_launch = false;
		launch(trial);
	} else if (due && pmu_read_signed(trial->counter) >= 0) {
		trial->masked = arch_pmi_masked();
		trial->arrived = true;
	} else {
		/* A counter on a slow clock may interrupt once more for its last overflow. */
		trial->extra += !(due && trial->counter->bit & trial->counter->pmu->sticky_flags);
		if (trial->unmasked && !trial->arrived)
			arch_pmi_unmask();
	}
}

/* Each multiplication waits for the one before, so a branch takes at least three cycles. */
static inline void run_branches(unsigned int branches)
{
	unsigned int product = branches;

	__asm__ volatile("1: imul %1, %1; dec %0; jnz 1b" : "+&r"(branches), "+&r"(product));
}

static unsigned int branches_until_nmi(const struct overflow_trial *trial)
{
	unsigned int branches = 0;

	for (; !trial->arrived && branches < MOST_LATENESS; branches += LATENESS_STEP) {
		run_branches(LATENESS_STEP);
		if (trial->arrived)
			break;
	}
	return branches;
}

static enum mishap judge_nmi(struct overflow_trial *trial)
{
	struct pmu *pmu = trial->counter->pmu;

	trial->lateness = branches_until_nmi(trial);
	if (!trial->arrived && !RUN_UNTIL(trial, trial->arrived))
		return trial->extra ? EARLY_NMI : NO_NMI;
	if (pmu->mask_rule != DELIVERY_MAY_MASK &&
	    trial->masked != (pmu->mask_rule == DELIVERY_MASKS))
		return WRONG_MASK;
	return trial->lateness >= trial->too_late ? LATE_NMI : NO_MISHAP;
}

/* A guest's flag waits for the host's own PMI, and that of a slow counter for its clock. */
static bool flags_are_right(struct overflow_trial *trial)
{
	struct counter *counter = trial->counter;
	struct pmu *pmu = counter->pmu;
	counter_set judged = pmu->usable, seen = pmu->ops->flags(pmu);

	if (!(seen & counter->bit) && (pmu->host_shared || counter->bit & pmu->sticky_flags))
		RUN_UNTIL(trial, (seen = pmu->ops->flags(pmu)) & counter->bit);
	if (trial->company == BESIDE_A_FLAG)
		judged &= ~trial->companion->bit | trial->flags_expected;
	trial->flags_expected = (trial->flags_expected | counter->bit) & judged;
	trial->flags_seen = seen & judged;
	return trial->flags_seen == trial->flags_expected;
}

/* KVM can misplace the overflow of a counter that is written while it runs. */
static void overflow_companion(struct counter *companion, u64 period)
{
	struct pmu *pmu = companion->pmu;

	pmu_stop(pmu, companion->bit);
	pmu_write(companion, -period);
	pmu_start(pmu, companion->bit);
	pmu->loop->plain(STEP_ROUNDS);
}

/* Other flags may stay up, but not through an unmask: on some CPUs that raises a PMI. */
static void prepare(struct overflow_trial *trial, bool has_flags)
{
	struct counter *counter = trial->counter;
	struct pmu *pmu = counter->pmu;
	counter_set cleared = pmu->usable;

	/* On NetBurst, that clears the flag and arms the PMI again. */
	if (pmu->ops->read != evtsel_read)
		pmu->ops->configure(counter, &counter->counting);
	pmu_write(counter, -trial->period);
	trial->flags_expected = 0;
	if (has_flags && !trial->unmasked) {
		cleared &= counter->bit | next_pattern(&trial->pattern);
		trial->flags_expected = pmu->ops->flags(pmu) & ~cleared;
	}
	pmu_acknowledge(pmu, has_flags ? cleared : counter->bit);
	trial->arrived = false;
	trial->extra = trial->lateness = 0;
	if (trial->unmasked)
		arch_pmi_unmask();
	else
		arch_pmi_mask();
	if (trial->company == BESIDE_A_FLAG && !(trial->flags_expected & trial->companion->bit))
		overflow_companion(trial->companion, trial->period);
}

/* A counter on a slow clock takes a while, and a host may hold one back. */
static bool wraps(struct overflow_trial *trial)
{
	struct counter *counter = trial->counter;
	struct pmu *pmu = counter->pmu;

	return trial->arrived || is_past_wrap(counter) ||
	       (RUN_UNTIL(trial, is_past_wrap(counter)) &&
		(pmu->host_shared || !(pmu->exact & BIT(counter->reference_event))));
}

enum mishap overflow_trial_run(struct overflow_trial *trial)
{
	struct pmu *pmu = trial->counter->pmu;
	bool has_flags = pmu->ops->flags && (trial->interrupt || !pmu->flags_need_interrupt);
	enum mishap mishap = NO_MISHAP;

	prepare(trial, has_flags);
	if (trial->place == IN_NMI) {
		trial->to_launch = true;
		arch_nmi_self();
		RUN_UNTIL(trial, !trial->to_launch);
	} else {
		launch(trial);
	}
	if (!wraps(trial))
		mishap = NO_WRAP;
	else if (trial->interrupt && trial->unmasked)
		mishap = judge_nmi(trial);
	if (mishap != NO_WRAP && has_flags && !flags_are_right(trial))
		mishap = WRONG_FLAGS;
	pmu_stop(pmu, trial->counter->bit);
	nmi_progress();
	return !mishap && trial->extra ? EXTRA_NMI : mishap;
}

/* The next counter whose flag can be relied on. */
static struct counter *start_companion(const struct overflow_trial *trial)
{
	struct pmu *pmu = trial->counter->pmu;
	counter_set others = trial->others & ~trial->counter->bit & ~pmu->sticky_flags;
	struct counter *next = pmu_next(trial->counter, others);

	if (!next)
		next = pmu_first(pmu, others);
	if (!next || !pmu_configure_reference(pmu, next->bit, RING_BOTH, false))
		return NULL;
	pmu_write(next, 0);
	pmu_start(pmu, next->bit);
	return next;
}

void overflow_trial_begin(struct overflow_trial *trial)
{
	struct counter *counter = trial->counter;
	struct pmu *pmu = counter->pmu;

	pmu_reset(pmu);
	/* The way into user mode is longer than the period. */
	if (trial->place != IN_USER_MODE ||
	    !pmu_configure_reference(pmu, counter->bit, RING_USER, trial->interrupt))
		pmu_configure_reference(pmu, counter->bit, RING_BOTH, trial->interrupt);
	trial->companion = trial->company == ALONE ? NULL : start_companion(trial);
	if (!trial->companion)
		trial->company = ALONE;
	else if (!pmu->ops->flags || !as_evtsel(pmu))
		trial->company = IN_COMPANY;
	trial->period = shortest_period(pmu);
	/* The least rate of reference cycles is so far below the usual one that it pays to look. */
	trial->rounds = STEP_ROUNDS + (counter->reference_event == EVENT_REF_CYCLES
					       ? STEP_ROUNDS
					       : pmu_rounds_for(counter, pmu->min_period));
	trial->too_late = lateness_is_bounded(pmu) ? TOO_LATE : UINT32_MAX;
	trial->pattern = FIRST_PATTERN;
	trial->to_launch = trial->arrived = false;
	nmi_claim(take_nmi, trial);
}

void overflow_trial_end(void)
{
	nmi_release();
	arch_pmi_mask();
}
