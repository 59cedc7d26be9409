#pragma once

#include "analysis/hooks/follow.h"

namespace objcscope {

/// Fills in the fields of `chain` that say what goes wrong. `chain` is `trail` put into words.
/// `loss_is_proven` says that the entry of one of its lost hooks shows an exchange.
void judge_harm(HookCode& code, const Level& receiver, const Trail& trail, bool loss_is_proven,
                HookChain& chain);

}  // namespace objcscope
