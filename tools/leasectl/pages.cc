#include "tools/leasectl/pages.h"

#include <fmt/core.h>
#include <simdjson.h>

#include <future>
#include <nlohmann/json.hpp>

// A listing may have millions of items, so simdjson reads it: an api::Json of each would take
// ten times as long as all the rest.

namespace leasehold::leasectl {
namespace {

namespace dom = simdjson::dom;

void add_cell(TextTable& table, dom::object item, const PagedList::Column& column) {
  dom::element value;
  std::string_view text;
  if (item[column.key].get(value) != simdjson::SUCCESS || value.is_null())
    return table.add_cell(column.if_null);
  if (value.get(text) != simdjson::SUCCESS || text.empty())
    return table.add_cell(cell(Json::parse(simdjson::minify(value))));
  uint64_t length = 0;
  if (column.length_key.empty() || item[column.length_key].get(length) != simdjson::SUCCESS)
    return table.add_cell(text);
  table.add_cell(fmt::format("{}/{}", text, length));
}

class Printer {
 public:
  Printer(const PagedList& listing, bool as_json)
      : listing_(listing), as_json_(as_json), table_(titles_of(listing)) {}

  void print(dom::array items) { as_json_ ? print_json(items) : print_table(items); }
  void finish() const {
    if (as_json_) fmt::print("{}]\n", has_items_ ? '\n' : '[');
  }

 private:
  static std::vector<TextTable::Column> titles_of(const PagedList& listing) {
    std::vector<TextTable::Column> titles;
    for (const PagedList::Column& column : listing.columns) titles.push_back({column.title});
    return titles;
  }

  void print_json(dom::array items) {
    lines_.clear();
    for (const dom::element item : items) {
      lines_ += std::exchange(has_items_, true) ? ",\n  " : "[\n  ";
      lines_ += simdjson::minify(item);
    }
    print_text(lines_);
  }

  void print_table(dom::array items) {
    for (const dom::object item : items) {
      for (const PagedList::Column& column : listing_.columns) add_cell(table_, item, column);
    }
    table_.print();
  }

  const PagedList& listing_;
  bool as_json_;
  bool has_items_ = false;
  std::string lines_;
  TextTable table_;
};

}  // namespace

// The server writes each page while the one before is printed.
void print_pages(const Invocation& invocation, const PagedList& listing, http::Fields query) {
  query["limit"] = "20000";
  const auto fetch = [&] {
    return std::async(std::launch::async, &Invocation::get_text, &invocation, listing.path, query);
  };
  Printer printer(listing, invocation.json);
  dom::parser parser;
  try {
    for (std::future<std::string> coming = fetch(); coming.valid();) {
      const dom::object page = parser.parse(coming.get());
      if (const dom::element next = page["next"]; !next.is_null()) {
        query["after"] = std::string_view(next);
        coming = fetch();
      }
      printer.print(page[listing.member]);
    }
  } catch (const simdjson::simdjson_error&) {
    invocation.reject_answer(200);
  }
  printer.finish();
}

}  // namespace leasehold::leasectl
