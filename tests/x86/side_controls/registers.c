/* The registers of the LBR stack, PEBS and the offcore events. Nothing is ever stored. */
#include "arch/x86/cpu/cpuid.h"
#include "arch/x86/pc/hypervisor.h"
#include "arch/x86/pmu/exact_events.h"
#include "arch/x86/pmu/precise/bts.h"
#include "arch/x86/pmu/precise/lbr.h"
#include "tests/x86/netburst/p4.h"
#include "tests/x86/precise/pebs.h"
#include "tests/x86/steady/bank.h"

#define MSR_LBR_INFO 0xdc0
#define MSR_DS_AREA 0x600
#define MSR_PEBS_MATRIX_VERT 0x3f2

/* The canonical addresses of the lower half, as far as the kernel's mode has them. */
#define ADDRESS_BITS (sizeof(long) == sizeof(u64) ? LOW_BITS(47) : LOW_BITS(32))
#define LBR_FORMAT_WITH_INFO 5
#define FIRST_WRITABLE_LBR_FORMAT 4
#define BIG_CORES (SANDY_BRIDGE | HASWELL | BROADWELL | SKYLAKE | ICE_LAKE)

#define FEATURE_DS FEATURE(CPUID_SIGNATURE, 0, EDX, 21)
#define MISC_ENABLE_NO_BTS BIT(11)
#define CAPABILITY_SMM_FREEZE BIT(12)
#define DEBUGCTL_FREEZE_IN_SMM BIT(14)

/* Like registers at consecutive addresses. A list of them ends with one that has no name. */
struct row {
	const char *name;
	u32 msr;
	unsigned int count; /* 0: this CPU has none */
	u64 bits, doubtful, kept, ignored;
	u32 witness; /* optional: as in struct bank */
};

#define ROWS(...) ((const struct row[]){ __VA_ARGS__, { 0 } })

static bool expect_row_holds(const struct row *row, enum bank_state state)
{
	/* The LBR stack has many registers. A witness excuses some misses, which costs tries. */
	unsigned int tries =
		(row->count > 4 ? STEADY_TRIES / 8 : STEADY_TRIES) * (row->witness ? 2 : 1);
	struct bank bank = { row->name, tries, .apart = true, .witness = row->witness };

	for (unsigned int n = 0; n < row->count; n++)
		bank_add_if_there(&bank,
				  (struct bank_register){ row->msr + n, row->bits,
							  .kept = row->kept,
							  .ignored = row->ignored },
				  row->doubtful & ~row->bits);
	if (row->bits && bank.size < row->count && state == AT_REST)
		note(NULL, "%s cannot be read, and was not judged", row->name);
	return expect_bank_holds(&bank, state);
}

static void expect_rows_hold(struct pmu *pmu, const struct row *rows)
{
	counter_set set = counters_or_skip(pmu);

	for (enum bank_state state = AT_REST; state <= BUSY; state++) {
		enter_state(pmu, set, state);
		for (const struct row *row = rows; row->name; row++)
			if (!expect_row_holds(row, state))
				return;
	}
}

#define ABOUT(story, where) \
	.why = (story), .source = (where), .finding = &register_unsteady, .needs = NEEDS_PMU

/* An early stack may be read-only. One whose first or last entry takes any bit is not. */
static bool is_writable(u32 first, unsigned int count, u64 bits)
{
	return bits_that_hold(first, 0, bits) || bits_that_hold(first + count - 1, 0, bits);
}

UNIT_CHECK(lbr, branch_records, "steady.lbr", "the registers of the LBR stack hold many values",
	   ABOUT("Linux saves the stack at a switch of tasks, and writes it back.",
		 "Linux arch/x86/events/intel/lbr.c, intel_pmu_lbr_restore()"))
{
	unsigned int format = lbr->architectural ? 0 : FIELD(lbr->intel->capabilities, 5, 0);
	bool promised = lbr->architectural || format >= FIRST_WRITABLE_LBR_FORMAT;
	bool from = promised || is_writable(lbr->from, lbr->depth, LOW_BITS(32));
	bool to = promised || is_writable(lbr->to, lbr->depth, LOW_BITS(32));
	bool top = !lbr->architectural && (promised || is_writable(MSR_LBR_TOS, 1, lbr->depth - 1));
	u64 flags = promised ? 0 : ~ADDRESS_BITS;
	/* KVM gives the stack back to the host while it does not record. */
	u32 witness = pmu->host_shared ? lbr->from : 0;
	/* A guest's CPUID need not tell whether the host has transactions on. */
	u64 transactions = cpu_has(FEATURE_RTM) ? BIT(62) | BIT(61) : 0;

	expect_rows_hold(
		pmu,
		ROWS({ .name = "LBR_FROM",
		       lbr->from,
		       from ? lbr->depth : 0,
		       ADDRESS_BITS,
		       .ignored = flags,
		       .witness = witness ? lbr->to : 0 },
		     { .name = "LBR_TO",
		       lbr->to,
		       to ? lbr->depth : 0,
		       ADDRESS_BITS,
		       .ignored = flags,
		       .witness = witness },
		     { .name = "LBR_INFO",
		       MSR_LBR_INFO,
		       format == LBR_FORMAT_WITH_INFO ? lbr->depth : 0,
		       LOW_BITS(16) | BIT(63) | (pmu->host_shared ? 0 : transactions),
		       transactions,
		       .witness = witness },
		     { .name = "LBR_TOS", MSR_LBR_TOS, top, lbr->depth - 1, .witness = witness },
		     { .name = "LBR_SELECT",
		       MSR_LBR_SELECT,
		       lbr->filter_register == MSR_LBR_SELECT,
		       LOW_BITS(9) | (promised ? SELECT_CALL_STACK : 0),
		       .witness = witness }));
}

/* The buffer is there all the same, though no counter gains anything while its bit is set. */
UNIT_CHECK(pebs, precise, "steady.pebs", "the registers of PEBS hold many values",
	   ABOUT("A wrong bit here makes the CPU write other records than the driver reads, or "
		 "write them elsewhere.",
		 "Linux arch/x86/events/intel/ds.c; events/intel/core.c, intel_skl_extra_regs"))
{
	enum generation generation = pmu->host_shared ? GENERATION_UNKNOWN : core_generation();
	u64 capable = pebs->format >= 4	       ? GENERAL_COUNTERS
		      : generation & BIG_CORES ? LOW_BITS(4)
					       : 0;
	u64 latency = pebs->format < 4 ? (capable & pmu->usable) << 32 : 0;
	u64 fixed = pebs->adaptive ? ~GENERAL_COUNTERS & pmu->usable : 0;
	/* Linux sets these. On Sandy Bridge it measures latency on one counter only. */
	u64 promised = (generation & SANDY_BRIDGE ? 0 : latency) |
		       (fixed & LOW_BITS(FIRST_FIXED + LEGACY_FIXED_COUNTERS));

	ds_arrange(&pebs->ds, PEBS_CAPACITY, DS_NEVER);
	expect_rows_hold(
		pmu,
		ROWS({ .name = "PEBS_ENABLE",
		       MSR_PEBS_ENABLE,
		       1,
		       ((pebs->counters | capable) & pmu->usable) | promised,
		       latency | fixed },
		     { .name = "DS_AREA", MSR_DS_AREA, 1, ADDRESS_BITS & ~LOW_BITS(6) },
		     { .name = "PEBS_DATA_CFG",
		       MSR_PEBS_DATA_CFG,
		       pebs->adaptive,
		       GROUP_MEMORY | GROUP_REGISTERS | GROUP_XMM | GROUP_LBR | GROUP_LBR_LAST(31),
		       GROUP_LBR_LAST(UINT8_MAX) },
		     /* The threshold must be 3 or more. */
		     { .name = "PEBS_LD_LAT", 0x3f6, !!(generation & BIG_CORES), 0xfffc, 0, 3 },
		     { .name = "PEBS_FRONTEND",
		       0x3f7,
		       !!(generation & (SKYLAKE | ICE_LAKE)),
		       0x7fff17 }));
}

/* The options that an architectural PMU enumerates. */
static u64 debug_options(const struct intel_pmu *intel)
{
	bool has_bts = cpu_has(FEATURE_DS) && !(msr_read(MSR_MISC_ENABLE) & MISC_ENABLE_NO_BTS);

	return (cpu_has(FEATURE_ARCH_LBR) ? 0 : DEBUGCTL_LBR) |
	       (has_bts ? DEBUGCTL_TR | DEBUGCTL_BTS | DEBUGCTL_BTINT : 0) |
	       (has_bts && cpu_has(FEATURE_DS_CPL) ? DEBUGCTL_BTS_OFF_OS | DEBUGCTL_BTS_OFF_USR
						   : 0) |
	       (cpu_has(FEATURE_PDCM) ? DEBUGCTL_FREEZE_LBRS | DEBUGCTL_FREEZE_ON_PMI : 0) |
	       (intel->capabilities & CAPABILITY_SMM_FREEZE ? DEBUGCTL_FREEZE_IN_SMM : 0);
}

/* Registers that KVM is merely told to ignore read as 0. */
static bool has_real_stack(struct pmu *pmu)
{
	u32 from = lbr_legacy_stack(as_intel(pmu));

	return from && bits_that_hold(from, 0, LOW_BITS(8));
}

/*
 * KVM offers these two bits exactly where it offers the stack (Linux vmx_get_supported_debugctl()).
 * They are never set together, since a PMI of the host would then clear the first.
 */
static void expect_guest_options(struct pmu *pmu)
{
	u64 both = DEBUGCTL_LBR | DEBUGCTL_FREEZE_LBRS;
	u64 sure = hypervisor_is_kvm() && has_real_stack(pmu) ? both : 0;

	expect_rows_hold(
		pmu,
		ROWS({ .name = "DEBUGCTL", MSR_DEBUGCTL, 1, sure & DEBUGCTL_LBR, DEBUGCTL_LBR },
		     { .name = "DEBUGCTL",
		       MSR_DEBUGCTL,
		       1,
		       sure & DEBUGCTL_FREEZE_LBRS,
		       DEBUGCTL_FREEZE_LBRS }));
}

/* BTS stores nothing unless TR and BTS are both set. */
static void expect_intel_options(struct pmu *pmu, u64 boot)
{
	u64 bits = debug_options(as_intel(pmu));

	skip_unless(!(boot & ~(bits | DEBUGCTL_LBR)) && ~boot & (DEBUGCTL_TR | DEBUGCTL_BTS),
		    "DEBUGCTL is in use");
	expect_rows_hold(pmu, ROWS({ .name = "DEBUGCTL", MSR_DEBUGCTL, 1, bits & ~DEBUGCTL_TR },
				   { .name = "DEBUGCTL", MSR_DEBUGCTL, 1, bits & ~DEBUGCTL_BTS }));
}

CHECK(debug_control, "steady.debugctl", "DEBUGCTL holds each of its options",
      ABOUT("The LBR stack, BTS and the freeze on a PMI share it, so each driver reads it, changes "
	    "its own bits and writes it back.",
	    "Intel SDM vol. 3, 17.4.1 and 17.11.1"))
{
	const struct intel_pmu *intel =
		cpu_signature().vendor == VENDOR_INTEL ? as_intel(pmu) : NULL;
	/* Bit 0 records the last branch in registers. NetBurst has BTS and its options in 6:3. */
	u64 bits = BIT(0) | (as_netburst(pmu) ? LOW_BITS(4) << 3 : 0), boot;

	skip_unless(intel || !pmu->host_shared, "a hypervisor drops or refuses most of its bits");
	skip_unless(msr_try_read(MSR_DEBUGCTL, &boot), "DEBUGCTL is refused");
	if_nothing_judged("DEBUGCTL holds no option");
	if (pmu->host_shared) {
		expect_guest_options(pmu);
	} else if (intel && intel->version >= 2) {
		expect_intel_options(pmu, boot);
	} else {
		skip_unless(!(boot & ~bits), "DEBUGCTL is in use");

		u64 sure = !as_netburst(pmu) ? 0 : p4_is_surveyed() ? bits : bits & LOW_BITS(5);

		expect_rows_hold(pmu, ROWS({ .name = "DEBUGCTL", MSR_DEBUGCTL, 1, sure, bits }));
	}
}

CHECK(offcore, "steady.offcore", "the offcore-response registers hold many values",
      ABOUT("A wrong bit counts the requests or the responses of another kind.",
	    "Linux arch/x86/events/intel/core.c, intel_snb_extra_regs"))
{
	skip_unless(!pmu->host_shared && core_generation() & BIG_CORES,
		    "this CPU is not known to have two offcore-response registers of its own");
	skip_unless(!(pmu->in_use & GENERAL_COUNTERS), "firmware's counters may use them");

	u64 allowed = core_generation() & SANDY_BRIDGE ? 0x3f807f8fff : 0x3fffff8fff;

	expect_rows_hold(pmu, ROWS({ .name = "OFFCORE_RSP", 0x1a6, 2, 0x86a7, allowed }));
}

P4_CHECK(tagging, "steady.netburst-tags", "the registers of replay tagging hold many values",
	 ABOUT("They choose which replays are counted: misses of either cache, or of the TLB.",
	       "Linux arch/x86/events/intel/p4.c, p4_pebs_bind_map"))
{
	/* Bits 25 and 26 of the first turn PEBS on, but no counter has an event that it samples. */
	bool surveyed = p4_is_surveyed();
	u64 metrics = surveyed ? LOW_BITS(27) : LOW_BITS(3) | BIT(9) | BIT(10) | BIT(24);
	u64 others = LOW_BITS(13) | BIT(15) | BIT(16) | BIT(25) | BIT(26);

	skip_unless(pmu->usable == pmu->present, "firmware's counters may use them");
	expect_rows_hold(pmu, ROWS({ .name = "PEBS_ENABLE", MSR_PEBS_ENABLE, 1, metrics, others },
				   { .name = "PEBS_MATRIX_VERT",
				     MSR_PEBS_MATRIX_VERT,
				     1,
				     LOW_BITS(surveyed ? 13 : 2),
				     BIT(4) },
				   { .name = "DS_AREA",
				     MSR_DS_AREA,
				     cpu_has(FEATURE_DS),
				     ADDRESS_BITS & ~LOW_BITS(6) }));
}
