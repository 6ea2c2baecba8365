#pragma once

#include "control/config/diagnostics.h"
#include "control/formats/dnsmasq/fields.h"
#include "control/formats/source_files.h"

// The lines of dnsmasq.conf, and of the files that it includes.

namespace leasehold::importer::masq {

struct Directive {
  SourceLocation place;
  std::string name;
  std::string value;

  // These throw Error if a quote is not closed.
  std::vector<formats::dnsmasq::LineField> fields() const;
  std::vector<std::string> texts() const;  // at least one
};

class Directives {
 public:
  // Throws Error.
  Directives(std::span<const std::string> paths, SourceFiles& files);

  // Those with one of `names`, in order. They count as read.
  std::vector<const Directive*> take(std::string_view names);
  bool has(std::string_view names) { return !take(names).empty(); }
  // Calls `read` for each, and notes what it cannot carry over.
  void for_each(std::string_view names, Notes& notes,
                const std::function<void(const Directive&)>& read);
  void note_unread(Notes& notes) const;

  SourceLocation start() const { return start_; }

 private:
  void read(const SourceFile& file, SourceFiles& files);
  void read_directory(const SourceFile& from, const Directive& directive, SourceFiles& files);

  SourceLocation start_;
  std::vector<Directive> all_;
  std::set<std::string, std::less<>> read_names_;
  std::set<std::pair<std::string_view, size_t>> files_;  // by base name and contents
};

}  // namespace leasehold::importer::masq
