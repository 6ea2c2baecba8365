#pragma once

#include <sys/types.h>

#include <filesystem>

// Root gives files to the server's user. That user may have been there before, so no link is
// followed that anybody but root could have made. Groups stay as they are: the user's own may be
// shared, as nogroup is. Both functions throw Error.

namespace leasehold::sys {

// Makes the directory if need be, and gives away the store's files in it. The directory itself
// goes only if it holds nothing else, since `data-dir` may name one such as /var/lib.
void give_data_directory(const std::filesystem::path& path, uid_t owner);

void give_socket(const std::filesystem::path& path, uid_t owner);

}  // namespace leasehold::sys
