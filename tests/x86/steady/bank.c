#include "tests/x86/steady/bank.h"

#include "arch/x86/pmu/driver.h"

/* An SMI can add so much to a running counter, even to one for user mode (rr issue 3045). */
#define MOST_GAIN BIT(28)
/* What has an innocent cause happens in fewer than one try in so many. */
#define INNOCENT_SHARE 16
/* An address, since the witness is an entry of the LBR stack. */
#define WITNESS_VALUE 0x5a5a5a50

FINDING(register_unsteady, "register-unsteady",
	"a register does not always read as it was last written",
	.remedy =
		"keep a copy of the register that the evidence names, and after each write read it "
		"back until two reads agree with that",
	.vague = true, .many_tries = true);

struct exercise {
	struct bank *bank;
	enum bank_state state;
	unsigned int tries;
	u64 pattern;
	bool missed;
	bool clean;   /* no miss so far in this try */
	bool settled; /* nor in the one before: every register was right after its latest write */
	/* The verdict. */
	const struct bank_register *culprit;
	u64 seen, expected;
	const char *how;
};

/* `is_msr` spares the test, where it is known. */
static inline u64 get(u32 msr, bool is_msr)
{
	return is_msr || msr != LVTPC_ADDRESS ? msr_read(msr) : apic_read(APIC_LVTPC);
}

static inline void put(u32 msr, u64 value, bool is_msr)
{
	if (is_msr || msr != LVTPC_ADDRESS)
		msr_write(msr, value);
	else
		apic_write(APIC_LVTPC, value);
}

counter_set enter_state(struct pmu *pmu, counter_set set, enum bank_state state)
{
	pmu_reset(pmu);
	if (state == BUSY) {
		raise_a_flag(pmu, set);
		return start_for_user_mode(pmu, set);
	}
	pmu_stop(pmu, set);
	return 0;
}

/*
 * While the host has the LBR stack, a guest reads 0 and its writes are dropped, and it may get the
 * stack back empty (Linux intel_pmu_handle_lbr_msrs_access()). A write that was dropped just before
 * the stack came back is not the first miss in a row.
 */
static bool host_explains(const struct exercise *exercise, u64 seen)
{
	u32 witness = exercise->bank->witness;

	if (msr_read(witness) == WITNESS_VALUE)
		return !seen || !exercise->settled || !exercise->clean;
	msr_try_write(witness, WITNESS_VALUE);
	return true;
}

static void miss(struct exercise *exercise, struct bank_register *reg, u64 seen, const char *how)
{
	const struct bank *bank = exercise->bank;
	bool innocent = bank->witness
				? host_explains(exercise, seen)
				: bank->counts && exercise->state == BUSY &&
					  ((seen - reg->value) & reg->counter->mask) < MOST_GAIN;

	exercise->clean = false;
	exercise->missed |= !innocent;
	if ((innocent ? ++reg->gains > bank->tries / INNOCENT_SHARE
		      : ++reg->misses >= STEADY_MISSES) &&
	    !exercise->culprit) {
		exercise->culprit = reg;
		exercise->seen = seen;
		exercise->expected = reg->value;
		exercise->how = how;
	}
}

static inline void compare(struct exercise *exercise, struct bank_register *reg, u64 seen,
			   const char *how)
{
	if (unlikely((seen ^ reg->value) & reg->judged))
		miss(exercise, reg, seen, how);
}

/* The cost of a try limits how rare a fault is found, so each kind of bank has its own loop. */
#define SPECIALISED static inline __attribute__((always_inline))

enum kind {
	PLAIN_MSRS,
	PRIMED_MSRS,
	COUNTERS,
	ANY_REGISTERS
};

SPECIALISED void try_register(struct exercise *exercise, struct bank_register *reg, u64 pattern,
			      enum kind kind, bool after_neighbours, bool by_rdpmc)
{
	bool is_msr = kind != ANY_REGISTERS;
	u32 msr = reg->msr;
	u64 seen;

	if (after_neighbours)
		compare(exercise, reg, get(msr, is_msr), "after writes to its neighbours");

	u64 value = reg->kept | (pattern & reg->bits);

	if (kind == COUNTERS && reg->counter->sign_extends)
		value = (u64)(int32_t)value & reg->counter->mask;
	reg->value = value;
	put(msr, value, is_msr);
	/* An RDPMC that faults is for rdpmc.kernel to report. */
	if (by_rdpmc && rdpmc_try(reg->rdpmc_index, &seen))
		compare(exercise, reg, seen, "by RDPMC");
	else
		compare(exercise, reg, get(msr, is_msr), "at once");
	if (kind != PLAIN_MSRS && reg->primer)
		put(msr, reg->value = reg->primer, is_msr);
}

/* Make so many tries, or fewer if one has a miss. */
SPECIALISED void try_some(struct exercise *exercise, unsigned int tries, enum kind kind,
			  bool after_neighbours)
{
	struct bank_register *first = exercise->bank->registers,
			     *end = first + exercise->bank->size;
	u64 pattern = exercise->pattern;
	unsigned int left = tries;

	exercise->clean = true;
	do {
		struct bank_register *reg = first;

		do {
			/* A permutation that mixes well enough, in two instructions. */
			pattern *= FIRST_PATTERN;
			pattern = pattern << 32 | pattern >> 32;
			try_register(exercise, reg, pattern, kind, after_neighbours,
				     kind == COUNTERS && (exercise->tries + tries - left) % 2);
		} while (++reg < end);
	} while (--left && exercise->clean);
	exercise->pattern = pattern;
	exercise->tries += tries - left;
	exercise->settled = exercise->clean;
}

/* After a miss, a register need not hold its value until it has been written again. */
SPECIALISED void try_all(struct exercise *exercise, enum kind kind)
{
	const struct bank *bank = exercise->bank;

	while (!exercise->culprit &&
	       needs_another_try(exercise->tries, bank->tries, exercise->missed)) {
		unsigned int tries =
			exercise->settled ? bank->tries - exercise->tries % bank->tries : 1;

		if (exercise->settled && bank->size > 1)
			try_some(exercise, tries, kind, true);
		else
			try_some(exercise, tries, kind, false);
	}
}

static void try_bank(void *context)
{
	struct exercise *exercise = context;
	struct bank *bank = exercise->bank;
	bool primed = false, only_msrs = true;

	for (struct bank_register *reg = bank->registers; reg < bank->registers + bank->size;
	     reg++) {
		reg->judged = ~reg->ignored;
		reg->rdpmc_index = bank->counts ? rdpmc_index(reg->counter) : 0;
		primed |= reg->primer != 0;
		only_msrs &= reg->msr != LVTPC_ADDRESS;
	}
	if (bank->witness)
		msr_try_write(bank->witness, WITNESS_VALUE);
	if (bank->counts)
		try_all(exercise, COUNTERS);
	else if (!only_msrs)
		try_all(exercise, ANY_REGISTERS);
	else if (primed)
		try_all(exercise, PRIMED_MSRS);
	else
		try_all(exercise, PLAIN_MSRS);
}

static void report(const struct exercise *exercise)
{
	const struct bank_register *reg = exercise->culprit;

	fail(&register_unsteady, reg->counter,
	     "bit %u of %s %#x is wrong in %u of %u tries%s: wrote %#llx, read %#llx %s",
	     (unsigned int)__builtin_ctzll((exercise->seen ^ exercise->expected) & ~reg->ignored),
	     exercise->bank->name, reg->msr, reg->misses + reg->gains, exercise->tries,
	     exercise->state == BUSY ? ", in an NMI while counters run" : "", exercise->expected,
	     exercise->seen, exercise->how);
	mark_if_rare(&register_unsteady, reg->misses + reg->gains, exercise->tries);
	if (!exercise->bank->apart)
		evidence_is_about(&register_unsteady,
				  reg->msr == LVTPC_ADDRESS ? PART_PMI : PART_COUNTING);
}

bool expect_bank_holds(struct bank *bank, enum bank_state state)
{
	struct exercise exercise = { bank, .state = state, .pattern = FIRST_PATTERN };
	struct bank_register *end = bank->registers + bank->size;
	unsigned int mark = cpu_fault_mark();

	if (!bank->tries)
		bank->tries = STEADY_TRIES;
	for (struct bank_register *reg = bank->registers; reg < end; reg++) {
		reg->boot = get(reg->msr, false) & ~(reg->msr == LVTPC_ADDRESS ? APIC_PENDING : 0);
		put(reg->msr, reg->kept | reg->bits, false);
		put(reg->msr, reg->kept, false);
	}

	/* A bit that is refused is for the field.* checks to report. */
	bool accepted = !cpu_faulted_since(mark) && bank->size;

	if (accepted && state == BUSY)
		call_in_nmi(try_bank, &exercise);
	else if (accepted)
		try_bank(&exercise);
	mark = cpu_fault_mark();
	for (struct bank_register *reg = bank->registers; reg < end; reg++)
		put(reg->msr, reg->boot, false);
	cpu_faulted_since(mark);
	if (exercise.culprit)
		report(&exercise);
	else if (accepted)
		expectation_held();
	else if (bank->size && state == AT_REST)
		note(NULL, "%s refuses a write, and was not judged", bank->name);
	bank->size = 0;
	return !exercise.culprit;
}
