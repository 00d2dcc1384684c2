#include "job/isolation/container/trusted_options.h"

#include <gmock/gmock.h>

#include "job/isolation/container/container_options.h"
#include "job/isolation/container/untrusted_options.h"
#include "job/isolation/engines/image_names.h"
#include "support/base/error.h"

namespace heddle::isolation {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

AdmittedOptions for_trusted_job(std::string_view line, const Strings& allowed = {}) {
  return admit_trusted_options(split_options(line), {allowed});
}

TEST(TrustedOptions, WhatTheSandboxWouldGiveStays) {
  for (const auto& [given, expected] :
       StringMap{{"--cap-add cap_sys_ptrace --security-opt seccomp:unconfined",
                  "--cap-add=SYS_PTRACE --security-opt=seccomp:unconfined"},
                 {"--net host --pid=host", "--network=host --cap-drop=NET_RAW"},
                 {"-it --rm -e PATH --ulimit rtprio=9 --dns 10.0.0.1 -p 80:80",
                  "--interactive --tty --rm --env=PATH --ulimit=rtprio=9 --dns=10.0.0.1 "
                  "--publish=80:80"},
                 {"-v /dev/nvidia1:/dev/nvidia1 --device /dev/dri", "--gpus=all --device=/dev/kfd"},
                 {"--mount type=tmpfs,dst=/t,tmpfs-size=1g", "--tmpfs=/t:size=1g"}}) {
    EXPECT_EQ(join(for_trusted_job(given).options, " "), expected);
    EXPECT_THAT(for_trusted_job(given).notes, IsEmpty()) << given;
  }
  for (const char* given : {"--ipc host", "-v /dev/shm:/dev/shm"})
    EXPECT_THAT(for_trusted_job(given).options, ElementsAre(testing::StartsWith("--shm-size=")));
}

TEST(TrustedOptions, AllElseIsLeftOutUnlessItIsAllowed) {
  for (const auto& given :
       split("--privileged|--privileged=true|--cap-add ALL|--device /dev/sda|-v /dev:/dev|"
             "--device-cgroup-rule a|--volumes-from other|--pid container:other|--userns=host|"
             "--network container:other|--network ns:/proc/1/ns/net|--cgroupns host|--env-host|"
             "--security-opt apparmor=unconfined|--security-opt seccomp=/file|--runtime /bin/sh|"
             "--mount type=volume,dst=/x,volume-opt=device=/|--mount type=glob,src=/*,dst=/x|"
             "--cidfile /x|--label-file /x|--log-opt path=/x|--rootfs|--use-api-socket|--secret s",
             '|')) {
    const auto result = for_trusted_job(given, {"--cap-add=SYS_NICE", "--device=/dev/fuse"});
    EXPECT_TRUE(result.options.empty() && result.volumes.empty()) << given;
    EXPECT_THAT(result.notes, ElementsAre(HasSubstr(quote(given))));
    EXPECT_THAT(for_trusted_job(given, {given}).options, testing::SizeIs(1)) << given;
  }
  EXPECT_THAT(for_trusted_job("--cap-add=A,b", {"--cap-add"}).options,
              ElementsAre("--cap-add=A", "--cap-add=B"));
}

TEST(TrustedOptions, VolumesAreReadInEverySpelling) {
  for (const auto& [given, expected] :
       StringMap{{"-v /a/../b:/x:U,z", "/b /x"},
                 {"-tv/a:/x/:ro", "/a /x ro"},
                 {"--volume=./a:/x", "/a /x"},
                 {"-v name:/x", "name /x"},
                 {"-v /x", " /x"},
                 {"--mount Type=bind,Source=a,destination=/x,readonly", "/a /x ro"},
                 {"--mount src=name,target=/x,ro=false", "name /x"}}) {
    const auto volumes = for_trusted_job(given).volumes;
    ASSERT_EQ(volumes.size(), 1U) << given;
    EXPECT_EQ(cat(volumes[0].source, ' ', volumes[0].target, volumes[0].read_only ? " ro" : ""),
              expected);
  }
}

TEST(UntrustedImages, NoneIsPulledFromTheHostsOwnAddresses) {
  for (const auto& image :
       words("localhost/a localhost:5000/a 127.1.2.3/a 0.0.0.0:80/a 169.254.7.7/a"))
    EXPECT_THROW(check_registry(image), Error) << image;
  for (const auto& image : words("ubuntu:24.04 localhost acme/tool 10.97.0.9:5000/a"))
    EXPECT_NO_THROW(check_registry(image)) << image;
}

TEST(Dockerfile, ShortNamesOfBaseImagesAreFound) {
  EXPECT_THAT(short_base_images("FROM --platform=x a:1 AS one\nfrom One\nFROM scratch\nFROM $B\n"
                                "FROM a.test/b\nRUN <<END\nfrom os import path\nEND\nFROM c/d"),
              ElementsAre("a:1", "c/d"));
}

}  // namespace
}  // namespace heddle::isolation
