/* Every overflow is a sample that is kept, or one that is reported as dropped. */
#include "kernel/check/host_share.h"
#include "kernel/pmu/sampling/profile.h"
#include "tests/pmucheck.h"

#define OVERFLOWS 32
/* Far less than a period, even of all those that a check takes. */
#define DROPPED_SHARE 10000
#define HOT_OVERFLOWS (SAMPLE_COUNT_LIMIT * 3 / 2)
/* With a new context each, these are more than the slots and the buffer can hold. */
#define CROWDED_OVERFLOWS ((SAMPLE_SLOTS + SAMPLE_BUFFER) * 5 / 4)

static FINDING(samples_lost, "samples-lost", "overflows and samples do not add up",
	       .remedy = "sample one event at a time, with a longer period", .vague = true,
	       .about = ANY_PART);

static FINDING(count_spill, "sample-count-spill",
	       "a full sample count carries into the counter's number",
	       .why = "OProfile packed both into 16 bits. The carry loses the entry's samples, and "
		      "gives the next ones to another counter.",
	       .remedy = "move a full entry out of the table before adding to it",
	       .source = "oprofile-list, 2002, on Pentium 4 support");

/* A period that was never reported would be missing from the events that the workload caused. */
static void expect_all_events_seen(const struct profile *profile, const struct counter *counter)
{
	const struct sampler *sampler = &profile->sampler;
	struct range caused =
		measure_expected(counter, sampler->workload, RING_USER, sampler->rounds);
	s64 seen = (s64)(profile->counters[counter->index].events + sampler->period) +
		   pmu_read_signed(counter);

	/* A rare count may be dropped. The ways into and out of user mode add some, at each NMI. */
	caused.least -= caused.least / DROPPED_SHARE;
	caused.most *= 2;
	expect_within(counter, seen, caused, "the events of its periods add up to");
}

static void expect_balance(const struct profile *profile, u64 wanted)
{
	for_each_counter(counter, profile->sampler.pmu, profile->sampler.counters) {
		u64 overflows = profile->counters[counter->index].overflows;
		u64 kept = sample_table_kept(&profile->table, counter->index);
		u64 dropped = profile->table.dropped[counter->index];

		expect(counter, overflows == kept + dropped,
		       "%llu overflows, but %llu samples kept and %llu dropped", overflows, kept,
		       dropped);
		if (expect(counter, overflows >= wanted, "expected %llu overflows, saw %llu",
			   wanted, overflows))
			expect_all_events_seen(profile, counter);
	}
}

static struct counter *init_first_counter(struct profile *profile, struct pmu *pmu)
{
	struct counter *counter = first_or_skip(pmu, pmu_drivable(pmu));

	profile_init(profile, pmu, counter->bit, RING_USER);
	return counter;
}

CHECK(all_counters, "samples.all-counters", "no sample is lost with every counter sampling at once",
      .why = "Overflows that come together share an NMI, and a Pentium 4's 18 counters need five "
	     "bits of each sample to tell them apart.",
      .source = "oprofile-list, 2002, on Pentium 4 support", .finding = &samples_lost,
      .needs = NEEDS_PMI)
{
	struct profile profile;

	profile_init(&profile, pmu, concurrent_counters(pmu), RING_USER);
	if (!profile.sampler.counters)
		return;
	profile_until(&profile, OVERFLOWS);
	expect_balance(&profile, OVERFLOWS);
}

/* A profile by function, in which the whole loop has one address. */
static void add_by_function(struct sample_table *table, uintptr_t address, u32 context,
			    unsigned int counter)
{
	sample_table_add(table, (uintptr_t)this_cpu()->pmu->loop->plain, 0, counter);
}

static void expect_hot_address_kept(struct profile *profile)
{
	profile->add = add_by_function;
	profile_until(profile, HOT_OVERFLOWS);
	expect_balance(profile, HOT_OVERFLOWS);
	expect(pmu_first(profile->sampler.pmu, profile->sampler.counters), profile->table.filled,
	       "expected an entry to reach its limit of %llu", SAMPLE_COUNT_LIMIT);
}

CHECK(hot_address, "samples.hot-address", "no sample is lost when one address fills its count",
      .why = "The hottest address is the one that a profile is taken for, and the first to reach "
	     "the limit of its count.",
      .source = "oprofile-list, 2002, on Pentium 4 support", .finding = &samples_lost,
      .needs = NEEDS_PMI)
{
	struct profile profile;

	init_first_counter(&profile, pmu);
	expect_hot_address_kept(&profile);
}

/* As if each sample came from another task. */
static void add_in_new_context(struct sample_table *table, uintptr_t address, u32 context,
			       unsigned int counter)
{
	sample_table_add(table, address, container_of(table, struct profile, table)->sampler.nmis,
			 counter);
}

CHECK(full_buffer, "samples.full-buffer", "samples that a full buffer cannot take are counted",
      .why = "A profiler that drops samples silently reports a busy system as an idle one.",
      .source = "Linux perf_event_open(2), PERF_RECORD_LOST", .finding = &samples_lost,
      .needs = NEEDS_PMI)
{
	struct profile profile;
	struct counter *counter = init_first_counter(&profile, pmu);

	profile.add = add_in_new_context;
	profile_until(&profile, CROWDED_OVERFLOWS);
	expect_balance(&profile, CROWDED_OVERFLOWS);
	expect(counter, profile.table.dropped[counter->index],
	       "expected a full buffer to drop samples, saw %u of %u entries used",
	       profile.table.buffered, SAMPLE_BUFFER);
}

static void add_without_guard(struct sample_table *table, uintptr_t address, u32 context,
			      unsigned int counter)
{
	sample_table_entry(table, (uintptr_t)this_cpu()->pmu->loop->plain, 0, counter)->tally++;
}

REPLAY(spill, "sample-count-spill", "a sample table that lets a full count carry over",
       .why = "OProfile kept the counter's number and the count in one 16-bit field. Without a "
	      "guard, a hot address loses its samples.",
       .source = "oprofile-list, 2002, on Pentium 4 support", .finding = &samples_lost,
       .needs = NEEDS_PMI)
{
	struct profile profile;
	struct counter *counter = init_first_counter(&profile, pmu);

	profile.add = add_without_guard;
	profile_until(&profile, HOT_OVERFLOWS);

	u64 overflows = profile.counters[counter->index].overflows;
	u64 kept = sample_table_kept(&profile.table, counter->index);

	if (kept < overflows)
		reproduced(&count_spill, counter,
			   "without the guard: %llu overflows, %llu kept, %llu dropped", overflows,
			   kept, profile.table.dropped[counter->index]);
	else
		not_reproduced("only %llu samples came, too few to fill a count", overflows);

	init_first_counter(&profile, pmu);
	expect_hot_address_kept(&profile);
	note(counter, "with the guard: %llu overflows, %llu kept, %llu dropped",
	     profile.counters[counter->index].overflows,
	     sample_table_kept(&profile.table, counter->index),
	     profile.table.dropped[counter->index]);
}
