#include "storage/file_io.h"

// The EVP interface would link in, and start up, all of OpenSSL's providers.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include "support/base/digest.h"
#include "support/base/text.h"

namespace heddle::storage {
namespace {

void fill(int file, std::size_t offset, std::string& buffer) {
  for (std::size_t done = 0; done < buffer.size();) {
    const auto count =
        ::pread(file, &buffer[done], buffer.size() - done, static_cast<off_t>(offset + done));
    if (count == 0) throw Error("the file ends too soon");
    if (count < 0 && errno != EINTR) throw_errno("cannot read the file");
    if (count > 0) done += static_cast<std::size_t>(count);
  }
}

}  // namespace

void throw_write_error(std::string_view what, int code) {
  if (code != ENOSPC && code != EDQUOT) throw_errno(what, code);
  throw protocol::DiskFull(cat(what, ": the disk is full (", std::generic_category().message(code),
                               "); free some space and run again"));
}

std::size_t size_of(int file) {
  struct stat status{};
  if (::fstat(file, &status) != 0) throw_errno("cannot get the size of a file");
  return static_cast<std::size_t>(status.st_size);
}

std::string read_at(int file, std::size_t offset, std::size_t count) {
  std::string bytes(count, '\0');
  fill(file, offset, bytes);
  return bytes;
}

void read_range(int file, std::size_t offset, std::size_t count, const Sink& sink) {
  std::string buffer;
  for (std::size_t done = 0; done < count; done += buffer.size()) {
    buffer.resize(std::min(kChunkSize, count - done));
    fill(file, offset + done, buffer);
    sink(buffer);
  }
}

void write_at(int file, std::size_t offset, std::string_view bytes, std::string_view shown_as) {
  for (std::size_t done = 0; done < bytes.size();) {
    const auto count =
        ::pwrite(file, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    if (count >= 0) {
      done += static_cast<std::size_t>(count);
    } else if (const int code = errno; code != EINTR) {
      throw_write_error(cat("cannot write ", printable(shown_as)), code);
    }
  }
}

Sink sink_into(int file, std::string shown_as) {
  return [file, name = std::move(shown_as), end = std::size_t{0}](std::string_view bytes) mutable {
    write_at(file, end, bytes, name);
    end += bytes.size();
  };
}

std::string digest_of(int file, std::size_t size, const Pulse& pulse) {
  SHA256_CTX state{};
  SHA256_Init(&state);
  read_range(file, 0, size, [&](std::string_view bytes) {
    pulse();
    SHA256_Update(&state, bytes.data(), bytes.size());
  });
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256_Final(digest.data(), &state);
  return "sha256:" + to_hex(std::string(digest.begin(), digest.end()));
}

}  // namespace heddle::storage
