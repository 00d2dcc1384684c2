// Masking outside a step's own pipes: a Docker action's output, and a provider's.

#include <gmock/gmock.h>

#include "hosts/rented/provider_call.h"
#include "job/log/delayed_output.h"
#include "support/os/process.h"

namespace heddle::test {
namespace {

class RecordingSink : public OutputSink {
 public:
  explicit RecordingSink(Strings& calls) : calls_(calls) {}
  void write(std::string_view bytes) override { calls_.push_back(cat("write ", bytes)); }
  void look_ahead(std::string_view bytes) override { calls_.push_back(cat("look ", bytes)); }
  void settle() override {}

 private:
  Strings& calls_;
};

TEST(DelayedOutput, ShowsAMaskThatArrivesLateBeforeItWritesTheValue) {
  Strings calls;
  RecordingSink out(calls);
  RecordingSink err(calls);
  job::DelayedOutput output;
  output.add(out, "value");
  output.advance();
  output.add(err, "mask");
  output.finish();
  std::erase(calls, "look value");
  ASSERT_THAT(calls, testing::Not(testing::IsEmpty()));
  EXPECT_EQ(calls.front(), "look mask");
  std::erase(calls, "look mask");
  EXPECT_THAT(calls, testing::ElementsAre("write value", "write mask"));
}

TEST(ProviderCall, MasksASecretInItsEncodedForms) {
  hosts::ProviderCall call({}, kNever, {});
  call.hide("walnut-42-xy");
  Strings said;
  call.run("start", R"(echo "$KEY" >&2; printf %s "$KEY" | base64 -w12 >&2)",
           {{"KEY", "walnut-42-xy"}}, [&](const std::string& line) { said.push_back(line); });
  EXPECT_THAT(said, testing::ElementsAre("start: ***", "start: ***", "start: ***"));
}

}  // namespace
}  // namespace heddle::test
