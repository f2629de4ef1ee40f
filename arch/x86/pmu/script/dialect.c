/* The steps that x86 adds to scripts, and what the model must know about each family. */
#include "arch/x86/cpu/apic.h"
#include "arch/x86/cpu/cpuid.h"
#include "arch/x86/errata/affected.h"
#include "arch/x86/pmu/driver.h"
#include "arch/x86/pmu/exact_events.h"
#include "arch/x86/pmu/intel/intel.h"
#include "arch/x86/pmu/netburst/netburst.h"
#include "arch/x86/pmu/script/selectors.h"
#include "arch/x86/pmu/script/x86_script.h"
#include "arch/x86/workload/workload.h"
#include "kernel/arch.h"

/* Nehalem and Haswell hosts give no shorter period (Linux hsw_limit_period()). */
#define HOST_MIN_PERIOD 32
/* For the drivers that look at all of their counters in one step. */
#define LONG_STEP_INSTRUCTIONS 2048
/* 16000 bus clocks: from 16 us at 1 GHz to 0.7 ms at 24 MHz. */
#define HALT_TIMER_COUNT 1000

DECLARE_WORKLOAD_CODE(port);
DECLARE_WORKLOAD_CODE(emulated);

static const struct workload workload_port = {
	WORKLOAD_CODE(port),
	.yield = { [EVENT_INSTRUCTIONS] = EACH_ROUND(3, 3), [EVENT_BRANCHES] = EACH_ROUND(1, 1) },
};

static const struct workload workload_emulated = {
	WORKLOAD_CODE(emulated),
	.yield = { [EVENT_INSTRUCTIONS] = EACH_ROUND(4, 4), [EVENT_BRANCHES] = EACH_ROUND(2, 2) },
};

static counter_set anywhere(struct pmu *pmu)
{
	return pmu->present;
}

/* A chipset may trap a port and raise an SMI. */
static counter_set in_guests(struct pmu *pmu)
{
	return pmu->host_shared ? pmu->present : 0;
}

/* In user mode an undefined instruction only ends the run. */
static counter_set with_forced_emulation(struct pmu *pmu)
{
	return pmu->host_shared && arch_run_user(emulated_plain, 1) ? pmu->present : 0;
}

/* CR4.PCE is not safe on an early Pentium Pro (Linux p6_pmu_rdpmc_quirk()). */
static counter_set with_user_rdpmc(struct pmu *pmu)
{
	return intel_model_in(6, BIT(1)) ? 0 : pmu->present;
}

static void halt(void)
{
	if (apic_mode == APIC_ABSENT)
		return;
	interrupts_off();
	apic_write(APIC_TIMER_COUNT, HALT_TIMER_COUNT);
	__asm__ volatile("sti; hlt; cli" ::: "memory");
	arch_watchdog(apic_watchdog_on);
}

/* RDPMC does not wait for the instructions before it. IRET does, and is no exit. */
static u64 read_by_rdpmc(struct player *player, const struct script_step *step)
{
	arch_nmi_unblock();
	return rdpmc(rdpmc_index(pmu_first(player->pmu, step->counters)));
}

static void read_as_user(unsigned long address)
{
	u64 *index_then_value = (u64 *)address;

	*index_then_value = rdpmc(*index_then_value);
}

static u64 read_by_user_rdpmc(struct player *player, const struct script_step *step)
{
	u32 index = rdpmc_index(pmu_first(player->pmu, step->counters));
	unsigned long cr4 = cr4_read();
	u64 value = index;

	cr4_write(cr4 | CR4_PCE);
	if (!arch_run_user(read_as_user, (uintptr_t)&value))
		cpu_record_fault("RDPMC", index, 0);
	cr4_write(cr4);
	return value;
}

static const struct action actions[] = {
	{ "write32", "write # to @, through the register that takes 32 bits", EFFECT_WRITE_32,
	  TAKES_COUNTER | TAKES_VALUE, with_legacy_write, .perform = write_unmasked },
	{ "write-alias", "write # to @, at its second address", EFFECT_WRITE,
	  TAKES_COUNTER | TAKES_VALUE, with_full_alias, write_alias, .value = BY_ALIAS },
	{ "read-alias", "read @ at its second address", EFFECT_READ, TAKES_COUNTER, with_alias,
	  read_alias, .value = BY_ALIAS },
	{ "rdpmc", "read @ with RDPMC", EFFECT_READ, TAKES_COUNTER, anywhere,
	  .perform = read_by_rdpmc },
	{ "rdpmc-user", "read @ with RDPMC in user mode", EFFECT_READ, TAKES_COUNTER,
	  with_user_rdpmc, read_by_user_rdpmc, .enters_user = true },
	{ "enable", "set the local enable of @", EFFECT_ENABLE, TAKES_SET, with_two_switches,
	  .perform = flip_second_switch },
	{ "disable", "clear the local enable of @", EFFECT_DISABLE, TAKES_SET, with_two_switches,
	  .perform = flip_second_switch },
	{ "reconfig", "without stopping it, set @ to count", EFFECT_RECONFIGURE,
	  TAKES_COUNTER | TAKES_SETUP, with_live_setup, .perform = reconfigure },
	{ "set-flag", "set the overflow flag of @", EFFECT_SET_FLAG, TAKES_SET, with_status_set,
	  .perform = set_flags },

	{ "cpuid", "run # round~ of 8 instructions, one of them CPUID", EFFECT_RUN,
	  TAKES_ROUNDS | TAKES_RING, anywhere, .workload = &workload_cpuid, .exits = 1 },
	{ "port", "run # round~ of IN from port 0x80, DEC and JNZ", EFFECT_RUN, TAKES_ROUNDS,
	  in_guests, .workload = &workload_port, .exits = 1 },
	{ "emulate",
	  "run # round~ of NOP and JMP behind KVM's forced-emulation prefix, DEC and JNZ",
	  EFFECT_RUN, TAKES_ROUNDS | TAKES_RING, with_forced_emulation,
	  .workload = &workload_emulated, .exits = 2 },
};

_Static_assert(PORTABLE_ACTIONS + ARRAY_SIZE(actions) <= MAX_ACTIONS, "too many actions");

static u64 count_smis(void)
{
	return msr_read(MSR_SMI_COUNT);
}

static void adapt_intel(struct target *target, const struct intel_pmu *intel)
{
	u64 smis;

	target->configure_rewrites = intel->needs_magic;
	if (intel->needs_magic)
		target->step_instructions = LONG_STEP_INSTRUCTIONS;
	if (target->pmu->host_shared)
		return;
	/* Xen applies its workaround for zero-stuck to every model. */
	target->sticks_at_zero = true;
	if (msr_try_read(MSR_SMI_COUNT, &smis))
		target->interruptions = count_smis;
}

static void adapt(struct target *target)
{
	struct pmu *pmu = target->pmu;

	target->starts_together = with_two_switches(pmu);
	target->unmask_interrupts = as_netburst(pmu) || quirk_is_possible(&quirk_late_ack);
	if (pmu->host_shared) {
		target->flags_lag = true;
		target->host_min_period = HOST_MIN_PERIOD;
		/* x86_pmu_hw_config(). Broadwell's limit is only for one event. */
		target->host_refuses_less =
			quirk_applies(&quirk_min_period) && core_generation() != BROADWELL;
	}
	if (as_intel(pmu)) {
		adapt_intel(target, as_intel(pmu));
	} else if (as_netburst(pmu)) {
		/* Counters share ESCRs, p4-write-carry, and SDM vol. 3, 18.15.5.8. */
		target->shared_filter = target->writes_need_rest = true;
		target->late = 1;
		target->step_instructions = LONG_STEP_INSTRUCTIONS;
	}
}

static u64 read_register(u32 reg)
{
	return msr_read(reg);
}

static void write_register(u32 reg, u64 value)
{
	msr_write(reg, value);
}

const struct dialect arch_dialect = {
	.actions = actions,
	.number_of_actions = ARRAY_SIZE(actions),
	.adapt = adapt,
	.idle = halt,
	.explain = x86_script_explain,
	.registers = x86_script_registers,
	.read_register = read_register,
	.write_register = write_register,
	.numbers_matter = true,
};
