#pragma once

#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include "tests/support/client4.h"
#include "tests/support/client6.h"
#include "tools/leasectl/import/import.h"

namespace leasehold::test {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

// Imports files that live in memory, and serves the result.
template <formats::FileFormat format>
class Importing : public testing::Test {
 protected:
  using Options = std::vector<Option4>;

  static std::string sample(const std::string& name) {
    std::ostringstream contents;
    contents << std::ifstream(SOURCE_ROOT "/tests/tools/import/" + name).rdbuf();
    return contents.str();
  }

  // The texts are the files a, b and so on.
  template <class... Texts>
  void convert(const Texts&... texts) {
    job.paths.clear();
    for (const std::string& each : {std::string(texts)...}) {
      job.paths.emplace_back(1, static_cast<char>('a' + job.paths.size()));
      files[job.paths.back()] = each;
    }
    job.files.read = [this](const std::string& path) {
      if (!files.contains(path)) throw Error(path + ": no such file");
      return files[path];
    };
    job.files.list = [this](const std::string& directory) {
      std::vector<std::string> names;
      for (const auto& [path, contents] : files) {
        if (path.starts_with(directory + "/")) names.push_back(path.substr(directory.size() + 1));
      }
      return names;
    };
    const importer::ImportedConfig imported = importer::import_config(job);
    config = imported.config;
    notes = imported.notes;
  }

  template <class... Texts>
  void serve(const Texts&... texts) {
    convert(texts...);
    server.emplace(config);
  }

  std::string failure_of(const std::string& contents) {
    try {
      convert(contents);
    } catch (const Error& error) {
      return error.what();
    }
    return "it was accepted";
  }

  Request4 discover(uint32_t number, Options options = {}) {
    Machine4 client(number);
    client.options = std::move(options);
    return client.discover();
  }
  Reply4 offer(uint32_t number, Options options = {}) {
    return ask(*server, discover(number, std::move(options)));
  }
  Buffer option_for(uint32_t number, uint8_t code, Options options = {}) {
    options.push_back({55, {code}});
    return offer(number, std::move(options)).option(code);
  }
  bool is_served(uint32_t number, Options options = {}) {
    return try_ask(*server, discover(number, std::move(options))).has_value();
  }

  static Options firmware(uint16_t architecture, const std::string& kind = "PXEClient") {
    const std::string digits = std::to_string(100000 + architecture).substr(1);
    return {{55, {1, 3, 43, 60, 66, 67}},
            {60, text(kind + ":Arch:" + digits + ":UNDI:003000")},
            {93, be16(architecture)}};
  }
  static Options ipxe(uint16_t architecture) {
    Options options = firmware(architecture);
    options.insert(options.end(), {{77, text("iPXE")}, {175, tlv(19, {1})}});
    return options;
  }
  std::string file_for(Options options, uint32_t number = 1) {
    const Buffer field = offer(number, std::move(options)).field(108, 128);
    return {field.begin(), std::ranges::find(field, 0)};
  }
  std::string url_for(uint16_t architecture, bool is_ipxe = false) {
    Dhcp6 request = Client6(*server, 1)
                        .message(Type6::solicit)
                        .with(6, be16(59))
                        .with(16, join({be32(343), be16(9), text("PXEClient")}))
                        .with(61, be16(architecture));
    if (is_ipxe) request = request.with(15, join({be16(4), text("iPXE")}));
    return std::string(text_of(ask(*server, request).options.find(59).value_or(Buffer())));
  }

  static auto has_note(const std::string& place, const std::string& words) {
    return Contains(AllOf(StartsWith(place + ": "), HasSubstr(words)));
  }

  importer::Job job{format, {}, {"eth0"}, {{"eth0", prefix("10.0.0.1/24")}}};
  std::map<std::string, std::string> files;
  std::string config;
  std::vector<std::string> notes;
  std::optional<TestServer> server;
};

}  // namespace leasehold::test
