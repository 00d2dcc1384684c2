#include "job/isolation/container/untrusted_options.h"

#include <gmock/gmock.h>

#include "job/isolation/container/container_options.h"
#include "support/base/error.h"

namespace heddle::isolation {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string admitted(std::string_view line) {
  return join(admit_options(split_options(line)).options, " ");
}

TEST(UntrustedOptions, HarmlessOnesStayInEverySpelling) {
  for (const auto& [given, expected] : StringMap{
           {"--shm-size 8g --init --cpus=2", "--shm-size=8g --init --cpus=2"},
           {"-e A=1 -eB= -e=C=3 --env=D=-v", "--env=A=1 --env=B= --env=C=3 --env=D=-v"},
           {"-itu1234 -tw /src", "--interactive --tty --user=1234 --tty --workdir=/src"},
           {"--health-cmd 'pg_isready -q' --health-retries 5",
            "--health-cmd=pg_isready -q --health-retries=5"},
           {"--ulimit memlock=-1 --tmpfs /t:exec,size=1g -v /data",
            "--ulimit=memlock=-1 --tmpfs=/t:exec,size=1g --volume=/data"},
           {"-p 80 -p0.0.0.0:81:80/udp --publish=[::]::80",
            "--publish=127.0.0.1::80 --publish=127.0.0.1:81:80/udp --publish=127.0.0.1::80"},
           {"--gpus '\"device=1\"' --runtime=nvidia --device /dev/nvidia1:/x",
            "--gpus=all --gpus=all --gpus=all"},
           {"--device=/dev/dri/../sda -v /dev/dri:/dev/dri", "--device=/dev/kfd --device=/dev/kfd"},
           {"--hostname --privileged", "--hostname=--privileged"}}) {
    EXPECT_EQ(admitted(given), expected);
    EXPECT_THAT(admit_options(split_options(given)).notes, testing::IsEmpty()) << given;
  }
}

TEST(UntrustedOptions, AllOthersAreLeftOutByName) {
  for (const auto& given :
       split("--privileged|--privileged=true|-v /:/host|-v/:/host|-v=/:/host|--volume=/:/host|"
             "-v named:/data|--mount type=bind,src=/,dst=/h|--device /dev/sda|--cap-add=ALL|"
             "--security-opt seccomp=unconfined|--pid host|--ipc=host|--net host|--userns=host|"
             "--env-file /etc/shadow|--env-host|-e HOME|--env=A*|--volumes-from other|--rootfs|"
             "--runtime /bin/sh|--cidfile=/x|--health-log-destination /x|--ulimit rtprio=99|"
             "--tmpfs /t:rbind|-p published=80,target=80|-P|-l heddle.job=other|--|alpine|--user|-",
             '|')) {
    const auto result = admit_options(split_options("--init " + given));
    EXPECT_THAT(result.options, ElementsAre("--init")) << given;
    EXPECT_THAT(result.notes, ElementsAre(HasSubstr(quote(given))));
  }
  EXPECT_EQ(admitted("-itv /:/host --rootfs / --cpus 1"), "--interactive --tty --cpus=1");
}

TEST(UntrustedOptions, AnImageMustBeOfARegistry) {
  for (const auto& name : words("ubuntu docker:dind localhost:5000/a/b:1.0 ghcr.io/a/b@sha256:00"))
    EXPECT_NO_THROW(check_image_name(name)) << name;
  for (const auto& name :
       words("oci-archive:/a.tar dir:var/image docker-archive:a containers-storage:a "
             "docker-daemon:a:1 future:/path /rootfs ../a -a a[b]"))
    EXPECT_THROW(check_image_name(name), Error) << name;
}

}  // namespace
}  // namespace heddle::isolation
