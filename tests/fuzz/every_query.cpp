#include "every_query.h"

#include "query/assoc.h"
#include "query/audit.h"
#include "query/cache.h"
#include "query/categories.h"
#include "query/class_detail.h"
#include "query/classes.h"
#include "query/doctor.h"
#include "query/explain.h"
#include "query/frame.h"
#include "query/initialize.h"
#include "query/load.h"
#include "query/methods.h"
#include "query/object.h"
#include "query/resolve.h"

namespace objcscope::fuzz {
namespace {

uint64_t mix(uint64_t digest, uint64_t value) { return (digest ^ value) * 0x100000001b3 + 1; }

// Reads all that the bindings would, so that the sanitizers see a dangling view.
template <class T>
uint64_t digest(const T& value) {
  uint64_t sum = 1;
  if constexpr (requires { value.fields(); }) {
    std::apply([&](const auto&... field) { ((sum = mix(sum, digest(field))), ...); },
               value.fields());
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    sum = std::hash<std::string_view>()(value);
  } else if constexpr (requires { value.has_value(); }) {
    if (value) sum = digest(*value);
  } else if constexpr (requires { value.begin(); }) {
    for (const auto& element : value) sum = mix(sum, digest(element));
  } else if constexpr (requires { value.bytes; }) {
    sum = digest(value.bytes);
  } else if constexpr (std::is_same_v<T, Address>) {
    sum = value.value;
  } else {
    sum = std::hash<T>()(value);
  }
  return sum;
}

using Query = uint64_t (*)(Inspector&);

constexpr auto kQueries = std::to_array<Query>({
    [](Inspector& i) { return digest(query_classes(i, {}, {})); },
    [](Inspector& i) { return digest(query_class(i, "Dog")); },
    [](Inspector& i) { return digest(query_class(i, "Animal")); },
    [](Inspector& i) { return digest(query_methods(i, {.image = "main"})); },
    [](Inspector& i) { return digest(query_methods(i, {.selector = "who"})); },
    [](Inspector& i) { return digest(query_categories(i, {}, {})); },
    [](Inspector& i) { return digest(query_resolve(i, "Puppy", {}, "bark")); },
    [](Inspector& i) { return digest(query_resolve(i, "Sleeper", Side::class_, "absent")); },
    [](Inspector& i) { return digest(query_cache(i, "Dog", {})); },
    [](Inspector& i) { return digest(query_load(i, {})); },
    [](Inspector& i) { return digest(query_initialize(i, {})); },
    [](Inspector& i) { return digest(query_assoc(i, {}, true, true)); },
    [](Inspector& i) { return digest(query_object(i, "self")); },
    [](Inspector& i) { return digest(query_object(i, "tagged")); },
    [](Inspector& i) { return digest(query_frame(i, {})); },
    [](Inspector& i) { return digest(query_explain(i, {})); },
    [](Inspector& i) { return digest(query_explain(i, "[(id)fake name]")); },
    [](Inspector& i) { return digest(query_audit(i, {}, false)); },
    [](Inspector& i) { return digest(query_doctor(i)); },
});

void note(Answers& answers, ErrorKind kind, bool has_address, const std::string& message) {
  if (kind != ErrorKind::corrupt && kind != ErrorKind::read_failed) return;
  if (!has_address) throw std::logic_error("damage is reported without an address: " + message);
  ++answers.damage_reports;
}

}  // namespace

Answers run_every_query(Target& target, Random& random) {
  Answers answers;
  const auto attempt = [&](const auto& work) {
    try {
      work();
    } catch (const Error& error) {
      ++answers.refusals;
      note(answers, error.kind, error.address.has_value(), error.what());
    }
  };
  std::optional<Inspector> inspector;
  attempt([&] { inspector.emplace(target, Options{}); });
  if (!inspector) return answers;
  auto queries = kQueries;
  for (size_t left = queries.size(); left > 0; --left) {
    std::swap(queries[random.below(left)], queries[left - 1]);
    attempt([&] { answers.digest += queries[left - 1](*inspector); });
  }
  for (const Diagnostic& warning : inspector->report.warnings()) {
    note(answers, warning.kind, warning.address.has_value(), warning.message);
  }
  return answers;
}

}  // namespace objcscope::fuzz
