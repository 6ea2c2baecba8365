#include "control/formats/kea/json.h"

#include <algorithm>
#include <charconv>
#include <deque>

#include "base/text.h"
#include "control/config/values.h"

namespace leasehold::formats {
namespace {

class KeaJsonParser {
 public:
  KeaJsonParser(SourceFile file, SourceFiles& files) : files_(files) { open(std::move(file)); }

  KeaJson whole() {
    KeaJson json = value("", 0);
    if (skip_space()) refuse("something follows the last }", "remove it");
    return json;
  }

 private:
  struct Source {
    SourceFile file;
    std::string_view rest;
    unsigned line = 1;
  };

  void open(SourceFile file) {
    sources_.push_back({std::move(file)});
    rest() = sources_.back().file.text;
  }

  std::string_view& rest() { return sources_.back().rest; }
  SourceLocation here() const { return {sources_.back().file.name, sources_.back().line}; }
  [[noreturn]] void refuse(const std::string& cause, const std::string& remedy) const {
    fail(here(), cause, remedy);
  }

  std::string_view advance(size_t size) {
    const std::string_view passed = rest().substr(0, size);
    sources_.back().line += static_cast<unsigned>(std::ranges::count(passed, '\n'));
    rest().remove_prefix(passed.size());
    return passed;
  }

  std::string_view advance_past(std::string_view end) {
    const size_t at = rest().find(end, 2);
    if (at == std::string_view::npos) refuse("this is never closed", "add " + std::string(end));
    return advance(at + end.size());
  }

  // Returns whether anything follows.
  bool skip_space() {
    for (;;) {
      advance(rest().find_first_not_of(" \t\n"));
      if (rest().starts_with('#') || rest().starts_with("//")) {
        advance(rest().find('\n'));
      } else if (rest().starts_with("/*")) {
        advance_past("*/");
      } else if (rest().starts_with("<?")) {
        include();
      } else if (rest().empty() && sources_.size() > 1) {
        sources_.pop_back();
      } else {
        return !rest().empty();
      }
    }
  }

  void include() {
    const auto parts = split(advance_past("?>"), "\"");
    if (parts.size() != 3 || parts[0].find("include") == std::string_view::npos)
      refuse("the directive is malformed", "write it like <?include \"file\"?>");
    open(files_.include(sources_.back().file, here().line, std::string(parts[1])));
  }

  bool take(char letter) {
    if (!skip_space() || rest().front() != letter) return false;
    advance(1);
    return true;
  }

  KeaJson value(const std::string& key, unsigned depth) {
    if (depth > max_nesting) refuse("brackets nest more than 64 deep", "flatten them");
    skip_space();
    KeaJson json{.place = here(), .key = key};
    if (take('{')) {
      read_children(json, '}', depth);
    } else if (take('[')) {
      json.kind = KeaJson::Kind::list;
      read_children(json, ']', depth);
    } else if (take('"')) {
      json.kind = KeaJson::Kind::string;
      json.scalar = string();
    } else {
      json.kind = KeaJson::Kind::word;
      json.scalar = normalized(advance(rest().find_first_of(" \t\n,]}#/")));
      const bool is_number = json.scalar.find_first_not_of("0123456789+-.e") == json.scalar.npos;
      if (json.scalar.empty() ||
          (!is_number && json.scalar != "true" && json.scalar != "false" && json.scalar != "null"))
        refuse("a value is missing or malformed", "put text in straight double quotes");
    }
    return json;
  }

  void read_children(KeaJson& parent, char closing, unsigned depth) {
    std::set<std::string> keys;
    for (bool may_follow = true; !take(closing);) {
      if (take(',')) {
        may_follow = true;
        continue;
      }
      if (!skip_space())
        fail(parent.place, "this is never closed", std::string("add its ") + closing);
      if (!std::exchange(may_follow, false))
        refuse(std::string("a comma or ") + closing + " is missing before this", "add it");
      std::string key = parent.key.substr(0, 64);
      if (closing == '}') {
        if (!take('"')) refuse("a key is missing", "put it in straight double quotes");
        key = string();
        if (!take(':')) refuse("a colon is missing after the key", "add it");
        if (!keys.insert(key).second) refuse(in_quotes(key) + " is given twice", "keep one");
      }
      parent.children.push_back(value(key, depth + 1));
    }
  }

  std::string string() {
    std::string text;
    for (;;) {
      text += advance(rest().find_first_of("\"\\\n"));
      if (rest().empty() || rest().front() == '\n') refuse("a quote is not closed", "close it");
      if (advance(1) == "\"") return text;
      text += escape();
    }
  }

  // Kea's \u stands for one byte.
  char escape() {
    constexpr std::string_view written = "\"\\/bfnrt", meant = "\"\\/\b\f\n\r\t";
    const std::string_view letter = advance(1);
    if (!letter.empty() && written.find(letter) != written.npos) return meant[written.find(letter)];
    const std::string_view digits = rest().substr(0, 4);
    uint8_t byte = 0;
    const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), byte, 16);
    if (letter != "u" || failure != std::errc() || end - digits.begin() != 4)
      refuse("a backslash starts no escape that Kea knows",
             "double it, or write the character itself");
    advance(4);
    return static_cast<char>(byte);
  }

  SourceFiles& files_;
  std::deque<Source> sources_;
};

void require(bool holds, const KeaJson& json, const std::string& what) {
  if (!holds) fail(json.place, in_quotes(json.key) + " is not " + what, "correct it");
}

}  // namespace

const KeaJson* KeaJson::find(std::string_view name) const {
  const auto found = std::ranges::find(members(), name, &KeaJson::key);
  return found == children.end() ? nullptr : &*found;
}

const KeaJson& KeaJson::at(std::string_view name) const {
  const KeaJson* member = find(name);
  if (member == nullptr) fail(place, "this entry has no " + in_quotes(name), "add it");
  return *member;
}

const std::string& KeaJson::text() const {
  require(kind == Kind::string, *this, "text in quotes");
  return scalar;
}

int64_t KeaJson::number() const {
  const int64_t value = parse_decimal<int64_t>(scalar).value_or(-1);
  require(value >= 0 && value <= UINT32_MAX, *this, "a whole number of 32 bits");
  return value;
}

bool KeaJson::flag() const {
  require(scalar == "true" || scalar == "false", *this, "true or false");
  return scalar == "true";
}

const std::vector<KeaJson>& KeaJson::items() const {
  require(kind == Kind::list, *this, "a list in [ ]");
  return children;
}

const std::vector<KeaJson>& KeaJson::members() const {
  require(kind == Kind::map, *this, "a map in { }");
  return children;
}

std::string KeaJson::text_at(std::string_view name, std::string_view otherwise) const {
  return find(name) != nullptr ? at(name).text() : std::string(otherwise);
}

bool KeaJson::flag_at(std::string_view name, bool otherwise) const {
  return find(name) != nullptr ? at(name).flag() : otherwise;
}

std::span<const KeaJson> KeaJson::items_at(std::string_view name) const {
  return find(name) != nullptr ? std::span(at(name).items()) : std::span<const KeaJson>();
}

KeaJson parse_kea_json(SourceFile file, SourceFiles& files) {
  return KeaJsonParser(std::move(file), files).whole();
}

}  // namespace leasehold::formats
