#include "output/terminal/sarif.h"

#include "support/base/digest.h"
#include "support/base/text.h"
#include "workflow/expr/json.h"

namespace heddle::output {

using expr::Array;
using expr::Object;

Object sarif_location(std::string_view file, int line, int column) {
  const auto uri = cat(file.starts_with('/') ? "file://" : "", url_encoded(file, "-._~/"));
  Object place{{"artifactLocation", Object{{"uri", uri}}}};
  Object region{{"startLine", line}};
  if (column > 0) region.set("startColumn", column);
  if (line > 0) place.set("region", std::move(region));
  return {{"physicalLocation", std::move(place)}};
}

std::string sarif_log(std::string_view version, Array rules, Array results, const Object& more) {
  const Object driver{{"name", "heddle"}, {"version", version}, {"rules", std::move(rules)}};
  Object run{{"tool", Object{{"driver", driver}}},
             {"columnKind", "unicodeCodePoints"},
             {"results", std::move(results)}};
  run.set_all(more);
  return expr::to_pretty_json(Object{{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                                     {"version", "2.1.0"},
                                     {"runs", Array{std::move(run)}}}) +
         '\n';
}

}  // namespace heddle::output
