// Any typed text must parse or be refused as bad input, and so must any type encoding or
// crash message.
#include <cstdlib>

#include "analysis/classes/type_encoding.h"
#include "analysis/crash/failed_send.h"
#include "analysis/sends/expression.h"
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
  parse_refusal(text);
  object_in_message(text);
  const Type type = Type::parse(text);
  if (type.spelling().empty() && !type.is_aggregate()) std::abort();
  fields_of(type, size);
  same_signature(text, text.substr(size / 2));
  declaration({"name", std::string(text)});
  return 0;
}
