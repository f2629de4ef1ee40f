#include "tests/x86/events/witness.h"

/*
 * If restarts did not matter, a difference would fall on a control as often as on a restart. So
 * many on restarts, and none on a control, then come once in 4 billion times.
 */
#define MOST_MISSES 32
/* A count that goes back or drifts away has no innocent cause, and weighs as so many. */
#define GROSS_WEIGHT 4
/* After a miss, so many tries must be right. A fault that strikes once in 256 comes again. */
#define TRIES_AFTER_MISS 2048

#define LONG_ROUNDS 2048
/* In a long run two counters differ by a few steps at its edges, and by no share like this. */
#define DRIFT_STEPS 8
#define DRIFT_SHARE 200

FINDING(restart_miscounts, "restart-miscounts",
	"a counter that has just been started disagrees with one that runs on",
	.remedy =
		"for the event that the evidence names, leave the counter running and subtract two "
		"reads",
	.vague = true, .about = PART_ACCURACY, .many_tries = true, .follows = "count-unsteady");

enum outcome {
	AGREES,
	DIFFERS,
	GROSSLY_WRONG,
};

struct difference {
	const struct counter *counter;
	s64 gain, expected;
};

struct lane {
	const struct counter *counter;
	u64 start, value;
};

struct trial {
	struct comparison how;
	struct pmu *pmu;
	bool plain_msrs; /* the driver does no more than access them, so a call can be saved */
	s64 usual;	 /* what the witness led one to expect in a first short run */
	struct difference worst; /* in the latest run */
	struct lane witness, *end, lanes[MAX_COUNTERS];
};

static s64 distance(s64 one, s64 other)
{
	return one > other ? one - other : other - one;
}

static inline void restart(struct trial *trial)
{
	const struct lane *end = trial->end;
	bool plain_msrs = trial->plain_msrs;

	pmu_stop(trial->pmu, trial->how.set);
	for (struct lane *lane = trial->lanes; lane < end; lane++) {
		lane->value = lane->start;
		if (plain_msrs)
			msr_write(lane->counter->write_register, lane->start);
		else
			pmu_write(lane->counter, lane->start);
	}
	pmu_start(trial->pmu, trial->how.set);
}

static inline u64 gain_of(struct lane *lane, bool plain_msrs)
{
	const struct counter *counter = lane->counter;
	u64 before = lane->value;

	lane->value = plain_msrs ? msr_read(counter->read_register) : pmu_read(counter);
	return (lane->value - before) & counter->mask;
}

/* Returns the largest difference from the witness. */
static inline s64 run(struct trial *trial, unsigned long rounds)
{
	const struct lane *end = trial->end;
	bool plain_msrs = trial->plain_msrs;
	s64 largest = 0;

	arch_run_user(trial->how.workload->plain, rounds);

	s64 expected = counter_signed(trial->how.witness, gain_of(&trial->witness, plain_msrs));

	if (trial->how.ratio)
		expected = expected * trial->how.ratio / RATIO_ONE;
	trial->worst.expected = expected;
	for (struct lane *lane = trial->lanes; lane < end; lane++) {
		s64 gain = (s64)gain_of(lane, plain_msrs);

		if (gain == expected)
			continue;
		gain = counter_signed(lane->counter, gain);
		if (distance(gain, expected) > largest) {
			largest = distance(gain, expected);
			trial->worst = (struct difference){ lane->counter, gain, expected };
		}
	}
	return largest;
}

/* A difference that is a share of the count grows in a long run, for which nothing is restarted. */
static enum outcome look_closer(struct trial *trial)
{
	struct difference first = trial->worst;

	if (first.gain < 0 || first.expected < 0)
		return GROSSLY_WRONG;
	if (trial->how.ratio_varies && first.gain)
		return DIFFERS;

	s64 step = MAX(trial->how.ratio / RATIO_ONE, 1), apart = run(trial, LONG_ROUNDS);
	struct difference last = trial->worst;

	/* KVM gives a counter no host counter if it finds none free at the start (pmu.c). */
	if (trial->pmu->host_shared && apart && (!last.gain || !last.expected))
		return AGREES;
	if (!trial->how.ratio_varies && apart > DRIFT_STEPS * step + last.expected / DRIFT_SHARE)
		return GROSSLY_WRONG;
	trial->worst = first;
	return DIFFERS;
}

static inline enum outcome try_once(struct trial *trial)
{
	s64 apart = run(trial, trial->how.rounds);

	/* A ratio may be out of date, and a control shows by how much only for a run as long. */
	if (trial->how.ratio_varies && trial->worst.expected > trial->usual)
		apart = apart * trial->usual / trial->worst.expected;
	return apart <= trial->how.tolerance ? AGREES : look_closer(trial);
}

static void begin(struct trial *trial)
{
	struct counter *witness = trial->how.witness;

	trial->plain_msrs = as_evtsel(trial->pmu);
	trial->witness.counter = witness;
	trial->end = trial->lanes;
	for_each_counter(counter, trial->pmu, trial->how.set)
		*trial->end++ = (struct lane){ counter, .start = before_carry(counter) };
	pmu_stop(trial->pmu, witness->bit);
	pmu_write(witness, 0);
	pmu_start(trial->pmu, witness->bit);
	restart(trial);
	if (trial->how.ratio_varies)
		trial->usual =
			SPREAD((run(trial, trial->how.rounds), trial->worst.expected)).typical;
}

bool expect_witness_agrees(struct comparison comparison)
{
	struct trial trial = { .how = comparison, .pmu = comparison.witness->pmu };
	unsigned int tries = 0, last_try = comparison.tries, misses = 0, weight = 0;
	u64 coin = FIRST_PATTERN;

	for (begin(&trial); tries < last_try && weight < MOST_MISSES; tries++) {
		nmi_progress();
		/* By the toss of a coin: strict turns could keep in step with a slow clock's ticks.
		 */
		while (weight && next_pattern(&coin) >> 63) {
			if (try_once(&trial) != DIFFERS)
				continue;
			trial.how.tolerance = 2 * distance(trial.worst.gain, trial.worst.expected);
			misses = weight = 0;
			last_try = comparison.tries;
		}
		restart(&trial);

		enum outcome outcome = try_once(&trial);

		if (outcome == AGREES)
			continue;
		misses++;
		weight += outcome == GROSSLY_WRONG ? GROSS_WEIGHT : 1;
		last_try = tries + TRIES_AFTER_MISS;
	}
	if (weight < MOST_MISSES)
		return expectation_held();
	fail(&restart_miscounts, trial.worst.counter,
	     "%s: %u of %u starts from %#llx were miscounted in user mode: it counted %lld, where "
	     "%s, which ran on, stood for %lld",
	     comparison.name, misses, tries, before_carry(trial.worst.counter), trial.worst.gain,
	     comparison.witness->name, trial.worst.expected);
	mark_if_rare(&restart_miscounts, misses, tries);
	return false;
}
