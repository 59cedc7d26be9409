#include "listing/plain_listing.h"

#include <algorithm>
#include <cstring>

namespace objcscope {
namespace {

using Lists = std::span<const MethodListInfo>;

constexpr size_t kFoldAbove = 12;
constexpr size_t kLastColumn = 56;
constexpr size_t kBeforeSelector = 9;
// Small enough for malloc to use the same pages for each copy that is made on the way out.
constexpr size_t kPieceBytes = size_t{48} << 10;

// It needs no escaping or demangling, and is one column a character.
bool is_plain(std::string_view name) {
  // Eight characters at a time. The top bit gets set in any that is below ' ' or above '~'.
  constexpr uint64_t kEach = 0x0101010101010101;
  uint64_t odd = 0;
  const auto check = [&](size_t at, size_t count) {
    uint64_t word = kEach * ' ';
    std::memcpy(&word, name.data() + at, count);
    odd |= (word - kEach * ' ') | (word + kEach) | word;
  };
  for (size_t at = 0; at + 8 < name.size(); at += 8) check(at, 8);
  if (name.size() >= 8) {
    check(name.size() - 8, 8);
  } else if (!name.empty()) {
    check(0, name.size());
  }
  return (odd & kEach * 0x80) == 0 && name.find("_Tt") == name.npos;
}

bool is_plain(const MethodListInfo& list, bool live) {
  if (list.error || !list.image || (live && !list.attached) ||
      list.owner_kind == OwnerKind::runtime || (list.system && list.methods.size() > kFoldAbove)) {
    return false;
  }
  return is_plain(list.owner) && is_plain(list.class_) && is_plain(*list.image) &&
         std::ranges::all_of(list.methods, [](const MethodInfo& method) {
           return !method.shadowed && method.wins_over.empty() && method.replaced != true &&
                  !method.origin && is_plain(method.selector);
         });
}

size_t head_width(const MethodListInfo& list) {
  return std::to_string(list.index).size() + list.owner.size() + 6;
}

void pad(std::string& out, size_t width, size_t column) {
  out.append(column - std::min(width, column), ' ');
}

// There is one for each method of the app, so it starts as blanks and is filled in.
void add_row(char sign, const MethodInfo& method, size_t column, std::string& out) {
  const std::string imp = hex(method.imp.value);
  const size_t before_imp = std::max(column, kBeforeSelector + method.selector.size()) + 2;
  const size_t start = out.size() + 1;
  out.resize(start + before_imp + imp.size(), ' ');
  out[start - 1] = '\n';
  out[start + kBeforeSelector - 1] = sign;
  method.selector.copy(&out[start + kBeforeSelector], method.selector.size());
  imp.copy(&out[start + before_imp], imp.size());
}

// One side of one class.
void add_group(Lists lists, bool with_bold, std::string& out) {
  const std::string_view bold = with_bold ? "\1" : "";
  const std::string_view regular = with_bold ? "\2" : "";
  size_t column = 0;
  for (const MethodListInfo& list : lists) {
    column = std::max(column, head_width(list));
    for (const MethodInfo& method : list.methods)
      column = std::max(column, kBeforeSelector + method.selector.size());
  }
  column = std::min(column, kLastColumn);
  const bool instance = lists[0].side == Side::instance;
  out.append(out.empty() ? "" : "\n\n").append(bold).append(lists[0].class_).append(": ");
  out.append(std::to_string(lists.size())).append(instance ? " instance" : " class");
  out.append(lists.size() == 1 ? " method list" : " method lists, searched top to bottom");
  out.append(regular);
  for (const MethodListInfo& list : lists) {
    out.append("\n  [").append(std::to_string(list.index)).append("] ");
    out.append(bold).append(list.owner).append(regular);
    pad(out, head_width(list), column);
    out.append("   ").append(*list.image);
    for (const MethodInfo& method : list.methods) {
      add_row(instance ? '-' : '+', method, column, out);
    }
  }
}

}  // namespace

PlainListing plain_listing(Inspector& inspector, std::optional<Side> side,
                           const std::optional<ImagePattern>& image, bool with_bold) {
  constexpr size_t kMaxLists = 999;  // A larger count is printed with a comma.
  const bool live = inspector.target.has_process();
  std::vector<PlainText> plain;
  std::string text;
  size_t place = 0;
  const auto end_piece = [&] {
    if (!text.empty()) plain.push_back({place, {text}});
    text.clear();
  };
  const auto take = [&](size_t before, Lists lists) {
    if (lists.size() > kMaxLists ||
        !std::ranges::all_of(lists, [&](const auto& list) { return is_plain(list, live); })) {
      return false;
    }
    if (before != place || text.size() > kPieceBytes) end_piece();
    place = before;
    add_group(lists, with_bold, text);
    return true;
  };
  MethodsResult rest = list_all_methods(inspector, side, image, take);
  end_piece();
  return {std::move(rest), std::move(plain)};
}

}  // namespace objcscope
