/* Does each sample reach the thread that caused it? */
#include "arch/x86/pmu/netburst/netburst.h"
#include "kernel/pmu/measure.h"
#include "kernel/pmu/one_shot.h"
#include "kernel/pmu/sampling/sampler.h"
#include "tests/x86/smt/smt.h"

#define PERIOD 1000
/* Thread 1 does twice as much, so that one thread's samples cannot pass for the other's. */
#define ROUNDS(thread) (4096UL << (thread))
/* In percent: the ways into and out of user mode are counted, and on some CPUs each NMI is. */
#define TOLERANCE 3

static FINDING(pmi_swapped, "smt-pmi-swapped",
	       "an overflow interrupts the wrong thread of the core",
	       .remedy = "samples blame the other thread's code; turn SMT off in the firmware",
	       .certain = true, .breaks = PART_PMI);

static FINDING(samples_mixed, "smt-samples-mixed",
	       "with both threads sampling, a thread's samples do not match its work",
	       .remedy = "sample on one thread of a core at a time, or turn SMT off", .vague = true,
	       .about = ANY_PART);

static FINDING(ht_shared, "p4-ht-shared", "both threads program the same counter as thread 0's",
	       .why = "The threads of a Pentium 4 have one set of counters, and T0 in a register "
		      "means thread 0 whichever thread writes it.",
	       .remedy = "give each thread its own counters and ESCRs, with its own T0 or T1 bits",
	       .source = "Intel SDM vol. 3, 18.16");

/* Have one thread's counter overflow with this PMI bit. Returns the threads that got an NMI. */
static unsigned int route(const struct smt_pair *pair, struct counter *counter, unsigned int owner,
			  unsigned int target)
{
	unsigned long before = nmi_unclaimed();

	arch_pmi_unmask();
	smp_sync();
	if (pair->thread == owner) {
		pmu_claim(counter);
		netburst_set_cccr(counter, counter->control | CCCR_OVF_PMI(target));
		pmu_preset(counter, ONE_SHOT_PERIOD);
		pmu_start(pair->pmu, counter->bit);
		pair->pmu->loop->plain(pmu_rounds_for(counter, 2ULL * ONE_SHOT_PERIOD));
		nmi_linger();
		pmu_stop(pair->pmu, counter->bit);
	}
	smp_sync();

	/* A foreign NMI leaves the PMI unmasked. */
	unsigned int mine = nmi_unclaimed() != before && arch_pmi_masked() ? BIT(pair->thread) : 0;

	pmu_reset(pair->pmu);
	return mine | smp_exchange(pair->sibling, mine);
}

/* Both threads see the same outcomes, so they keep step through the votes. */
static unsigned int usual_route(const struct smt_pair *pair, struct counter *counter,
				unsigned int owner, unsigned int target)
{
	unsigned int reached = 0;

	for (unsigned int thread = 0; thread < THREADS; thread++)
		reached |= MOSTLY(route(pair, counter, owner, target) & BIT(thread)) << thread;
	return reached;
}

static struct counter *instruction_counter(const struct smt_pair *pair)
{
	counter_set set = pmu_counters_for(pair->pmu, EVENT_INSTRUCTIONS);

	return first_or_skip(pair->pmu, smt_both(pair, set) ? set : 0);
}

CHECK(routing, "smt.pmi-routing", "OVF_PMI_T0 interrupts thread 0, and OVF_PMI_T1 thread 1",
      .why = "The bits name a thread, not the writer and its sibling. Thread 1's leftover counters "
	     "have sent NMIs to thread 0 in a crash kernel.",
      .source = "Intel SDM vol. 3, 18.16.2; Linux p4_pmu_init()", .finding = &pmi_swapped,
      .needs = NEEDS_PMI)
{
	static const char *const names[] = { "nobody", "thread 0", "thread 1", "both threads" };
	struct smt_pair pair = smt_find_pair(pmu);

	skip_unless(as_netburst(pmu), "only NetBurst lets a counter choose its thread");

	struct counter *counter = instruction_counter(&pair);

	for (unsigned int target = 0; target < THREADS; target++) {
		for (unsigned int owner = 0; owner < THREADS; owner++) {
			unsigned int reached = usual_route(&pair, counter, owner, target);

			if (pair.speaks)
				note(NULL, "OVF_PMI_T%u  set by thread %u  interrupts %s", target,
				     owner, names[reached]);
			if (pair.thread == owner)
				expect_else(
					reached ? &pmi_swapped : &no_pmi, counter,
					reached == BIT(target),
					"OVF_PMI_T%u: expected an NMI on thread %u, saw it on %s",
					target, target, names[reached]);
		}
	}
}

struct profile {
	struct sampler sampler;
	u64 work;      /* the instructions that this thread ran */
	u64 explained; /* those that its samples, and the rest of the last period, stand for */
};

static void account(struct sampler *sampler, const struct counter *counter, s64 skid, uintptr_t pc,
		    enum ring ring)
{
	container_of(sampler, struct profile, sampler)->explained += sampler->period + skid;
}

/* Sample on both threads at once, each with a counter that is set for user-mode instructions. */
static const struct profile *take_profile(const struct smt_pair *pair, struct counter *counter,
					  unsigned int stretch, struct profile *profile)
{
	const struct workload *loop = pair->pmu->loop;
	unsigned long rounds = stretch * ROUNDS(pair->thread);

	*profile = (struct profile){
		.sampler = { .pmu = pair->pmu,
			     .counters = counter->bit,
			     .period = (u64)stretch * PERIOD,
			     .hook = account },
		.work = workload_events(loop, EVENT_INSTRUCTIONS, rounds).least,
	};
	sampler_start(&profile->sampler);
	smp_start_together(pair->sibling);
	arch_run_user(loop->plain, rounds);
	smp_sync();
	sampler_stop(&profile->sampler);
	/* Past the wrap and never reloaded, a counter stands for no sample. */
	if (pmu_read_signed(counter) <= (s64)profile->sampler.period)
		profile->explained += profile->sampler.period + pmu_read_signed(counter);
	smp_sync();
	return profile;
}

/* A foreign NMI can come upon an overflow, and its skid then explains all the work up to it. */
static bool got_samples(const struct profile *profile)
{
	return 4 * sampler_hits(&profile->sampler) * profile->sampler.period > profile->work;
}

/* A doubled or late NMI is another check's business, unless they are as many as the sibling's. */
static bool matches_work(const struct profile *profile)
{
	s64 margin = (s64)profile->work * TOLERANCE / 100;

	return got_samples(profile) &&
	       in_range((s64)(profile->explained - profile->work), AROUND(0, margin)) &&
	       !sampler_has_extra_nmis(&profile->sampler, sampler_hits(&profile->sampler) / 4);
}

static void note_profile(const char *title, const struct smt_pair *pair,
			 const struct counter *counter, const struct profile *profile)
{
	note(NULL, "%sthread %u  %s  %5llu instructions  %2llu samples  %llu other NMIs", title,
	     pair->thread, counter->name, profile->work, sampler_hits(&profile->sampler),
	     profile->sampler.empty);
}

static bool expect_own_samples(const struct smt_pair *pair, struct counter *counter,
			       const char *title)
{
	struct profile kept = { 0 };
	unsigned int stretch = 1;
	bool right = false, gets_own_nmis = false;

	/* In turns: threads that got each other's NMIs would unmask them for ever. */
	for (unsigned int thread = 0; thread < THREADS; thread++) {
		if (thread == pair->thread) {
			gets_own_nmis = interrupts_each_time(counter);
			stretch = skid_stretch(counter);
		}
		smp_sync();
	}
	pmu_configure(counter, (struct counting){ EVENT_INSTRUCTIONS, RING_USER, true, 0 });
	/* The threads must keep step, so both go on until both are right. */
	EVER(smt_both(pair, right = matches_work(take_profile(pair, counter, stretch, &kept))));
	if (!right || pair->speaks || pair->sibling == smp_next(0))
		note_profile(title, pair, counter, &kept);

	bool sibling_had_strays = smp_exchange(pair->sibling, kept.sampler.empty || nmi_storming());
	bool swapped = sibling_had_strays && !got_samples(&kept) && !gets_own_nmis;

	/* The sibling's flag holds the request up, so such a storm is the swap's doing. */
	if (swapped && nmi_storming())
		nmi_end_storm();
	return expect_else(
		swapped ? &pmi_swapped : &samples_mixed, counter, right,
		"expected samples for %llu instructions and few other NMIs, saw %llu for %llu",
		kept.work, sampler_hits(&kept.sampler), kept.explained);
}

CHECK(both_sample, "smt.sampling", "both threads sample at once, and each gets its own samples",
      .why = "A profile of a Hyper-Threaded machine is worth nothing if samples go to the thread "
	     "that did not cause them.",
      .source = "W. Cohen, oprofile-list, October 2002", .finding = &samples_mixed,
      .needs = NEEDS_PMI)
{
	struct smt_pair pair = smt_find_pair(pmu);

	expect_own_samples(&pair, instruction_counter(&pair), "");
}

/* Run on both threads what a driver for one thread does. Returns whether this one got samples. */
static bool samples_as_thread_0(const struct smt_pair *pair)
{
	const struct netburst_event *event = &netburst_events[P4_INSTR_RETIRED];
	struct pmu *pmu = pair->pmu;
	struct profile profile;

	netburst_take_core(pmu, true);

	struct counter *counter = pmu_first(pmu, netburst_counters_for(pmu, event));

	netburst_program(counter, netburst_aim(netburst_encode(event), 0, RING_USER, true));
	take_profile(pair, counter, 1, &profile);
	note_profile("historical: ", pair, counter, &profile);
	netburst_take_core(pmu, false);
	smp_sync();
	return got_samples(&profile);
}

REPLAY(one_thread_driver, "p4-ht-shared", "a driver for one thread, run on both",
       .why = "OProfile's first Pentium 4 driver set the same counters with the T0 bits on every "
	      "CPU. With Hyper-Threading, half of the CPUs were missing from the profile.",
       .source = "W. Cohen, oprofile-list, October 2002", .finding = &ht_shared, .needs = NEEDS_PMI)
{
	skip_unless(as_netburst(pmu), "this is not a NetBurst PMU");

	struct smt_pair pair = smt_find_pair(pmu);
	struct counter *counter = instruction_counter(&pair);
	bool sampled = samples_as_thread_0(&pair);

	if (!expect_own_samples(&pair, counter, " corrected: ") || !pair.thread)
		return;
	if (sampled)
		not_reproduced("thread 1 gets samples from thread 0's bits on this CPU");
	else
		reproduced(&ht_shared, NULL,
			   "thread 1 gets its samples only from the corrected driver");
}
