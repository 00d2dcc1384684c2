// What is read from the XML of valgrind and compute-sanitizer.

#include <gmock/gmock.h>

#include <array>

#include "results/findings/finding_formats.h"
#include "support/base/error.h"
#include "unit/property.h"
#include "unit/results/finding_samples.h"

namespace heddle::test {
namespace {

constexpr auto kDocuments = std::to_array<FindingSample>({
    {"valgrind", R"(<?xml version="1.0"?>
<valgrindoutput><status><state>RUNNING</state></status>
<error><unique>0x0</unique><kind>InvalidRead</kind><what>Invalid read of size 4</what>
<stack><frame><obj>/b/app</obj><fn>get&lt;int&gt;()</fn><dir>/src</dir><file>a.cpp</file><line>9</line></frame></stack>
<auxwhat>Address 0x4 is inside a block free'd</auxwhat>
<stack><frame><obj>/lib/vg.so</obj><fn>free</fn></frame></stack></error>
<fatal_signal><signo>11</signo><signame>SIGSEGV</signame></fatal_signal>
<status><state>FINISHED</state></status>
<error><unique>0x1</unique><kind>Leak_DefinitelyLost</kind>
<xwhat><text>16 bytes in 1 blocks are definitely lost in loss record 1 of 2</text></xwhat></error>
<error><unique>0x2</unique><kind>Leak_StillReachable</kind>
<xwhat><text>8 bytes in 1 blocks are still reachable in loss record 2 of 2</text></xwhat></error>
<errorcounts><pair><count>5</count><unique>0x0</unique></pair></errorcounts>
</valgrindoutput>)",
     R"(valgrind error invalid-read x5: Invalid read of size 4
  get<int>()|/src/a.cpp:9|/b/app
  > Address 0x4 is inside a block free'd
  >   free (/lib/vg.so)
valgrind error crash: Process terminating with default action of signal 11 (SIGSEGV)
valgrind error leak: 16 bytes in 1 blocks are definitely lost
checked valgrind
)"},
    {"valgrind, cut off",
     "<valgrindoutput><error><what>Invalid write of size 1</what></error><status><state>FINISHED"
     "</state></status><error><kind>Lea",
     "valgrind error invalid-write: Invalid write of size 1\n"
     "valgrind error not-checked: valgrind did not get to the end of out.xml\ndamaged\n"},
    {"compute-sanitizer", R"(<ComputeSanitizerOutput>
<record><kind>Precise</kind><level>Error</level>
<who><threadIdx><x>1</x><y>2</y><z>3</z></threadIdx><blockIdx><x>4</x><y>5</y><z>6</z></blockIdx></who>
<what><text>Invalid __global__ read of size 4 bytes</text></what>
<where><func>scale</func><path>/src/scale.cu</path><line>8</line></where>
<hostStack><frame><func>main</func><module>/b/app</module></frame></hostStack></record>
<record><kind>Analysis</kind><level>Warning</level><what><text>Race condition</text>
<source><where><func>sum</func><path>sum.cu</path><line>26</line></where></source></what></record>
<record><kind>SyncLog</kind><what><text>Barrier called</text></what></record>
<record><kind>Novel</kind></record>
</ComputeSanitizerOutput>)",
     R"(compute-sanitizer error invalid-read: Invalid __global__ read of size 4 bytes
  scale|/src/scale.cu:8|
  main||/b/app
  > by thread (1,2,3) in block (4,5,6)
compute-sanitizer warning data-race: Race condition
  sum|sum.cu:26|
compute-sanitizer error other: Novel
checked compute-sanitizer
)"},
    {"compute-sanitizer, clean", "<ComputeSanitizerOutput/>", "checked compute-sanitizer\n"},
    {"compute-sanitizer, cut off", "<ComputeSanitizerOutput>\n",
     "compute-sanitizer error not-checked: compute-sanitizer did not get to the end of out.xml\n"
     "damaged\n"},
});

std::string read_xml(std::string_view text) {
  protocol::Results results;
  try {
    results::read_sanitizer_document({"out.xml", text}, results);
  } catch (const Error&) {
    return outline(results) + "damaged\n";
  }
  return outline(results);
}

TEST(Findings, AreReadFromXml) {
  for (const auto& [name, text, expected] : kDocuments) {
    EXPECT_TRUE(results::is_sanitizer_document(text)) << name;
    EXPECT_EQ(read_xml(text), expected) << name;
  }
  EXPECT_FALSE(results::is_sanitizer_document("<testsuite><valgrindoutput/></testsuite>"));
}

TEST(Findings, SayThatXmlIsCutOffWhereverItIs) {
  for (const auto text : {kDocuments[0].text, kDocuments[2].text}) {
    for (std::size_t size = 40; size < text.size(); ++size)
      ASSERT_THAT(read_xml(text.substr(0, size)), testing::HasSubstr("not-checked")) << size;
  }
}

TEST(Findings, InDamagedXmlAreNeverSilence) {
  check_property(500, [] { RC_ASSERT(!read_xml(mutilated(pick_from(kDocuments).text)).empty()); });
}

}  // namespace
}  // namespace heddle::test
