/* Writing IRPERF. That it counts right is for idle.irperf. */
#include "arch/x86/pmu/amd/irperf.h"

#include "tests/x86/steady/bank.h"

/* The loop has at least one instruction a round. */
#define ROUNDS 64
#define LOWEST_CARRY 7
/* The code around the loop adds less. An NMI or SMI may add more, but not each time. */
#define MOST_OVERHEAD 1024

static FINDING(irperf_carry_lost, "irperf-carry-lost", "AMD's IRPERF loses a carry",
	       .remedy = "drop differences of IRPERF that are negative, or count with event 0xc0");

static bool expect_irperf_holds(struct pmu *pmu, counter_set set, enum bank_state state)
{
	struct bank bank = { .name = "IRPERF", .apart = true };

	enter_state(pmu, set, state);
	bank_add(&bank,
		 (struct bank_register){ .msr = MSR_IRPERF, .bits = LOW_BITS(IRPERF_WIDTH) });
	return expect_bank_holds(&bank, state);
}

static s64 gain_from(struct pmu *pmu, u64 start, u64 stopped)
{
	msr_write(MSR_IRPERF, start);
	msr_write(MSR_HWCR, stopped | HWCR_IRPERF);
	pmu->loop->plain(ROUNDS);
	msr_write(MSR_HWCR, stopped);
	return (s64)(msr_read(MSR_IRPERF) - start);
}

static void expect_carries(struct pmu *pmu, u64 stopped)
{
	s64 usual = SPREAD(gain_from(pmu, 0, stopped)).least, gain = 0;

	for (unsigned int bit = LOWEST_CARRY; usual >= ROUNDS && bit < IRPERF_WIDTH; bit++) {
		u64 start = BIT(bit) - ROUNDS;

		if (!expect_else(
			    &irperf_carry_lost, NULL,
			    EVER((gain = gain_from(pmu, start, stopped)) >= ROUNDS &&
				 gain <= usual + MOST_OVERHEAD),
			    "IRPERF %#x gained %lld from %#llx, across a carry into bit %u, and "
			    "%lld from 0",
			    MSR_IRPERF, gain, start, bit, usual))
			return;
	}
}

CHECK(irperf_register, "steady.irperf", "AMD's IRPERF holds many values, and carries into each bit",
      .why = "Its upper bits are first used after hours, and a monitor then shows an absurd rate.",
      .source = "AMD PPR 57930, MSRC000_00E9", .finding = &register_unsteady, .needs = NEEDS_PMU)
{
	u64 configuration = need_irperf(pmu), stopped = configuration & ~HWCR_IRPERF;
	counter_set set = counters_or_skip(pmu);
	u64 boot = msr_read(MSR_IRPERF);

	skip_unless(!(configuration & HWCR_READ_ONLY_LOCK) && msr_try_write(MSR_IRPERF, boot),
		    "firmware has made IRPERF read-only");
	msr_write(MSR_HWCR, stopped);
	if (expect_irperf_holds(pmu, set, AT_REST) && expect_irperf_holds(pmu, set, BUSY))
		expect_carries(pmu, stopped);
	msr_write(MSR_IRPERF, boot);
	msr_write(MSR_HWCR, configuration);
}
