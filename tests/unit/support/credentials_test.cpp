#include "support/os/credentials.h"

#include <gtest/gtest.h>

#include "support/base/text.h"

namespace heddle {
namespace {

TEST(Credentials, AreKnownByTheirNames) {
  for (const auto& name : words(
           "AWS_SECRET_ACCESS_KEY AWS_ACCESS_KEY_ID AWS_SESSION_TOKEN GH_TOKEN HF_TOKEN npm_token "
           "PGPASSWORD MYSQL_PWD DB_PASS WANDB_API_KEY OPENAI_APIKEY AZURE_CLIENT_SECRET "
           "GOOGLE_APPLICATION_CREDENTIALS DOCKER_AUTH_CONFIG SLACK_WEBHOOK_URL GITHUB_PAT "
           "SENTRY_DSN GPG_PASSPHRASE SSH_PRIVATE_KEY SSH_AUTH_SOCK SLURM_JWT SSHPASS "
           "API_KEY_PROD OPENAI_API_KEY_2 GH_TOKEN2 DB_PASS_PROD AZURE_PAT_CI API_KEYS"))
    EXPECT_TRUE(looks_like_credential(name, "value")) << name;
}

TEST(Credentials, AreKnownByTheirValues) {
  for (const char* value :
       {"postgres://app:walnut@db/production", "https://a.example https://me:walnut@b.example/x",
        "https://0123456789abcdef0123456789abcdef@git.example/a/b", "Server=db;Password=walnut",
        "-----BEGIN OPENSSH PRIVATE KEY-----\nAAAA", "ghp_0123456789abcdefghij",
        "Authorization: Bearer walnut", "https://a.example/x?token=walnut",
        "https://walnut@a.example/simple", "Authorization=Bearer walnut"})
    EXPECT_TRUE(looks_like_credential("SETTING", value)) << value;
}

TEST(Credentials, WhatBuildsNeedIsNone) {
  for (const auto& name :
       words("PATH PWD OLDPWD CUDA_HOME TOKENIZERS_PARALLELISM MAX_TOKENS GIT_AUTHOR_NAME KEYMAP "
             "GIT_CONFIG_KEY_0 LD_LIBRARY_PATH LLVM_PASS_PLUGIN HEDDLE_LEASE MONKEY"))
    EXPECT_FALSE(looks_like_credential(name, "value")) << name;
  for (const char* value : {"http://proxy.example:3128", "ssh://git@git.example/a/b",
                            "https://example.com/a:b@c", "/opt/hf_models/and/more/folders", ""})
    EXPECT_FALSE(looks_like_credential("SETTING", value)) << value;
  EXPECT_FALSE(looks_like_credential("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1"));
}

}  // namespace
}  // namespace heddle
