// How the Python module, which must not link to LLDB, gets a Target from the LLDB plugin.
#pragma once

#include "target/target.h"

/// The caller owns the result, which is null if there is no such debugger or target. `frame` is
/// null when no thread is selected.
extern "C" __attribute__((visibility("default"))) objcscope::Target* objcscope_new_lldb_target(
    int debugger_id, uint32_t target_index, const objcscope::FrameId* frame);
