/* Writing random patterns to a bank of registers, and reading them back. */
#ifndef TESTS_X86_STEADY_BANK_H
#define TESTS_X86_STEADY_BANK_H

#include "arch/x86/cpu/apic.h"
#include "tests/x86/steady/steady.h"

/* Stands for LVTPC in either mode of the APIC. */
#define LVTPC_ADDRESS MSR_X2APIC(APIC_LVTPC)
#define BANK_SIZE 48

struct bank_register {
	u32 msr;
	u64 bits;		       /* that take the patterns */
	u64 kept;		       /* what the others hold meanwhile */
	u64 ignored;		       /* in what is read */
	u64 primer;		       /* optional: what it holds between patterns */
	const struct counter *counter; /* optional: whose it is */

	/* Private. */
	u64 boot, value, judged;
	u32 rdpmc_index;
	unsigned int misses, gains;
};

struct bank {
	const char *name;
	unsigned int tries; /* optional: STEADY_TRIES */
	bool counts;	    /* the registers are the counters themselves */
	bool apart;	    /* no ordinary counting depends on them */
	/* Optional: a host may take the registers away now and then, and this one with them. */
	u32 witness;
	unsigned int size;
	struct bank_register registers[BANK_SIZE];
};

extern const struct finding register_unsteady;

static inline void bank_add(struct bank *bank, struct bank_register reg)
{
	bank->registers[bank->size++] = reg;
}

/* Which of these bits hold a 1 and a 0, while the others are as in `kept`? It is put back. */
u64 bits_that_hold(u32 msr, u64 kept, u64 bits);
/*
 * Add a register if it can be read. No source promises that the `doubtful` bits can be written, so
 * only those are added to its bits that are seen to hold a 1 and a 0.
 */
void bank_add_if_there(struct bank *bank, struct bank_register reg, u64 doubtful);

enum bank_state {
	AT_REST, /* no counter runs */
	BUSY,	 /* in an NMI's handler, while counters run and a flag is up */
};

/* Reset the PMU, and put these counters into a state. Returns those that run. */
counter_set enter_state(struct pmu *pmu, counter_set set, enum bank_state state);
/* Each register holds each pattern until its next write. All are put back, and the bank emptied. */
bool expect_bank_holds(struct bank *bank, enum bank_state state);

#endif
