#include "analysis/receiver.h"

#include "objc4/isa_t.h"

namespace objcscope {
namespace {

constexpr std::string_view kZombiePrefix = "_NSZombie_";

Receiver invalid(uint64_t value, ReceiverProblem problem) {
  return {.value = value, .kind = ReceiverKind::invalid, .problem = problem};
}

Receiver identify_class_object(Inspector& inspector, uint64_t value, const Class& meta) {
  const Class* itself = inspector.classes.as_class(inspector.strip(value));
  const Class* cls =
      itself != nullptr && !itself->is_meta() ? itself : inspector.classes.nonmeta(meta);
  if (cls == nullptr) return invalid(value, ReceiverProblem::isa_not_a_class);
  const bool is_meta = itself != nullptr && itself->is_meta();
  return {value, is_meta ? ReceiverKind::metaclass : ReceiverKind::class_,
          cls,   Side::class_,
          {},    is_meta ? itself->name : cls->name};
}

}  // namespace

Receiver identify(Inspector& inspector, uint64_t value) {
  if (value == 0) return {value, ReceiverKind::nil};
  if (inspector.tagged().is_tagged(value)) {
    const auto tagged = probe([&] { return inspector.tagged().decode(value); });
    const Class* cls = tagged ? inspector.classes.as_class(tagged->cls) : nullptr;
    if (cls == nullptr) return invalid(value, ReceiverProblem::unknown_tag);
    return {value, ReceiverKind::tagged, cls, Side::instance, {}, cls->name};
  }
  const uint64_t address = inspector.strip(value);
  if (!inspector.memory.readable(address)) return invalid(value, ReceiverProblem::unreadable);
  if (address % 8 != 0) return invalid(value, ReceiverProblem::misaligned);
  const isa_t isa = isa_t::decode(inspector.layout, inspector.memory.u64(address));
  if (isa.bits == 0) return invalid(value, ReceiverProblem::null_isa);
  const Class* cls = inspector.classes.as_class(isa.cls.value);
  if (cls == nullptr) return invalid(value, ReceiverProblem::isa_not_a_class);
  if (cls->is_meta()) return identify_class_object(inspector, value, *cls);
  const bool zombie = cls->name.starts_with(kZombiePrefix);
  return {value, zombie ? ReceiverKind::zombie : ReceiverKind::instance, cls, Side::instance,
          {},    cls->name.substr(zombie ? kZombiePrefix.size() : 0)};
}

void refuse_stub(Inspector& inspector, uint64_t address, const std::string& typed) {
  const auto is_stub = probe([&] { return objc_class::is_stub(inspector, address); });
  if (is_stub != true || !inspector.images.at(address)) return;
  throw Error(ErrorKind::bad_input,
              typed +
                  " is a stub for a class that Swift builds on first use; `objc classes` lists the "
                  "class once it is built, and `objc categories` what waits for it");
}

Receiver require_object(Inspector& inspector, uint64_t value) {
  Receiver receiver = identify(inspector, value);
  if (receiver.is_object()) return receiver;
  if (!receiver.problem)
    throw Error(ErrorKind::bad_input, "that is nil; give an object or a class");
  refuse_stub(inspector, inspector.strip(value), hex(value));
  static constexpr std::array kReasons{
      "its memory cannot be read; check the address", "it is not aligned; check the address",
      "its isa is null; it may have been freed",
      "its isa does not lead to a class; it may have been freed",
      "it looks like a tagged pointer, but no class has that tag; check the address"};
  throw Error(ErrorKind::bad_input,
              hex(value) + " is not an object: " + kReasons[static_cast<size_t>(*receiver.problem)],
              value);
}

}  // namespace objcscope
