#pragma once

#include "support/base/text.h"

// The commands that work on past runs.
namespace heddle::cli {

int runs(Strings arguments);
int show(Strings arguments);
int logs(Strings arguments);
int write_report(Strings arguments);
int artifacts(Strings arguments);
int resume(Strings arguments);
int shell(Strings arguments);
int bench(Strings arguments);
int collect_garbage(Strings arguments);

}  // namespace heddle::cli
