#include "kernel/check/evidence.h"

#include "kernel/lib/cpu.h"
#include "kernel/lib/string.h"
#include "kernel/lib/text.h"
#include "kernel/pmu/nmi.h"

/* Interrupts and errata add or drop a few counts. Beyond those and 1%, a number is far off. */
#define FEW_COUNTS 8
#define NEAR_SHARE 100

void evidence_clear(struct evidence *evidence, const struct finding *default_finding)
{
	memset(evidence, 0, offsetof(struct evidence, skipped_because));
	evidence->skipped_because[0] = evidence->closest[0] = evidence->reproduce[0] = 0;
	evidence->default_finding = default_finding;
}

struct blame *evidence_blame(const struct finding *finding)
{
	struct evidence *evidence = this_cpu()->evidence;

	for (struct blame *blame = evidence->blame; blame < evidence->blame + MAX_BLAME; blame++) {
		if (!blame->finding || blame->finding == finding) {
			blame->finding = finding;
			return blame;
		}
	}
	return NULL;
}

static const char *add_line(const char *subject, const char *format, va_list arguments)
{
	struct evidence *evidence = this_cpu()->evidence;

	if (sizeof(evidence->lines) - evidence->length <= MAX_LINE) {
		evidence->lines_lost++;
		return NULL;
	}
	evidence->lines[evidence->length++] = false;

	struct text line = text_in(evidence->lines + evidence->length, MAX_LINE);

	if (subject)
		text_add(&line, "%s: ", subject);
	text_vadd(&line, format, arguments);
	evidence->length += line.length + 1;
	return line.start;
}

static void worsen(enum status status)
{
	struct evidence *evidence = this_cpu()->evidence;

	evidence->status = MAX(evidence->status, status);
}

static void record(enum status status, const struct finding *finding, const struct counter *counter,
		   const char *format, va_list arguments)
{
	worsen(status);

	const char *line = add_line(counter ? counter->name : NULL, format, arguments);
	struct blame *blame = finding ? evidence_blame(finding) : NULL;

	if (!blame || status != STATUS_FAILED)
		return;
	if (!blame->line)
		blame->line = line;
	if (counter)
		blame->counters |= counter->bit;
	if (counter && counter->counting.rings) {
		blame->events |= BIT(counter->counting.event);
		blame->ring_filters |= BIT(counter->counting.rings);
	}
}

#define RECORD(status, finding, counter, format)                     \
	do {                                                         \
		va_list arguments;                                   \
		va_start(arguments, format);                         \
		record(status, finding, counter, format, arguments); \
		va_end(arguments);                                   \
	} while (0)

#define FORMAT_INTO(buffer, format)                                 \
	do {                                                        \
		struct text text = text_in(buffer, sizeof(buffer)); \
		va_list arguments;                                  \
		va_start(arguments, format);                        \
		text_vadd(&text, format, arguments);                \
		va_end(arguments);                                  \
	} while (0)

bool expectation_held(void)
{
	worsen(STATUS_PASSED);
	return true;
}

bool fail(const struct finding *finding, const struct counter *counter, const char *format, ...)
{
	struct evidence *evidence = this_cpu()->evidence;

	RECORD(STATUS_FAILED, finding ? finding : evidence->default_finding, counter, format);
	evidence->misses.count++;
	evidence->misses.far = true;
	return false;
}

/* Such a range leaves room for noise, which adds. A sound count lies at its lower end. */
static bool is_room_above(struct range range)
{
	s64 width = range.most - range.least;

	return !range.least || (width >= range.least / 4 && width <= 2 * range.least);
}

/*
 * How much of that room a number takes. In a narrower range, how far it is from the middle; in a
 * wider one, its ratio to a bound.
 */
static unsigned int percent_of_tolerance(s64 seen, struct range range)
{
	if (range.least == range.most)
		return 0;
	if (range.least >= 0 && range.most != INT64_MAX && is_room_above(range))
		return 100 * (u64)(seen - range.least) / (u64)(range.most - range.least);
	if (range.least != INT64_MIN && range.most != INT64_MAX &&
	    (range.least <= 0 || range.most < 2 * range.least)) {
		s64 twice_off = 2 * seen - range.least - range.most;

		return 100 * (u64)MAX(twice_off, -twice_off) / (u64)(range.most - range.least);
	}
	if (seen <= 0)
		return 0;
	return MAX(range.least > 0 ? 100 * (u64)range.least / seen : 0,
		   100 * (u64)seen / range.most);
}

bool judge_number(const struct finding *finding, const struct counter *counter, s64 seen,
		  struct range range, const char *format, ...)
{
	struct evidence *evidence = this_cpu()->evidence;
	bool holds = in_range(seen, range);
	unsigned int percent = holds ? percent_of_tolerance(seen, range) : 0;
	char what[MAX_LINE];

	if (holds && percent <= evidence->closest_percent)
		return expectation_held();
	FORMAT_INTO(what, format);

	TEXT(line, MAX_LINE);

	if (holds && counter)
		text_add(&line, "%s: ", counter->name);
	text_add(&line, "%s %lld, expected ", what, seen);
	if (range.most == INT64_MAX)
		text_add(&line, "at least %lld", range.least);
	else if (range.least == INT64_MIN)
		text_add(&line, "at most %lld", range.most);
	else
		text_add(&line, "%lld to %lld", range.least, range.most);
	if (holds) {
		evidence->closest_percent = percent;
		memcpy(evidence->closest, line.start, line.length + 1);
		return expectation_held();
	}

	s64 bound = seen < range.least ? range.least : range.most;
	u64 distance = seen < bound ? (u64)bound - seen : (u64)seen - bound;
	bool far = evidence->misses.far ||
		   distance > FEW_COUNTS + (u64)MAX(bound, -bound) / NEAR_SHARE;

	fail(finding, counter, "%s", line.start);
	evidence->misses.distance += distance;
	evidence->misses.far = far;
	return false;
}

void note(const struct counter *counter, const char *format, ...)
{
	RECORD(STATUS_SKIPPED, NULL, counter, format);
}

void warn(const struct finding *finding, const struct counter *counter, const char *format, ...)
{
	RECORD(STATUS_SKIPPED, finding, counter, format);
}

void known(const struct finding *finding, const struct counter *counter, const char *format, ...)
{
	this_cpu()->evidence->known = finding;
	RECORD(STATUS_KNOWN, finding, counter, format);
}

void skip(const char *format, ...)
{
	FORMAT_INTO(this_cpu()->evidence->skipped_because, format);
	/* The handler's context is about to leave the stack. */
	nmi_release();
	__builtin_longjmp(this_cpu()->evidence->skip_to, 1);
}

void if_nothing_judged(const char *format, ...)
{
	FORMAT_INTO(this_cpu()->evidence->skipped_because, format);
}

void reproduce_with(const char *format, ...)
{
	FORMAT_INTO(this_cpu()->evidence->reproduce, format);
}

void header_line(const char *topic, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	add_line(topic, format, arguments);
	va_end(arguments);
}

void evidence_is_about(const struct finding *finding, enum part part)
{
	struct blame *blame = evidence_blame(finding);

	if (blame)
		blame->about = part;
}
