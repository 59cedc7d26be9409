// Any typed text must parse or be refused as bad input.
#include <cstdlib>

#include "analysis/expression.h"
#include "target/error.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace objcscope;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  for (const auto parse : {parse_expression, parse_send}) {
    try {
      const Expression parsed = parse(text);
      const bool is_send = parsed.base == Expression::Base::send;
      if ((is_send && !parsed.receiver) || (parse == parse_send && !is_send)) std::abort();
    } catch (const Error& error) {
      if (error.kind != ErrorKind::bad_input) std::abort();
    }
  }
  return 0;
}
