/*
 * What one CPU has to say about the check that it is running. Nothing is printed until every
 * CPU is done. Not for NMI handlers.
 *
 * Every function takes the counter concerned, or NULL.
 */
#ifndef KERNEL_CHECK_EVIDENCE_H
#define KERNEL_CHECK_EVIDENCE_H

#include "kernel/check/finding.h"
#include "kernel/pmu/pmu.h"

/* A status can only get worse. A check that expects nothing is skipped, never passed. */
enum status {
	STATUS_SKIPPED,
	STATUS_PASSED,
	STATUS_KNOWN,
	STATUS_FAILED,
	NUMBER_OF_STATUSES
};

#define MAX_BLAME 6
#define MAX_LINE 240

#define EVIDENCE_LINES 3072
#define MAX_REPRODUCE 900

struct blame {
	const struct finding *finding;
	/* The rest is about the expectations that failed with it, and is 0 for a mere warning. */
	const char *line; /* the first one's */
	counter_set counters;
	event_set events;  /* that those counters were set for */
	enum part about;   /* optional: in place of the finding's */
	u8 ring_filters;   /* BIT(enum ring) for each filter that they had */
	bool intermittent; /* the first one held in some attempts, and was far off in others */
	bool unconfirmed;  /* what it says is broken has worked when tried again */
};

/* The expectations that have failed in the current attempt. */
struct misses {
	unsigned int count;
	u64 distance; /* from their ranges, in all */
	bool far;     /* some was more than a little off */
};

struct evidence {
	/* The judgement, which is taken back with an attempt that does not count. */
	enum status status;
	const struct finding *known; /* the erratum behind STATUS_KNOWN */
	struct blame blame[MAX_BLAME];
	size_t length; /* of `lines` */
	unsigned int lines_lost;

	const struct finding *default_finding;
	bool reproduced;
	bool risky; /* it was skipped for want of the option risky */
	bool attempts_held;
	struct misses misses;
	void **skip_to;
	size_t reported;
	unsigned int closest_percent; /* the most of its tolerance that a number has used up */

	/* Strings. An empty one says nothing. */
	char skipped_because[120];
	char closest[MAX_LINE]; /* about that number */
	char reproduce[MAX_REPRODUCE];
	/* End to end, each behind a byte that says whether it has been printed. */
	char lines[EVIDENCE_LINES];
};

#define EVIDENCE_JUDGEMENT offsetof(struct evidence, default_finding)

/*
 * Expectations. Each returns whether it held, and evaluates its condition or its number before
 * its other arguments, so that a message can tell what the condition did. The _else forms take
 * another finding than the check's own; NULL stands for that one.
 */
#define expect(counter, holds, ...) expect_else(NULL, counter, holds, __VA_ARGS__)
#define expect_else(finding, counter, holds, ...) \
	({ (holds) ? expectation_held() : fail(finding, counter, __VA_ARGS__); })
/* Returns false. */
bool fail(const struct finding *finding, const struct counter *counter, const char *format, ...)
	PRINTF(3);

/* Fail with "MESSAGE 12, expected 5 to 10" unless the number is in the range. */
#define expect_within(counter, seen, range, ...) \
	expect_within_else(NULL, counter, seen, range, __VA_ARGS__)
#define expect_within_else(finding, counter, seen, range, ...)             \
	({                                                                 \
		s64 seen_ = (s64)(seen);                                   \
		judge_number(finding, counter, seen_, range, __VA_ARGS__); \
	})

/* Fail with "WHAT: expected 0x..., saw 0x..." unless the two are equal. */
#define expect_value(counter, what, seen, expected)                                        \
	({                                                                                 \
		u64 seen_ = (seen), expected_ = (expected);                                \
		expect(counter, seen_ == expected_, "%s: expected %#llx, saw %#llx", what, \
		       expected_, seen_);                                                  \
	})

/* Information. A line that starts with two spaces is a detail of the line before it. */
void note(const struct counter *counter, const char *format, ...) PRINTF(2);
/* Information with a finding, which fails nothing. */
void warn(const struct finding *finding, const struct counter *counter, const char *format, ...)
	PRINTF(3);
/* An erratum that this CPU is known to have was seen: XFAIL. */
void known(const struct finding *finding, const struct counter *counter, const char *format, ...)
	PRINTF(3);

/*
 * The check does not apply here: say why, and leave it. What it has judged so far stands. The NMI
 * handler is released and the PMU reset; anything else must be put back first, or see SKIPPABLE().
 */
_Noreturn void skip(const char *format, ...) PRINTF(1);
#define skip_unless(applies, ...) ((applies) ? (void)0 : skip(__VA_ARGS__))
/* The same, for a check that the option risky would run. */
#define skip_as_risky(...) (this_cpu()->evidence->risky = true, skip(__VA_ARGS__))
/* The reason to give if the check ends without having expected anything. This one returns. */
void if_nothing_judged(const char *format, ...) PRINTF(1);

/* Run a statement, and go on after it even if it calls skip(). */
// NOLINTBEGIN(bugprone-macro-parentheses): a statement takes none
#define SKIPPABLE(statement)                                                 \
	do {                                                                 \
		void *landing_[5], **outer_ = this_cpu()->evidence->skip_to; \
		this_cpu()->evidence->skip_to = landing_;                    \
		if (!__builtin_setjmp(landing_))                             \
			statement;                                           \
		this_cpu()->evidence->skip_to = outer_;                      \
	} while (0)
// NOLINTEND(bugprone-macro-parentheses)

/* For a replay: the historical symptom was seen, as this warning says. Or why it was not. */
#define reproduced(finding, counter, ...) \
	(this_cpu()->evidence->reproduced = true, warn(finding, counter, __VA_ARGS__))
#define not_reproduced(...) if_nothing_judged(__VA_ARGS__)

/* The kernel options that show this failure again, where only= alone would not. */
void reproduce_with(const char *format, ...) PRINTF(1);

/* For a failure with a vague finding: the part that it is about, where the check knows better. */
void evidence_is_about(const struct finding *finding, enum part part);

/* A line of the header, which is printed as "# TOPIC CPUS: TEXT". Only during start-up. */
void header_line(const char *topic, const char *format, ...) PRINTF(2);

/* For the core. */
void evidence_clear(struct evidence *evidence, const struct finding *default_finding);
/* The entry for a finding, made if need be. NULL if there is no room. */
struct blame *evidence_blame(const struct finding *finding);
/* For the macros above. */
bool expectation_held(void);
bool judge_number(const struct finding *finding, const struct counter *counter, s64 seen,
		  struct range range, const char *format, ...) PRINTF(5);

#endif
