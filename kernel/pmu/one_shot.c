#include "kernel/pmu/one_shot.h"

#include "kernel/arch.h"
#include "kernel/pmu/nmi.h"
#include "kernel/pmu/overflow_timeout.h"
#include "kernel/pmu/repeat.h"

#define CHUNK_ROUNDS 128
/* Time for an ordinary skid, and for another CPU to take the NMI. */
#define IMPATIENT_ROUNDS 2048
/* The skid for which the checks that sample are sized. */
#define SMALL_SKID 1000

/*
 * A counter that ran on through the handler could overflow while the PMI is masked, and that PMI
 * may be lost. So all stand still from the last look at their flags until after the unmask.
 */
static void collect(struct one_shot *shot, counter_set overflowed)
{
	struct pmu *pmu = shot->pmu;
	counter_set others = shot->counters & ~shot->seen & ~overflowed & pmu->running;

	pmu_stop(pmu, overflowed | others);
	if (others)
		overflowed |= pmu_overflowed(pmu, others);
	pmu_acknowledge(pmu, overflowed);
	shot->seen |= overflowed;
	arch_pmi_unmask();
	if (others & ~overflowed)
		pmu_start(pmu, others & ~overflowed);
}

static void take_nmi(void *context, uintptr_t pc, enum ring ring)
{
	struct one_shot *shot = context;
	struct pmu *pmu = shot->pmu;
	counter_set overflowed = pmu_overflowed(pmu, shot->counters & ~shot->seen);

	if (!overflowed) {
		shot->empty++;
		arch_pmi_unmask();
		return;
	}
	if (!shot->seen) {
		shot->skid = pmu_read_signed(pmu_first(pmu, overflowed));
		shot->masked = arch_pmi_masked();
		if (shot->on_overflow)
			shot->on_overflow(shot);
	}
	collect(shot, overflowed);
}

static void begin(struct one_shot *shot)
{
	shot->seen = 0;
	shot->empty = 0;
	for_each_counter(counter, shot->pmu, shot->counters)
		pmu_preset(counter, shot->head_start ? FAR_FROM_WRAP : shot->distance);
	nmi_claim(take_nmi, shot);
	arch_pmi_unmask();
	pmu_start(shot->pmu, shot->counters);
}

static void end(struct one_shot *shot)
{
	nmi_release();
	pmu_stop(shot->pmu, shot->counters);
	arch_pmi_mask();
}

bool one_shot_run(struct one_shot *shot)
{
	struct pmu *pmu = shot->pmu;
	const struct workload *workload = shot->workload ? shot->workload : pmu->loop;

	if (!shot->distance)
		shot->distance = ONE_SHOT_PERIOD;

	struct overflow_timeout timeout = overflow_timeout_after(shot->distance);

	begin(shot);
	if (shot->head_start) {
		workload_run(workload, shot->in_user_mode, shot->head_start);
		for_each_counter(counter, pmu, shot->counters)
			pmu_write(counter, -shot->distance);
	}
	do {
		workload_run(workload, shot->in_user_mode, CHUNK_ROUNDS);
		pmu_poll(pmu, shot->counters);
	} while (shot->seen != shot->counters && !nmi_storming() &&
		 overflow_timeout_left(&timeout, CHUNK_ROUNDS) &&
		 !(shot->impatient && pmu_wrapped(pmu, shot->counters)));
	if (shot->impatient && !shot->seen)
		workload_run(workload, shot->in_user_mode, IMPATIENT_ROUNDS);
	if (shot->linger)
		nmi_linger();
	end(shot);
	nmi_note_pmis(shot->seen && shot->skid <= pmu->skid_limit);
	return shot->seen == shot->counters;
}

bool overflow_waits_for_read(struct counter *counter)
{
	struct one_shot shot = one_shot_on(counter, RING_BOTH);
	unsigned long most = pmu_rounds_for(counter, ONE_SHOT_PERIOD) + OVERFLOW_TIMEOUT_ROUNDS;

	shot.distance = ONE_SHOT_PERIOD;
	begin(&shot);
	for (unsigned long rounds = 0; rounds < most && !shot.seen; rounds += CHUNK_ROUNDS)
		shot.pmu->loop->plain(CHUNK_ROUNDS);

	bool silent = !shot.seen;

	if (silent) {
		pmu_read(counter);
		shot.pmu->loop->plain(CHUNK_ROUNDS);
	}
	end(&shot);
	return silent && shot.seen;
}

unsigned int one_shot_strays(struct one_shot *shot)
{
	shot->linger = true;
	shot->missed = shot->missed || !one_shot_run(shot);
	return shot->missed ? 0 : shot->empty;
}

struct one_shot one_shot_on(struct counter *counter, enum ring rings)
{
	pmu_reset(counter->pmu);
	pmu_configure_reference(counter->pmu, counter->bit, rings, true);
	return (struct one_shot){
		.pmu = counter->pmu,
		.counters = counter->bit,
		.in_user_mode = rings == RING_USER,
	};
}

bool interrupts_each_time(struct counter *counter)
{
	struct one_shot shot = one_shot_on(counter, RING_BOTH);

	for (unsigned int i = 0; i < PMIS_IN_A_ROW; i++)
		if (!one_shot_run(&shot))
			return false;
	return true;
}

bool mostly_interrupts_at_once(struct counter *counter)
{
	struct one_shot shot = one_shot_on(counter, RING_BOTH);

	shot.impatient = true;
	return MOSTLY(one_shot_run(&shot));
}

unsigned int skid_stretch(struct counter *counter)
{
	struct one_shot shot = one_shot_on(counter, RING_USER);
	bool came = true;
	s64 skid = SPREAD((came = came && one_shot_run(&shot)) ? shot.skid : 0).typical;

	pmu_reset(counter->pmu);
	return in_range(skid, BETWEEN(0, counter->pmu->skid_limit)) ? 1 + skid / SMALL_SKID : 1;
}

/* With a wide margin, since a host may lengthen a short period. */
void run_past_wrap(struct counter *counter)
{
	pmu_preset(counter, ONE_SHOT_PERIOD);
	pmu_run(counter->pmu, counter->bit, counter->pmu->loop, RING_KERNEL,
		pmu_rounds_for(counter, 4ULL * ONE_SHOT_PERIOD));
}
