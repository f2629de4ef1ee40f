/* What an architecture adds to the language of scripts, and tells the model about its PMUs. */
#ifndef KERNEL_EXPLORE_SCRIPT_DIALECT_H
#define KERNEL_EXPLORE_SCRIPT_DIALECT_H

#include "kernel/explore/script/script.h"

/* One CPU's PMU, as scripts see it. */
struct target {
	struct pmu *pmu;
	counter_set counters;		  /* that may all run at once */
	counter_set offered[MAX_ACTIONS]; /* by action_number() */
	bool can_mask;
	/* Keep clear of the bugs that have checks of their own, so that they hide no others. */
	bool avoids_known_bugs;

	/* The rest is for dialect.adapt(). */
	unsigned int step_instructions; /* the most that a step on one counter takes */
	bool user_mode_trips_known_bug;
	bool starts_together;	 /* one write starts or stops any set */
	bool master_switch;	 /* the second switch is one for all, and outlasts a set-up */
	bool shared_filter;	 /* counters that run together count in the same rings */
	bool writes_need_rest;	 /* a write while any counter runs can upset them */
	bool configure_rewrites; /* the driver then reads other counters, and writes them back */
	bool path_varies;	 /* the same code does not always take as many instructions */
	bool level;		 /* the interrupt is raised for as long as a flag is set */
	bool unmask_interrupts;	 /* or only once more, by an unmask that meets a flag */
	bool flags_lag;		 /* a running counter's flag comes only with a host's interrupt */
	bool sticks_at_zero;	 /* so the handler writes 1 to a counter that it finds at 0 */
	unsigned int late;	 /* the interrupt comes so many events after the wrap */
	unsigned int host_min_period; /* a host misses a wrap that is this near to an exit */
	bool host_refuses_less;	      /* and then stalls the counter */
	/* Raw events: that of EFFECT_INCREMENT, and the carries out of the counter before. */
	bool increments, chains;
	u64 increment_code, chain_code;
	/* Optional: how often firmware has taken the CPU so far. */
	u64 (*interruptions)(void);
};

/* A register, or a row of them, for hand-written scripts. */
struct named_register {
	const char *name; /* "#" stands for the number in a row */
	u32 first, count, stride;
	bool (*exists)(struct pmu *pmu); /* optional: does this family have it? */
	/* For bits that are set and cleared through registers of their own: which, and `state`. */
	u32 state, set, clear;
	bool write_only;
	bool risky; /* a write can make the CPU trap, or write to memory */
};

struct dialect {
	const struct action *actions;
	unsigned int number_of_actions;
	void (*adapt)(struct target *target);
	/* Sleep, for a millisecond at most. */
	void (*idle)(void);
	/* Just after a step: name the registers that it wrote, with add_register(). */
	void (*explain)(struct player *player, const struct script_step *step, struct text *text);

	const struct named_register *registers; /* the last has no name */
	u64 (*read_register)(u32 reg);
	void (*write_register)(u32 reg, u64 value);
	bool numbers_matter; /* their numbers are the architecture's, not just the kernel's */
};

extern const struct dialect arch_dialect;

void target_init(struct target *target, struct pmu *pmu, counter_set counters);

static inline counter_set target_offers(const struct target *target, const struct action *action)
{
	return target->offered[action_number(action)];
}

/* The counters that a step acts on, whether it names them or not. */
static inline counter_set step_reach(const struct target *target, const struct script_step *step)
{
	return step->counters ? step->counters : target_offers(target, step->action);
}

static inline u64 step_value(const struct script_step *step)
{
	return step->action->value ? step->action->value : step->value;
}

/* Can this PMU take the step? `why_not` may be NULL. */
bool target_accepts(const struct target *target, const struct script_step *step,
		    struct text *why_not);

#endif
