/* Every bit of a counter, at each of its other addresses and through RDPMC. */
#include "arch/x86/cpu/instructions.h"
#include "arch/x86/pmu/driver.h"
#include "arch/x86/pmu/intel/intel.h"
#include "tests/pmucheck.h"

static FINDING(address_bit_wrong, "address-bit-wrong",
	       "a bit of a counter depends on the way in which it is written or read",
	       .remedy = "use only the counter's full-width address, with RDMSR and WRMSR",
	       .vague = true, .about = PART_COUNTING);

static struct alias other_address(struct pmu *pmu, const struct counter *counter)
{
	unsigned int n = counter->index - FIRST_FIXED;

	if (counter->bit & GENERAL_COUNTERS)
		return to_evtsel(pmu)->aliases[counter->index];
	if (n < LEGACY_FIXED_COUNTERS && counter->write_register != MSR_FIXED_CTR(n))
		return (struct alias){ .counter = MSR_FIXED_CTR(n) };
	return (struct alias){ 0 };
}

static bool expect_same(const struct counter *counter, u32 written, u64 value, const char *how,
			u32 read, u64 seen)
{
	seen &= counter->mask;
	return expect(counter, seen == value,
		      "bit %u is wrong: wrote %#llx to %#x, and %s %#x gave %#llx",
		      (unsigned int)__builtin_ctzll(seen ^ value), value, written, how, read, seen);
}

static bool expect_everywhere(const struct counter *counter, struct alias by, u32 other, u64 value)
{
	u32 index = rdpmc_index(counter), own = counter->read_register;
	u64 seen;

	value = (by.sign_extends ? (u64)(int32_t)value : value) & counter->mask;
	msr_write(by.counter, value);
	/* An RDPMC that faults is for rdpmc.kernel to report. */
	return expect_same(counter, by.counter, value, "RDMSR", own, msr_read(own)) &&
	       (!other ||
		expect_same(counter, by.counter, value, "RDMSR", other, msr_read(other))) &&
	       (!rdpmc_try(index, &seen) ||
		expect_same(counter, by.counter, value, "RDPMC", index, seen));
}

static bool expect_walk(const struct counter *counter, struct alias by, u32 other)
{
	for (unsigned int bit = 0; bit < (by.sign_extends ? 32 : counter->width); bit++)
		if (!expect_everywhere(counter, by, other, BIT(bit)) ||
		    !expect_everywhere(counter, by, other, ~BIT(bit)))
			return false;
	return true;
}

CHECK(each_address, "write.each-address",
      "each bit of a counter is the same at every address, and through RDPMC",
      .why = "A hypervisor has a path of its own for each of them, with its own mask.",
      .source = "Intel SDM vol. 3, 18.2.5; Linux arch/x86/kvm/vmx/pmu_intel.c",
      .finding = &address_bit_wrong, .needs = NEEDS_PMU)
{
	skip_unless(as_evtsel(pmu), "this PMU does not descend from the P6's");

	counter_set set = seen_to_count(pmu, pmu->usable) ? pmu->usable : 0;

	for_each_counter(counter, pmu, set) {
		struct alias own = { counter->write_register, 0, counter->sign_extends };
		struct alias other = other_address(pmu, counter);

		pmu_claim(counter);
		if (expect_walk(counter, own, other.counter) && other.counter)
			expect_walk(counter, other, other.counter);
		pmu_reset(pmu);
	}
}
