#include "server/dashboard/machine.h"
#include "server/dashboard/page.h"
#include "server/dashboard/routes.h"

namespace heddle::dashboard {

http::Response instances_page(const PageRequest& request) {
  Markup rows;
  Strings faults;
  bool has_orphans = false;
  for (const auto& each : live_instances()) {
    if (!each.damage.empty()) {
      faults.push_back(cat("The record ", quote(each.name), " cannot be read: ", each.damage));
      continue;
    }
    has_orphans |= !each.is_in_use;
    rows.add(R"(<tr><td><code>{}</code></td><td>{} <small>{}</small></td><td>{}</td><td>{}</td>)"
             R"(<td class="number">{}</td><td class="number">{}</td></tr>)",
             brief(each.name), brief(each.provider), brief(each.profile), brief(each.holder),
             each.is_in_use ? badge("info", "in use") : badge("bad", "left behind"),
             time_since(each.since), format_duration(each.ttl));
  }
  auto body = fill("{}{}", heading_html("Instances", "Machines that are rented now"),
                   faults_html("ledger", faults));
  body +=
      rows.empty()
          ? placeholder_html("No instance is running.")
          : fill(R"(<article class="card scrolls"><table><tr><th>Instance</th><th>Provider</th>)"
                 R"(<th>Asked for by</th><th>State</th><th class="number">Age</th>)"
                 R"(<th class="number">Time limit</th></tr>{}</table></article>)",
                 rows);
  if (has_orphans) {
    body.add(R"(<p class="note">One that is left behind may still cost money. )"
             "<code>heddle recover</code> on the server stops it.</p>");
  }
  return page_answer(request, {"Instances", "/instances", body, 5});
}

}  // namespace heddle::dashboard
