#include "analysis/classes/swift_names.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <vector>

namespace objcscope {
namespace {

using Name = std::optional<std::string>;

constexpr size_t kMaxName = size_t{16} * 1024;

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// The letter for a class, a struct or an enum.
bool take_kind(std::string_view& text) {
  return take(text, "C") || take(text, "V") || take(text, "O");
}

std::optional<size_t> take_number(std::string_view& text) {
  size_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc()) return {};
  text.remove_prefix(static_cast<size_t>(end - text.data()));
  return number;
}

Name take_identifier(std::string_view& text) {
  const size_t length = take_number(text).value_or(0);
  if (length == 0 || length > text.size()) return {};
  std::string identifier(text.substr(0, length));
  text.remove_prefix(length);
  return identifier;
}

/// A type in the old mangling, where a letter for each kind comes before the names.
class RuntimeName {
 public:
  explicit RuntimeName(std::string_view text) : text_(text) {}

  Name whole() {
    const Name name = type(0);
    return text_.empty() ? name : std::nullopt;
  }

 private:
  static constexpr int kMaxDepth = 64;

  Name type(int depth) {
    if (depth > kMaxDepth) return {};
    if (take(text_, "G")) {
      const Name base = context(depth + 1);
      const Name arguments = list(", ", [&] { return type(depth + 1); });
      return base && arguments ? Name(*base + "<" + *arguments + ">") : std::nullopt;
    }
    if (take(text_, "T")) {
      const Name elements = list(", ", [&] { return type(depth + 1); });
      return elements ? Name("(" + *elements + ")") : std::nullopt;
    }
    if (take(text_, "P")) {
      const Name protocols = list(" & ", [&] { return member_of(context(depth + 1)); });
      return protocols == "" ? "Any" : protocols;
    }
    return context(depth);
  }

  template <class Item>
  Name list(std::string_view separator, Item item) {
    std::string joined;
    while (!take(text_, "_")) {
      const Name next = item();
      if (!next || joined.size() > kMaxName) return {};
      joined.append(joined.empty() ? "" : separator).append(*next);
    }
    return joined;
  }

  // A module, or a class, struct or enum in another context.
  Name context(int depth) {
    if (depth > kMaxDepth) return {};
    if (take_kind(text_)) return member_of(context(depth + 1));
    if (take(text_, "s")) return "Swift";
    return take(text_, "S") ? substitution() : remember(take_identifier(text_));
  }

  Name member_of(const Name& parent) {
    // A private type carries a hash of its file's name.
    if (take(text_, "P")) take_identifier(text_);
    const Name name = take_identifier(text_);
    if (!parent || !name || parent->size() > kMaxName) return {};
    return remember(parent->empty() ? *name : *parent + "." + *name);
  }

  Name substitution() {
    static constexpr std::pair<std::string_view, std::string_view> kStandard[] = {
        {"o", ""},  // Types from C and Objective-C are known by their bare names.
        {"C", ""},
        {"a", "Swift.Array"},
        {"b", "Swift.Bool"},
        {"d", "Swift.Double"},
        {"f", "Swift.Float"},
        {"i", "Swift.Int"},
        {"q", "Swift.Optional"},
        {"S", "Swift.String"},
        {"u", "Swift.UInt"}};
    for (const auto& [letter, name] : kStandard) {
      if (take(text_, letter)) return std::string(name);
    }
    const auto number = take_number(text_);
    const size_t index = number ? *number + 1 : 0;
    return take(text_, "_") && index < seen_.size() ? Name(seen_[index]) : std::nullopt;
  }

  Name remember(Name name) {
    if (name) seen_.push_back(*name);
    return name;
  }

  std::string_view text_;
  std::vector<std::string> seen_;
};

/// A descriptor's symbol in today's mangling, where an identifier may reuse the words of earlier
/// ones: in 7ShopKit0A4ViewC, the second is ShopView.
class DescriptorSymbol {
 public:
  explicit DescriptorSymbol(std::string_view text) : text_(text) {}

  Name whole() {
    Name name = take(text_, "s") ? "Swift" : identifier();
    while (name && text_ != "Mn") {
      const Name part = identifier();
      if (!part || !take_kind(text_)) return {};
      name->append(".").append(*part);
    }
    return name;
  }

 private:
  static bool is_upper(char c) { return std::isupper(static_cast<unsigned char>(c)) != 0; }

  Name identifier() {
    if (!take(text_, "0")) return literal();
    // Each letter stands for a word, and a capital for the last of them.
    std::string joined;
    for (bool more = true; more;) {
      while (more && !text_.empty() && std::isalpha(static_cast<unsigned char>(text_[0])) != 0) {
        more = !is_upper(text_[0]);
        const auto index = static_cast<size_t>(text_[0] - (more ? 'a' : 'A'));
        if (index >= words_.size() || joined.size() > kMaxName) return {};
        joined += words_[index];
        text_.remove_prefix(1);
      }
      if (take(text_, "0")) break;
      const Name part = literal();
      if (!part) return {};
      joined += *part;
    }
    return joined.empty() ? std::nullopt : Name(joined);
  }

  Name literal() {
    Name text = take_identifier(text_);
    std::string word;
    for (const char c : text.value_or("") + "_") {
      if (c == '_' || (!word.empty() && is_upper(c) && !is_upper(word.back()))) {
        if (word.size() > 1) words_.push_back(word);
        word.clear();
      }
      if (c != '_' && (!word.empty() || std::isdigit(static_cast<unsigned char>(c)) == 0))
        word += c;
    }
    return text;
  }

  std::string_view text_;
  std::vector<std::string> words_;
};

// Splits before and after each bracket and comma, and drops the spaces.
std::vector<std::string> pieces(std::string_view name) {
  std::vector<std::string> found(1);
  for (const char c : name) {
    if (std::string_view("<>(),&").find(c) != std::string_view::npos) {
      found.insert(found.end(), {std::string(1, c), ""});
    } else if (c != ' ') {
      found.back() += c;
    }
  }
  return found;
}

}  // namespace

std::optional<std::string> demangle_swift(std::string_view name) {
  if (name.starts_with("_TtC") || name.starts_with("_TtGC") || name.starts_with("_TtP"))
    return RuntimeName(name.substr(3)).whole();
  return take(name, "$s") ? DescriptorSymbol(name).whole() : std::nullopt;
}

std::optional<std::string> mangle_swift(std::string_view name) {
  const size_t dot = name.find('.');
  if (dot == std::string_view::npos || dot != name.rfind('.')) return {};
  const auto counted = [](std::string_view part) {
    return std::to_string(part.size()).append(part);
  };
  const std::string_view module = name.substr(0, dot);
  return "_TtC" + (module == "Swift" ? "s" : counted(module)) + counted(name.substr(dot + 1));
}

bool is_generic_name(std::string_view text) {
  const size_t bracket = text.find('<');
  return bracket != 0 && bracket != std::string_view::npos &&
         text.find_first_of("([\"'*& ") > bracket;
}

bool same_swift_name(std::string_view typed, std::string_view name, bool qualified) {
  return std::ranges::equal(pieces(typed), pieces(name), [&](const auto& given, const auto& full) {
    return given == full || (!qualified && !given.empty() && full.ends_with("." + given));
  });
}

}  // namespace objcscope
