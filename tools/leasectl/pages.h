#pragma once

#include "tools/leasectl/output.h"

namespace leasehold::leasectl {

// How a listing becomes a table.
struct PagedList {
  struct Column {
    std::string title;
    std::string key;  // of the item's member, which is shown as by cell()
    std::string if_null = "-";
    std::string length_key;  // of a member that follows after a slash, where the item has it
  };

  std::string path;
  std::string member;  // of each page: the array of items
  std::vector<Column> columns;
};

// Follows a listing's pages, and prints their items as one table or one JSON array.
void print_pages(const Invocation& invocation, const PagedList& listing, http::Fields query = {});

}  // namespace leasehold::leasectl
