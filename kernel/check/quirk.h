/* Errata, and the judging of what their probes find. An architecture has the table. */
#ifndef KERNEL_CHECK_QUIRK_H
#define KERNEL_CHECK_QUIRK_H

#include "kernel/check/evidence.h"

/* Something that is true of some CPUs, and the words for those. */
struct condition {
	bool (*holds)(void);
	const char *words;
};

struct quirk {
	/* `what` is the symptom, and `remedy` the workaround. */
	struct finding finding;
	const char *errata; /* the vendor's numbers, if there are any */
	const char *probe;  /* the check that looks for it, if one can */
	/* The CPUs that have it, in the architecture's terms, and whether the calling one is
	 * listed. */
	const struct affected *affected;
	bool (*lists_this_cpu)(const struct quirk *quirk);
	/* Optional: a further condition. */
	const struct condition *only_if;
	/* Optional: other CPUs, for which no source rules it out. There it is only a warning. */
	const struct condition *doubtful;
};

/* Is the calling CPU known to have this erratum? */
bool quirk_applies(const struct quirk *quirk);
/* Or does no source rule it out? */
bool quirk_is_possible(const struct quirk *quirk);

/*
 * Report what a probe found. Known and seen is XFAIL; seen on a CPU that is not known to have it
 * is a failure, or a warning where that is doubtful; known and not seen passes, with a note. The
 * message gives the numbers seen.
 */
#define quirk_judge(quirk, counter, seen, ...)                    \
	({                                                        \
		bool seen_ = (seen);                              \
		quirk_report(quirk, counter, seen_, __VA_ARGS__); \
	})
void quirk_report(const struct quirk *quirk, const struct counter *counter, bool seen,
		  const char *format, ...) PRINTF(4);

#endif
