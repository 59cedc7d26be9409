// What a swizzled method runs, in terms that do not depend on where images are loaded.
#include "query/parts/implementation.h"
#include "query/parts/snapshot_scope.h"

namespace objcscope {
namespace {

std::string as_hex_digits(std::string_view bytes) {
  std::string digits;
  for (const char byte : bytes) digits += hex(0x100 | static_cast<uint8_t>(byte)).substr(3);
  return digits;
}

SavedCode saved_code(SnapshotScope& scope, uint64_t address, std::optional<std::string> name) {
  ImageSet& images = scope.inspector.images;
  const auto image = images.at(address);
  SavedCode code{std::move(name), scope.image_name(image), image && !scope.is_own(image)};
  const ImageHeader* header = scope.is_own(image) ? images.header(*image) : nullptr;
  if (header != nullptr) {
    if (!header->id.empty()) code.build = as_hex_digits(header->id);
    code.offset = address - images[*image].header;
  }
  return code;
}

}  // namespace

std::optional<bool> save_swizzle(SnapshotScope& scope, const Method& method, SavedList& list) {
  Inspector& inspector = scope.inspector;
  const auto replaced =
      method.list->kind == OwnerKind::runtime ? true : inspector.swizzles.is_replaced(method);
  if (replaced != true) return replaced;
  const Code code = code_of(inspector, method);
  const uint64_t runs = inspector.methods.code_behind(code.imp.value);
  list.swizzles.push_back({std::string(method.entry->name),
                           {saved_code(scope, runs, code.holds ? code.holds : code.symbol)}});
  return true;
}

}  // namespace objcscope
