#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace leasehold {

// Tells which file each line of a text is from, where the text was joined from a main file and
// those that it includes.
class LineOrigins {
 public:
  struct Origin {
    std::string_view file;  // empty for the main file
    unsigned line = 0;
  };

  // The lines from `first` up to `end` begin at `origin`. Call it in the order of the lines.
  void add(unsigned first, unsigned end, Origin origin) {
    if (!runs_.empty() && runs_.back().end == first && runs_.back().file == origin.file &&
        runs_.back().line_of(first) == origin.line) {
      runs_.back().end = end;
    } else {
      runs_.push_back({first, end, origin.line, std::string(origin.file)});
    }
  }

  Origin of(unsigned line) const {
    const auto run = std::ranges::upper_bound(runs_, line, {}, &Run::end);
    if (run == runs_.end() || line < run->first) return {{}, line};
    return {run->file, run->line_of(line)};
  }

  // "racks/7.toml:12"
  std::string place(std::string_view main_file, unsigned line) const {
    const Origin origin = of(line);
    return std::string(origin.file.empty() ? main_file : origin.file) + ":" +
           std::to_string(origin.line);
  }

  // "line 12 of racks/7.toml"
  std::string name(unsigned line, std::string_view main_file) const {
    const Origin origin = of(line);
    return "line " + std::to_string(origin.line) + " of " +
           std::string(origin.file.empty() ? main_file : origin.file);
  }

  // The same, but only "line 12" if there is no other file than the main one.
  std::string name(unsigned line) const {
    return runs_.empty() ? "line " + std::to_string(line) : name(line, "the main file");
  }

 private:
  struct Run {
    unsigned first;
    unsigned end;
    unsigned first_in_file;
    std::string file;

    unsigned line_of(unsigned line) const { return line - first + first_in_file; }
  };

  std::vector<Run> runs_;
};

}  // namespace leasehold
