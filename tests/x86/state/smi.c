/* SMIs, found by MSR_SMI_COUNT, and what their handlers add to a count. */
#include "arch/x86/cpu/instructions.h"
#include "arch/x86/pmu/intel/intel.h"
#include "kernel/options.h"
#include "tests/pmucheck.h"

#define CAPABILITY_SMM_FREEZE BIT(12)
#define DEBUGCTL_FREEZE_IN_SMM BIT(14)
#define APM_CONTROL_PORT 0xb2

/* A first look, for SMIs that are frequent enough to spoil other checks, and a longer one. */
#define FIRST_WINDOWS 128
#define MORE_WINDOWS 256
/* An interrupt adds a count or two in user mode; no SMI handler is as short as this. */
#define HANDLER_INSTRUCTIONS 100
/* So many windows are no accident. */
#define ENOUGH_WINDOWS 4

static FINDING(
	smm_user, "smm-user", "firmware's SMI handlers are counted as user mode",
	.why = "Some firmware runs its handlers in ring 3, so that a count of user mode alone "
	       "is now and then thousands too high. That derails rr.",
	.remedy = "DEBUGCTL bit 14 stops it: under Linux, write 1 to "
		  "/sys/devices/cpu/freeze_on_smi",
	.source = "rr issue 3045, and its check_for_freeze_on_smi()", .certain = true,
	.breaks = PART_ACCURACY, .follows = "ring-ignored", .names_culprit = true);
static FINDING(smm_no_freeze, "smm-no-freeze",
	       "SMI handlers are counted, though DEBUGCTL says to freeze",
	       .remedy = "discard each measurement during which MSR 0x34 moved", .certain = true,
	       .breaks = PART_ACCURACY);
static FINDING(
	smi_count_stuck, "smi-count-stuck", "SMIs come, but MSR_SMI_COUNT does not move",
	.remedy = "set DEBUGCTL bit 14, and do not trust turbostat's or perf's count of SMIs",
	.certain = true, .breaks = PART_ACCURACY);

struct window {
	u32 smis;
	u64 count;
	bool disturbed; /* by an NMI, whose handler is counted too */
};

/* What so many equal windows have shown. */
struct watch {
	unsigned int smis, with_smi;
	unsigned int counted;	  /* windows with an SMI and a count that is too high */
	unsigned int unexplained; /* the same without an SMI */
	u64 added;
};

static struct window run_window(struct counter *counter, bool provoke)
{
	struct pmu *pmu = counter->pmu;
	unsigned long nmis = nmi_unclaimed();
	u32 smis = msr_read(MSR_SMI_COUNT);

	pmu_write(counter, 0);
	pmu_start(pmu, counter->bit);
	if (provoke)
		port_write8(APM_CONTROL_PORT, 0);
	arch_run_user(pmu->loop->plain, MEASURE_ROUNDS);
	pmu_stop(pmu, counter->bit);
	return (struct window){ (u32)msr_read(MSR_SMI_COUNT) - smis, pmu_read(counter),
				nmi_unclaimed() != nmis };
}

static struct watch watch(struct counter *counter, enum ring rings, unsigned int windows)
{
	struct watch seen = { 0 };

	pmu_configure(counter, (struct counting){ .event = EVENT_INSTRUCTIONS, .rings = rings });

	u64 usual = SPREAD(run_window(counter, false).count).least;

	for (unsigned int i = 0; i < windows; i++) {
		/* Firmware may stop every CPU for each, so there are few. */
		struct window window = run_window(counter, options.risky && i < 2 * ENOUGH_WINDOWS);
		bool high = window.count >= usual + HANDLER_INSTRUCTIONS;

		if (window.disturbed)
			continue;
		seen.smis += window.smis;
		seen.with_smi += window.smis > 0;
		seen.counted += high && window.smis;
		seen.unexplained += high && !window.smis;
		seen.added += high && window.smis ? window.count - usual : 0;
	}
	return seen;
}

/* An SMI just outside the counted part of a window adds nothing, so most will do. */
static bool handlers_are_counted(struct watch seen)
{
	return seen.counted >= ENOUGH_WINDOWS && 2 * seen.counted > seen.with_smi &&
	       seen.counted > seen.unexplained;
}

static bool watch_frozen(struct counter *counter, struct watch *seen)
{
	u64 before;

	if (!(as_intel(counter->pmu)->capabilities & CAPABILITY_SMM_FREEZE) ||
	    !msr_try_read(MSR_DEBUGCTL, &before) ||
	    !msr_try_write(MSR_DEBUGCTL, before | DEBUGCTL_FREEZE_IN_SMM))
		return false;
	*seen = watch(counter, RING_BOTH, MORE_WINDOWS);
	msr_write(MSR_DEBUGCTL, before);
	return true;
}

static void judge_smis(struct counter *counter)
{
	struct watch all = watch(counter, RING_BOTH, MORE_WINDOWS), frozen = { 0 };
	bool can_freeze = watch_frozen(counter, &frozen);
	struct watch user = watch(counter, RING_USER, MORE_WINDOWS);
	TEXT(with_bit, MAX_LINE);

	/* What the freeze takes away was an SMI. */
	if (can_freeze && !all.smis && !frozen.unexplained && all.unexplained >= 2 * ENOUGH_WINDOWS)
		fail(&smi_count_stuck, NULL,
		     "%u of %u runs counted too much, and none with DEBUGCTL bit 14, yet register "
		     "%#x stood still",
		     all.unexplained, MORE_WINDOWS, MSR_SMI_COUNT);
	/* With fewer, counted handlers would pass too. */
	if (user.with_smi < ENOUGH_WINDOWS && !handlers_are_counted(frozen))
		return;
	if (can_freeze)
		text_add(&with_bit, "; with DEBUGCTL bit 14, %u came and added %llu", frozen.smis,
			 frozen.added);
	if (expect_else(&smm_no_freeze, NULL, !handlers_are_counted(frozen),
			"with DEBUGCTL bit 14 set, %u SMIs came and added %llu instructions",
			frozen.smis, frozen.added) &&
	    expect(NULL, !handlers_are_counted(user),
		   "%u SMIs came and were counted: they added %llu instructions to user mode%s",
		   user.smis, user.added, with_bit.start))
		note(NULL, "%u SMIs came, and added %llu instructions to the kernel's%s", all.smis,
		     all.added, with_bit.start);
}

CHECK(smis, "smi.counted", "SMIs are numbered, stay out of user mode, and can be left out",
      .why = "Firmware's handlers are counted like any code, unseen by the operating system. The "
	     "check waits for SMIs, and raises some itself only with the option risky.",
      .source = "Intel SDM vol. 3, 17.4.1; rr src/PerfCounters_x86.h", .finding = &smm_user,
      .needs = NEEDS_PMU)
{
	u64 count;

	skip_unless(as_intel(pmu) && as_intel(pmu)->version >= 3 && !pmu->host_shared &&
			    msr_try_read(MSR_SMI_COUNT, &count),
		    "this CPU has no count of its SMIs");

	counter_set able = pmu_counters_for(pmu, EVENT_INSTRUCTIONS) & pmu_filterable(pmu);
	struct counter *counter = first_or_skip(pmu, seen_to_count(pmu, able));
	struct watch first = watch(counter, RING_BOTH, FIRST_WINDOWS);

	/* One stray count may be a timer's interrupt. */
	if (first.smis || first.unexplained > 1)
		judge_smis(counter);
	if_nothing_judged("too few SMIs came%s",
			  options.risky ? "" : "; the option risky raises some");
}
