/* Taking NMIs, waiting for them, and cutting off a storm of them. */
#ifndef KERNEL_PMU_NMI_H
#define KERNEL_PMU_NMI_H

#include "kernel/lib/cpu.h"

/* So many NMIs with no call of nmi_progress() between them are a storm. */
#define NMI_STORM 2000

/* Have this CPU's NMIs go to a handler, until nmi_release(). */
void nmi_claim(nmi_handler *handler, void *context);
void nmi_release(void);
/* A handler that adds one to the unsigned int that is its context. */
nmi_handler nmi_count;

static inline bool nmi_storming(void)
{
	barrier();
	return this_cpu()->nmi.storming;
}

/* Code that expects many NMIs calls this now and then, to show that it still gets to run. */
static inline void nmi_progress(void)
{
	this_cpu()->nmi.progress++;
	/* In this order, a storm that is cut off in between is not forgotten. */
	this_cpu()->nmi.streak = 0;
	if (nmi_storming())
		this_cpu()->nmi.streak = NMI_STORM;
}

/* How many NMIs have come so far while no handler was claimed. */
static inline unsigned long nmi_unclaimed(void)
{
	return this_cpu()->nmi.unclaimed;
}

/* A foreign NMI can pass for an overflow's, and in a long run several do, but not in a row. */
#define PMIS_IN_A_ROW 5

/* Have overflows ever interrupted this CPU? */
static inline bool nmi_pmi_has_worked(void)
{
	return this_cpu()->nmi.pmis >= PMIS_IN_A_ROW;
}

/* So many overflows were soon followed by an NMI. 0 says that one was not. */
static inline void nmi_note_pmis(u64 prompt)
{
	if (!nmi_pmi_has_worked())
		this_cpu()->nmi.pmis = prompt ? this_cpu()->nmi.pmis + prompt : 0;
}

/* Take NMIs again after a storm. */
void nmi_end_storm(void);
void nmi_cut_off(void);

/*
 * For the entry code. False means a storm: return with NMIs still blocked, and give up a run
 * in user mode.
 */
static inline bool nmi_dispatch(struct cpu *cpu, uintptr_t pc, enum ring ring)
{
	if (unlikely(++cpu->nmi.streak >= NMI_STORM)) {
		nmi_cut_off();
		return false;
	}
	cpu->nmi.handler(cpu->nmi.context, pc, ring);
	return true;
}

/*
 * A wait lasts for a number of spins and for a time. A host that takes the CPU away passes time but
 * no spins, and an emulator can spin far faster than it delivers an interrupt.
 */

/* Wait until a handler has brought `count` to `wanted`. False if it never does. */
bool nmi_await(const volatile unsigned int *count, unsigned int wanted);
/*
 * The same for an NMI that this CPU has sent to itself, which comes at once. The wait is short, so
 * that a foreign NMI seldom stands in for it; let a majority decide.
 */
bool nmi_await_sent(const volatile unsigned int *count, unsigned int wanted);
/* Give an NMI that should not come, or that comes late, the time to arrive. */
void nmi_linger(void);

/* How many NMIs nobody claims while a statement runs, or soon after. */
#define NMIS_DURING(statement)                           \
	({                                               \
		unsigned long before_ = nmi_unclaimed(); \
		statement;                               \
		nmi_linger();                            \
		nmi_unclaimed() - before_;               \
	})

/* Does an NMI that this CPU sends to itself arrive? */
bool nmi_self_arrives(void);

#endif
