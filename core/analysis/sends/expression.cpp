#include "analysis/sends/expression.h"

#include <cctype>
#include <charconv>
#include <memory>
#include <optional>

#include "target/error.h"

namespace objcscope {
namespace {

using Kind = Expression::Step::Kind;

constexpr int kMaxDepth = 32;
constexpr size_t kMaxLength = 4096;

bool is_name_character(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || c == '$' || byte >= 0x80;
}

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && std::isspace(static_cast<unsigned char>(text.front())) != 0)
    text.remove_prefix(1);
  return text.substr(0, text.find_last_not_of(" \t\r\n;") + 1);
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(trimmed(text)) {
    if (text_.size() > kMaxLength) throw Error(ErrorKind::bad_input, "that expression is too long");
    if (text_.starts_with("@\"")) text_.remove_prefix(1);
    if (text_.size() > 1 && text_.front() == text_.back() &&
        (text_[0] == '"' || text_[0] == '\'')) {
      text_ = trimmed(text_.substr(1, text_.size() - 2));
    }
  }

  // As in C, a prefix binds before an offset does: `&a+8`.
  Expression operand(int depth, bool with_offsets = true) {
    if (depth > kMaxDepth) fail("less nesting");
    skip_casts();
    const size_t start = at_;
    Expression result;
    if (const char prefix = peek(); prefix == '&' || prefix == '*') {
      ++at_;
      result = operand(depth + 1, false);
      result.steps.push_back({prefix == '&' ? Kind::address_of : Kind::dereference});
      if (with_offsets) postfix(result, true);
    } else {
      result = primary(depth);
      if (!postfix(result, with_offsets) && text_[start] == '(') return result;
    }
    result.text = trimmed(text_.substr(start, at_ - start));
    return result;
  }

  bool take(std::string_view token) {
    peek();
    if (!text_.substr(at_).starts_with(token)) return false;
    at_ += token.size();
    return true;
  }

  void finish() {
    if (peek() != '\0') fail("the end");
  }

 private:
  [[noreturn]] void fail(const std::string& expected) const {
    const std::string rest(text_.substr(at_));
    throw Error(ErrorKind::bad_input, "cannot read '" + std::string(text_) + "': expected " +
                                          expected +
                                          (rest.empty() ? " at its end" : " at '" + rest + "'"));
  }

  char peek() {
    while (at_ < text_.size() && std::isspace(static_cast<unsigned char>(text_[at_])) != 0) ++at_;
    return at_ < text_.size() ? text_[at_] : '\0';
  }

  std::string word() {
    peek();
    const size_t start = at_;
    while (at_ < text_.size() && is_name_character(text_[at_])) ++at_;
    return std::string(text_.substr(start, at_ - start));
  }

  std::string required_word(const std::string& expected) {
    std::string name = word();
    if (name.empty()) fail(expected);
    return name;
  }

  // Moves past one character, one literal, or one bracketed group with all that it holds.
  void skip_balanced() {
    size_t depth = 0;
    do {
      if (at_ >= text_.size()) fail("a closing bracket");
      const char c = text_[at_++];
      if (c == '(' || c == '[' || c == '{') ++depth;
      if ((c == ')' || c == ']' || c == '}') && depth > 0) --depth;
      if (c != '"' && c != '\'') continue;
      while (at_ < text_.size() && text_[at_] != c) at_ += text_[at_] == '\\' ? 2 : 1;
      at_ = std::min(at_ + 1, text_.size());
    } while (depth > 0);
  }

  // Parentheses are a cast if an operand follows them. In `[(a) b]` one seems to, so there a
  // lone word before `]` or `:` is taken for the selector.
  void skip_casts() {
    while (peek() == '(') {
      const size_t open = at_;
      skip_balanced();
      const size_t after = at_;
      const char next = peek();
      bool cast = next != '\0' && std::string_view("([&*").find(next) != std::string_view::npos;
      if (!word().empty()) cast = peek() != ']' && peek() != ':';
      at_ = cast ? after : open;
      if (!cast) return;
    }
  }

  uint64_t number(std::string_view digits) {
    const bool hexadecimal = digits.starts_with("0x") || digits.starts_with("0X");
    if (hexadecimal) digits.remove_prefix(2);
    uint64_t value = 0;
    const char* first = std::to_address(digits.begin());
    const char* last = first + digits.size();
    const auto [end, error] = std::from_chars(first, last, value, hexadecimal ? 16 : 10);
    if (error == std::errc() && end == last) return value;
    throw Error(
        ErrorKind::bad_input,
        "'" + std::string(text_) + "' is not an address; write one as 0x and up to 16 hex digits");
  }

  Expression primary(int depth) {
    if (take("(")) {
      Expression inner = operand(depth + 1);
      if (!take(")")) fail("')'");
      return inner;
    }
    if (take("[")) return send(depth);
    if (text_.substr(at_).starts_with("::")) return static_of("");
    if (const char sign = peek(); take("+[") || take("-[")) {
      std::string method = sign + ("[" + key_before(']')) + "]";
      return static_of(std::move(method));
    }
    if (take("<")) {  // What -description prints: <Student: 0x6000...; more>
      at_ = std::min(text_.find("0x", at_), text_.size());
      const uint64_t address = number(required_word("an address"));
      at_ = std::max(at_, text_.rfind('>') + 1);
      return {.base = Expression::Base::number, .number = address};
    }
    std::string name = required_word("a variable, a class, a register or an address");
    if (name == "objc_getAssociatedObject" && take("(")) {
      Expression holder = operand(depth + 1);
      if (!take(",")) fail("','");
      holder.steps.push_back({Kind::association, key_before(')')});
      return holder;
    }
    if (text_.substr(at_).starts_with("::")) return static_of(std::move(name));
    if (name[0] == '$') return {.base = Expression::Base::register_, .name = name.substr(1)};
    if (name == "nil" || name == "Nil" || name == "NULL") name = "0";
    if (std::isdigit(static_cast<unsigned char>(name[0])) == 0) return {.name = name};
    return {.base = Expression::Base::number, .number = number(name)};
  }

  // +[Store shared], or with the variable's name, +[Store shared]::instance. A global is ::name.
  Expression static_of(std::string function) {
    return {.base = Expression::Base::static_,
            .name = take("::") ? required_word("a static's name") : "",
            .function = std::move(function)};
  }

  // Keys take too many forms to parse, and most are only compared with how a key is printed.
  std::string key_before(char closer) {
    const size_t start = at_;
    while (peek() != closer) skip_balanced();
    const std::string key(trimmed(text_.substr(start, at_ - start)));
    if (key.empty()) fail("an index or a key");
    ++at_;
    return key;
  }

  bool postfix(Expression& expression, bool with_offsets) {
    const size_t before = expression.steps.size();
    while (true) {
      // Swift's unwrapping: an Optional of a class is the pointer itself.
      if (at_ < text_.size() && (text_[at_] == '!' || text_.substr(at_).starts_with("?."))) {
        ++at_;
      } else if (take("->")) {
        expression.steps.push_back({Kind::arrow, required_word("a member's name")});
      } else if (take(".")) {
        expression.steps.push_back({Kind::dot, required_word("a member's name")});
        take("()");
      } else if (take("[")) {
        expression.steps.push_back({Kind::index, key_before(']')});
      } else if (const char sign = peek(); with_offsets && (sign == '+' || sign == '-')) {
        ++at_;
        if (std::isdigit(static_cast<unsigned char>(peek())) == 0) fail("an offset in bytes");
        const uint64_t bytes = number(word());
        expression.steps.push_back({Kind::offset, {}, sign == '+' ? bytes : 0 - bytes});
      } else {
        return expression.steps.size() > before;
      }
    }
  }

  Expression send(int depth) {
    Expression result{.base = Expression::Base::send};
    result.receiver = std::make_shared<Expression>(operand(depth + 1));
    result.name = required_word("a selector");
    if (take("]")) return result;
    if (!take(":")) fail("':' or ']'");
    result.name += ':';
    // Arguments are passed over. Each further colon ends a keyword, unless a `?` claims it.
    for (int conditionals = 0; !take("]");) {
      const std::string keyword = word();
      if (take(":")) {
        if (conditionals == 0) result.name += keyword + ":";
        conditionals = std::max(conditionals - 1, 0);
      } else if (keyword.empty()) {
        if (peek() == '?') ++conditionals;
        skip_balanced();
      }
    }
    return result;
  }

  std::string_view text_;
  size_t at_ = 0;
};

// "-[Foo bar]: unrecognized selector sent to instance 0x1234", with anything around it.
std::optional<std::string> unrecognized_send(std::string_view line) {
  const size_t end = line.find("]: unrecognized selector sent to ");
  const size_t start = line.rfind(' ', end);
  const size_t address = line.find("0x", end);
  if (start == std::string_view::npos || address == std::string_view::npos) return {};
  const size_t last = line.find_first_not_of("0123456789abcdefABCDEF", address + 2);
  return "[" + std::string(line.substr(address, last - address)) +
         std::string(line.substr(start, end + 1 - start));
}

}  // namespace

Expression parse_expression(std::string_view text) {
  Parser parser(text);
  Expression expression = parser.operand(0);
  parser.finish();
  return expression;
}

Expression parse_send(std::string_view text) {
  const std::optional<std::string> pasted = unrecognized_send(text);
  Parser parser(pasted ? *pasted : text);
  if (parser.take("-[") || parser.take("+[")) {
    throw Error(
        ErrorKind::bad_input,
        "that names a method, which `objc resolve` looks up; a send is [receiver selector]");
  }
  Expression expression = parser.operand(0);
  const bool assigned = parser.take("=");
  if (!assigned) parser.finish();
  if (expression.steps.empty() && expression.base == Expression::Base::send && !assigned)
    return expression;
  if (expression.steps.empty() || expression.steps.back().kind != Kind::dot) {
    throw Error(ErrorKind::bad_input, "'" + std::string(trimmed(text)) +
                                          "' is not a message send; write [receiver selector]");
  }
  std::string selector = expression.steps.back().member;
  if (assigned) {
    selector[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(selector[0])));
    selector = "set" + selector + ":";
  }
  const std::string whole = expression.text;
  expression.steps.pop_back();
  expression.text = whole.substr(0, whole.rfind('.'));
  return {.base = Expression::Base::send,
          .name = selector,
          .receiver = std::make_shared<Expression>(std::move(expression)),
          .text = whole};
}

}  // namespace objcscope
