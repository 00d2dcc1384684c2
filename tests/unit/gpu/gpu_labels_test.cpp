#include <gmock/gmock.h>

#include "gpu/devices/container_options.h"
#include "gpu/devices/labels.h"
#include "gpu/devices/models.h"
#include "support/base/units.h"

namespace heddle::test {
namespace {

using Rows = std::vector<std::pair<std::string, std::string>>;

std::string reading_of(const std::string& labels) {
  const auto reading = gpu::read_labels(words(labels, ","));
  Strings parts = {reading.gpus.count == 0 ? "no GPU" : reading.gpus.describe(), reading.system,
                   reading.architecture};
  std::erase(parts, "");
  return join(parts);
}

void expect_readings(const Rows& rows) {
  for (const auto& [labels, expected] : rows) EXPECT_EQ(reading_of(labels), expected) << labels;
}

// Runner labels that public GPU projects use.
TEST(GpuLabels, ThoseOfRealProjects) {
  expect_readings({
      {"linux-amd64-gpu-l4-latest-1", "1 NVIDIA L4 GPU, X64"},
      {"linux-amd64-gpu-l4-earliest-1", "1 NVIDIA L4 GPU, X64"},
      {"linux-amd64-gpu-h100-latest-1", "1 NVIDIA H100 GPU, X64"},
      {"linux-amd64-gpu-rtxa6000-latest-1", "1 NVIDIA RTXA6000 GPU, X64"},
      {"linux-amd64-gpu-rtxpro6000-latest-2", "2 NVIDIA RTXPRO6000 GPUs, X64"},
      {"linux-arm64-gpu-gb300-latest-1", "1 NVIDIA GB300 GPU, ARM64"},
      {"linux-arm64-gpu-l4-latest-1", "1 NVIDIA L4 GPU, ARM64"},
      {"windows-amd64-gpu-rtxpro6000-latest-1", "1 NVIDIA RTXPRO6000 GPU, Windows, X64"},
      {"linux-gfx942-1gpu-ccs-csp-ossci-rocm", "1 AMD gfx942 GPU"},
      {"linux-gfx942-8gpu-ossci-rocm", "8 AMD gfx942 GPUs"},
      {"linux-gfx950-8gpu-ccs-ossci-rocm", "8 AMD gfx950 GPUs"},
      {"linux-gfx90a-1gpu-ossci-rocm", "1 AMD gfx90a GPU"},
      {"aiter-gfx1100", "1 AMD gfx1100 GPU"},
      {"linux-gfx110X-gpu-rocm", "1 AMD gfx110X GPU"},
      {"windows-gfx1151-gpu-rocm", "1 AMD gfx1151 GPU, Windows"},
      {"rocm-6.2.1_openblas-0.3.28_zen3_gfx90a-latest-latest", "1 AMD gfx90a GPU"},
      {"linux-aiter-mi355-1", "1 AMD MI355 GPU"},
      {"linux-aiter-mi35x-8", "8 AMD gfx950 GPUs"},
      {"linux-aiter-do-mi350x-4", "4 AMD MI350X GPUs"},
      {"linux-aiter-oci-mi300x-8", "8 AMD MI300X GPUs"},
      {"linux-mi300-gpu-1", "1 AMD gfx942 GPU"},
      {"linux.rocm.gpu.ecosystem.mi350.1", "1 AMD gfx950 GPU"},
      {"atom-mi355-8gpu.predownload", "8 AMD MI355 GPUs"},
      {"linux.g5.4xlarge.nvidia.gpu", "1 NVIDIA A10 GPU"},
      {"aws-g6-4xlarge-plus", "1 NVIDIA L4 GPU"},
      {"aws-g6-12xlarge-plus", "4 NVIDIA L4 GPUs"},
      {"bandb-aws-g4dn-4xlarge-plus-use1-public-80", "1 NVIDIA T4 GPU"},
      {"bandb-aws-g5-4xlarge-plus-use1-public-80", "1 NVIDIA A10 GPU"},
      {"bandb-aws-g6e-4xlarge-plus-use1-public-80", "1 NVIDIA L40S GPU"},
      {"self-hosted,nvidia", "1 NVIDIA GPU"},
      {"self-hosted,amd", "1 AMD GPU"},
      {"self-hosted,cuda", "1 NVIDIA GPU"},
      {"self-hosted,nvidia,a6000", "1 NVIDIA A6000 GPU"},
      {"self-hosted,nvidia,cu124,v100", "1 NVIDIA V100 GPU"},
      {"self-hosted,amd,mi200", "1 AMD gfx90a GPU"},
      {"self-hosted,amd,gfx942", "1 AMD gfx942 GPU"},
      {"self-hosted,Linux,NVIDIA,COOPMAT2", "1 NVIDIA GPU"},
      {"self-hosted,linux,x64,gpu,h100", "1 NVIDIA H100 GPU, X64"},
      {"self-hosted,b200", "1 NVIDIA B200 GPU"},
      {"self-hosted,4090-desktop", "1 NVIDIA 4090 GPU"},
      {"self-hosted,linux,x64,gpu,sm86,on-demand", "1 NVIDIA sm_86 GPU, X64"},
      {"self-hosted,linux,x64,gpu,sm75,on-demand", "1 NVIDIA sm_75 GPU, X64"},
      {"self-hosted,gpu-ci,gpu-l40s,l40s-4gpu,aws", "4 NVIDIA L40S GPUs"},
      {"linux.dgx.b200", "1 NVIDIA B200 GPU"},
      {"mt-l-x86iamx-22-225-h100", "1 NVIDIA H100 GPU"},
      {"mt-l-x86iamx-88-900-h100-4", "4 NVIDIA H100 GPUs"},
      {"single-gpu-x64", "1 GPU, X64"},
      {"multi-gpu-x64", "2 GPUs, X64"},
      {"single-gpu-arm", "1 GPU, ARM64"},
      {"CUDA-Windows-x64", "1 NVIDIA GPU, Windows, X64"},
      {"snl-kk-env-cuda-12.2.0-gcc-11.3.0-latest", "1 NVIDIA GPU"},
      {"snl-kk-env-openblas-0.3.23-hip-5.6.1-latest", "1 AMD GPU"},
      {"tinybox", "no GPU"},
      {"tinyboxgreen", "no GPU"},
      {"linux-strix-halo-gpu-rocm-oem", "1 AMD gfx1151 GPU"},
      {"self-hosted,intel,xpu", "1 accelerator of another vendor"},
      {"self-hosted,intel,gaudi2", "1 accelerator of another vendor"},
      {"linux-max1550-pvc-8", "8 accelerators of another vendor"},
      {"linux.idc.xpu", "1 accelerator of another vendor"},
      {"linux.google.tpuv7x.1", "1 accelerator of another vendor"},
      {"linux-gfx120X-gpu-rocm", "1 AMD gfx120X GPU"},
  });
}

TEST(GpuLabels, WordsThatOnlyLookLikeAGpu) {
  expect_readings(
      {{"linux-amd64-cpu8", "no GPU, X64"},
       {"azure-linux-scale-rocm", "no GPU"},
       {"aws-linux-scale-rocm-prod", "no GPU"},
       {"linux-mi325-gpu-rocm-cpu-sandbox", "no GPU"},
       {"self-hosted,amd,cpu", "no GPU"},
       {"ubuntu-22.04-no-gpu", "no GPU"},
       {"team-p3,c5.4xlarge,x100,small", "no GPU"},
       {"ship-mirror-smoke", "no GPU"},
       {"linux.t4g.xlarge,ubuntu-22.04-amd,amd-zen4,k8s-runner-pvc,ampere-altra", "no GPU"},
       {"no-nvidia,gpu=false,cuda-builder-cpu32", "no GPU"},
       {"gpu,intel-xeon,amd-epyc,driver-r535,x11", "1 GPU"}});
}

TEST(GpuLabels, NumbersThatAreAndAreNotCounts) {
  expect_readings({{"8xh100", "8 NVIDIA H100 GPUs"},
                   {"n3-H100x4", "4 NVIDIA H100 GPUs"},
                   {"2x-a100", "2 NVIDIA A100 GPUs"},
                   {"4-gpu-runner", "4 GPUs"},
                   {"linux-8-gpu", "8 GPUs"},
                   {"rocky-8-gpu", "1 GPU"},
                   {"2xgpu", "2 GPUs"},
                   {"gpu-x4", "4 GPUs"},
                   {"a3-highgpu-8g", "8 GPUs"},
                   {"p6-b200.48xlarge", "8 NVIDIA B200 GPUs"},
                   {"a100-80", "1 NVIDIA A100 GPU"},
                   {"v100-16", "1 NVIDIA V100 GPU"},
                   {"gpu-t4-4-core", "1 NVIDIA T4 GPU"},
                   {"gpu-runner-2", "1 GPU"},
                   {"gpu03", "1 GPU"},
                   {"gpu_ubuntu-22.04", "1 GPU"},
                   {"cuda-12.4-gpu", "1 NVIDIA GPU"},
                   {"gpu-l4-8-cpu", "1 NVIDIA L4 GPU"},
                   {"99999999999999999999gpu,gpu", "1 GPU"}});
}

TEST(GpuLabels, AModelThatIsUnknownIsStillAModel) {
  expect_readings({{"self-hosted,gpu,r300", "1 R300 GPU"},
                   {"nvidia-vr200-2", "2 NVIDIA VR200 GPUs"},
                   {"linux-amd64-gpu-rubin-latest-1", "1 NVIDIA RUBIN GPU, X64"},
                   {"gpu,2080", "1 2080 GPU"},
                   {"gpu,rdna3", "1 AMD gfx11XX GPU"},
                   {"gfx9", "1 AMD gfx9XX GPU"},
                   {"gpu,hopper", "1 NVIDIA sm_90 GPU"},
                   {"sm-90", "1 NVIDIA sm_90 GPU"},
                   {"h100sxm5", "1 NVIDIA H100 GPU"},
                   {"h100nvl", "1 NVIDIA H100NVL GPU"},
                   {"Standard_NC6s_v3", "1 NVIDIA GPU"},
                   {"ct6e-44-1tpu", "1 accelerator of another vendor"},
                   {"mi450x", "1 AMD MI450X GPU"},
                   {"rtx-pro-6000", "1 NVIDIA RTXPRO6000 GPU"},
                   {"rtx-4070-ti", "1 NVIDIA RTX4070TI GPU"},
                   {"intel,gpu", "1 accelerator of another vendor"},
                   {"intel,gpu,nvidia", "1 NVIDIA GPU"},
                   {"amd,h100", "1 NVIDIA H100 GPU"},
                   {"gpu,rocm", "1 AMD GPU"}});
}

TEST(GpuLabels, AModelFitsOnlyItsOwnProduct) {
  const Rows products = {{"NVIDIA L4", "l4"},
                         {"NVIDIA L40S", "l40s"},
                         {"NVIDIA A10G", "a10"},
                         {"NVIDIA A100-SXM4-80GB", "a100"},
                         {"Tesla V100-SXM2-16GB", "v100"},
                         {"NVIDIA H200", "h200"},
                         {"NVIDIA GH200 480GB", "gh200"},
                         {"NVIDIA RTX A6000", "rtxa6000"},
                         {"NVIDIA RTX 6000 Ada Generation", "rtx-6000-ada"},
                         {"Quadro RTX 6000", "rtx6000"},
                         {"NVIDIA RTX PRO 6000 Blackwell Server Edition", "rtxpro6000"},
                         {"NVIDIA GeForce RTX 4070", "4070"},
                         {"NVIDIA GeForce RTX 4070 Ti", "rtx4070ti"},
                         {"AMD Instinct MI300X", "mi300x"},
                         {"AMD Instinct MI325X", "mi325"}};
  for (const auto& [product, own_label] : products) {
    const gpu::Gpu gpu{"id", product.starts_with("AMD") ? "amd" : "nvidia", product};
    for (const auto& [other, label] : products)
      EXPECT_EQ(gpu::read_labels({label}).gpus.fits(gpu), label == own_label)
          << label << " on " << product;
  }
}

TEST(GpuLabels, AFamilyFitsItsMembers) {
  const auto fits = [](const char* label, const char* arch) {
    return gpu::read_labels({label}).gpus.fits({"id", "amd", "", arch});
  };
  EXPECT_TRUE(fits("gfx120X-all", "gfx1201"));
  EXPECT_TRUE(fits("gfx94X-dcgpu", "gfx942"));
  EXPECT_FALSE(fits("gfx110X", "gfx1151"));
  EXPECT_FALSE(fits("gfx1150", "gfx1151"));
  EXPECT_FALSE(fits("gfx94X", ""));
}

TEST(GpuLabels, TheSettingsHaveTheLastWord) {
  const gpu::LabelMeanings meanings = {{"tinybox", {2, {"amd"}, {}, {}}}, {"gpu-build", {}}};
  EXPECT_EQ(gpu::read_labels({"self-hosted", "TinyBox"}, meanings).gpus.describe(), "2 AMD GPUs");
  EXPECT_EQ(gpu::read_labels({"gpu-build"}, meanings).gpus.count, 0U);
}

TEST(GpuLabels, ContainerOptions) {
  for (const auto& [options, expected] :
       Rows{{"--gpus all --shm-size \"16gb\"", "1 NVIDIA GPU"},
            {"--gpus=2", "2 NVIDIA GPUs"},
            {"--gpus '\"device=0,1,3\",capabilities=compute'", "3 NVIDIA GPUs"},
            {"--device nvidia.com/gpu=0 --device=nvidia.com/gpu=1", "2 NVIDIA GPUs"},
            {"--ipc host --device=/dev/kfd --device /dev/dri --group-add 110", "1 AMD GPU"},
            {"--runtime=habana", "1 accelerator of another vendor"},
            {"--user root --name nvidia -it --rm --device", "0 GPUs"}})
    EXPECT_EQ(gpu::read_container_options(options).describe(), expected) << options;
}

TEST(Sizes, AreReadAndShown) {
  for (const auto& [text, shown] : Rows{{"80GiB", "80 GiB"},
                                        {"80 GB", "74.5 GiB"},
                                        {"81559M", "79.6 GiB"},
                                        {"0.5gi", "512 MiB"},
                                        {"40KiB", "40 KiB"},
                                        {"0.5k", "512 B"}})
    EXPECT_EQ(format_bytes(parse_bytes(text).value_or(0)), shown);
  for (const char* text : {"", "80", "-1GiB", "GiB", "1e3G", "inf G", "8 gigs", "99999999P"})
    EXPECT_FALSE(parse_bytes(text)) << text;
}

}  // namespace
}  // namespace heddle::test
