#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "history/status.h"
#include "support/base/error.h"
#include "support/base/text.h"

struct sqlite3;
struct sqlite3_stmt;

// The little of SQLite that the index needs. All methods throw `DatabaseError`.
namespace heddle::history {

class DatabaseError : public Error {
 public:
  DatabaseError(const std::string& message, bool is_busy) : Error(message), is_busy(is_busy) {}
  /// Another process has it locked, and nothing is wrong with it.
  bool is_busy;
};

class Statement {
 public:
  Statement(sqlite3* database, std::string_view sql);

  /// Starts over, with these for its parameters.
  template <typename... Values>
  Statement& with(const Values&... values) {
    reset();
    (bind(values), ...);
    return *this;
  }
  /// Moves to the next row; false if there is none.
  bool step();
  /// Reads the row's columns, from the first on.
  template <typename... Values>
  void read(Values&... values) const {
    int column = 0;
    (get(column++, values), ...);
  }

 private:
  void reset();
  void bind(double number);
  void bind(const std::string& text);
  void bind(const Strings& list);
  void bind(Status status);
  void get(int column, double& into) const;
  void get(int column, int& into) const;
  void get(int column, bool& into) const;
  void get(int column, std::string& into) const;
  void get(int column, Strings& into) const;
  void get(int column, Status& into) const;

  sqlite3* database_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_;
  int bound_ = 0;
};

class Database {
 public:
  /// A file, which is made if need be, or ":memory:".
  explicit Database(const std::string& path);

  void execute(const std::string& sql) const;
  [[nodiscard]] Statement prepare(std::string_view sql) const { return {handle_.get(), sql}; }

 private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

}  // namespace heddle::history
