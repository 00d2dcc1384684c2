#include "history/database.h"

#include <sqlite3.h>

namespace heddle::history {
namespace {

constexpr int kTimeoutMilliseconds = 2000;

int check(sqlite3* database, int code) {
  if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return code;
  throw DatabaseError(sqlite3_errmsg(database), code == SQLITE_BUSY);
}

}  // namespace

Statement::Statement(sqlite3* database, std::string_view sql)
    : database_(database), handle_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* prepared = nullptr;
  check(database,
        sqlite3_prepare_v2(database, sql.data(), static_cast<int>(sql.size()), &prepared, nullptr));
  handle_.reset(prepared);
}

void Statement::reset() {
  sqlite3_reset(handle_.get());
  bound_ = 0;
}

bool Statement::step() {
  return check(database_, sqlite3_step(handle_.get())) == SQLITE_ROW;
}

void Statement::bind(double number) {
  check(database_, sqlite3_bind_double(handle_.get(), ++bound_, number));
}

void Statement::bind(const std::string& text) {
  check(database_, sqlite3_bind_text(handle_.get(), ++bound_, text.data(),
                                     static_cast<int>(text.size()), SQLITE_TRANSIENT));
}

double Statement::number_at(int column) const {
  return sqlite3_column_double(handle_.get(), column);
}

std::string Statement::text_at(int column) const {
  const auto* bytes = static_cast<const char*>(sqlite3_column_blob(handle_.get(), column));
  return {bytes == nullptr ? "" : bytes,
          static_cast<std::size_t>(sqlite3_column_bytes(handle_.get(), column))};
}

Database::Database(const std::string& path) : handle_(nullptr, sqlite3_close_v2) {
  sqlite3* opened = nullptr;
  const int code = sqlite3_open(path.c_str(), &opened);
  handle_.reset(opened);
  check(opened, code);
  sqlite3_busy_timeout(opened, kTimeoutMilliseconds);
}

void Database::execute(const std::string& sql) const {
  check(handle_.get(), sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

}  // namespace heddle::history
