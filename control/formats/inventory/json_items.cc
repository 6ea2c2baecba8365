#include "control/formats/inventory/json_items.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "base/error.h"
#include "base/text.h"
#include "control/formats/source_files.h"
#include "control/formats/text_cursor.h"

namespace leasehold::formats::inventory {
namespace {

constexpr size_t max_members = 1000;  // of one object, which takes quadratic time to build
constexpr size_t max_values_of_an_item = 1'000'000;

// GraphQL has "device_list".
bool names_list_of_items(std::string_view key) {
  constexpr std::string_view keys[] = {"results", "hosts", "devices", "servers", "machines",
                                       "nodes",   "items", "records", "data"};
  return std::ranges::count(keys, lower_case(key)) != 0 || key.ends_with("_list");
}

// The handler of Json::sax_parse. Its members return true to go on, or throw Malformed.
class ItemBuilder {
 public:
  explicit ItemBuilder(const std::function<void(const Json&)>& visit) : visit_(visit) {}

  bool null() { return add(nullptr); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(int64_t value) { return add(value); }
  bool number_unsigned(uint64_t value) { return add(value); }
  bool number_float(double value, const std::string& /*text*/) { return add(value); }
  bool string(std::string& value) { return add(std::move(value)); }
  static bool binary(Json::binary_t& /*value*/) { return false; }
  bool start_object(size_t /*size*/) { return open(Json::object()); }
  bool start_array(size_t /*size*/) { return open(Json::array()); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(std::string& name) {
    Open& object = open_.back();
    if (object.value.contains(name))
      throw Malformed(fmt::format("an object has the key {} twice; remove one", in_quotes(name)));
    if (object.value.size() == max_members)
      throw Malformed(fmt::format("an object has over {} keys; export fewer", max_members));
    object.key = std::move(name);
    return true;
  }

  static bool parse_error(size_t /*at*/, const std::string& token,
                          const Json::exception& /*error*/) {
    throw Malformed(
        fmt::format("this is not valid JSON in UTF-8, at the end of {}; correct it",
                    in_quotes(token.substr(token.size() - std::min(token.size(), size_t{30})))));
  }

  // A machine's interfaces may lie on two pages, so a part of the pages would take MACs away.
  void check_pages(const std::string& file_name) const {
    if (count_ ? *count_ == paged_items_ : !has_next_) return;
    throw Error(fmt::format(
        "{}: the pages hold {} items{}; fetch each page once, and join them into one file",
        file_name, paged_items_, count_ ? fmt::format(" of {}", *count_) : ", and more follow"));
  }

 private:
  struct Open {
    Json value;
    std::string key;           // of the member that is being read
    bool holds_items = false;  // a list of them, or an object around one
    size_t items = 0;
  };

  // A host too may have a list of "nodes" or "data", so below the top only NetBox's own keys count.
  bool is_at_items(bool is_list) const {
    if (open_.empty()) return is_list;
    const Open& outer = open_.back();
    if (outer.value.is_array()) return is_list && outer.holds_items;
    if (!is_list) return false;
    if (open_.size() == 1) return names_list_of_items(outer.key);
    if (open_.size() != 2) return false;
    return open_.front().value.is_array()
               ? outer.key == "results"
               : open_.front().key == "data" && names_list_of_items(outer.key);
  }

  bool open(Json value) {
    if (open_.size() == max_nesting)
      throw Malformed(fmt::format("values nest over {} deep; check the brackets", max_nesting));
    const bool holds_items = is_at_items(value.is_array());
    open_.push_back({.value = std::move(value), .holds_items = holds_items});
    return true;
  }

  bool close() {
    Open closed = std::move(open_.back());
    open_.pop_back();
    if (!closed.holds_items) return add(std::move(closed.value));
    if (closed.value.is_object()) note_page(closed);
    if (open_.empty()) return true;
    open_.back().holds_items = true;
    open_.back().items += closed.items;
    return true;
  }

  bool add(Json value) {
    if (++values_ > max_values_of_an_item)
      throw Malformed(
          fmt::format("an item has over {} values; export fewer", max_values_of_an_item));
    if (!open_.empty() && open_.back().value.is_object()) {
      open_.back().value[open_.back().key] = std::move(value);
    } else if (!open_.empty() && !open_.back().holds_items) {
      open_.back().value.push_back(std::move(value));
    } else {
      if (!open_.empty()) ++open_.back().items;
      values_ = 0;
      visit_(value);
    }
    return true;
  }

  void note_page(const Open& page) {
    const Json& keys = page.value;
    if (keys.contains("errors") && !keys["errors"].empty())
      throw Malformed("the answer reports errors, so it may lack hosts; export it again");
    if (!keys.contains("next")) return;
    paged_items_ += page.items;
    has_next_ = !keys["next"].is_null();
    if (keys.contains("count") && keys["count"].is_number_unsigned())
      count_ = std::max(count_.value_or(0), keys["count"].get<size_t>());
  }

  const std::function<void(const Json&)>& visit_;
  std::vector<Open> open_;
  size_t values_ = 0;
  size_t paged_items_ = 0;
  std::optional<size_t> count_;
  bool has_next_ = false;
};

}  // namespace

void for_each_json_item(std::string_view text, const std::string& file_name,
                        const std::function<void(const Json&)>& visit) {
  std::istringstream stream{std::string(text)};
  ItemBuilder builder(visit);
  try {
    while (!(stream >> std::ws).eof()) {
      Json::sax_parse(stream, &builder, Json::input_format_t::json, /*strict=*/false,
                      /*ignore_comments=*/true);
    }
  } catch (const Malformed& fault) {
    if (stream.eof())
      throw Error(file_name + ": the file ends in the middle of its JSON; export it again");
    const std::string_view read = text.substr(0, static_cast<size_t>(stream.tellg()) - 1);
    throw Error(
        fmt::format("{}:{}: {}", file_name, std::ranges::count(read, '\n') + 1, fault.what()));
  }
  builder.check_pages(file_name);
}

}  // namespace leasehold::formats::inventory
