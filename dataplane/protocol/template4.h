#pragma once

#include "dataplane/protocol/reply_form.h"

namespace leasehold {

// The one writer of a server's DHCPv4 replies.
ReplyTemplate write_template4(TemplateDraft& draft, const Form4& form, const Shape4& request,
                              BootClient client, TextForm texts, OptionLayers layers);

}  // namespace leasehold
