#include "tests/x86/fields/walk.h"

#include "arch/x86/cpu/instructions.h"
#include "arch/x86/pmu/intel/intel.h"
#include "tests/x86/steady/bank.h"

#define MARK(counter) (0x2000000 + 0x10101 * (u64)(counter)->index)
#define MOST_REGISTERS (2 * MAX_COUNTERS + 2)

static FINDING(control_write_lost, "control-write-lost",
	       "a write to a control register is lost or late now and then",
	       .remedy = "read that register back after each write, and write it again if need be",
	       .certain = true, .breaks = PART_COUNTING);

static FINDING(
	bit_refused, "bit-refused", "a control register faults on a bit that this CPU has",
	.why = "A driver that sets the bit loses the whole write, so its counter never starts. KVM "
	       "did that to AMD's host-only bit, which Linux guests set by default.",
	.on_hardware = "leave the bit that the evidence names clear",
	.in_guest = "leave the bit that the evidence names clear; for AMD's bits 40 and 41, update "
		    "the host kernel to one with commit 9b026073db2f",
	.remedy = "leave the bit that the evidence names clear", .source = "Linux 9b026073db2f",
	.certain = true, .breaks = PART_COUNTING);

static FINDING(register_crosstalk, "register-crosstalk",
	       "a write to one control register changes another register",
	       .remedy = "of the two registers that the evidence names, write the changed one last",
	       .certain = true, .breaks = PART_COUNTING, .follows = "p6-enable-split");

struct evtsel_pmu *quiesce_or_skip(struct pmu *pmu)
{
	struct evtsel_pmu *self = as_evtsel(pmu);
	struct intel_pmu *intel = as_intel(pmu);

	skip_unless(self, "this PMU does not descend from the P6's");
	skip_unless(seen_to_count(pmu, pmu->usable), "no counter counts: see pmu.alive");
	for_each_counter(counter, pmu, pmu->usable)
		pmu_claim(counter);
	for_each_counter(counter, pmu, pmu->usable) {
		if (counter->bit & GENERAL_COUNTERS) {
			msr_write(counter->control_register, 0);
			continue;
		}
		intel->fixed_control &= ~((u64)FIXED_FIELD << FIXED_SHIFT(counter));
		msr_write(MSR_FIXED_CTR_CTRL, intel->fixed_control);
	}
	for_each_counter(counter, pmu, pmu->usable)
		pmu_write(counter, MARK(counter));
	return self;
}

static unsigned int list_registers(struct evtsel_pmu *self, u32 *msrs)
{
	struct pmu *pmu = &self->pmu;
	unsigned int count = 0;

	for_each_counter(counter, pmu, pmu->usable) {
		msrs[count++] = counter->read_register;
		if (counter->bit & GENERAL_COUNTERS)
			msrs[count++] = counter->control_register;
	}
	if (pmu->present & ~GENERAL_COUNTERS)
		msrs[count++] = MSR_FIXED_CTR_CTRL;
	if (self->global_control)
		msrs[count++] = self->global_control;
	return count;
}

/* Does another register follow this one to `value` and back? Firmware's meddling would not. */
static bool follows(const struct control_register *reg, u64 value, u32 other)
{
	u64 before = msr_read(other);

	msr_write(reg->msr, value);

	bool changed = msr_read(other) != before;

	msr_write(reg->msr, reg->kept);
	if (msr_read(other) != before)
		msr_write(other, before);
	return changed;
}

static void expect_others_unchanged(struct evtsel_pmu *self, const struct control_register *reg)
{
	u32 msrs[MOST_REGISTERS];
	u64 value = reg->kept | (reg->bits & ~reg->alone);

	for (unsigned int i = 0, count = list_registers(self, msrs); i < count; i++) {
		u32 other = msrs[i];

		if (other == reg->msr || other == reg->twin || !follows(reg, value, other))
			continue;
		/* A counter that cannot be stopped changes by itself. */
		if (MOSTLY(follows(reg, value, other) && !follows(reg, reg->kept, other)))
			fail(&register_crosstalk, reg->counter,
			     "writing %#llx to %s %#x changes register %#x", value, reg->name,
			     reg->msr, other);
	}
}

/* The bits that read wrongly at an address. */
static u64 wrong_bits(const struct control_register *reg, u32 msr, u64 value)
{
	return (msr_read(msr) ^ value) & ~reg->may_drop;
}

static bool holds_afresh(const struct control_register *reg, u32 msr, u64 before, u64 value)
{
	msr_write(reg->msr, before);
	msr_write(reg->msr, value);
	return !wrong_bits(reg, msr, value);
}

/* In a register that the counters share, a write of one's bits can show a fault in another's. */
static const struct counter *owner(const struct control_register *reg, unsigned int bit)
{
	struct pmu *pmu = this_cpu()->pmu;

	if (reg->msr == MSR_FIXED_CTR_CTRL)
		return pmu_first(pmu, pmu->usable & BIT(FIRST_FIXED + bit % 32 / 4));
	if (reg->msr == to_evtsel(pmu)->global_control)
		return pmu_first(pmu, pmu->usable & BIT(bit));
	return reg->counter;
}

static bool expect_read_back(const struct control_register *reg, u32 msr, u64 before, u64 value)
{
	u64 wrong = wrong_bits(reg, msr, value), seen = value ^ wrong;

	if (!wrong)
		return expectation_held();

	bool lost = wrong_bits(reg, msr, value) && !((seen ^ before) & ~reg->may_drop);
	const struct finding *finding = !MOSTLY(holds_afresh(reg, msr, before, value))
						? &control_bit_wrong
					: lost ? &control_write_lost
					       : &register_unsteady;
	unsigned int bit = __builtin_ctzll(wrong);

	/* The first address has already shown the right value. */
	if (finding == &control_bit_wrong && msr != reg->msr)
		finding = &alias_split;
	if (finding == &register_unsteady && owner(reg, bit))
		evidence_is_about(finding, PART_COUNTING);
	return fail(finding, owner(reg, bit),
		    "bit %u of %s %#x is wrong: wrote %#llx, read %#llx%s", bit, reg->name,
		    reg->msr, value, seen, msr == reg->msr ? "" : " at its other address");
}

static bool expect_held(const struct control_register *reg, u64 *before, u64 bits)
{
	u64 value = reg->kept | bits, previous = *before;

	*before = value;
	msr_write(reg->msr, value);
	return expect_read_back(reg, reg->msr, previous, value) &&
	       (!reg->twin || expect_read_back(reg, reg->twin, previous, value));
}

static bool expect_accepted(const struct control_register *reg)
{
	TEXT(refused, MAX_LINE);
	unsigned int count = 0;

	for (u64 left = reg->bits; left; left &= left - 1)
		if (!msr_try_write(reg->msr, reg->kept | (left & -left)))
			text_add(&refused, "%s%u", count++ ? ", " : "",
				 (unsigned int)__builtin_ctzll(left));
	msr_write(reg->msr, reg->kept);
	return expect_else(&bit_refused, reg->counter, !count, "%s %#x refuses bit%s %s with #GP",
			   reg->name, reg->msr, count > 1 ? "s" : "", refused.start);
}

void expect_register_holds(struct evtsel_pmu *self, const struct control_register *reg)
{
	unsigned int mark = cpu_fault_mark();
	u64 before = reg->kept, left = reg->bits;

	/* A register that faults whatever the value is reported as such when the check ends. */
	msr_write(reg->msr, reg->kept);
	msr_read(reg->msr);
	if (cpu_fault_mark() != mark || !expect_accepted(reg))
		return;
	while (left && expect_held(reg, &before, left & -left) &&
	       expect_held(reg, &before, reg->bits & ~reg->alone & ~(left & -left)))
		left &= left - 1;
	msr_write(reg->msr, reg->kept);
	if (!left)
		expect_others_unchanged(self, reg);
}
