/* When a late CPU counts as hung. Minutes of waiting are too long to simulate. */
#include "kernel/check/patience.h"

#include "selftest/unit/unit.h"

#define TIMEOUT (30 * SECONDS)

static u64 now, busy_until;

u64 clock_now(void)
{
	return now;
}

u64 clock_span(u64 duration)
{
	return duration;
}

static unsigned int progress(void)
{
	return MIN(now, busy_until) / MILLISECONDS;
}

/* The seconds until a CPU that gets somewhere for so many is given up, looking once a `tick`. */
static u64 seconds_waited(u64 busy_seconds, u64 tick)
{
	struct patience patience = { .deadline = TIMEOUT };

	busy_until = busy_seconds * SECONDS;
	for (now = 1; !patience_is_over(&patience, progress);)
		now += tick;
	return now / SECONDS;
}

static void a_hung_cpu_gets_only_the_timeout(void **state)
{
	assert_int_equal(seconds_waited(0, 10 * MILLISECONDS), 30);
}

static void time_with_progress_does_not_count(void **state)
{
	assert_int_equal(seconds_waited(100, 10 * MILLISECONDS), 130);
	assert_int_equal(seconds_waited(100, 2 * SECONDS), 130);
}

static void endless_progress_is_a_hang_too(void **state)
{
	assert_int_equal(seconds_waited(100000, 10 * MILLISECONDS), 30 + MOST_EXTENSIONS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_hung_cpu_gets_only_the_timeout),
		cmocka_unit_test(time_with_progress_does_not_count),
		cmocka_unit_test(endless_progress_is_a_hang_too),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
