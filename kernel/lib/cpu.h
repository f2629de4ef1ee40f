/*
 * The state of one CPU. It stands at the start of the CPU's area, which is aligned to its size
 * and also holds all of the CPU's stacks. So any code, in any ring, finds it from its stack.
 */
#ifndef KERNEL_LIB_CPU_H
#define KERNEL_LIB_CPU_H

#include "kernel/lib/types.h"

#include <stdatomic.h>

#define MAX_CPUS 2048
#define CPU_AREA_SIZE 0x10000

/* What firmware and the interrupt controller call a CPU: its APIC id, its MPIDR, and so on. */
typedef u64 cpu_id;

enum ring {
	RING_KERNEL = 1,
	RING_USER = 2,
	RING_BOTH = RING_KERNEL | RING_USER,
};

/* `pc` and `ring` say what the NMI interrupted. No printing, no locks and no evidence here. */
typedef void nmi_handler(void *context, uintptr_t pc, enum ring ring);

struct nmi_state {
	nmi_handler *volatile handler;
	void *volatile context;
	volatile bool storming;		  /* from the cut-off until nmi_end_storm() */
	volatile unsigned int streak;	  /* NMIs since the interrupted code last got anywhere */
	volatile unsigned int progress;	  /* how often it has */
	volatile unsigned long unclaimed; /* NMIs that came while nobody was waiting for one */
	u64 foreign, foreign_span; /* NMIs in the latest watch with the PMU off, and its length */
	u64 pmis;		   /* overflows in a row that soon raised an NMI */
};

/* The first register access that faulted in this check, and how many did. */
struct access_faults {
	volatile unsigned int count;
	const char *instruction;
	u32 reg;
	u64 value;
};

struct cpu {
	struct nmi_state nmi;
	unsigned int number; /* as in the log; the boot CPU is 0 */
	cpu_id id;	     /* the hardware's */
	cpu_id core;	     /* equal for the threads of one core */
	struct pmu *pmu;     /* NULL if there is none */
	struct evidence *evidence;
	struct nearest *nearest;
	struct access_faults faults;
	u64 clock_polls;

	/* See kernel/smp.c. */
	volatile u64 offer;
	atomic_uint arrived, awake_after;
	atomic_bool hung;
	bool finished;
	bool hang_reported;
};

static inline struct cpu *this_cpu(void)
{
	return (struct cpu *)((uintptr_t)__builtin_frame_address(0) & -(uintptr_t)CPU_AREA_SIZE);
}

/* For trap handlers: an access to a register faulted and was skipped. This fails the check. */
static inline void cpu_record_fault(const char *instruction, u32 reg, u64 value)
{
	struct access_faults *faults = &this_cpu()->faults;

	if (faults->count)
		faults->count++;
	else
		*faults = (struct access_faults){ 1, instruction, reg, value };
}

/* For accesses that may fault: take a mark before them, and ask afterwards. */
static inline unsigned int cpu_fault_mark(void)
{
	return this_cpu()->faults.count;
}

/* Has an access faulted since the mark? If so, that is forgotten and fails nothing. */
static inline bool cpu_faulted_since(unsigned int mark)
{
	bool faulted = this_cpu()->faults.count != mark;

	this_cpu()->faults.count = mark;
	return faulted;
}

#endif
