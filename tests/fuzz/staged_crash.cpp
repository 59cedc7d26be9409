#include "staged_crash.h"

#include "query/explain.h"

namespace objcscope::fuzz {

bool explain_staged_crash(Recording& recording, Random& random) {
  const std::vector<std::vector<std::string>> scenes{
      {"objc_msgSend"},
      {"objc_release", "objc_autoreleasePoolPop"},
      {"abort", "___forwarding___", "_CF_forwarding_prep_0"},
      {"abort", "abort_with_reason", "_objc_fatal"},
      {"abort", "_objc_terminate", "objc_exception_rethrow"},
      {"objc_exception_throw", "___forwarding___", "_CF_forwarding_prep_1"},
      std::vector<std::string>(300, "___chkstk_darwin")};
  const std::vector<Variable> variables = recording.variables({1, 0}, 0);
  const uint64_t argument =
      variables.empty() ? 0 : variables[random.below(variables.size())].value.value_or(0);
  recording.crash = {scenes[random.below(scenes.size())], argument};
  bool found = false;
  try {
    Inspector inspector(recording, Options{});
    found = query_explain(inspector, std::nullopt, false).crash.has_value();
  } catch (const Error&) {
    found = false;  // A refusal is an answer too.
  }
  recording.crash = {};
  return found;
}

}  // namespace objcscope::fuzz
