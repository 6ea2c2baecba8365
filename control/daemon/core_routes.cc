#include "control/daemon/core_routes.h"

#include "control/daemon/status_routes.h"
#include "control/routes/address_routes.h"
#include "control/routes/config_routes.h"
#include "control/routes/explain_routes.h"
#include "control/routes/lease_file_routes.h"
#include "control/routes/pool_routes.h"
#include "control/routes/search_route.h"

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
