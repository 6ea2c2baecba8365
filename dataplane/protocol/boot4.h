#pragma once

#include "dataplane/protocol/option_layers.h"
#include "dataplane/protocol/reply4.h"
#include "dataplane/wire/dhcp4_writer.h"

namespace leasehold {

// The fields and options that a booting client needs. It takes option 67 out of the layers.
void add_boot4(Writer4& writer, const Request& request, const Answer4& answer,
               OptionLayers& layers);

}  // namespace leasehold
