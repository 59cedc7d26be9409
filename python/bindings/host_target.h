#pragma once

#include <pybind11/pybind11.h>

#include <memory>

#include "target/target.h"

namespace objcscope::bindings {

/// A Target over a Python object that follows objcscope.hosts.protocol.Host.
std::shared_ptr<Target> host_target(pybind11::object host);

}  // namespace objcscope::bindings
