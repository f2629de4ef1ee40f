/*
 * The registers of IBS, while it is off. The manual calls more bits writable than are: VirtualBox's
 * survey of real CPUs (src/VBox/VMM/VMMR3/cpus) finds the fetch status read-only on a Ryzen 1800X,
 * and the fetch addresses too on an FX-8150. So a bit is sure only if both sources agree.
 */
#include "arch/x86/cpu/cpuid.h"
#include "arch/x86/pmu/precise/ibs.h"
#include "tests/x86/steady/bank.h"

#define FAMILY_ZEN 0x17
#define LOWER_HALF LOW_BITS(47)
#define MOST_PHYSICAL LOW_BITS(48)
/* A fetch's address may be that of its block. */
#define IN_BLOCK LOW_BITS(6)
#define IN_PAGE LOW_BITS(12)

#define DATA_BRANCH_FLAGS (LOW_BITS(4) << 34)
#define DATA_LATER_FLAGS (LOW_BITS(3) << 38)
#define DATA2_SOURCE LOW_BITS(3)
#define DATA2_FLAGS (LOW_BITS(4) << 4)
#define DATA3_ARCHITECTURAL 0xffff0006e1b7
#define DATA3_RESERVED (LOW_BITS(4) << 9)
#define DATA3_WIDTH (LOW_BITS(4) << 22)
#define DATA3_OPEN_REQUESTS (LOW_BITS(6) << 26)
#define QUARTER(n) (LOW_BITS(16) << 16 * (n))

struct ibs_register {
	const char *name;
	u32 msr;
	u64 sure;	/* from Zen on; before that they are like the flags */
	u64 period;	/* sure on every CPU */
	u64 numbers[3]; /* fields that hold all of their bits, if any */
	u64 flags;	/* bits that are judged if they are seen to hold */
	bool linear;	/* it is also tried with addresses of the upper half */
};

/* Each access is made twice, so that a late write or a stale read is not taken for no register. */
static u64 settled(u32 msr, u64 value)
{
	msr_try_write(msr, value);
	msr_try_write(msr, value);
	msr_read(msr);
	return msr_read(msr);
}

static struct bank_register survey(const struct ibs_register *reg, u64 kept)
{
	struct bank_register found = { .msr = reg->msr, .kept = kept };
	u64 defined = reg->sure | reg->period | reg->flags, boot;

	if (!msr_try_read(reg->msr, &boot))
		return found;
	for (size_t i = 0; i < ARRAY_SIZE(reg->numbers); i++)
		defined |= reg->numbers[i];

	u64 ones = settled(reg->msr, kept | defined), zeros = settled(reg->msr, kept);
	u64 held = (ones ^ zeros) & defined;
	bool sure = reg->sure && cpu_signature().family >= FAMILY_ZEN;

	msr_try_write(reg->msr, boot);
	found.bits = held | reg->period | (sure ? reg->sure : 0);
	for (size_t i = 0; i < ARRAY_SIZE(reg->numbers); i++)
		found.bits |= held & reg->numbers[i] ? reg->numbers[i] : 0;
	if (!sure || !reg->linear)
		found.ignored = ((zeros ^ kept) | (ones ^ kept ^ defined)) & ~found.bits;
	return found;
}

static bool expect_holds(struct pmu *pmu, const struct ibs_register *reg, u64 kept)
{
	counter_set set = counters_or_skip(pmu);
	struct bank_register found = survey(reg, kept);

	for (enum bank_state state = AT_REST; found.bits && state <= BUSY; state++) {
		struct bank bank = { .name = reg->name, .apart = true };

		enter_state(pmu, set, state);
		bank_add(&bank, found);
		if (!expect_bank_holds(&bank, state))
			return false;
	}
	return true;
}

static void expect_all_hold(struct pmu *pmu, const struct ibs_register *registers, size_t count)
{
	for (const struct ibs_register *reg = registers; reg < registers + count; reg++)
		if (!expect_holds(pmu, reg, 0) ||
		    (reg->linear && !expect_holds(pmu, reg, ~LOWER_HALF)))
			return;
}

static u64 physical_bits(void)
{
	return LOW_BITS(FIELD(cpuid(CPUID_ADDRESS_SIZES, 0).eax, 7, 0)) & MOST_PHYSICAL;
}

static void expect_fetch_registers(struct pmu *pmu, const struct ibs *ibs)
{
	u64 physical = physical_bits();
	const struct ibs_register registers[] = {
		{ "IBS_FETCH_CTL", MSR_IBS_FETCH_CONTROL,
		  .sure = IBS_FETCH_RANDOMISE | ibs->misses_only, .period = IBS_PERIOD_FIELD,
		  .numbers = { QUARTER(1) } },
		{ "IBS_FETCH_LINEAR", MSR_IBS_FETCH_LINEAR, .numbers = { LOWER_HALF & ~IN_BLOCK },
		  .flags = IN_BLOCK, .linear = true },
		{ "IBS_FETCH_PHYSICAL", MSR_IBS_FETCH_PHYSICAL,
		  .numbers = { IN_PAGE & ~IN_BLOCK, physical & ~IN_PAGE,
			       MOST_PHYSICAL & ~physical },
		  .flags = IN_BLOCK },
	};

	expect_all_hold(pmu, registers, ARRAY_SIZE(registers));
}

static void expect_op_registers(struct pmu *pmu, const struct ibs *ibs)
{
	u64 physical = physical_bits();
	u64 longest = ibs->longest_period, count = longest | (IBS_PERIOD_UNIT - 1);
	const struct ibs_register registers[] = {
		{ "IBS_OP_CTL", MSR_IBS_OP_CONTROL,
		  .sure = ibs_setting(ibs, longest, ibs->can_set_count ? count : 0) |
			  ibs->counts_ops | ibs->misses_only,
		  .period = IBS_PERIOD_FIELD },
		{ "IBS_OP_RIP", MSR_IBS_OP_RIP, LOWER_HALF, .linear = true },
		{ "IBS_OP_DATA", MSR_IBS_OP_DATA, DATA_BRANCH_FLAGS,
		  .numbers = { QUARTER(0), QUARTER(1) }, .flags = DATA_LATER_FLAGS },
		{ "IBS_OP_DATA2", MSR_IBS_OP_DATA2, .numbers = { DATA2_SOURCE },
		  .flags = DATA2_FLAGS },
		{ "IBS_OP_DATA3", MSR_IBS_OP_DATA3, DATA3_ARCHITECTURAL,
		  .numbers = { DATA3_WIDTH, DATA3_OPEN_REQUESTS, QUARTER(3) },
		  .flags = ~DATA3_RESERVED },
		{ "IBS_DC_LINEAR", MSR_IBS_DATA_LINEAR, LOWER_HALF, .linear = true },
		{ "IBS_DC_PHYSICAL", MSR_IBS_DATA_PHYSICAL, physical,
		  .numbers = { MOST_PHYSICAL & ~physical } },
		{ "IBS_BRANCH_TARGET", MSR_IBS_BRANCH_TARGET, LOWER_HALF, .linear = true },
	};

	expect_all_hold(pmu, registers, ARRAY_SIZE(registers) - !ibs->has_branch_target);
}

static void try_unit(struct pmu *pmu, enum ibs_unit unit)
{
	struct ibs ibs;

	ibs_open(&ibs, unit);
	SKIPPABLE((unit == IBS_FETCH ? expect_fetch_registers : expect_op_registers)(pmu, &ibs));
	ibs_close(&ibs);
}

CHECK(ibs_registers, "steady.ibs", "the control and data registers of IBS hold many values",
      .why = "A wrong period skews a profile, and a wrong address blames other code.",
      .source = "AMD APM vol. 2, 13.3.2 and 13.3.4; Linux arch/x86/include/asm/amd-ibs.h",
      .finding = &register_unsteady, .needs = NEEDS_PMU)
{
	skip_unless(!pmu->host_shared, "KVM has no IBS");
	SKIPPABLE(try_unit(pmu, IBS_FETCH));
	try_unit(pmu, IBS_OP);
}
