// Makes a recording look as if it had crashed, so that the explanation of a crash meets damage too.
#pragma once

#include "vandal.h"

namespace objcscope::fuzz {

/// Puts the frames of one kind of crash on the stack, explains it, and takes them off again.
/// Gives whether a crash was found.
bool explain_staged_crash(Recording& recording, Random& random);

}  // namespace objcscope::fuzz
