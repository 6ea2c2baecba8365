#pragma once

#include <filesystem>
#include <string_view>

namespace leasehold::sys {

// Gives a file that other users read a new content, so that each reader gets the old or the new
// one whole. It makes the directory, follows no link, and does not sync. Throws Error.
void write_atomically(const std::filesystem::path& path, std::string_view text);

}  // namespace leasehold::sys
