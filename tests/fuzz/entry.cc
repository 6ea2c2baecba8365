// What libFuzzer calls.

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>

#include "tests/fuzz/fuzzer.h"

namespace leasehold::fuzz {

void require(bool holds, std::source_location where) {
  if (holds) return;
  std::fprintf(stderr, "%s:%u: this does not hold\n", where.file_name(), where.line());
  std::abort();
}

std::string read_source(const std::string& path) {
  std::ifstream file(SOURCE_ROOT "/" + path, std::ios::binary);
  require(file.is_open());
  return {std::istreambuf_iterator<char>(file), {}};
}

// Writes the seeds into the directory that LEASEHOLD_CORPUS names, before libFuzzer reads it.
extern "C" int LLVMFuzzerInitialize(int*, char***) {
  const char* corpus = std::getenv("LEASEHOLD_CORPUS");
  if (corpus == nullptr) return 0;
  unsigned number = 0;
  for (const Buffer& seed : seeds()) {
    std::ofstream file(std::string(corpus) + "/seed-" + std::to_string(++number), std::ios::binary);
    require(!(file << text_of(seed)).fail());
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  run({data, size});
  return 0;
}

}  // namespace leasehold::fuzz
