#include "results/source_tree.h"

namespace heddle::results {

void SourceTree::place(protocol::Finding& /*finding*/, const std::string& /*directory*/) {}
void SourceTree::place(protocol::TestCase& /*test*/, const std::string& /*directory*/) {}
void SourceTree::forget() {}

}  // namespace heddle::results
