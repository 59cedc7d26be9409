// From the name that a user types to a protocol.
#pragma once

#include "analysis/classes/class_table.h"
#include "analysis/classes/protocol_table.h"

namespace objcscope {

/// Every copy in the first of these places that has one: `at_hand` and the app's images, the
/// runtime's table, the shared cache's, and the system's images. A Swift protocol may be named
/// without its module. Throws if there is none, or if several protocols fit the name.
ProtocolTable::Protocols find_protocol(Runtime& runtime, ClassTable& classes,
                                       ProtocolTable& protocols, const std::string& name,
                                       const ProtocolTable::Protocols& at_hand);

}  // namespace objcscope
