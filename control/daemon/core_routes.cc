#include "control/daemon/core_routes.h"

#include "control/daemon/address_routes.h"
#include "control/daemon/config_routes.h"
#include "control/daemon/explain_routes.h"
#include "control/daemon/lease_file_routes.h"
#include "control/daemon/pool_routes.h"
#include "control/daemon/search_route.h"
#include "control/daemon/status_routes.h"

namespace leasehold {

api::Router core_routes(Core& core, ConfigDesk& desk, const Premises& premises,
                        const events::Notifier* notifier) {
  api::Router router;
  add_status_routes(router, core, premises, notifier);
  add_pool_routes(router, core);
  add_search_route(router, core);
  add_config_routes(router, core, desk);
  add_host_routes(router, core, desk);
  add_address_routes(router, core);
  add_explain_routes(router, core);
  add_import_route(router, core);
  add_export_route(router, core);
  return router;
}

}  // namespace leasehold
