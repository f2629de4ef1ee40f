#include "kernel/check/quirk.h"

bool quirk_applies(const struct quirk *quirk)
{
	return quirk->lists_this_cpu(quirk) && (!quirk->only_if || quirk->only_if->holds());
}

bool quirk_is_possible(const struct quirk *quirk)
{
	return quirk_applies(quirk) || (quirk->doubtful && quirk->doubtful->holds());
}

void quirk_report(const struct quirk *quirk, const struct counter *counter, bool seen,
		  const char *format, ...)
{
	const struct finding *finding = &quirk->finding;
	bool applies = quirk_applies(quirk);
	TEXT(message, MAX_LINE);
	va_list arguments;

	va_start(arguments, format);
	text_vadd(&message, format, arguments);
	va_end(arguments);
	if (!expect_else(finding, counter, !seen || quirk_is_possible(quirk),
			 "%s seen on a CPU not known to have it: %s", finding->id, message.start))
		return;
	if (seen && applies)
		known(finding, counter, "%s known and seen: %s", finding->id, message.start);
	else if (seen)
		warn(finding, counter, "%s seen, which no source rules out %s: %s", finding->id,
		     quirk->doubtful->words, message.start);
	else if (applies)
		note(counter, "%s known, not seen", finding->id);
}
