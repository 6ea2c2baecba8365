#pragma once

#include "dataplane/protocol/reply_form.h"

namespace leasehold {

// The one writer of a server's DHCPv6 replies.
ReplyTemplate write_template6(TemplateDraft& draft, const Form6& form, const Shape6& request,
                              BootClient client, TextForm texts, const OptionLayers& layers,
                              Bytes server_duid);

}  // namespace leasehold
