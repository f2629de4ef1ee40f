/* Which failure is the most basic, and so the next cause. */
#ifndef KERNEL_DIAGNOSE_RANK_H
#define KERNEL_DIAGNOSE_RANK_H

#include "kernel/diagnose/cause.h"

/* Does the finding name that one as what brings it about? `basic` may be NULL. */
bool follows_from(const struct finding *finding, const struct finding *basic);
/* Among those that are not yet explained. NULL if there is none. */
struct failure *most_basic(struct failure *failures, unsigned int count);

#endif
