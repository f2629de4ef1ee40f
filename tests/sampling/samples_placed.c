/* Samples point at the code, and the ring, that caused them. */
#include "kernel/pmu/sampling/profile.h"
#include "tests/pmucheck.h"

/* A run is long beside any usual skid, so that few samples slip out at its end. */
#define RUN_ROUNDS 5120UL
#define PASSES 2
/* Some 250 rounds, and a prime, so that it does not fall in step with the loop. */
#define PERIOD_ROUNDS 251
/* Shares are in percent. Skid moves samples over the ends of runs, both ways. */
#define SHARE_MARGIN 10
/* An eighth of the samples that a skid of zero would give: enough to take shares of. */
#define FEWEST_SAMPLES 20

static FINDING(
	samples_misplaced, "samples-misplaced", "samples do not point at what caused them",
	.remedy = "read profiles by function at best, or use precise sampling if there is any",
	.vague = true, .about = ANY_PART);

struct shares {
	u64 samples;
	unsigned int in_loop, in_twin, in_user_mode;
};

static bool inside(const struct workload *workload, uintptr_t address)
{
	return address >= (uintptr_t)workload->plain && address < (uintptr_t)workload->plain_end;
}

static struct shares take_shares(const struct sample_table *table)
{
	struct shares counts = { 0 };
	const struct sample *sample;

	for (unsigned int i = 0; (sample = sample_table_at(table, i)); i++) {
		unsigned int count = sample_count(sample);

		counts.samples += count;
		counts.in_loop += inside(&workload_loop, sample->address) ? count : 0;
		counts.in_twin += inside(&workload_twin, sample->address) ? count : 0;
		counts.in_user_mode += sample->context == RING_USER ? count : 0;
	}

	unsigned int all = MAX(counts.samples, 1);

	return (struct shares){ counts.samples, 100 * counts.in_loop / all,
				100 * counts.in_twin / all, 100 * counts.in_user_mode / all };
}

/* Sample three runs of the loop for each one of its twin. */
static struct shares profile_both(struct counter *counter, enum ring counted, enum ring loop_ring,
				  enum ring twin_ring, unsigned long stretch)
{
	struct profile profile;

	profile_init(&profile, counter->pmu, counter->bit, counted);
	profile.sampler.period =
		workload_events(&workload_loop, counter->reference_event, stretch * PERIOD_ROUNDS)
			.least +
		1;
	sampler_start(&profile.sampler);
	for (unsigned int pass = 0; pass < PASSES; pass++) {
		nmi_progress();
		workload_run(&workload_loop, loop_ring == RING_USER, 3 * stretch * RUN_ROUNDS);
		workload_run(&workload_twin, twin_ring == RING_USER, stretch * RUN_ROUNDS);
	}
	sampler_stop(&profile.sampler);
	return take_shares(&profile.table);
}

static bool near(unsigned int share, unsigned int wanted)
{
	return share + SHARE_MARGIN >= wanted && share <= wanted + SHARE_MARGIN;
}

static void expect_shares(struct pmu *pmu, enum ring counted, enum ring loop_ring,
			  enum ring twin_ring, struct shares wanted)
{
	/* Where an overflow waits for a read, its sample points at the read. */
	counter_set set = pmu_counters_for(pmu, EVENT_INSTRUCTIONS);
	struct counter *counter =
		first_or_skip(pmu, (set & pmu->late ? pmu_drivable(pmu) : set) & ~pmu->late);
	unsigned int stretch = skid_stretch(counter);

	for_each_attempt(AT_LEAST_ONCE) {
		struct shares seen = profile_both(counter, counted, loop_ring, twin_ring, stretch);

		expect(counter,
		       seen.samples >= FEWEST_SAMPLES && near(seen.in_loop, wanted.in_loop) &&
			       near(seen.in_twin, wanted.in_twin) &&
			       near(seen.in_user_mode, wanted.in_user_mode),
		       "expected %u or more samples, %u%% and %u%% in the two loops, %u%% in "
		       "user mode; saw %llu, %u%% and %u%%, %u%%",
		       FEWEST_SAMPLES, wanted.in_loop, wanted.in_twin, wanted.in_user_mode,
		       seen.samples, seen.in_loop, seen.in_twin, seen.in_user_mode);
	}
}

CHECK(location, "samples.location", "two loops get samples in proportion to their work",
      .why = "That proportion is all that a profile shows.", .source = "Intel SDM vol. 3, 18.8.1.1",
      .finding = &samples_misplaced, .needs = NEEDS_PMI)
{
	expect_shares(pmu, RING_USER, RING_USER, RING_USER,
		      (struct shares){ .in_loop = 75, .in_twin = 25, .in_user_mode = 100 });
}

CHECK(ring, "samples.ring", "a counter that is set for one ring takes its samples there",
      .why = "A user's profile must not show the kernel's addresses, nor the other way round.",
      .source = "Intel SDM vol. 3, 18.2.1.1", .finding = &samples_misplaced, .needs = NEEDS_PMI)
{
	expect_shares(pmu, RING_USER, RING_USER, RING_KERNEL,
		      (struct shares){ .in_loop = 100, .in_user_mode = 100 });
	expect_shares(pmu, RING_KERNEL, RING_KERNEL, RING_USER, (struct shares){ .in_loop = 100 });
}
