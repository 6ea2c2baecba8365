#include "control/services/host_files/host_file_contents.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <utility>

#include "control/config/diagnostics.h"
#include "control/formats/dnsmasq/fields.h"
#include "control/formats/dnsmasq/option_line.h"

namespace leasehold::services {
namespace {

constexpr size_t max_problems_shown = 20;

std::vector<NumberedHostLine> read_hosts(std::string_view text, config::Diagnostics& diagnostics) {
  std::vector<NumberedHostLine> lines;
  formats::dnsmasq::for_each_line(text, [&](unsigned number, std::string_view line) {
    diagnostics.attempt(
        [&] { lines.push_back({formats::dnsmasq::parse_host_line(line, number), number}); });
  });
  return lines;
}

std::vector<TagId> ids_of(std::span<const std::string> tags) {
  std::vector<TagId> ids(tags.size());
  std::ranges::transform(tags, ids.begin(), tag_id);
  return ids;
}

// Joins the lines that have the same tags, wherever that keeps a later line ahead of an earlier.
class RuleMaker {
 public:
  explicit RuleMaker(const std::string& file) : file_(file) {}

  void add(formats::dnsmasq::OptionLine line, unsigned number) {
    const auto [known, is_new] =
        latest_with_tags_.try_emplace({line.family, line.needs, line.lacks}, drafts_.size());
    size_t& latest_with_code = latest_with_code_[{line.family, line.option.code}];
    if (is_new || known->second < latest_with_code) {
      known->second = drafts_.size();
      drafts_.push_back({{line.family, ids_of(line.needs), ids_of(line.lacks), {}, file_, number}});
    }
    latest_with_code = known->second;
    // Of two options with one code, an OptionSet takes the earlier and dnsmasq the later.
    auto& [rule, options] = drafts_[known->second];
    const size_t at = std::ranges::find(options, line.option.code, &Option::code) - options.begin();
    options.resize(std::max(options.size(), at + 1));
    rule.lines.resize(options.size());
    std::tie(options[at], rule.lines[at]) = std::pair(std::move(line.option), number);
  }

  std::vector<TaggedOptions::RulePointer> finish() && {
    std::vector<TaggedOptions::RulePointer> rules;
    for (auto& [rule, options] : drafts_) {
      rule.options = OptionSet(options);
      rules.push_back(std::make_shared<const TaggedRule>(std::move(rule)));
    }
    return rules;
  }

 private:
  struct Draft {
    TaggedRule rule;
    std::vector<Option> options;
  };
  using Tags = std::vector<std::string>;

  const std::string& file_;
  std::vector<Draft> drafts_;
  std::map<std::tuple<Family, Tags, Tags>, size_t> latest_with_tags_;
  std::map<std::pair<Family, uint16_t>, size_t> latest_with_code_;
};

std::vector<TaggedOptions::RulePointer> read_rules(const std::string& file, std::string_view text,
                                                   config::Diagnostics& diagnostics) {
  RuleMaker maker(file);
  formats::dnsmasq::for_each_line(text, [&](unsigned number, std::string_view line) {
    diagnostics.attempt(
        [&] { maker.add(formats::dnsmasq::parse_option_line(line, number), number); });
  });
  return std::move(maker).finish();
}

}  // namespace

void HostFileContents::put(const WatchedFile& file, std::string_view text) {
  if (text.empty() && !files_.contains(file)) return;
  Contents& contents = files_[file];
  const uint64_t checksum = XXH3_64bits(text.data(), text.size());
  if (std::exchange(contents.checksum, checksum) == checksum) return;
  config::Diagnostics diagnostics;
  if (file.kind == WatchedFile::Kind::hosts) {
    hosts_.put(file.path, read_hosts(text, diagnostics));
  } else {
    removed_.insert(removed_.end(), contents.rules.begin(), contents.rules.end());
    contents.rules = read_rules(file.path, text, diagnostics);
    added_.insert(added_.end(), contents.rules.begin(), contents.rules.end());
  }
  problems_.erase(file);
  if (diagnostics.error_count() != 0)
    problems_[file] = diagnostics.errors(to_printable(bytes_of(file.path)));
  if (text.empty()) files_.erase(file);
}

void HostFileContents::note_unreadable(const WatchedFile& file, std::string problem) {
  files_[file].checksum = 0;
  problems_[file] = {std::move(problem)};
}

std::vector<WatchedFile> HostFileContents::files() const {
  std::vector<WatchedFile> files;
  for (const auto& [file, contents] : files_) files.push_back(file);
  return files;
}

server::ChangeScope HostFileContents::apply_to(Snapshot& snapshot) {
  server::ChangeScope scope =
      hosts_.has_changes() ? hosts_.apply_to(snapshot) : server::ChangeScope{.everything = false};
  for (const auto* rules : {&removed_, &added_}) {
    for (const TaggedOptions::RulePointer& rule : *rules) {
      if (rule->family == Family::v4)
        std::ranges::copy(routers_in(rule->options), std::back_inserter(scope.addresses));
    }
  }
  if (!removed_.empty() || !added_.empty()) {
    const auto before = snapshot.tagged ? snapshot.tagged : std::make_shared<const TaggedOptions>();
    snapshot.tagged = std::make_shared<const TaggedOptions>(
        before->changed(std::exchange(removed_, {}), std::exchange(added_, {})));
  }
  return scope;
}

std::vector<std::string> HostFileContents::problems() const {
  std::vector<std::string> shown;
  size_t count = 0;
  const auto add = [&](const std::string& problem) {
    if (++count <= max_problems_shown) shown.push_back(problem);
  };
  for (const auto& [file, problems] : problems_) std::ranges::for_each(problems, add);
  hosts_.for_each_problem(add);
  if (count > shown.size())
    shown.push_back(fmt::format("and at least {} more", count - shown.size()));
  return shown;
}

}  // namespace leasehold::services
